//! JUnit XML, which has no standard: this reads what runners write.

use regkit_table::{DecimalMark, parse_number};

use super::repeats;
use crate::xml::{Document, Element};
use crate::{ReadError, TestCase, TestReport, Verdict};

/// How many of the suites around a case can be part of its id.
const NAMED_SUITES: usize = 8;

pub(super) fn read(mut document: Document<'_>) -> Result<TestReport, ReadError> {
    let (mut report, mut times) = (TestReport::default(), Vec::new());
    let (mut suites, mut paths) = (Vec::<Suite>::new(), Vec::new());
    let mut last_failure = None;
    while let Some(element) = document.next()? {
        while let Some(suite) = suites.pop_if(|suite| suite.depth >= document.depth()) {
            suite.close(&mut report, last_failure);
        }
        let suite = || suites.last().map(|suite| suite.name.clone()).unwrap_or_default();
        match element.name() {
            "testsuites" | "testsuite" => {
                report.note_start(&element.get("timestamp"));
                suites.push(Suite::open(&element, document.depth(), &report));
            }
            "testcase" => {
                let (mut case, is_todo) = read_case(&element, &mut document)?;
                if case.verdict >= Verdict::Flaky {
                    last_failure = Some(report.cases.len());
                }
                if is_todo {
                    case.verdict = Verdict::Skipped;
                }
                report.cases.push(TestCase { suite: suite(), ..case });
                let names = suites[suites.len().saturating_sub(NAMED_SUITES)..]
                    .iter()
                    .map(|it| &*it.name)
                    .filter(|name| !name.is_empty());
                paths.push(names.collect::<Vec<_>>().join(" > "));
                times.push(element.get("time").into_owned());
            }
            "error" | "failure" => {
                let said = [element.get("message").into_owned(), document.text()?];
                let said = said.iter().find_map(|it| it.lines().next()).unwrap_or("no message");
                report.run_errors.push(format!("the suite {:?} failed: {said}", suite()));
            }
            _ => {}
        }
    }
    suites.into_iter().rev().for_each(|suite| suite.close(&mut report, last_failure));
    repeats::tell_apart(&mut report.cases, &paths);
    repeats::mark_retries(&mut report.cases);
    // Some runners format times in the machine's locale. Where nothing shows what the comma in
    // `1,234` is, it is a decimal mark, as runners give fractions of a second.
    let mark = DecimalMark::infer(times.iter().map(String::as_str));
    for (case, time) in report.cases.iter_mut().zip(&times) {
        let seconds = parse_number(time, mark).or_else(|_| parse_number(time, None));
        case.seconds = seconds.or_else(|_| parse_number(time, Some(DecimalMark::Comma))).ok();
    }
    Ok(report)
}

/// An open suite, and what its header claims. Headers often miscount, so only a claim of which
/// the cases show nothing at all is an error.
struct Suite {
    depth: usize,
    name: String,
    first_case: usize,
    first_error: usize,
    claims_failures: bool,
    claims_tests: bool,
}

impl Suite {
    fn open(element: &Element<'_>, depth: usize, report: &TestReport) -> Self {
        let count = |names: &[&str]| -> u64 {
            names.iter().filter_map(|name| element.number::<u32>(name)).map(u64::from).sum()
        };
        let is_root = element.name() == "testsuites";
        Self {
            depth,
            name: if is_root { String::new() } else { element.get("name").into() },
            first_case: report.cases.len(),
            first_error: report.run_errors.len(),
            claims_failures: count(&["failures", "errors"]) > 0,
            claims_tests: count(&["tests"]) > count(&["skipped", "skips", "disabled", "ignored"]),
        }
    }

    /// `last_failure` is the place of the latest case that a header may count as failed.
    fn close(self, report: &mut TestReport, last_failure: Option<usize>) {
        let shows_failure = last_failure >= Some(self.first_case);
        let unlisted = match self {
            _ if report.run_errors.len() > self.first_error => return,
            _ if self.claims_failures && !shows_failure => "failures",
            _ if self.claims_tests && report.cases.len() == self.first_case => "tests",
            _ => return,
        };
        let name = self.name;
        report
            .run_errors
            .push(format!("the suite {name:?} counts {unlisted} that it does not list"));
    }
}

/// Also says whether it is marked as still to do, and so may fail without failing its run.
fn read_case(
    element: &Element<'_>,
    document: &mut Document<'_>,
) -> Result<(TestCase, bool), ReadError> {
    let stated = match element.get("status").to_ascii_lowercase().as_str() {
        "disabled" | "notrun" | "skipped" | "skip" | "ignored" | "pending" | "untested" => {
            Some(Verdict::Skipped)
        }
        "fail" | "failed" | "failure" | "error" | "errored" | "crashed" | "aborted" | "timeout" => {
            Some(Verdict::Failed)
        }
        _ if ["interrupted", "cancelled"].contains(&&*element.get("result")) => {
            Some(Verdict::Failed)
        }
        _ => (element.get("result") == "skipped").then_some(Verdict::Skipped),
    };
    let name = without_addresses(&element.get("name"));
    let mut case = TestCase::new(element.get("classname"), name, Verdict::Passed);
    let (depth, mut found, mut is_todo) = (document.depth(), None, false);
    while let Some(child) = document.next_within(depth)? {
        let verdict = match child.name() {
            "failure" | "error" | "rerunFailure" | "rerunError" => Verdict::Failed,
            "flakyFailure" | "flakyError" => Verdict::Flaky,
            "skipped" => Verdict::Skipped,
            _ => continue,
        };
        is_todo |= verdict == Verdict::Skipped && child.get("type") == "todo";
        if Some(verdict) > found {
            found = Some(verdict);
            (case.message, case.detail) = (child.get("message").into(), document.text()?);
        }
    }
    case.verdict = found.max(stated).unwrap_or(Verdict::Passed);
    // CTest fails a test that it cannot start, yet writes it as it writes one that asks for a skip.
    let is_ctest = element.get("status") == "notrun" && case.class == case.name;
    if is_ctest && !case.message.is_empty() && !case.message.starts_with("SKIP_") {
        case.verdict = Verdict::Failed;
    }
    Ok((case, is_todo))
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
