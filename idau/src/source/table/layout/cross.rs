//! Tasks along one side, and stores along the other.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::OpsColumn;
use crate::source::table::TasksIn;
use crate::source::table::cell::Content;
use crate::source::table::grid::Grid;
use crate::source::table::heading::Heading;
use crate::source::table::writer::Writer;
use crate::source::words::Phrase;
use crate::{Evidence, Ops, SourceError, names};

#[derive(Debug)]
pub(super) struct Cross<'a> {
    grid: Grid<'a>,
    /// The last row of the headings.
    header: usize,
    /// The column that names the rows.
    labels: usize,
    /// The columns of operations, with their names.
    columns: Vec<(&'a str, OpsColumn)>,
    /// Columns of text under a heading that is not known.
    skipped: Vec<usize>,
}

impl<'a> Cross<'a> {
    /// Finds a grid whose cells hold letters or words.
    pub(super) fn of_letters(grid: &Grid<'a>) -> Option<Self> {
        let header = letters_header(grid)?;
        let count = |column, test: fn(Content) -> bool| {
            grid.below(header, column).filter(|&it| test(it)).count()
        };
        let has_ops = |column| count(column, |it| matches!(it, Content::Ops(_))) > 0;
        let is_prose =
            |column| count(column, |it| !it.is_entry()) > count(column, Content::is_entry);
        let is_aside = |column| match grid.heading(header, column) {
            // A table may be called `comments` or `notes`.
            Some(Heading::Aside | Heading::Description) => {
                count(column, Content::has_ops) == 0 || is_prose(column)
            }
            Some(Heading::Id | Heading::Legend) => true,
            _ => false,
        };
        let is_label = |column| {
            let heading = grid.heading(header, column);
            let is_headed = matches!(heading, Some(Heading::Task | Heading::Store | Heading::Name));
            is_headed && count(column, |it| it == Content::Text) > 0
        };
        let first = grid.columns().skip(1).find(|&column| {
            has_ops(column) && !is_prose(column) && !is_aside(column) && !is_label(column)
        })?;
        let labels = label_column(grid, header, first)?;
        let (skipped, columns): (Vec<_>, Vec<_>) = (labels + 1..grid.columns().end)
            .filter(|&column| !is_aside(column))
            .partition(|&column| is_prose(column) && (column < first || !has_ops(column)));
        let named = |index| (name_above(grid, header, index), OpsColumn { index, op: None });
        let columns = columns.into_iter().map(named).collect();
        Some(Self { grid: grid.clone(), header, labels, columns, skipped })
    }

    /// Finds a grid in which each name has separate C, R, U and D columns.
    pub(super) fn of_marks(grid: &Grid<'a>) -> Option<Self> {
        let (header, marked) =
            grid.top_rows().skip(1).find_map(|row| Some((row, marked_columns(grid, row)?)))?;
        let labels = label_column(grid, header, marked[0].index)?;
        // A name stands somewhere above its group of columns, which ends where a letter recurs.
        let mut groups: Vec<Vec<OpsColumn>> = Vec::new();
        for column in marked {
            match groups.last_mut().filter(|group| group.iter().all(|it| it.op != column.op)) {
                Some(group) => group.push(column),
                None => groups.push(vec![column]),
            }
        }
        let columns = groups.iter().flat_map(|group| {
            let mut above = group.iter().map(|column| grid.text(header - 1, column.index));
            let name = above.find(|name| !name.is_empty()).unwrap_or("");
            group.iter().map(move |&column| (name, column))
        });
        Some(Self {
            grid: grid.clone(),
            header,
            labels,
            columns: columns.collect(),
            skipped: Vec::new(),
        })
    }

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

/// By how much one side's share of verbs must lead to decide which side holds the tasks.
const CLEAR_LEAD: f64 = 0.3;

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

/// The row whose names have the most operations below them, and the least of anything else.
fn letters_header(grid: &Grid<'_>) -> Option<usize> {
    let mut entries_and_others = vec![(0_i64, 0_i64); grid.columns().len()];
    let mut best = None;
    for row in grid.rows_from(0).rev() {
        let mut score = 0;
        for (column, (entries, others)) in entries_and_others.iter_mut().enumerate().skip(1) {
            let content = grid.content(row, column);
            if content != Content::Empty && *entries > 0 {
                // A total or a remark below must not outweigh the column's only entry.
                score += (2 * *entries - *others).max(0);
            }
            *entries += i64::from(content.is_entry());
            *others += i64::from(content == Content::Text);
        }
        if grid.top_rows().contains(&row) && score > best.map_or(0, |(score, _)| score) {
            best = Some((score, row));
        }
    }
    best.map(|(_, row)| row)
}

/// A column's name, which stands a row higher if the header's own cell is empty or a number.
fn name_above<'a>(grid: &Grid<'a>, header: usize, column: usize) -> &'a str {
    let texts = heading_rows(header).map(|row| grid.text(row, column));
    texts
        .into_iter()
        .find(|text| !text.chars().all(|c| c.is_ascii_digit()))
        .unwrap_or(grid.text(header, column))
}

/// The header, and the row above it.
fn heading_rows(header: usize) -> [usize; 2] {
    [header, header.saturating_sub(1)]
}

/// The columns under a row of C, R, U and D headings, if their cells are marks.
fn marked_columns(grid: &Grid<'_>, header: usize) -> Option<Vec<OpsColumn>> {
    let columns = grid
        .columns()
        .map(|index| OpsColumn { index, op: grid.content(header, index).single_op() });
    let columns: Vec<_> = columns.filter(|column| column.op.is_some()).collect();
    let kinds: Ops = columns.iter().filter_map(|column| column.op).collect();
    if kinds.iter().count() < 3 {
        return None;
    }
    // A row of an ordinary grid may read C, R, U too, but it has no names that span columns.
    let above = columns.iter().map(|column| {
        (grid.text(header - 1, column.index), grid.content(header - 1, column.index))
    });
    let names: HashSet<_> =
        above.clone().map(|(name, _)| name).filter(|name| !name.is_empty()).collect();
    let is_spanned = (1..=columns.len() / 2).contains(&names.len())
        && above.clone().all(|(_, content)| !matches!(content, Content::Ops(_)));
    let (mut fitting, mut misfits) = (0, 0);
    for column in &columns {
        for content in grid.below(header, column.index) {
            if content == Content::Mark || content.single_op() == column.op {
                fitting += 1;
            } else if content.has_ops() {
                misfits += 1;
            }
        }
    }
    (is_spanned && fitting > misfits).then_some(columns)
}

/// Of the columns before the operations, the one that best names the rows.
fn label_column(grid: &Grid<'_>, header: usize, first_ops: usize) -> Option<usize> {
    let merit = |column: usize| {
        let heading = heading_rows(header).into_iter().find_map(|row| grid.heading(row, column));
        let rank = match heading {
            Some(Heading::Task | Heading::Store | Heading::Name | Heading::Operation) => 3,
            None if grid.below(header, column).any(|content| content == Content::Number) => 0,
            None => 2,
            Some(Heading::Id) => 1,
            Some(_) => 0,
        };
        let names: HashSet<_> = grid
            .rows_from(header + 1)
            .map(|row| grid.text(row, column))
            .filter(|name| !name.is_empty())
            .collect();
        (!names.is_empty()).then_some((rank, names.len(), Reverse(column)))
    };
    (0..first_ops).filter_map(merit).max().map(|(.., Reverse(column))| column)
}
