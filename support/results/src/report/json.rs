//! CTRF, and the JSON report that Jest and Vitest share.

use serde::Deserialize;

use super::EXPECTED;
use crate::{ReadError, TestCase, TestReport, Verdict};

/// How Vitest joins a test's name to those of its `describe` blocks.
const NESTING: &str = " > ";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Json {
    results: Option<Ctrf>,
    test_results: Option<Vec<JestFile>>,
    start_time: Option<f64>,
    success: Option<bool>,
    was_interrupted: Option<bool>,
}

#[derive(Deserialize)]
struct Ctrf {
    #[serde(default)]
    summary: CtrfSummary,
    tests: Vec<CtrfTest>,
}

#[derive(Default, Deserialize)]
struct CtrfSummary {
    start: Option<f64>,
    failed: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CtrfTest {
    name: String,
    status: String,
    duration: Option<f64>,
    suite: Option<CtrfSuite>,
    file_path: Option<String>,
    flaky: Option<bool>,
    retries: Option<u64>,
    message: Option<String>,
    trace: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CtrfSuite {
    Name(String),
    Nested(Vec<String>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    duration: Option<f64>,
    invocations: Option<u64>,
    failure_messages: Option<Vec<String>>,
}

pub(super) fn read(text: &str) -> Result<TestReport, ReadError> {
    let json: Json = serde_json::from_str(text).map_err(|error| {
        let problem = format!("this is no whole report of CTRF, Jest or Vitest ({error})");
        ReadError::Syntax { line: error.line(), column: error.column(), problem }
    })?;
    let mut report = TestReport::default();
    let (start, claims_failures) = match (json.results, json.test_results) {
        (Some(Ctrf { summary, tests }), _) => {
            report.cases.extend(tests.into_iter().map(ctrf_case));
            (summary.start, summary.failed > Some(0))
        }
        (_, Some(files)) => {
            files.into_iter().for_each(|file| add_jest_file(&mut report, file));
            (json.start_time, json.success == Some(false))
        }
        _ => return Err(ReadError::format(EXPECTED, "JSON without results or testResults")),
    };
    if let Some(milliseconds) = start.filter(|&start| start > 0.0) {
        report.stamp = milliseconds.to_string();
        report.started = Some((milliseconds / 1e3) as i64);
    }
    if json.was_interrupted == Some(true) {
        report.run_errors.push("the run was interrupted".into());
    } else if claims_failures && report.run_errors.is_empty() && report.count(Verdict::Failed) == 0
    {
        report.run_errors.push("the run failed, and no case says why".into());
    }
    Ok(report)
}

fn verdict(status: &str, was_retried: bool) -> Verdict {
    match status {
        "passed" if was_retried => Verdict::Flaky,
        "passed" => Verdict::Passed,
        "failed" => Verdict::Failed,
        _ => Verdict::Skipped,
    }
}

fn ctrf_case(test: CtrfTest) -> TestCase {
    let suite = match test.suite {
        Some(CtrfSuite::Name(name)) => name,
        Some(CtrfSuite::Nested(names)) => names.join(NESTING),
        None => String::new(),
    };
    let class = test.file_path.unwrap_or_default();
    let is_nested = !(class.is_empty() || suite.is_empty() || suite == class);
    let name = if is_nested { [&*suite, &test.name].join(NESTING) } else { test.name };
    let was_retried = test.flaky == Some(true) || test.retries > Some(0);
    TestCase {
        suite,
        seconds: test.duration.map(|milliseconds| milliseconds / 1e3),
        message: test.message.unwrap_or_default(),
        detail: test.trace.unwrap_or_default(),
        ..TestCase::new(class, name, verdict(&test.status, was_retried))
    }
}

fn add_jest_file(report: &mut TestReport, file: JestFile) {
    let first = report.cases.len();
    for mut test in file.assertion_results {
        let detail = test.failure_messages.unwrap_or_default().join("\n");
        // Jest counts the attempts, and Vitest keeps the messages of those that failed.
        let was_retried = test.invocations > Some(1) || !detail.is_empty();
        test.ancestor_titles.retain(|title| !title.is_empty());
        test.ancestor_titles.push(test.title);
        let name = test.ancestor_titles.join(NESTING);
        report.cases.push(TestCase {
            seconds: test.duration.map(|milliseconds| milliseconds / 1e3),
            message: detail.lines().next().unwrap_or_default().into(),
            detail,
            ..TestCase::new(&file.name, name, verdict(&test.status, was_retried))
        });
    }
    if file.status == "failed"
        && report.cases[first..].iter().all(|it| it.verdict != Verdict::Failed)
    {
        let message = file.message.unwrap_or_default();
        let said = message.lines().map(str::trim).find(|it| !it.is_empty()).unwrap_or("no message");
        report.run_errors.push(format!("the file {:?} failed: {said}", file.name));
    }
}
