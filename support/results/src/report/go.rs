//! The events that `go test -json` prints, one on each line.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use super::repeats::mark_flaky;
use crate::{TestCase, TestReport, Verdict};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    time: String,
    action: String,
    package: String,
    test: String,
    elapsed: Option<f64>,
    output: String,
}

/// Whether the first line of JSON is an event. A compiler's messages may precede it.
pub(super) fn is_events(text: &str) -> bool {
    let first = text.lines().find(|line| line.starts_with('{')).unwrap_or_default();
    serde_json::from_str::<Event>(first).is_ok_and(|event| !event.action.is_empty())
}

pub(super) fn read(text: &str) -> TestReport {
    let mut report = TestReport::default();
    // The latest case of each test, and whether each package has failed, once it has ended.
    let mut places = HashMap::<(String, String), usize>::new();
    let mut packages = BTreeMap::<String, Option<bool>>::new();
    for line in text.lines().map(str::trim_end) {
        if let Some(package) = line.strip_prefix("FAIL").filter(|_| line.ends_with(" failed]")) {
            // Before Go 1.24, a package that does not build gets only this line of plain text.
            packages.insert(package.split_whitespace().next().unwrap_or("").into(), Some(true));
        }
        if !line.starts_with('{') {
            continue;
        }
        let Ok(Event { time, action, package, test, elapsed, output }) = serde_json::from_str(line)
        else {
            report.run_errors.push("an event is cut short".into());
            continue;
        };
        report.note_start(&time);
        if package.is_empty() && test.is_empty() {
            continue;
        }
        let verdict = match &*action {
            "pass" | "bench" => Some(Verdict::Passed),
            "fail" => Some(Verdict::Failed),
            "skip" => Some(Verdict::Skipped),
            _ => None,
        };
        let ending = verdict.filter(|_| test.is_empty()).map(|it| it == Verdict::Failed);
        let state = packages.entry(package.clone()).or_default();
        *state = if action == "output" { *state } else { ending.max(state.filter(|&it| it)) };
        // A benchmark has no event for a pass.
        if test.is_empty() || (test.starts_with("Benchmark") && action != "fail") {
            continue;
        }
        let key = (package, test);
        if action == "run" || !places.contains_key(&key) {
            // A test that starts and never ends has crashed or timed out.
            report.cases.push(TestCase::new(&key.0, &key.1, Verdict::Failed));
            places.insert(key.clone(), report.cases.len() - 1);
        }
        let case = &mut report.cases[places[&key]];
        case.detail += &output;
        if let Some(verdict) = verdict {
            (case.verdict, case.seconds) = (verdict, elapsed);
        }
    }
    report
        .cases
        .iter_mut()
        .filter(|it| it.verdict != Verdict::Failed)
        .for_each(|it| it.detail.clear());
    for (package, has_failed) in packages.into_iter().filter(|(name, _)| !name.is_empty()) {
        let is_cause = |case: &TestCase| case.class == package && case.verdict == Verdict::Failed;
        match has_failed {
            None => report.run_errors.push(format!("the package {package:?} did not finish")),
            Some(true) if !report.cases.iter().any(is_cause) => {
                report.run_errors.push(format!("the package {package:?} failed outside its tests"));
            }
            Some(_) => {}
        }
    }
    mark_retries(&mut report);
    report
}

/// Go gives each test a name of its own, so a name that comes again is the same test.
fn mark_retries(report: &mut TestReport) {
    let mut failures = HashMap::<String, Vec<usize>>::new();
    let mut has_passed = HashSet::new();
    for place in 0..report.cases.len() {
        let id = report.cases[place].id();
        match report.cases[place].verdict {
            Verdict::Failed => failures.entry(id).or_default().push(place),
            Verdict::Passed if has_passed.insert(id.clone()) => {
                mark_flaky(&mut report.cases, &failures.remove(&id).unwrap_or_default());
            }
            _ => {}
        }
    }
}
