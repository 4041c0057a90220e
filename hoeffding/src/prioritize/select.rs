//! Cutting an order to what there is time for.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::metric::code;
use super::shard::Machines;
use super::{Ranked, Shard, Test};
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
    /// is new, has no coverage, or loads changed top-level code stays in. All stay in if a changed file is
    /// [unmapped](super::CodeFacts::unmapped_changes).
    pub changed_only: bool,
    /// Patterns of ids that are taken first, even beyond the limits.
    pub must_run: Vec<String>,
    /// Takes or leaves all tests of a [`holder`](Test::holder) together, for a runner that takes
    /// only files or classes.
    pub whole_holders: bool,
    /// Splits the selection among machines, and keeps the part of one. `seconds` then holds for each.
    pub shard: Option<Shard>,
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
    /// How many tests of the remainder other shards run. They count towards `expected_share`.
    #[serde(default)]
    pub on_other_shards: usize,
}

impl Limits {
    /// Takes the tests that must run, and then goes down the order, taking each that still fits.
    pub fn select(&self, order: Vec<Ranked>) -> Result<Plan, SelectError> {
        self.check(&order)?;
        let mut is_forced = vec![false; order.len()];
        for pattern in &self.must_run {
            for index in matching(order.iter().map(|ranked| &ranked.test), pattern)? {
                is_forced[index] = true;
            }
        }
        let (machine_of, seconds) = self.assign(&order, &is_forced);
        let has_durations = order.iter().any(|ranked| ranked.seconds.is_some());
        let mut plan = Plan { seconds: has_durations.then_some(seconds), ..Plan::default() };
        let (mut caught, mut missed) = (0.0, 0.0);
        for ((mut ranked, machine), is_forced) in order.into_iter().zip(machine_of).zip(is_forced) {
            *if machine.is_some() { &mut caught } else { &mut missed } += ranked.probability;
            if is_forced {
                ranked.reason.insert_str(0, "must run; ");
            }
            match machine {
                Some(machine) if machine == self.own_machine() => plan.selected.push(ranked),
                Some(machine) => {
                    ranked.reason.insert_str(0, &format!("runs on shard {}; ", machine + 1));
                    plan.on_other_shards += 1;
                    plan.remainder.push(ranked);
                }
                None => plan.remainder.push(ranked),
            }
        }
        plan.expected_share = if missed > 0.0 { caught / (caught + missed) } else { 1.0 };
        Ok(plan)
    }

    fn own_machine(&self) -> usize {
        self.shard.map_or(0, |shard| shard.number - 1)
    }

    /// The machine of each test that is taken, and the seconds of this one's tests.
    fn assign(&self, order: &[Ranked], is_forced: &[bool]) -> (Vec<Option<usize>>, f64) {
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), HashMap::default());
        for (index, Ranked { test, .. }) in order.iter().enumerate() {
            let fresh = groups.len();
            let place = if self.whole_holders {
                *places.entry(test.holder()).or_insert(fresh)
            } else {
                fresh
            };
            groups.resize_with(fresh.max(place + 1), Vec::new);
            groups[place].push(index);
        }
        // The margin keeps 0.07 of 100 from rounding up to 8.
        let by_share = self.share.map(|share| (share * order.len() as f64 - 1e-9).ceil() as usize);
        let most = [self.count, by_share].into_iter().flatten().min().unwrap_or(usize::MAX);
        let budget = self.seconds.map_or(f64::INFINITY, |seconds| seconds * (1.0 + 1e-12));

        let (forced, others): (Vec<_>, Vec<_>) =
            groups.iter().partition(|group| group.iter().any(|&test| is_forced[test]));
        let (mut machines, mut taken, mut count) = (Machines::new(self.shard), Vec::new(), 0);
        for (place, &group) in forced.iter().chain(&others).enumerate() {
            // Without durations, shards get equally many tests.
            let seconds = group.iter().map(|&test| order[test].seconds.unwrap_or(1.0)).sum::<f64>();
            let fits = count + group.len() <= most && machines.least_load() + seconds <= budget;
            if place < forced.len() || (fits && group.iter().any(|&test| self.admits(&order[test])))
            {
                machines.add(seconds);
                taken.push(group);
                count += group.len();
            }
        }
        let (machines, mut machine_of) = (machines.evened(), vec![None; order.len()]);
        for (group, machine) in taken.into_iter().zip(machines.of_jobs()) {
            group.iter().for_each(|&test| machine_of[test] = Some(machine));
        }
        (machine_of, machines.load(self.own_machine()))
    }

    fn admits(&self, Ranked { test, is_new, .. }: &Ranked) -> bool {
        let is_zero = |column: &str| test.columns.get(column).map(|&value| value == 0.0);
        let is_untouched = is_zero(code::CHANGED_FILES) == Some(true)
            // An empty report shows that measuring failed, and not that the test runs nothing.
            && is_zero(code::COVERED_LINES) != Some(true)
            && [code::TEST_CHANGED, code::LOADS, code::UNMAPPED].iter().all(|it| is_zero(it) != Some(false));
        self.min_risk.is_none_or(|lowest| test.risk >= lowest)
            && !(self.changed_only && is_untouched && !is_new)
    }

    fn check(&self, order: &[Ranked]) -> Result<(), SelectError> {
        self.shard.map_or(Ok(()), Shard::check)?;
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
