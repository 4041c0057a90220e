//! Finding a grid's header, names and columns among the titles and remarks of a sheet.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::OpsColumn;
use super::cross::Cross;
use crate::Ops;
use crate::source::table::cell::Content;
use crate::source::table::grid::Grid;
use crate::source::table::heading::Heading;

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
            let names = count(column, |it| !matches!(it, Content::Ops(_)));
            is_headed && names * 2 >= count(column, |_| true).max(1)
        };
        let holds_ops =
            |column| has_ops(column) && !is_prose(column) && !is_aside(column) && !is_label(column);
        let first = grid.columns().skip(1).find(|&column| holds_ops(column))?;
        // The names usually stand to the left, but a heading may put them among the operations.
        let (labels, start) = match grid.columns().find(|&column| is_label(column)) {
            Some(labels) if labels > first || labels > 0 && holds_ops(0) => (labels, 0),
            _ => label_column(grid, header, first).map(|labels| (labels, labels))?,
        };
        let (skipped, columns): (Vec<_>, Vec<_>) = (start..grid.columns().end)
            .filter(|&column| column != labels && !is_aside(column))
            .partition(|&column| is_prose(column) && (column < first || !has_ops(column)));
        // A lone column of `operations` is a list that lacks its tasks or its stores.
        if let [only] = columns[..]
            && matches!(grid.heading(header, only), Some(Heading::Operation | Heading::Operations))
        {
            return None;
        }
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
pub(super) fn heading_rows(header: usize) -> [usize; 2] {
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
