//! JUnit XML, which has no standard: this reads what runners write.

use regkit_table::{DecimalMark, parse_number};

use crate::xml::{Document, Element};
use crate::{ReadError, TestCase, TestReport, Verdict};

pub(super) fn read(mut document: Document<'_>) -> Result<TestReport, ReadError> {
    let (mut report, mut times) = (TestReport::default(), Vec::new());
    let mut suites: Vec<(usize, String)> = Vec::new();
    while let Some(element) = document.next()? {
        while suites.pop_if(|(depth, _)| *depth >= document.depth()).is_some() {}
        match element.name() {
            "testsuites" => report.note_start(&element.get("timestamp")),
            "testsuite" => {
                report.note_start(&element.get("timestamp"));
                suites.push((document.depth(), element.get("name").into()));
            }
            "testcase" => {
                let suite = suites.last().map(|(_, name)| name.clone()).unwrap_or_default();
                report.cases.push(TestCase { suite, ..read_case(&element, &mut document)? });
                times.push(element.get("time").into_owned());
            }
            _ => {}
        }
    }
    // Some runners format times in the machine's locale. Where nothing shows what the comma in
    // `1,234` is, it is a decimal mark, as runners give fractions of a second.
    let mark = DecimalMark::infer(times.iter().map(String::as_str));
    for (case, time) in report.cases.iter_mut().zip(&times) {
        let seconds = parse_number(time, mark).or_else(|_| parse_number(time, None));
        case.seconds = seconds.or_else(|_| parse_number(time, Some(DecimalMark::Comma))).ok();
    }
    Ok(report)
}

fn read_case(element: &Element<'_>, document: &mut Document<'_>) -> Result<TestCase, ReadError> {
    let stated = match element.get("status").to_ascii_lowercase().as_str() {
        "disabled" | "notrun" | "skipped" | "skip" | "ignored" | "pending" | "untested" => {
            Some(Verdict::Skipped)
        }
        "fail" | "failed" | "failure" | "error" | "errored" => Some(Verdict::Failed),
        _ => (element.get("result") == "skipped").then_some(Verdict::Skipped),
    };
    let name = without_addresses(&element.get("name"));
    let mut case = TestCase::new(element.get("classname"), name, Verdict::Passed);
    let (depth, mut found) = (document.depth(), None);
    while let Some(child) = document.next_within(depth)? {
        let verdict = match child.name() {
            "failure" | "error" | "rerunFailure" | "rerunError" => Verdict::Failed,
            "flakyFailure" | "flakyError" => Verdict::Flaky,
            "skipped" => Verdict::Skipped,
            _ => continue,
        };
        if Some(verdict) > found {
            found = Some(verdict);
            (case.message, case.detail) = (child.get("message").into(), document.text()?);
        }
    }
    case.verdict = found.max(stated).unwrap_or(Verdict::Passed);
    Ok(case)
}

/// Java prints a parameter without `toString` as `shop.Cart@1b6d3586`, which differs in each run.
fn without_addresses(name: &str) -> String {
    let mut parts = name.split('@');
    let mut stable = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let rest = part.trim_start_matches(|c| matches!(c, '0'..='9' | 'a'..='f'));
        let class = stable.rsplit(['.', '[', '(', ' ', '@']).next().unwrap_or_default();
        if (5..=8).contains(&(part.len() - rest.len()))
            && rest.starts_with([',', ']', ')'])
            && class.starts_with(char::is_uppercase)
        {
            stable += rest;
        } else {
            stable.extend(["@", part]);
        }
    }
    stable
}
