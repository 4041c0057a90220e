//! TRX, the format of Visual Studio and `dotnet test`.

use std::collections::{HashMap, HashSet};

use crate::table::clock_seconds;
use crate::xml::Document;
use crate::{ReadError, TestCase, TestReport, Verdict};

pub(super) fn read(mut document: Document<'_>) -> Result<TestReport, ReadError> {
    let mut report = TestReport::default();
    // Results name their tests by an id, which a definition before or after them explains.
    let (mut test_ids, mut methods, mut defining) = (Vec::new(), HashMap::new(), String::new());
    let (mut result_depth, mut summary) = (None, Summary::default());
    let (mut open_parents, mut explained) = (Vec::<(usize, usize)>::new(), HashSet::new());
    while let Some(element) = document.next()? {
        result_depth.take_if(|depth| *depth >= document.depth());
        while open_parents.pop_if(|(depth, _)| *depth >= document.depth()).is_some() {}
        let open_case = result_depth.and(report.cases.last_mut());
        match (element.name(), open_case) {
            ("Times", _) => report.note_start(&element.get("start")),
            ("UnitTestResult" | "WebTestResult" | "TestResult" | "TestResultAggregation", _) => {
                summary.note_outcome(&element.get("outcome"));
                let verdict = verdict(&element.get("outcome"));
                // Rows stand in for their parent, unless it alone has failed.
                let parent = open_parents.last().map(|&(_, parent)| parent);
                explained.extend(parent.filter(|&it| report.cases[it].verdict <= verdict));
                let mut case = TestCase::new("", element.get("testName"), verdict);
                case.seconds = clock_seconds(&element.get("duration"));
                report.cases.push(case);
                test_ids.push(element.get("testId").into_owned());
                result_depth = Some(document.depth());
            }
            // The rows of a data-driven test follow, each with its part of the time.
            ("InnerResults", Some(case)) => {
                case.seconds = None;
                open_parents.push((document.depth(), test_ids.len() - 1));
            }
            ("Message", Some(case)) => case.message = document.text()?,
            ("StackTrace", Some(case)) => case.detail = document.text()?,
            ("ResultSummary", _) => summary.outcome = element.get("outcome").into(),
            ("Counters", _) => {
                let is_counted = |name| element.number::<u64>(name) > Some(0);
                summary.claims_failures =
                    ["failed", "error", "timeout", "aborted"].into_iter().any(is_counted);
            }
            ("RunInfo", _)
                if ["Error", "Aborted", "Timeout"].contains(&&*element.get("outcome")) =>
            {
                let has_text = document.next_within(document.depth())?.is_some();
                summary.errors.push(if has_text { document.text()? } else { String::new() });
            }
            ("UnitTest", _) => defining = element.get("id").into(),
            ("TestMethod", _) => {
                let names = ["className", "name"].map(|name| element.get(name).into_owned());
                methods.insert(std::mem::take(&mut defining), names);
            }
            _ => {}
        }
    }
    for (case, id) in report.cases.iter_mut().zip(&test_ids) {
        if let Some([class, method]) = methods.get(id) {
            name_after_method(case, class, method);
        }
    }
    let mut places = 0..;
    report.cases.retain(|_| places.next().is_some_and(|place| !explained.contains(&place)));
    report.run_errors.extend(summary.run_error(report.has_failure_from(0)));
    Ok(report)
}

/// What a report says about the run as a whole.
#[derive(Default)]
struct Summary {
    outcome: String,
    claims_failures: bool,
    is_cut_short: bool,
    errors: Vec<String>,
}

impl Summary {
    fn note_outcome(&mut self, outcome: &str) {
        self.is_cut_short |=
            ["PassedButRunAborted", "InProgress", "Disconnected"].contains(&outcome);
    }

    fn run_error(mut self, has_failed_case: bool) -> Option<String> {
        // xUnit repeats each failed test as an error of the run.
        self.errors.retain(|text| !(has_failed_case && text.ends_with("[FAIL]")));
        let has_ended_badly = match &*self.outcome {
            "" | "Completed" | "Passed" | "Warning" | "Inconclusive" | "NotExecuted" => false,
            "Failed" => !has_failed_case,
            _ => true,
        };
        let has_unlisted = self.claims_failures && !has_failed_case;
        (has_ended_badly || has_unlisted || self.is_cut_short || !self.errors.is_empty()).then(
            || {
                let said = self.errors.iter().find_map(|text| text.lines().next());
                format!("the run did not complete: {}", said.unwrap_or("no result says why"))
            },
        )
    }
}

fn verdict(outcome: &str) -> Verdict {
    match outcome {
        "Passed" | "PassedButRunAborted" | "Completed" | "Warning" => Verdict::Passed,
        // MSTest leaves the attribute out for its default, which is `Error`.
        "Failed" | "Error" | "Timeout" | "Aborted" | "" => Verdict::Failed,
        _ => Verdict::Skipped,
    }
}

/// Replaces a display name by the names that `dotnet test --filter` knows, with any arguments.
fn name_after_method(case: &mut TestCase, class: &str, method: &str) {
    let class = class.split_once(", ").map_or(class, |(class, _assembly)| class);
    let method = method.strip_prefix(class).and_then(|m| m.strip_prefix('.')).unwrap_or(method);
    let arguments = case.name.find('(').filter(|_| !method.contains('('));
    case.name = format!("{method}{}", arguments.map_or("", |start| &case.name[start..]));
    case.class = class.into();
}
