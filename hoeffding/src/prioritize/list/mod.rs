//! Today's list of tests, as runners print it or as people keep it.

mod markdown;
mod runners;
mod table;

use std::io::Read;

use foldhash::HashSet;
use regkit_results::{ReadError, VerdictWords, read_report, typed_id};

use self::runners::{from_go, from_json, from_pytest, from_script_json, is_go, jvm_class};
use self::table::{from_sheets, is_table};
use super::Test;

/// Why a list of tests could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ListError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("the JSON is not the list of nextest, CTest, Jest or Vitest ({reason})")]
    Json { reason: String },
    #[error(
        "pytest did not collect every test ({summary}); mend that, and list with --collect-only -q"
    )]
    Collection { summary: String },
    #[error("go could not list the package {package}; mend that, and list again")]
    Package { package: String },
    #[error("the table has no column of tests; head one with \"test\"")]
    NoHeader,
    #[error("the list has no tests")]
    Empty,
}

/// Reads a list of tests. A test that is listed twice counts once.
///
/// - The output of `cargo nextest list --message-format json`, `pytest --collect-only -q`,
///   `ctest --show-only=json-v1`, `jest --listTests`, `vitest list --json` or `go test -list .`.
/// - The paths of test classes below `src/test/java` and the like, which become their names.
/// - An XML test report, for the tests in it.
/// - A CSV file or workbook with a `test` column, and any of `created`, `risk` and a duration.
///   Every other column of numbers becomes one of the tests' [`columns`](Test::columns).
/// - One id on each line, or a Markdown list of them. A title is left out where it cannot be a test.
///
/// Lines that start with `# ` are left out, and so is what surrounds a Markdown code fence.
pub fn read_tests(mut input: impl Read) -> Result<Vec<Test>, ListError> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(ReadError::from)?;
    let mut tests = if regkit_table::is_workbook(&bytes) {
        from_sheets(&regkit_table::read(&bytes).map_err(ReadError::from)?)?
    } else {
        from_text(&regkit_table::decode(&bytes))?
    };
    for test in &mut tests {
        test.former_id = typed_id(&test.id)
            .map(|plain| std::mem::replace(&mut test.id, plain))
            .or(test.former_id.take());
    }
    let mut seen = HashSet::default();
    tests.retain(|test| !test.id.is_empty() && seen.insert(test.id.clone()));
    if tests.is_empty() { Err(ListError::Empty) } else { Ok(tests) }
}

fn from_text(text: &str) -> Result<Vec<Test>, ListError> {
    // A report may quote Markdown in its messages.
    let is_report = text.trim_start().starts_with('<');
    let text = if is_report { text } else { &markdown::without_prose(text) };
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines().next().unwrap_or_default();
    if first.starts_with('{') {
        return from_json(text);
    }
    // An id may start with a bracket too, as in `[smoke] login`.
    if first
        .strip_prefix('[')
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', '"', ']']))
    {
        return from_script_json(text);
    }
    if is_go(text) {
        return from_go(text);
    }
    if first.starts_with('<') {
        let report = read_report(text.as_bytes(), &VerdictWords::default())?;
        return Ok(report
            .cases
            .iter()
            .map(|case| Test { former_id: case.former_id.clone(), ..Test::new(case.id()) })
            .collect());
    }
    let last = lines().next_back().unwrap_or_default().trim_matches(['=', ' ']);
    let is_summary =
        last.ends_with(['s', ')']) && (last.contains(" collected") || last.contains(" error in "));
    if is_summary || first.contains(".py::") {
        return from_pytest(text, last);
    }
    let named = || lines().filter(|line| line.contains(char::is_alphanumeric));
    let listed = || named().skip(markdown::has_title(named()).into());
    if let Some(items) = listed().map(markdown::list_item).collect::<Option<Vec<_>>>() {
        return Ok(items.into_iter().map(Test::new).collect());
    }
    if is_table(text) {
        return from_sheets(&regkit_table::read(text.as_bytes()).map_err(ReadError::from)?);
    }
    Ok(listed().map(|line| Test::new(jvm_class(line).unwrap_or_else(|| line.into()))).collect())
}
