//! Tests, and the runs that they have been in.

use std::collections::BTreeMap;

use foldhash::HashMap;
use regkit_results::{TestReport, Verdict, split_id};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// Reports round short tests down to zero; they count as this.
const MIN_SECONDS: f64 = 0.001;
/// Thirty years.
const MAX_SECONDS: f64 = 1e9;

/// A test, with what is known about it before it runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Test {
    /// The id that its reports give it: `class#name`, or the name alone.
    pub id: String,
    /// When it was written, in seconds since 1970.
    pub created: Option<i64>,
    /// Its duration in seconds, for as long as no run has measured it.
    pub estimate: Option<f64>,
    /// How much a failure that it finds matters. It multiplies the test's score; 1 is usual.
    pub risk: f64,
    /// The runner's own name for it, where the id does not give that: pytest's node id.
    pub selector: Option<String>,
    /// Further measurements by name, such as CK metrics or what [`CodeFacts`](super::CodeFacts) adds.
    pub columns: BTreeMap<String, f64>,
    /// For some columns, what gave them their value, as a reason: "covers `parse()`, which changed".
    #[serde(default)]
    pub evidence: BTreeMap<String, String>,
    /// An id that it had before. Until it has results under its own, it has those of that id.
    #[serde(default)]
    pub former_id: Option<String>,
}

impl Test {
    /// A test of which only the id is known.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            created: None,
            estimate: None,
            risk: 1.0,
            selector: None,
            columns: BTreeMap::new(),
            evidence: BTreeMap::new(),
            former_id: None,
        }
    }

    /// The class, file or package that a runner takes it with. A nested class counts as its outer one.
    pub fn holder(&self) -> &str {
        let holder = split_id(&self.id).0.unwrap_or(&self.id);
        if holder.contains('/') { holder } else { holder.split('$').next().unwrap_or(holder) }
    }

    pub(super) fn set(&mut self, column: &str, value: f64) {
        self.columns.insert(column.into(), value);
    }

    pub(super) fn explain(&mut self, column: &str, reason: String) {
        self.evidence.insert(column.into(), reason);
    }

    /// Drops what a history does not keep.
    fn keep_evidence(&mut self) {
        (self.risk, self.selector) = (1.0, None);
        self.evidence.clear();
        self.estimate = self.estimate.filter(|&seconds| is_duration(seconds));
        self.columns.retain(|_, value| value.is_finite());
    }
}

/// How one test ended in one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The test, as it was known before the run.
    pub test: Test,
    /// How it ended.
    pub verdict: Verdict,
    /// How long it took.
    pub seconds: Option<f64>,
}

impl TestResult {
    /// A result for a test of which only the id is known.
    pub fn new(id: impl Into<String>, verdict: Verdict, seconds: Option<f64>) -> Self {
        Self { test: Test::new(id), verdict, seconds }
    }

    pub(super) fn failed(&self) -> bool {
        self.verdict == Verdict::Failed
    }
}

/// One execution of a suite, with one result for each test, in order of id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Tells it from other runs; a history holds each id once.
    pub id: String,
    /// When it began, in seconds since 1970.
    pub started: Option<i64>,
    #[serde(deserialize_with = "merged_on_load")]
    results: Vec<TestResult>,
}

impl Run {
    /// Merges the results of each test: the worst verdict stands, and the times add up. A time
    /// that is negative or not finite counts as unknown.
    pub fn new(id: impl Into<String>, results: impl IntoIterator<Item = TestResult>) -> Self {
        Self { id: id.into(), started: None, results: merged(results.into_iter().collect()) }
    }

    /// One run from all its report files. Its id is a hash of their results and start times, so
    /// the same reports give the same run, in any order.
    pub fn from_reports(reports: &[TestReport]) -> Self {
        let mut hashed: Vec<_> = reports.iter().map(|report| (digest(report), report)).collect();
        hashed.sort_by_key(|&(digest, _)| digest);
        let id = hashed.iter().fold(0_u128, |sum, (digest, _)| sum.wrapping_add(*digest));
        let cases = hashed.iter().flat_map(|(_, report)| &report.cases);
        let results = cases.map(|case| TestResult {
            test: Test { former_id: case.former_id.clone(), ..Test::new(case.id()) },
            verdict: case.verdict,
            seconds: case.seconds,
        });
        let started = reports.iter().filter_map(|report| report.started).min();
        Self { started, ..Self::new(format!("{id:032x}"), results) }
    }

    /// Attaches what was known about the tests before the run, so that the model can learn from it.
    pub fn describe(&mut self, tests: &[Test]) {
        let by_id: HashMap<&str, &Test> = tests.iter().map(|test| (&*test.id, test)).collect();
        for result in &mut self.results {
            if let Some(&test) = by_id.get(&*result.test.id) {
                let former_id = result.test.former_id.take().or_else(|| test.former_id.clone());
                result.test = Test { former_id, ..test.clone() };
                result.test.keep_evidence();
            }
        }
    }

    /// Every result, skips included.
    pub fn results(&self) -> &[TestResult] {
        &self.results
    }

    /// The results of the tests that did run.
    pub fn executed(&self) -> impl Iterator<Item = &TestResult> + Clone {
        self.results.iter().filter(|result| result.verdict != Verdict::Skipped)
    }

    pub(super) fn has_same_results(&self, other: &Self) -> bool {
        fn key(result: &TestResult) -> (&str, Verdict, Option<f64>) {
            (&result.test.id, result.verdict, result.seconds)
        }
        let is_equal =
            |other: &Self| self.results.iter().map(key).eq(other.results.iter().map(key));
        // This run may have been stored under the other's former ids.
        let formerly = other.results.iter().map(|TestResult { test, verdict, seconds }| {
            TestResult::new(test.former_id.as_ref().unwrap_or(&test.id), *verdict, *seconds)
        });
        is_equal(other) || is_equal(&Self::new("", formerly))
    }

    /// Whether this is the other run's checklist with more of it filled in.
    #[cfg(feature = "sqlite")]
    pub(super) fn continues(&self, earlier: &Self) -> bool {
        let agrees = |(now, then): (&TestResult, &TestResult)| {
            now.test.id == then.test.id && [now.verdict, Verdict::Skipped].contains(&then.verdict)
        };
        self.results.len() == earlier.results.len()
            && self.executed().count() > earlier.executed().count()
            && self.results.iter().zip(&earlier.results).all(agrees)
    }
}

fn is_duration(seconds: f64) -> bool {
    (0.0..f64::INFINITY).contains(&seconds)
}

/// A duration that can be divided by, and added up.
pub(super) fn usable_seconds(seconds: Option<f64>) -> Option<f64> {
    seconds.filter(|&seconds| is_duration(seconds)).map(|s| s.clamp(MIN_SECONDS, MAX_SECONDS))
}

fn merged(mut results: Vec<TestResult>) -> Vec<TestResult> {
    for result in &mut results {
        let ran = result.verdict != Verdict::Skipped;
        result.seconds = result.seconds.filter(|&seconds| ran && is_duration(seconds));
        result.test.keep_evidence();
    }
    results.sort_by(|a, b| a.test.id.cmp(&b.test.id));
    results.dedup_by(|next, kept| {
        let is_same = next.test.id == kept.test.id;
        if is_same {
            kept.verdict = kept.verdict.max(next.verdict);
            kept.seconds = [kept.seconds, next.seconds].into_iter().flatten().reduce(|a, b| a + b);
        }
        is_same
    });
    results
}

fn merged_on_load<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<TestResult>, D::Error> {
    Vec::deserialize(from).map(merged)
}

/// Stored runs are known by this, so it must never change.
fn digest(report: &TestReport) -> u128 {
    let mut hasher = Xxh3::new();
    hasher.update(report.stamp.as_bytes());
    hasher.update(&report.started.unwrap_or(0).to_le_bytes());
    for case in &report.cases {
        hasher.update(case.former_id.clone().unwrap_or_else(|| case.id()).as_bytes());
        hasher.update(&[0, case.verdict as u8]);
        hasher.update(&case.seconds.unwrap_or(-1.0).to_le_bytes());
    }
    hasher.digest128()
}
