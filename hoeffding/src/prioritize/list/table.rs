//! Lists that people keep in a table.

use regkit_results::{ReadError, TestTable};
use regkit_table::{DayOrder, Row, Rows, Sheet, TimeError, fold, parse_time};

use super::ListError;
use crate::prioritize::Test;

/// What a file or a column holds is judged by this many rows.
const HEAD_ROWS: usize = 200;
const CREATED: &[&str] = &["created", "created on", "created at", "creation date", "date created"];
const RISK: &[&str] = &["risk", "risk weight", "product risk"];
const RISK_WORDS: [(&str, f64); 4] =
    [("low", 0.5), ("medium", 1.0), ("high", 2.0), ("critical", 4.0)];
/// Columns that hold a plan's or a run's outcome, and so are no evidence about the next run.
const OUTCOMES: [&str; 7] =
    ["order", "probability", "selected", "failed", "result", "run", "cycle"];

/// Tells a table from a plain list, whose ids may hold commas and quotes too.
pub(super) fn is_table(text: &str) -> bool {
    let rows =
        Rows::new(text.as_bytes()).into_iter().flatten().take(HEAD_ROWS).map_while(Result::ok);
    let head = Sheet { rows: rows.collect(), ..Sheet::default() };
    match (TestTable::find(&head, &[]), &head.rows[..]) {
        (Some(table), [first, ..]) => table.header.cells.len() > 1 || table.header == first,
        (None, [first, _, ..]) => {
            !first.cell(0).contains(['#', '(', '['])
                && head.rows.iter().all(|row| row.cells.len() > 1)
        }
        _ => false,
    }
}

pub(super) fn from_sheets(sheets: &[Sheet]) -> Result<Vec<Test>, ListError> {
    let tables: Vec<_> = sheets.iter().filter_map(|sheet| TestTable::find(sheet, &[])).collect();
    if tables.is_empty() {
        return Err(ListError::NoHeader);
    }
    Ok(tables.iter().map(from_table).collect::<Result<Vec<_>, _>>()?.concat())
}

fn from_table(table: &TestTable<'_>) -> Result<Vec<Test>, ReadError> {
    let TestTable { header, rows, .. } = *table;
    let (created, risk, selector) =
        (header.find(CREATED), header.find(RISK), header.find(&["selector"]));
    let day_order =
        created.and_then(|column| DayOrder::infer(rows.iter().map(|row| row.cell(column))));
    // In a column of mostly numbers, a word is a typing error.
    let is_measurement = |&column: &usize| {
        let filled = || {
            rows.iter()
                .map(|row| table.number(row, column))
                .filter(|n| !matches!(n, Ok(None)))
                .take(HEAD_ROWS)
        };
        let name = fold(header.cell(column));
        let is_known =
            table.has_claimed(column) || [created, risk, selector].contains(&Some(column));
        !(is_known || name.is_empty() || OUTCOMES.contains(&&*name))
            && 2 * filled().filter(Result::is_ok).count() > filled().count()
    };
    let measurements: Vec<usize> = (0..header.cells.len()).filter(is_measurement).collect();

    let read = |row: &Row| {
        let filled = |column: Option<usize>| column.filter(|&column| !row.cell(column).is_empty());
        let mut test = Test { estimate: table.seconds(row)?, ..Test::new(table.id(row)) };
        test.selector = filled(selector).map(|column| row.cell(column).into());
        if let Some(column) = filled(created) {
            test.created =
                Some(date(row.cell(column), day_order).map_err(|e| table.error(row, column, e))?);
        }
        if let Some(column) = filled(risk) {
            let word = RISK_WORDS.iter().find(|(word, _)| *word == fold(row.cell(column)));
            let weight =
                word.map(|(_, weight)| *weight).or(table.number(row, column).ok().flatten());
            let advice = "is no risk; write a number, or low, medium, high or critical";
            test.risk = weight.ok_or_else(|| table.error(row, column, advice))?;
        }
        for &column in &measurements {
            let value = table.number(row, column)?;
            test.columns.extend(value.map(|value| (header.cell(column).to_lowercase(), value)));
        }
        Ok(test)
    };
    rows.iter().filter(|row| !table.is_filler(row)).map(read).collect()
}

/// Seconds since 1970. A small number is a spreadsheet's count of days, shown without its format.
fn date(cell: &str, order: Option<DayOrder>) -> Result<i64, TimeError> {
    const DAY_OF_1970: f64 = 25_569.0;
    match regkit_table::parse_number(cell, None) {
        Ok(..DAY_OF_1970) => Err(TimeError::Unreadable),
        Ok(days @ ..1e5) => Ok(((days - DAY_OF_1970) * 86_400.0) as i64),
        _ => Ok(parse_time(cell, order)? / 1_000_000),
    }
}
