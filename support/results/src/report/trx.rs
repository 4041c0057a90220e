//! TRX, the format of Visual Studio and `dotnet test`.

use std::collections::HashMap;

use crate::table::clock_seconds;
use crate::xml::Document;
use crate::{ReadError, TestCase, TestReport, Verdict};

pub(super) fn read(mut document: Document<'_>) -> Result<TestReport, ReadError> {
    let mut report = TestReport::default();
    // Results name their tests by an id, which a definition before or after them explains.
    let (mut test_ids, mut methods, mut defining) = (Vec::new(), HashMap::new(), String::new());
    let mut result_depth = None;
    while let Some(element) = document.next()? {
        result_depth.take_if(|depth| *depth >= document.depth());
        let open_case = result_depth.and(report.cases.last_mut());
        match (element.name(), open_case) {
            ("Times", _) => report.note_start(&element.get("start")),
            ("UnitTestResult" | "WebTestResult" | "TestResult" | "TestResultAggregation", _) => {
                let verdict = verdict(&element.get("outcome"));
                let mut case = TestCase::new("", element.get("testName"), verdict);
                case.seconds = clock_seconds(&element.get("duration"));
                report.cases.push(case);
                test_ids.push(element.get("testId").into_owned());
                result_depth = Some(document.depth());
            }
            // The rows of a data-driven test follow, each with its part of the time.
            ("InnerResults", Some(case)) => case.seconds = None,
            ("Message", Some(case)) => case.message = document.text()?,
            ("StackTrace", Some(case)) => case.detail = document.text()?,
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
    Ok(report)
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
