//! NUnit 3's XML.

use crate::xml::{Document, Element};
use crate::{ReadError, TestCase, TestReport, Verdict};

pub(super) fn read(mut document: Document<'_>) -> Result<TestReport, ReadError> {
    let (mut report, mut has_failed) = (TestReport::default(), false);
    while let Some(element) = document.next()? {
        let is_failed = element.get("result") == "Failed";
        match element.name() {
            "test-run" => {
                report.note_start(&element.get("start-time"));
                has_failed = is_failed;
            }
            "test-suite" if is_failed && ["SetUp", "TearDown"].contains(&&*element.get("site")) => {
                let (name, site) = (element.get("fullname"), element.get("site"));
                report.run_errors.push(format!("the suite {name:?} failed in its {site}"));
            }
            "test-case" => report.cases.push(read_case(&element, &mut document)?),
            _ => {}
        }
    }
    if has_failed && report.run_errors.is_empty() && !report.has_failure_from(0) {
        report.run_errors.push("the run failed, and no case says why".into());
    }
    Ok(report)
}

fn read_case(element: &Element<'_>, document: &mut Document<'_>) -> Result<TestCase, ReadError> {
    let verdict = match &*element.get("result") {
        "Passed" | "Warning" => Verdict::Passed,
        "Skipped" | "Inconclusive" => Verdict::Skipped,
        _ => Verdict::Failed,
    };
    // `classname` lacks a fixture's arguments, and is the base class for an inherited test.
    let (name, full_name) = (element.get("name"), element.get("fullname"));
    let fixture = full_name.strip_suffix(&*name).and_then(|it| it.strip_suffix('.'));
    let mut case = TestCase::new(fixture.unwrap_or(&element.get("classname")), &*name, verdict);
    case.seconds = element.number("duration");
    let depth = document.depth();
    while let Some(child) = document.next_within(depth)? {
        match child.name() {
            "message" if case.message.is_empty() => case.message = document.text()?,
            "stack-trace" if case.detail.is_empty() => case.detail = document.text()?,
            _ => {}
        }
    }
    Ok(case)
}
