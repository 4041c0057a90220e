//! The lowest level of a report: all that one task has shown.

use askama::Template;
use regkit_page::{Html, Tone};

use super::{duration, log_tail, tone};
use crate::report::parts::table;
use crate::run::{Attempt, Evidence, Ratio, Run, State, TaskRun, Verdict};

#[derive(Template)]
#[template(path = "log.html")]
struct Log<'a> {
    attempt: &'a Attempt,
    is_one_of_several: bool,
    tail: String,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = "{{ message }}{% if !detail.is_empty() %}<pre>{{ detail }}</pre>{% endif %}"
)]
struct Message<'a> {
    message: &'a str,
    detail: &'a str,
}

pub(super) fn details(run: &Run, task: &TaskRun, logs_left: &mut usize) -> Html {
    let evidence = &task.evidence;
    let logs = task.attempts.iter().map(|attempt| {
        let is_shown = attempt.failure.is_some() && *logs_left > 0;
        *logs_left -= usize::from(is_shown);
        let tail = if is_shown { log_tail(run, attempt) } else { String::new() };
        Html::of(&Log { attempt, is_one_of_several: task.attempts.len() > 1, tail })
    });
    let tables = [baselines, tests, findings, coverage].map(|table| table(evidence));
    evidence.problems.iter().map(Html::paragraph).chain(tables).chain(logs).collect()
}

pub(super) fn share(Ratio { covered, total }: Ratio) -> String {
    (100 * covered).checked_div(total).map_or_else(String::new, |it| format!("{it}% of {total}"))
}

fn baselines(evidence: &Evidence) -> Html {
    let rows = evidence.baselines.iter().map(|it| {
        let (word, tone) =
            if it.matches() { ("matches", Tone::Green) } else { ("differs", Tone::Red) };
        [Html::badge(word, tone), Html::text(it.summary()), Html::code(it.files.expected.display())]
    });
    table(["Result", "Output", "Baseline"], rows)
}

fn tests(evidence: &Evidence) -> Html {
    let mut tests: Vec<_> = evidence.tests.iter().collect();
    tests.sort_by_key(|test| std::cmp::Reverse(test.verdict));
    let rows = tests.into_iter().map(|test| {
        let state = match test.verdict {
            Verdict::Passed => State::Passed,
            Verdict::Flaky => State::Flaky,
            Verdict::Failed => State::Failed,
            Verdict::Skipped => State::Skipped,
        };
        let time = Html::text(test.seconds.map(duration).unwrap_or_default());
        let message = Html::of(&Message { message: &test.message, detail: &test.detail });
        [Html::badge(state, tone(state)), Html::text(test.id()), time, message]
    });
    table(["Result", "Test", "Time", "Message"], rows)
}

fn findings(evidence: &Evidence) -> Html {
    let rows = evidence.findings.iter().map(|it| {
        let tone = if it.level.contains("error") { Tone::Red } else { Tone::Amber };
        let line = it.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = Html::code(format!("{}{line}", it.file));
        [Html::badge(&it.level, tone), place, Html::text(&it.message), Html::code(&it.rule)]
    });
    table(["Level", "Where", "Finding", "Rule"], rows)
}

fn coverage(evidence: &Evidence) -> Html {
    let rows = evidence.coverage.iter().flat_map(|all| &all.files).map(|(path, file)| {
        [
            Html::code(path),
            Html::text(share(file.line_ratio())),
            Html::text(share(file.branch_ratio())),
        ]
    });
    table(["File", "Lines covered", "Branches covered"], rows)
}
