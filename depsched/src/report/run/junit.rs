//! A run as JUnit XML.

use std::io::{self, Write};

use super::groups::{groups, stage};
use super::{MOST_LOGS, log_tail};
use crate::run::{Run, State, TestCase, Verdict};
use crate::task::Label;

/// Writes a case for each task, followed by the cases of its own test reports. A component in an
/// environment is a suite. What could not be tested comes last, as skipped.
pub fn run_junit(run: &Run, output: impl Write) -> io::Result<()> {
    let mut cases = Vec::new();
    let mut logs_left = MOST_LOGS;
    for task in groups(run).into_iter().flat_map(|group| group.tasks) {
        let label = &task.heading.label;
        let (suite, name) = match stage(task) {
            Some(stage) => (label.suite(), stage),
            None => ("tasks".into(), task.heading.id.as_str()),
        };
        let verdict = match task.state {
            State::Passed => Verdict::Passed,
            State::Flaky => Verdict::Flaky,
            State::Failed => Verdict::Failed,
            _ => Verdict::Skipped,
        };
        let mut own = TestCase::new(&suite, name, verdict);
        (own.seconds, own.message) = (task.seconds(), task.explanation());
        if let Some(failed) = task.attempts.iter().rfind(|it| it.failure.is_some() && logs_left > 0)
        {
            own.detail = log_tail(run, failed);
            logs_left -= 1;
        }
        cases.extend([own].into_iter().chain(task.evidence.tests.iter().cloned()).map(
            |mut case| {
                case.suite.clone_from(&suite);
                case
            },
        ));
    }
    cases.extend(run.untested.iter().map(Label::as_skipped));
    regkit_results::write_junit(output, "depsched", &cases)
}
