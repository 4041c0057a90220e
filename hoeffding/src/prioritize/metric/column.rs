//! Measurements that come with today's list.

use super::{Signal, Subject, TestMetric};
use crate::math::Moments;

/// An outlier counts as this many standard deviations.
const MAX_DEVIATIONS: f64 = 3.0;

/// The columns that [`CodeFacts`](crate::prioritize::CodeFacts) fills.
pub(crate) mod code {
    pub(crate) const COVERED_LINES: &str = "covered lines";
    pub(crate) const COMPLEXITY: &str = "covered complexity";
    pub(crate) const SHARED_CODE: &str = "shared code";
    pub(crate) const CODE_CHANGE_RATE: &str = "code change rate";
    pub(crate) const TEST_CHANGE_RATE: &str = "test change rate";
    pub(crate) const CHANGED_FILES: &str = "changed files covered";
    pub(crate) const TEST_CHANGED: &str = "test changed";
    /// The same for every test, so it only serves selection.
    pub(crate) const UNMAPPED: &str = "unmapped changes";
}

/// Name, prior and reason. No public history has these columns, so the priors are judgement.
const OF_CODE: [(&str, f64, &str); 7] = [
    (code::CHANGED_FILES, 1.0, "covers changed code"),
    (code::TEST_CHANGED, 0.7, "is in a changed file"),
    (code::CODE_CHANGE_RATE, 0.2, "covers code that changes often"),
    (code::TEST_CHANGE_RATE, 0.2, "is often edited"),
    (code::COVERED_LINES, 0.1, "covers much code"),
    (code::COMPLEXITY, 0.1, "covers complex code"),
    (code::SHARED_CODE, 0.1, "covers code that many tests share"),
];

/// One of a test's [`columns`](crate::prioritize::Test::columns), in any unit.
///
/// Its logarithm is standardised within the suite. A test without it counts as average.
#[derive(Debug, Clone)]
pub struct Column {
    signal: Signal,
    reason: Option<&'static str>,
}

impl Column {
    /// `prior` is what one standard deviation adds to the log-odds of failing, at first.
    pub fn new(name: impl Into<String>, prior: f64) -> Self {
        Self { signal: Signal::new(name, prior), reason: None }
    }

    pub(super) fn standard<'a>(
        own: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Self> {
        let of_code =
            OF_CODE.map(|(name, prior, why)| Self { reason: Some(why), ..Self::new(name, prior) });
        let own = own.into_iter().filter(|name| OF_CODE.iter().all(|(known, ..)| known != name));
        let own = own.filter(|name| *name != code::UNMAPPED);
        of_code.into_iter().chain(own.map(|name| Self::new(name, 0.0)))
    }

    fn value(&self, subject: &Subject<'_>) -> Option<f64> {
        subject.test.columns.get(&self.signal.name).copied().filter(|value| value.is_finite())
    }
}

impl TestMetric for Column {
    fn signals(&self) -> Vec<Signal> {
        vec![self.signal.clone()]
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        let logarithm = |subject| self.value(subject).map(|v| v.abs().ln_1p().copysign(v));
        let mut moments = Moments::default();
        suite.iter().filter_map(logarithm).for_each(|value| moments.add(value, 1.0));
        let Some(scale) = moments.precision().map(f64::sqrt) else { return };
        for (subject, row) in suite.iter().zip(rows) {
            let deviations = logarithm(subject).map_or(0.0, |value| (value - moments.mean) * scale);
            row[0] = deviations.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS);
        }
    }

    fn reason(&self, subject: &Subject<'_>, row: &[f64]) -> Option<String> {
        let (value, name) = (self.value(subject)?, &self.signal.name);
        Some(match self.reason {
            Some(reason) if row[0] > 0.0 => reason.into(),
            _ => format!("has a {} {name} ({value})", if row[0] > 0.0 { "high" } else { "low" }),
        })
    }
}
