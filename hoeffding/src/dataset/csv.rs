//! CSV, in two passes: the first finds what each column holds.

use regkit_table::{Row, Rows, parse_number};

use super::build::Builder;
use super::survey::Survey;
use super::{ColumnChoice, Dataset, DatasetError};
use crate::Schema;

const MISSING: [&str; 7] = ["", "?", "na", "n/a", "#n/a", "nan", "null"];
/// The header is looked for among this many rows.
const HEAD_ROWS: usize = 50;

pub(super) fn read(
    text: &str,
    choice: &ColumnChoice,
    like: &Schema,
) -> Result<Dataset, DatasetError> {
    let header = find_header(text)?;
    let mut surveys: Vec<Survey> = header.cells.iter().map(|_| Survey::default()).collect();
    for_each_row(text, &header, |row| {
        let cells = surveys.iter_mut().zip(&row.cells);
        cells.filter(|(_, cell)| !is_missing(cell)).for_each(|(survey, cell)| survey.add(cell));
        Ok(())
    })?;
    let kinds = surveys.into_iter().map(Survey::kind);
    let mut builder =
        Builder::new(header.cells.iter().cloned().zip(kinds).collect(), choice, like)?;
    for_each_row(text, &header, |row| {
        builder.push(row.number, 1.0, |column| Some(row.cell(column)).filter(|c| !is_missing(c)))
    })?;
    builder.finish()
}

fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

fn filled_width(row: &Row) -> usize {
    row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The first row that is as wide as most rows are. Titles are narrower.
fn find_header(text: &str) -> Result<Row, DatasetError> {
    let head: Vec<Row> = Rows::new(text.as_bytes())?.take(HEAD_ROWS).collect::<Result<_, _>>()?;
    let mut widths: Vec<usize> = head.iter().map(filled_width).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).map_or(2, |&width| width.max(2));
    let mut header =
        head.into_iter().find(|row| filled_width(row) >= usual).ok_or(DatasetError::Empty)?;
    header.cells.truncate(filled_width(&header));

    // Columns may be headed 0, 1, 2..., but other numbers are data.
    let numbers: Option<Vec<f64>> = header.cells[..header.cells.len() - 1]
        .iter()
        .map(|cell| parse_number(cell, None).ok())
        .collect();
    if numbers.is_some_and(|numbers| {
        !numbers.is_sorted_by(|a, b| a + 1.0 == *b) || numbers[0].fract() != 0.0
    }) {
        let problem = "the first row holds numbers; add a header row that names the columns".into();
        return Err(DatasetError::Line { line: header.number, problem });
    }
    Ok(header)
}

fn for_each_row(
    text: &str,
    header: &Row,
    mut visit: impl FnMut(&Row) -> Result<(), DatasetError>,
) -> Result<(), DatasetError> {
    let (mut rows, mut row, width) =
        (Rows::new(text.as_bytes())?, Row::default(), header.cells.len());
    while rows.read(&mut row)? {
        let is_fence = row.cells == ["```"];
        if row.number <= header.number || is_fence || row.cells.starts_with(&header.cells) {
            continue;
        }
        if row.cells.len() < width || filled_width(&row) > width {
            let problem =
                format!("the row has {} cells, but the header has {width}", row.cells.len());
            return Err(DatasetError::Line { line: row.number, problem });
        }
        visit(&row)?;
    }
    Ok(())
}
