//! Cutting an order to what there is time for.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::metric::code;
use super::{Ranked, Test};
use crate::{ConfigError, setting};

/// Why no selection could be made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum SelectError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(
        "no test matches {pattern:?}; a pattern covers the whole id, with * and ? as wildcards"
    )]
    Unmatched { pattern: String },
    #[error("a time budget needs durations; record a run that has them, or list estimates")]
    NoDurations,
    #[error("selecting by changed code needs the changed files, and coverage for each test")]
    NoChanges,
}

/// What a plan may hold. The default takes every test; where several limits are set, all hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// A budget for the sum of the durations. Rank by [`Time`](super::Objective::Time) for this.
    pub seconds: Option<f64>,
    /// The most tests.
    pub count: Option<usize>,
    /// The largest share of the tests, from 0 to 1, rounded up.
    pub share: Option<f64>,
    /// The lowest [`risk`](Test::risk) that is taken.
    pub min_risk: Option<f64>,
    /// Leaves out tests whose coverage shows that the changed files do not touch them. A test that
    /// is new, or has no coverage, stays in. All stay in if a changed file is
    /// [unmapped](super::CodeFacts::unmapped_changes).
    pub changed_only: bool,
    /// Patterns of ids that are taken first, even beyond the limits.
    pub must_run: Vec<String>,
}

/// An order, cut in two.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// The tests to run, in order.
    pub selected: Vec<Ranked>,
    /// The others, in order.
    pub remainder: Vec<Ranked>,
    /// The expected duration of the selected tests, if durations are known.
    pub seconds: Option<f64>,
    /// The share of the failures that the selected tests are expected to catch.
    pub expected_share: f64,
}

impl Limits {
    /// Takes the tests that must run, and then goes down the order, taking each that still fits.
    pub fn select(&self, order: Vec<Ranked>) -> Result<Plan, SelectError> {
        self.check(&order)?;
        let mut taken = vec![false; order.len()];
        for pattern in &self.must_run {
            for index in matching(order.iter().map(|ranked| &ranked.test), pattern)? {
                taken[index] = true;
            }
        }
        // The margin keeps 0.07 of 100 from rounding up to 8.
        let by_share = self.share.map(|share| (share * order.len() as f64 - 1e-9).ceil() as usize);
        let most = [self.count, by_share].into_iter().flatten().min().unwrap_or(usize::MAX);
        let budget = self.seconds.map_or(f64::INFINITY, |seconds| seconds * (1.0 + 1e-12));
        let cost = |ranked: &Ranked| ranked.seconds.unwrap_or(0.0);
        let forced = order.iter().zip(&taken).filter(|(_, taken)| **taken);
        let (mut count, mut seconds) = forced.fold((0, 0.0), |(n, s), (r, _)| (n + 1, s + cost(r)));

        let (has_durations, mut plan) =
            (order.iter().any(|r| r.seconds.is_some()), Plan::default());
        for (mut ranked, is_forced) in order.into_iter().zip(taken) {
            if is_forced {
                ranked.reason.insert_str(0, "must run; ");
                plan.selected.push(ranked);
            } else if count < most && seconds + cost(&ranked) <= budget && self.admits(&ranked) {
                (count, seconds) = (count + 1, seconds + cost(&ranked));
                plan.selected.push(ranked);
            } else {
                plan.remainder.push(ranked);
            }
        }
        let failures =
            |tests: &[Ranked]| tests.iter().fold(0.0, |sum, test| sum + test.probability);
        let (caught, missed) = (failures(&plan.selected), failures(&plan.remainder));
        plan.expected_share = if missed > 0.0 { caught / (caught + missed) } else { 1.0 };
        plan.seconds = has_durations.then_some(seconds);
        Ok(plan)
    }

    fn admits(&self, Ranked { test, is_new, .. }: &Ranked) -> bool {
        let is_zero = |column: &str| test.columns.get(column).map(|&value| value == 0.0);
        let is_untouched = is_zero(code::CHANGED_FILES) == Some(true)
            // An empty report shows that measuring failed, and not that the test runs nothing.
            && is_zero(code::COVERED_LINES) != Some(true)
            && [code::TEST_CHANGED, code::UNMAPPED].iter().all(|it| is_zero(it) != Some(false));
        self.min_risk.is_none_or(|lowest| test.risk >= lowest)
            && !(self.changed_only && is_untouched && !is_new)
    }

    fn check(&self, order: &[Ranked]) -> Result<(), SelectError> {
        self.share.map_or(Ok(()), |share| setting::share("share", share))?;
        for (name, value) in [("seconds", self.seconds), ("min_risk", self.min_risk)] {
            value
                .map_or(Ok(()), |value| setting::require(value >= 0.0, name, value, "0 or more"))?;
        }
        let none = |has: fn(&Ranked) -> bool| !order.is_empty() && !order.iter().any(has);
        if self.seconds.is_some() && none(|ranked| ranked.seconds.is_some()) {
            return Err(SelectError::NoDurations);
        }
        if self.changed_only && none(|ranked| ranked.test.columns.contains_key(code::CHANGED_FILES))
        {
            return Err(SelectError::NoChanges);
        }
        Ok(())
    }
}

/// Sets the [`risk`](Test::risk) of the tests whose ids match a pattern, such as `*Payment*`.
pub fn weigh(tests: &mut [Test], pattern: &str, risk: f64) -> Result<(), SelectError> {
    matching(tests.iter(), pattern)?.into_iter().for_each(|index| tests[index].risk = risk);
    Ok(())
}

/// A pattern that matches nothing is a mistake, which would leave out a test that matters.
fn matching<'a>(
    tests: impl Iterator<Item = &'a Test>,
    pattern: &str,
) -> Result<Vec<usize>, SelectError> {
    let matcher = WildMatch::new(pattern);
    let matches = |test: &Test| {
        [&test.id].into_iter().chain(&test.selector).any(|name| matcher.matches(name))
    };
    let found: Vec<_> =
        tests.enumerate().filter(|(_, test)| matches(test)).map(|(index, _)| index).collect();
    if found.is_empty() {
        Err(SelectError::Unmatched { pattern: pattern.into() })
    } else {
        Ok(found)
    }
}
