//! One row for each task and store.

use foldhash::HashSet;

use super::OpsColumn;
use crate::source::table::cell::Content;
use crate::source::table::grid::Grid;
use crate::source::table::heading::Heading;
use crate::source::table::writer::Writer;
use crate::{Evidence, SourceError};

#[derive(Debug)]
pub(super) struct List<'a> {
    grid: &'a Grid<'a>,
    first_row: usize,
    task: usize,
    store: usize,
    operations: Vec<OpsColumn>,
}

impl<'a> List<'a> {
    pub(super) fn find(grid: &'a Grid<'a>) -> Option<Self> {
        grid.top_rows().find_map(|row| Self::under(grid, row)).or_else(|| Self::by_position(grid))
    }

    fn under(grid: &'a Grid<'a>, header: usize) -> Option<Self> {
        let store = grid.find(header, &[Heading::Store])?;
        let task = grid.find(header, &[Heading::Task, Heading::Name, Heading::Operation])?;
        // A grid may have stores that are called `data` and `access`.
        let names = grid.below(header, store).filter(|content| !matches!(content, Content::Ops(_)));
        if names.count() * 2 < grid.below(header, store).count() {
            return None;
        }
        let lettered = grid.find(header, &[Heading::Operations, Heading::Operation]);
        let operations: Vec<_> = match lettered.filter(|&index| index != task) {
            Some(index) => vec![OpsColumn { index, op: None }],
            None => grid
                .columns()
                .map(|index| OpsColumn { index, op: grid.content(header, index).single_op() })
                .filter(|column| column.op.is_some())
                .collect(),
        };
        (!operations.is_empty()).then_some(Self {
            grid,
            first_row: header + 1,
            task,
            store,
            operations,
        })
    }

    /// Three columns of a task, a store and letters, with no header or one that is not known.
    fn by_position(grid: &'a Grid<'a>) -> Option<Self> {
        let first_row = usize::from(!grid.content(0, 2).has_ops());
        let names = |column| grid.rows_from(first_row).map(move |row| grid.text(row, column));
        let repeats = |column| names(column).collect::<HashSet<_>>().len() < names(column).count();
        // Under a header, this could also be a grid of one store, with ids or groups on its left.
        let is_unambiguous = first_row == 0
            || matches!(grid.heading(0, 0), None | Some(Heading::Task))
                && matches!(grid.heading(0, 1), None | Some(Heading::Store))
                && repeats(1);
        let is_list = grid.columns().len() == 3
            && is_unambiguous
            && grid.content(first_row, 2).has_ops()
            && grid.rows_from(first_row).all(|row| grid.content(row, 1) == Content::Text);
        let operations = vec![OpsColumn { index: 2, op: None }];
        is_list.then_some(Self { grid, first_row, task: 0, store: 1, operations })
    }

    pub(super) fn read(&self, writer: &mut Writer<'_>) -> Result<(), SourceError> {
        let grid = self.grid;
        let mut names = ["", ""];
        for row in grid.rows_from(self.first_row) {
            let written = [self.task, self.store].map(|column| grid.text(row, column));
            let is_repeated_header = self.first_row.checked_sub(1).is_some_and(|header| {
                written == [self.task, self.store].map(|column| grid.text(header, column))
            });
            if is_repeated_header {
                continue;
            }
            // A name is often written once for the rows that share it.
            names = [0, 1].map(|at| if written[at].is_empty() { names[at] } else { written[at] });
            let [task, store] = names;
            for column in &self.operations {
                let Some(ops) = column.read(grid, row, names)? else { continue };
                let position = grid.position_of(row, column.index);
                if names.contains(&"") || written == ["", ""] {
                    return Err(SourceError::new(position, "this row needs a task and a store"));
                }
                writer.add(task, store, Evidence::stated(ops, position));
            }
            let is_blank = |column: &OpsColumn| grid.content(row, column.index) == Content::Empty;
            if !written.contains(&"") && self.operations.iter().all(is_blank) {
                let reason = format!("no operation is given for {store:?}");
                writer.add_task(task);
                writer.add_unclassified(task, &reason, grid.position_of(row, self.task));
            }
        }
        Ok(())
    }
}
