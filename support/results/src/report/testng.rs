//! TestNG's `testng-results.xml`.

use std::collections::HashSet;

use crate::xml::{Document, Element};
use crate::{ReadError, TestCase, TestReport, Verdict};

pub(super) fn read(mut document: Document<'_>) -> Result<TestReport, ReadError> {
    let mut report = TestReport::default();
    let (mut suite, mut class, mut retried) = (String::new(), String::new(), HashSet::new());
    let mut claims_failures = false;
    while let Some(element) = document.next()? {
        match element.name() {
            "testng-results" => claims_failures = element.number::<u64>("failed") > Some(0),
            "suite" => report.note_start(&element.get("started-at")),
            "test" => suite = element.get("name").into(),
            "class" => class = element.get("name").into(),
            "test-method" if element.get("is-config") != "true" => {
                let case = read_case(&element, &class, &mut document)?;
                if element.get("retried") == "true" {
                    retried.insert(case.id());
                }
                report.cases.push(TestCase { suite: suite.clone(), ..case });
            }
            "test-method" if element.get("status") == "FAIL" => {
                let method = element.get("name");
                report.run_errors.push(format!("the configuration method {class}#{method} failed"));
            }
            _ => {}
        }
    }
    if claims_failures
        && report.run_errors.is_empty()
        && !report.has_failure_from(0)
        && retried.is_empty()
    {
        report.run_errors.push("the report counts failures that it does not list".into());
    }
    // A failed attempt that was retried stands in the report as a skip.
    for case in &mut report.cases {
        if case.verdict == Verdict::Passed && retried.contains(&case.id()) {
            case.verdict = Verdict::Flaky;
        }
    }
    Ok(report)
}

/// Parameters stay out of the name: they often print as addresses, which differ from run to run.
fn read_case(
    element: &Element<'_>,
    class: &str,
    document: &mut Document<'_>,
) -> Result<TestCase, ReadError> {
    let verdict = match &*element.get("status") {
        "PASS" | "SUCCESS_PERCENTAGE_FAILURE" => Verdict::Passed,
        "FAIL" => Verdict::Failed,
        "SKIP" => Verdict::Skipped,
        other => return Err(document.error(format_args!("{other:?} is no TestNG status"))),
    };
    let mut case = TestCase::new(class, element.get("name"), verdict);
    case.seconds = element.number::<f64>("duration-ms").map(|milliseconds| milliseconds / 1e3);
    let depth = document.depth();
    while let Some(child) = document.next_within(depth)? {
        match child.name() {
            // A test that passed may hold the exception that it expected.
            _ if verdict == Verdict::Passed => {}
            "message" => case.message = document.text()?,
            "full-stacktrace" | "short-stacktrace" => case.detail = document.text()?,
            _ => {}
        }
    }
    Ok(case)
}
