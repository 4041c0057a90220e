//! Today's list of tests, as runners print it or as people keep it.

use std::collections::BTreeMap;
use std::io::Read;

use foldhash::HashSet;
use regkit_results::{ReadError, TestTable, VerdictWords, join_id, read_report};
use regkit_table::{DayOrder, Row, Rows, Sheet, TimeError, fold, parse_time};
use serde::Deserialize;

use super::Test;

/// What a file or a column holds is judged by this many rows.
const HEAD_ROWS: usize = 200;
const CREATED: &[&str] = &["created", "created on", "created at", "creation date", "date created"];
const RISK: &[&str] = &["risk", "risk weight", "product risk"];
const RISK_WORDS: [(&str, f64); 4] =
    [("low", 0.5), ("medium", 1.0), ("high", 2.0), ("critical", 4.0)];
/// Columns that hold a plan's or a run's outcome, and so are no evidence about the next run.
const OUTCOMES: [&str; 7] =
    ["order", "probability", "selected", "failed", "result", "run", "cycle"];

/// Why a list of tests could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ListError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("the JSON is not the list of nextest or CTest ({reason})")]
    Json { reason: String },
    #[error(
        "pytest did not collect every test ({summary}); mend that, and list with --collect-only -q"
    )]
    Collection { summary: String },
    #[error("the table has no column of tests; head one with \"test\"")]
    NoHeader,
    #[error("the list has no tests")]
    Empty,
}

/// Reads a list of tests. A test that is listed twice counts once.
///
/// - The output of `cargo nextest list --message-format json`, `pytest --collect-only -q` or
///   `ctest --show-only=json-v1`.
/// - An XML test report, for the tests in it.
/// - A CSV file or workbook with a `test` column, and any of `created`, `risk` and a duration.
///   Every other column of numbers becomes one of the tests' [`columns`](Test::columns).
/// - One id on each line.
pub fn read_tests(mut input: impl Read) -> Result<Vec<Test>, ListError> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(ReadError::from)?;
    let mut tests = if regkit_table::is_workbook(&bytes) {
        from_sheets(&regkit_table::read(&bytes).map_err(ReadError::from)?)?
    } else {
        from_text(&regkit_table::decode(&bytes))?
    };
    let mut seen = HashSet::default();
    tests.retain(|test| !test.id.is_empty() && seen.insert(test.id.clone()));
    if tests.is_empty() { Err(ListError::Empty) } else { Ok(tests) }
}

fn from_text(text: &str) -> Result<Vec<Test>, ListError> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines().next().unwrap_or_default();
    if first.starts_with('{') {
        return from_json(text);
    }
    if first.starts_with('<') {
        let report = read_report(text.as_bytes(), &VerdictWords::default())?;
        return Ok(report.cases.iter().map(|case| Test::new(case.id())).collect());
    }
    let last = lines().next_back().unwrap_or_default().trim_matches(['=', ' ']);
    let is_summary =
        last.ends_with(['s', ')']) && (last.contains(" collected") || last.contains(" error in "));
    if is_summary || first.contains(".py::") {
        return from_pytest(text, last);
    }
    if is_table(text) {
        return from_sheets(&regkit_table::read(text.as_bytes()).map_err(ReadError::from)?);
    }
    Ok(lines().map(Test::new).collect())
}

/// Tells a table from a plain list, whose ids may hold commas and quotes too.
fn is_table(text: &str) -> bool {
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

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct JsonList {
    rust_suites: Option<BTreeMap<String, NextestSuite>>,
    tests: Option<Vec<CTest>>,
}

#[derive(Deserialize)]
struct NextestSuite {
    testcases: BTreeMap<String, NextestCase>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct NextestCase {
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
}

#[derive(Deserialize)]
struct CTest {
    name: String,
}

fn from_json(text: &str) -> Result<Vec<Test>, ListError> {
    let list: JsonList =
        serde_json::from_str(text).map_err(|e| ListError::Json { reason: e.to_string() })?;
    if let Some(tests) = list.tests {
        return Ok(tests.into_iter().map(|test| Test::new(test.name)).collect());
    }
    let reason = "it has neither \"rust-suites\" nor \"tests\"".into();
    let suites = list.rust_suites.ok_or(ListError::Json { reason })?;
    let tests = suites.iter().flat_map(|(binary, suite)| {
        let wanted =
            suite.testcases.iter().filter(|(_, case)| case.filter_match.status == "matches");
        wanted.map(|(name, _)| Test::new(join_id(binary, name)))
    });
    Ok(tests.collect())
}

/// Node ids stand first, and end at an empty line. Warnings and a summary follow.
fn from_pytest(text: &str, summary: &str) -> Result<Vec<Test>, ListError> {
    let block = text.trim_start().lines().take_while(|line| !line.trim().is_empty());
    let tests: Vec<Test> = block.filter(|line| line.contains("::")).map(from_node_id).collect();
    if tests.is_empty() || (!summary.contains("::") && summary.contains("error")) {
        return Err(ListError::Collection { summary: summary.into() });
    }
    Ok(tests)
}

/// Gives a node id the class and name that pytest's JUnit report will.
fn from_node_id(node: &str) -> Test {
    let (path, parameters) = node.split_at(node.find('[').unwrap_or(node.len()));
    let (holder, name) = path.rsplit_once("::").unwrap_or(("", path));
    let (file, classes) = holder.split_at(holder.find("::").unwrap_or(holder.len()));
    let module = file.strip_suffix(".py").unwrap_or(file).replace('/', ".");
    let id = join_id(&(module + &classes.replace("::", ".")), &format!("{name}{parameters}"));
    Test { selector: Some(node.into()), ..Test::new(id) }
}

fn from_sheets(sheets: &[Sheet]) -> Result<Vec<Test>, ListError> {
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
    rows.iter().filter(|row| row.cells != header.cells).map(read).collect()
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
