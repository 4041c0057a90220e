//! The ways in which a sheet can hold a matrix.

mod cross;
mod list;
mod locate;

use self::cross::Cross;
use self::list::List;
use super::TasksIn;
use super::cell::Content;
use super::grid::Grid;
use super::writer::Writer;
use crate::{Op, Ops, SourceError};

/// Returns whether the sheet holds a matrix.
pub(super) fn read(
    grid: &Grid<'_>,
    tasks_in: Option<TasksIn>,
    writer: &mut Writer<'_>,
) -> Result<bool, SourceError> {
    if let Some(list) = List::find(grid) {
        return list.read(writer).map(|()| true);
    }
    let marked = || Cross::of_marks(grid).or_else(|| Cross::of_marks(&grid.transposed()));
    let cross = marked().or_else(|| Cross::of_letters(grid));
    cross.map_or(Ok(false), |cross| cross.read(tasks_in, writer).map(|()| true))
}

/// A column of operations.
#[derive(Debug, Clone, Copy)]
struct OpsColumn {
    index: usize,
    /// What a mark in it stands for, if it is one of separate C, R, U and D columns.
    op: Option<Op>,
}

impl OpsColumn {
    /// What a cell states, or `None` if it is empty. `names` say whose cell it is in an error.
    fn read(
        self,
        grid: &Grid<'_>,
        row: usize,
        names: [&str; 2],
    ) -> Result<Option<Ops>, SourceError> {
        match (grid.content(row, self.index), self.op) {
            (Content::Empty, _) => Ok(None),
            (Content::Ops(ops), _) => Ok(Some(ops)),
            (Content::Mark, Some(op)) => Ok(Some(op.into())),
            (_, op) => {
                let remedy = if op.is_some() { "a mark such as ○ or x" } else { "C, R, U or D" };
                let (found, [a, b]) = (grid.text(row, self.index), names);
                let problem = format!(
                    "{found:?} for {a:?} and {b:?} is not an operation; \
                     use {remedy}, or leave the cell empty"
                );
                Err(SourceError::new(grid.position_of(row, self.index), problem))
            }
        }
    }
}
