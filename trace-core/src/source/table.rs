//! Logs in CSV files and workbooks.

use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};

use regkit_table::{Row, Rows, TableError, fold};

use super::input::Bytes;
use super::{Position, Records, Sink};
use crate::{Problem, ReadError};

/// The header is looked for among this many rows.
const FIRST_ROWS: usize = 40;

pub(super) struct Header {
    /// A column without a heading is named by its number.
    pub(super) names: Vec<String>,
    row: Option<Row>,
}

impl Header {
    pub(super) fn find(bytes: &Bytes, expected: &[&str]) -> Result<Self, ReadError> {
        let mut rows = Vec::new();
        for_each_row(bytes, &mut |row| {
            rows.push(row.clone());
            if rows.len() == FIRST_ROWS { Break(()) } else { Continue(()) }
        })?;
        let row = header_among(&rows, expected).cloned();
        let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let name = |column: usize| match row.as_ref().map_or("", |row| row.cell(column)) {
            "" => (column + 1).to_string(),
            heading => heading.to_owned(),
        };
        Ok(Self { names: (0..width).map(name).collect(), row })
    }

    pub(super) fn scan(
        &self,
        bytes: &Bytes,
        fields: &[String],
        sink: &mut Sink<'_, '_>,
    ) -> Result<(), ReadError> {
        let column = |field: &String| {
            let exact = self.names.iter().position(|name| name == field);
            let alike = || self.names.iter().position(|name| fold(name) == fold(field));
            exact.or_else(alike).or_else(|| field.parse::<usize>().ok()?.checked_sub(1))
        };
        let columns: Vec<Option<usize>> = fields.iter().map(column).collect();
        let (mut records, mut flow, mut below_header) =
            (Records::default(), Continue(()), self.row.is_none());
        for_each_row(bytes, &mut |row| {
            // Files that were joined repeat their header.
            if self.row.as_ref().is_some_and(|header| header.cells == row.cells) {
                below_header = true;
            } else if below_header {
                let cells = columns
                    .iter()
                    .map(|&column| Some(row.cell(column?)).filter(|cell| !cell.is_empty()));
                records.push(Position::Line(row.number), cells);
                flow = records.send_if_full(sink);
            }
            flow
        })?;
        let _ = flow.map_continue(|()| records.send(sink));
        Ok(())
    }
}

/// The row with most known headings, or else the first full row if it does not look like data.
fn header_among<'a>(rows: &'a [Row], expected: &[&str]) -> Option<&'a Row> {
    let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    let is_data = |cell: &String| {
        !matches!(regkit_table::parse_time(cell, None), Err(regkit_table::TimeError::Unreadable))
    };
    let is_known = |cell: &&String| {
        crate::survey::is_known_name(cell) || expected.iter().any(|name| fold(name) == fold(cell))
    };
    let fullest = rows.iter().map(filled).max()?;
    let (at, first_full) =
        rows.iter().enumerate().find(|(_, row)| 4 * filled(row) > 3 * fullest)?;
    let candidates = rows[..=at].iter().filter(|row| !row.cells.iter().any(is_data));
    let known = candidates.map(|row| (row.cells.iter().filter(is_known).count(), row));
    if let Some((2.., row)) = known.max_by_key(|&(count, _)| count) {
        return Some(row);
    }
    let recurs = |(column, cell): (usize, &String)| {
        !cell.is_empty()
            && rows[at + 1..]
                .iter()
                .any(|row| row.cell(column) == cell && row.cells != first_full.cells)
    };
    let is_header =
        !first_full.cells.iter().any(is_data) && !first_full.cells.iter().enumerate().any(recurs);
    is_header.then_some(first_full)
}

/// Of a workbook, the longest sheet is the log.
fn for_each_row(
    bytes: &Bytes,
    visit: &mut dyn FnMut(&Row) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    let fail = |error| match error {
        TableError::Io(error) => bytes.error(error),
        TableError::OpenQuote { row } => {
            bytes.error(Problem::Damaged("a quote is never closed".into())).at(Position::Line(row))
        }
        TableError::Workbook { .. } if cfg!(not(feature = "workbook")) => {
            bytes.error(Problem::FeatureOff("workbook"))
        }
        other => bytes.error(Problem::Source(other.to_string())),
    };
    let (mut raw, mut content) = (bytes.decompressed()?, Vec::new());
    raw.by_ref().take(8).read_to_end(&mut content).map_err(|error| bytes.error(error))?;
    if regkit_table::is_workbook(&content) {
        raw.read_to_end(&mut content).map_err(|error| bytes.error(error))?;
        let sheets = regkit_table::read(&content).map_err(fail)?;
        let longest = sheets.iter().rev().max_by_key(|sheet| sheet.rows.len());
        let _ = longest.into_iter().flat_map(|sheet| &sheet.rows).try_for_each(visit);
        return Ok(());
    }
    let (mut rows, mut row) = (Rows::new(bytes.text()?).map_err(fail)?, Row::default());
    while rows.read(&mut row).map_err(fail)? && visit(&row).is_continue() {}
    Ok(())
}
