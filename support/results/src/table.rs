//! Tables that have a row for each test.

use std::sync::OnceLock;

use regkit_table::{DecimalMark, Row, Sheet, fold, parse_number};

use crate::ReadError;

/// Headings of the column of test ids, the most specific first.
const TEST: &[&str] = &[
    "test id",
    "test case id",
    "case id",
    "test",
    "id",
    "key",
    "test case",
    "test name",
    "case",
    "name",
    "title",
];
/// Headings of a column of durations, and its unit in seconds.
const DURATIONS: [(&[&str], f64); 5] = [
    (&["milliseconds", "ms", "duration ms", "time ms", "elapsed ms"], 0.001),
    (&["seconds", "duration s", "duration sec", "duration seconds", "time s", "time sec"], 1.0),
    (&["minutes", "duration min", "duration minutes", "time min", "minutes taken"], 60.0),
    (&["hours", "duration h", "duration hours", "time h"], 3600.0),
    (&["duration", "elapsed", "estimate"], 1.0),
];

/// A sheet's rows below the header that has a column of test ids, without a last row of totals.
#[derive(Debug)]
pub struct TestTable<'a> {
    /// The row of headings.
    pub header: &'a Row,
    /// The rows below it.
    pub rows: &'a [Row],
    test: usize,
    duration: Option<(usize, f64)>,
    /// Each column's decimal mark, once it has been needed.
    marks: Vec<OnceLock<Option<DecimalMark>>>,
}

impl<'a> TestTable<'a> {
    /// Finds a header with a test column and each of the `others`, under one of its names.
    pub fn find(sheet: &'a Sheet, others: &[&[&str]]) -> Option<Self> {
        let (header, rows) = sheet.header(&[&[TEST], others].concat())?;
        let test = header.find(TEST)?;
        let rows = if rows.last().is_some_and(|row| is_total(row, test)) {
            &rows[..rows.len() - 1]
        } else {
            rows
        };
        let duration =
            DURATIONS.iter().find_map(|&(names, unit)| Some((header.find(names)?, unit)));
        let marks = vec![OnceLock::new(); header.cells.len()];
        Some(Self { header, rows, test, duration, marks })
    }

    /// Whether a column is the one of ids or of durations.
    pub fn has_claimed(&self, column: usize) -> bool {
        column == self.test || self.duration.is_some_and(|(duration, _)| duration == column)
    }

    /// Whether a row repeats the header, or is a rule such as Markdown draws below it.
    pub fn is_filler(&self, row: &Row) -> bool {
        let is_rule = |cell: &String| cell.chars().all(|c| "-=:_`~".contains(c));
        row.cells == self.header.cells || row.cells.iter().all(is_rule)
    }

    /// A row's test id, which may be empty.
    pub fn id<'r>(&self, row: &'r Row) -> &'r str {
        row.cell(self.test)
    }

    /// A row's duration, written as `h:mm:ss`, as `90 min`, or in the unit of the heading.
    pub fn seconds(&self, row: &Row) -> Result<Option<f64>, ReadError> {
        let Some((column, unit)) = self.duration.filter(|&(c, _)| !is_blank(row.cell(c))) else {
            return Ok(None);
        };
        let text = row.cell(column);
        let amount = text.trim_end_matches(char::is_alphabetic);
        let unit = match text[amount.len()..].to_lowercase().as_str() {
            "" => Some(unit),
            "ms" => Some(0.001),
            "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
            "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
            "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
            _ => None,
        };
        let seconds = match (clock_seconds(text), unit) {
            (None, Some(unit)) if !text.contains(':') => {
                Some(unit * self.parse(row, column, amount.trim_end())?)
            }
            (seconds, _) => seconds,
        };
        let advice = "is not a duration; write it as 90 s, 15 min, 1.5 h or h:mm:ss";
        let seconds = seconds.filter(|seconds| (0.0..f64::INFINITY).contains(seconds));
        seconds.map(Some).ok_or_else(|| self.error(row, column, advice))
    }

    /// A cell as a number, or `None` if it is empty or says `n/a`.
    pub fn number(&self, row: &Row, column: usize) -> Result<Option<f64>, ReadError> {
        let text = Some(row.cell(column)).filter(|text| !is_blank(text));
        text.map(|text| self.parse(row, column, text)).transpose()
    }

    /// An error about a cell. `problem` follows the cell's text, as in "is not a date".
    pub fn error(&self, row: &Row, column: usize, problem: impl ToString) -> ReadError {
        ReadError::Cell {
            row: row.number,
            column: self.header.cell(column).into(),
            found: row.cell(column).into(),
            problem: problem.to_string(),
        }
    }

    fn parse(&self, row: &Row, column: usize, text: &str) -> Result<f64, ReadError> {
        let infer = || DecimalMark::infer(self.rows.iter().map(|row| row.cell(column)));
        let mark = self.marks.get(column).and_then(|mark| *mark.get_or_init(infer));
        parse_number(text, mark).map_err(|problem| self.error(row, column, problem))
    }
}

fn is_blank(cell: &str) -> bool {
    ["", "-", "?", "n/a", "na"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// Whether a row is headed "Total" and holds sums and nothing else.
fn is_total(row: &Row, test: usize) -> bool {
    let others = || {
        row.cells.iter().enumerate().filter(|(column, cell)| *column != test && !cell.is_empty())
    };
    ["total", "totals", "grandtotal", "sum"].contains(&&*fold(row.cell(test)))
        && others().next().is_some()
        && others().all(|(_, cell)| !cell.contains(char::is_alphabetic))
}

/// Reads `h:mm:ss`, with .NET's optional days before and any fraction after.
pub(crate) fn clock_seconds(text: &str) -> Option<f64> {
    let [hours, minutes, seconds] = text.split(':').collect::<Vec<_>>()[..] else { return None };
    let (days, hours) = hours.split_once('.').unwrap_or(("0", hours));
    let parts = [(days, 86_400.0), (hours, 3600.0), (minutes, 60.0), (seconds, 1.0)];
    parts.iter().map(|(part, unit)| Some(part.replace(',', ".").parse::<f64>().ok()? * unit)).sum()
}
