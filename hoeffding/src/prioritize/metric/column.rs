//! Measurements that come with today's list.

use super::{Signal, Subject, TestMetric};
use crate::math::Moments;

/// An outlier counts as this many standard deviations.
const MAX_DEVIATIONS: f64 = 3.0;

/// The columns that [`CodeFacts`](crate::prioritize::CodeFacts) fills.
pub(crate) mod code {
    pub(crate) const COVERED_LINES: &str = "covered lines";
    pub(crate) const BRANCHES: &str = "covered branches";
    pub(crate) const FUNCTIONS: &str = "covered functions";
    pub(crate) const COMPLEXITY: &str = "covered complexity";
    pub(crate) const SHARED_CODE: &str = "shared code";
    pub(crate) const CODE_CHANGE_RATE: &str = "code change rate";
    pub(crate) const TEST_CHANGE_RATE: &str = "test change rate";
    pub(crate) const TEST_CHANGED: &str = "test changed";
    pub(crate) const LIKE_FILE: &str = "name like a changed file";
    pub(crate) const LIKE_PATHS: &str = "name like changed paths";
    pub(crate) const NAMES_FILE: &str = "changed files named";
    pub(crate) const NAMES_USED: &str = "changed names used";
    pub(crate) const LOADS: &str = "loads changed code";
    pub(crate) const CHANGED_FILES: &str = "changed files covered";
    pub(crate) const IN_CHANGED_FILES: &str = "lines in changed files";
    pub(crate) const SHARE_CHANGED: &str = "share in changed files";
    pub(crate) const CHANGED_LINES: &str = "changed lines covered";
    pub(crate) const CHANGED_FUNCTIONS: &str = "changed functions covered";
    pub(crate) const CHANGED_BRANCHES: &str = "changed branches covered";
    /// The same for every test, so it only serves selection.
    pub(crate) const UNMAPPED: &str = "unmapped changes";

    pub(crate) fn is_of_change(column: &str) -> bool {
        column == UNMAPPED || super::OF_CHANGE.iter().any(|(name, _)| *name == column)
    }
}

/// Name and prior, as `fit-priors` in `benches/hoeffding` prints them.
const OF_CHANGE: [(&str, f64); 12] = [
    (code::CHANGED_LINES, 0.87),
    (code::CHANGED_FUNCTIONS, 0.44),
    (code::CHANGED_BRANCHES, 0.49),
    (code::TEST_CHANGED, 0.47),
    (code::CHANGED_FILES, 0.18),
    (code::IN_CHANGED_FILES, 0.48),
    (code::SHARE_CHANGED, 0.73),
    (code::LIKE_FILE, 0.63),
    (code::LIKE_PATHS, 0.88),
    (code::NAMES_USED, 1.34),
    (code::NAMES_FILE, 0.0),
    (code::LOADS, 0.0),
];

/// Name, prior and reason. The priors of the first three are fitted, and the others are judgement.
const OF_CODE: [(&str, f64, &str); 7] = [
    (code::COVERED_LINES, 0.07, "covers much code"),
    (code::BRANCHES, 0.0, "takes many branches"),
    (code::SHARED_CODE, 0.14, "covers code that many tests share"),
    (code::FUNCTIONS, 0.1, "calls many functions"),
    (code::COMPLEXITY, 0.1, "covers complex code"),
    (code::CODE_CHANGE_RATE, 0.2, "covers code that changes often"),
    (code::TEST_CHANGE_RATE, 0.2, "is often edited"),
];

/// One of a test's [`columns`](crate::prioritize::Test::columns), in any unit.
///
/// Its logarithm is standardised within the suite. A test without it counts as average.
#[derive(Debug, Clone)]
pub struct Column {
    signal: Signal,
    reason: Option<&'static str>,
    is_of_change: bool,
}

impl Column {
    /// `prior` is what one standard deviation adds to the log-odds of failing, at first.
    pub fn new(name: impl Into<String>, prior: f64) -> Self {
        Self { signal: Signal::new(name, prior), reason: None, is_of_change: false }
    }

    pub(super) fn standard<'a>(
        own: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Self> {
        let of_code =
            OF_CODE.map(|(name, prior, why)| Self { reason: Some(why), ..Self::new(name, prior) });
        let of_change =
            OF_CHANGE.map(|(name, prior)| Self { is_of_change: true, ..Self::new(name, prior) });
        let own = own.into_iter().filter(|name| OF_CODE.iter().all(|(known, ..)| known != name));
        let own = own.filter(|name| !code::is_of_change(name));
        of_change.into_iter().chain(of_code).chain(own.map(|name| Self::new(name, 0.0)))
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
        let values = suite.iter().map(|subject| self.value(subject));
        // With a large change all names resemble it somewhat, and the closest still stand out.
        if self.signal.name == code::LIKE_PATHS {
            let highest = values.clone().flatten().fold(f64::MIN_POSITIVE, f64::max);
            let shares = values.map(|value| value.map_or(0.0, |it| it.max(0.0) / highest));
            rows.iter_mut().zip(shares).for_each(|(row, share)| row[0] = 2.0 * share);
            return;
        }
        for (row, deviations) in rows.iter_mut().zip(deviations(values)) {
            // The few tests that a change concerns are all outliers, and must stay in order.
            row[0] = if self.is_of_change {
                deviations.asinh()
            } else {
                deviations.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
            };
        }
    }

    fn reason(&self, subject: &Subject<'_>, row: &[f64]) -> Option<String> {
        let (value, name) = (self.value(subject)?, &self.signal.name);
        if self.is_of_change {
            return subject.test.evidence.get(name).filter(|_| row[0] > 0.0).cloned();
        }
        Some(match self.reason {
            Some(reason) if row[0] > 0.0 => reason.into(),
            _ => format!("has a {} {name} ({value})", if row[0] > 0.0 { "high" } else { "low" }),
        })
    }
}

/// How many standard deviations each value's logarithm lies above the mean. Empty if all are equal.
pub(super) fn deviations(
    values: impl Iterator<Item = Option<f64>> + Clone,
) -> impl Iterator<Item = f64> {
    let logarithms = values.map(|value| value.map(|it| it.abs().ln_1p().copysign(it)));
    let mut moments = Moments::default();
    logarithms.clone().flatten().for_each(|value| moments.add(value, 1.0));
    let scale = moments.precision().map(f64::sqrt);
    logarithms.map_while(move |value| Some(scale? * value.map_or(0.0, |it| it - moments.mean)))
}
