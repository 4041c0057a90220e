//! The matrix and its cases as CSV files.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, ensure};
use idau::{Case, Impact, Matrix};
use regkit_table::as_text;

/// What a spreadsheet can open, below the header.
const MAX_ROWS: usize = 1_048_575;

/// Rows of `task,store,operations`.
pub(crate) fn matrix(matrix: &Matrix, path: &Path) -> Result<Vec<u8>> {
    let rows = matrix
        .cells()
        .map(|cell| [as_text(cell.task), as_text(cell.store), cell.operations.to_string().into()]);
    to_csv(path, ["task", "store", "operations"], rows)
}

/// The cases that start with a change, then those that end in one.
pub(crate) fn cases(impact: &Impact<'_>, path: &Path) -> Result<Vec<u8>> {
    let rows = impact.cases().chain(impact.incoming()).map(|case| {
        let Case { first, first_op, store, second, second_op } = case;
        [first, first_op.letter(), store, second, second_op.letter()].map(as_text)
    });
    to_csv(path, ["first", "first_op", "store", "second", "second_op"], rows)
}

fn to_csv<'a, const COLUMNS: usize>(
    path: &Path,
    header: [&str; COLUMNS],
    rows: impl Iterator<Item = [Cow<'a, str>; COLUMNS]>,
) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(header)?;
    for (written, row) in rows.enumerate() {
        ensure!(
            written < MAX_ROWS,
            "{} would have over {MAX_ROWS} rows; lower --depth",
            path.display()
        );
        csv.write_record(row.iter().map(|cell| cell.as_bytes()))?;
    }
    Ok(csv.into_inner()?)
}
