//! Tasks along one side, and stores along the other.

use super::OpsColumn;
use super::locate::heading_rows;
use crate::source::table::TasksIn;
use crate::source::table::cell::Content;
use crate::source::table::grid::Grid;
use crate::source::table::heading::Heading;
use crate::source::table::writer::Writer;
use crate::source::words::Phrase;
use crate::{Evidence, SourceError, names};

/// By how much one side's share of verbs must lead to decide which side holds the tasks.
const CLEAR_LEAD: f64 = 0.3;

#[derive(Debug)]
pub(super) struct Cross<'a> {
    pub(super) grid: Grid<'a>,
    /// The last row of the headings.
    pub(super) header: usize,
    /// The column that names the rows.
    pub(super) labels: usize,
    /// The columns of operations, with their names.
    pub(super) columns: Vec<(&'a str, OpsColumn)>,
    /// Columns of text under a heading that is not known.
    pub(super) skipped: Vec<usize>,
}

impl<'a> Cross<'a> {
    pub(super) fn read(
        &self,
        tasks_in: Option<TasksIn>,
        writer: &mut Writer<'_>,
    ) -> Result<(), SourceError> {
        let grid = &self.grid;
        let tasks_are_rows = match tasks_in {
            Some(tasks_in) => (tasks_in == TasksIn::Rows) != grid.is_transposed(),
            None => self.tasks_seem_to_be_rows(),
        };
        let declare = |writer: &mut Writer<'_>, name: &str, is_task: bool| match name {
            "" => {}
            _ if is_task => writer.add_task(name),
            _ => writer.add_store(name),
        };
        self.columns.iter().for_each(|(name, _)| declare(writer, name, !tasks_are_rows));
        for row in self.body() {
            let label = grid.text(row, self.labels);
            declare(writer, label, tasks_are_rows);
            for &(name, column) in &self.columns {
                let names = if tasks_are_rows { [label, name] } else { [name, label] };
                if name.is_empty() && !grid.content(row, column.index).is_entry() {
                    continue;
                }
                let Some(ops) = column.read(grid, row, names)? else { continue };
                let position = grid.position_of(row, column.index);
                if names.contains(&"") {
                    return Err(SourceError::new(
                        position,
                        "this cell's row or column has no name",
                    ));
                }
                writer.add(names[0], names[1], Evidence::stated(ops, position));
            }
        }
        for &column in &self.skipped {
            let (name, at) =
                (grid.text(self.header, column), grid.position_of(self.header, column));
            writer.add_unclassified(name, "this column holds no operations", at);
        }
        Ok(())
    }

    /// The rows under the header, without totals, legends, section titles and repeated headers.
    fn body(&self) -> impl Iterator<Item = usize> {
        let rows = self.grid.rows_from(self.header + 1);
        rows.filter(|&row| !self.repeats_header(row) && !self.is_title(row) && !self.is_aside(row))
    }

    fn indices(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|(_, column)| column.index)
    }

    fn repeats_header(&self, row: usize) -> bool {
        let texts = |row| {
            self.indices().chain([self.labels]).map(move |column| self.grid.text(row, column))
        };
        heading_rows(self.header).into_iter().any(|header| texts(row).eq(texts(header)))
    }

    /// Whether one merged cell of text spans the row.
    fn is_title(&self, row: usize) -> bool {
        let label = self.grid.text(row, self.labels);
        self.grid.content(row, self.labels) == Content::Text
            && self.indices().all(|column| self.grid.text(row, column) == label)
    }

    /// A legend, a note or a total. A store may be called `notes`, so such a name alone is no proof.
    fn is_aside(&self, row: usize) -> bool {
        let contents = || self.indices().map(|column| self.grid.content(row, column));
        let is_data = contents().any(Content::is_entry)
            && contents().all(|it| !matches!(it, Content::Number | Content::Text));
        (0..=self.labels).any(|column| match self.grid.heading(row, column) {
            Some(Heading::Legend) => true,
            Some(Heading::Aside) => !is_data,
            _ => false,
        })
    }

    fn tasks_seem_to_be_rows(&self) -> bool {
        let grid = &self.grid;
        let says = |row, column| match grid.heading(row, column)? {
            Heading::Task | Heading::Operation => Some(true),
            Heading::Store => Some(false),
            _ => None,
        };
        let corner = heading_rows(self.header).into_iter().find_map(|row| says(row, self.labels));
        let banner =
            || says(self.header.checked_sub(1)?, self.columns.first()?.1.index).map(|it| !it);
        corner.or_else(banner).unwrap_or_else(|| {
            let rows = share_of_actions(self.body().map(|row| grid.text(row, self.labels)));
            let columns = share_of_actions(self.columns.iter().map(|&(name, _)| name));
            if (rows - columns).abs() > CLEAR_LEAD { rows > columns } else { !grid.is_transposed() }
        })
    }
}

/// The share of names that sound like something that is done.
fn share_of_actions<'a>(names: impl Iterator<Item = &'a str>) -> f64 {
    let is_action = |name| {
        names::route(name).is_some()
            || Phrase::identifier(name).or(Phrase::japanese(name)).is_some()
    };
    let (actions, all) =
        names.fold((0, 0), |(actions, all), name| (actions + u32::from(is_action(name)), all + 1));
    f64::from(actions) / f64::from(all.max(1))
}
