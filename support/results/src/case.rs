//! Test results, whatever their format.

use serde::{Deserialize, Serialize};

/// How a test ended. Where a test has several verdicts, the greatest stands.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It did not run: skipped, disabled, blocked or left blank.
    #[default]
    Skipped,
    /// It passed at the first attempt.
    Passed,
    /// It failed, and then passed on a retry.
    Flaky,
    /// It failed, or ended in an error.
    Failed,
}

/// One element of a report. A test may have several, such as one for each set of parameters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestCase {
    /// The innermost suite's name, or empty.
    pub suite: String,
    /// The class, module or binary that holds it, or empty.
    pub class: String,
    /// Its name within the class.
    pub name: String,
    /// How it ended.
    pub verdict: Verdict,
    /// How long it took, if the report says.
    pub seconds: Option<f64>,
    /// Why it failed or was skipped, or empty.
    pub message: String,
    /// The stack trace or log of its failure, or empty.
    pub detail: String,
    /// The id that version 0.1.0 gave it, if that differs. A stored history knows it by that.
    #[serde(default)]
    pub former_id: Option<String>,
}

impl TestCase {
    /// A case with no suite, time or message.
    pub fn new(class: impl Into<String>, name: impl Into<String>, verdict: Verdict) -> Self {
        Self { class: class.into(), name: name.into(), verdict, ..Self::default() }
    }

    /// An id that is the same in every run: `class#name`. The suite stands in for a missing class.
    pub fn id(&self) -> String {
        join_id(if self.class.is_empty() { &self.suite } else { &self.class }, &self.name)
    }
}

/// Makes a test's id. It is the name alone if the class is empty or, as in CTest, repeats it.
pub fn join_id(class: &str, name: &str) -> String {
    if class.is_empty() || class == name { name.into() } else { format!("{class}#{name}") }
}

/// The plain spelling of an id that a person typed or pasted, if that differs: it has no no-break
/// spaces or invisible characters. An id with a class comes from a runner, and stays as it is.
pub fn typed_id(id: &str) -> Option<String> {
    let is_typed = !id.is_ascii() && !id.contains('#');
    is_typed.then(|| regkit_table::tidy(id).into_owned()).filter(|plain| plain != id)
}

/// Takes an id apart into the class, if it has one, and the name.
pub fn split_id(id: &str) -> (Option<&str>, &str) {
    id.split_once('#').map_or((None, id), |(class, name)| (Some(class), name))
}

/// The cases of one report, in its order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestReport {
    /// What tells this run from another with equal results: its start as written, or a title.
    pub stamp: String,
    /// When the run began, in seconds since 1970, if the report says.
    pub started: Option<i64>,
    /// Every case, repeated ones included.
    pub cases: Vec<TestCase>,
    /// What it says went wrong outside any case: a crash, an abort, a failed set-up, or failures
    /// that it counts and does not list. Such a run has not passed, even if all its cases have.
    #[serde(default)]
    pub run_errors: Vec<String>,
    /// Whether it is a table that people fill in, which may be read again when it is fuller.
    #[serde(default)]
    pub is_manual: bool,
}

impl TestReport {
    /// The number of cases with a verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases.iter().filter(|case| case.verdict == verdict).count()
    }

    /// Whether a case from this place on has failed, at least at first.
    pub(crate) fn has_failure_from(&self, place: usize) -> bool {
        self.cases[place..].iter().any(|case| case.verdict >= Verdict::Flaky)
    }

    /// Keeps the first start time that a report gives.
    pub(crate) fn note_start(&mut self, written: &str) {
        if self.stamp.is_empty() {
            self.stamp = written.into();
            self.started = regkit_table::parse_time(written, None).ok().map(|t| t / 1_000_000);
        }
    }
}
