//! A table in memory, and finding its header.

use std::ops::Range;

use crate::{Rows, decode, fold};

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The input failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A row is past the limit.
    #[error("row {row} has more than 64 MiB; check that each quote is closed")]
    RowTooLong {
        /// Counted from 1.
        row: u64,
    },
    /// A quoted cell runs to the end of the file.
    #[error("row {row}: a quote is never closed; close it, or double it to keep it as text")]
    OpenQuote {
        /// Counted from 1.
        row: u64,
    },
    /// The file starts like a workbook, but cannot be read as one.
    #[error("the workbook cannot be read ({reason}); save it again, or as CSV")]
    Workbook {
        /// What is wrong with it.
        reason: String,
    },
}

/// A row that has at least one filled cell.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Row {
    /// The line of the file or the row of the sheet, counted from 1.
    pub number: u64,
    /// The cells, without surrounding white space.
    pub cells: Vec<String>,
}

impl Row {
    /// The cell in a column counted from 0; empty beyond the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The column headed by the earliest of `names` that is there, compared by [`fold`].
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        let cells: Vec<String> = self.cells.iter().map(|cell| fold(cell)).collect();
        names.iter().map(|name| fold(name)).find_map(|name| cells.iter().position(|c| *c == name))
    }
}

/// One sheet of a workbook, or a whole CSV file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sheet {
    /// Empty for a CSV file.
    pub name: String,
    /// Empty rows are left out.
    pub rows: Vec<Row>,
    /// Merged areas, as row numbers and columns. Only an area's first cell holds its text.
    pub merged: Vec<(Range<u64>, Range<usize>)>,
}

impl Sheet {
    /// The first row that has every wanted column, each under one of its names, and the rows below.
    pub fn header(&self, columns: &[&[&str]]) -> Option<(&Row, &[Row])> {
        let is_header = |row: &Row| columns.iter().all(|names| row.find(names).is_some());
        self.rows[self.rows.iter().position(is_header)?..].split_first()
    }
}

/// Whether a file starts as Excel and OpenDocument workbooks do.
pub fn is_workbook(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"\xd0\xcf\x11\xe0")
}

/// Reads every sheet of a workbook, or a CSV file as one sheet.
pub fn read(bytes: &[u8]) -> Result<Vec<Sheet>, TableError> {
    if is_workbook(bytes) {
        #[cfg(feature = "workbook")]
        return crate::workbook::read(bytes);
        #[cfg(not(feature = "workbook"))]
        return Err(TableError::Workbook { reason: "the `workbook` feature is off".into() });
    }
    let rows = Rows::new(decode(bytes).as_bytes())?.collect::<Result<_, _>>()?;
    Ok(vec![Sheet { rows, ..Sheet::default() }])
}
