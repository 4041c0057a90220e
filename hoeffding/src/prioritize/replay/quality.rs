//! How early an order finds a run's failures. Each failing test counts as one fault.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::prioritize::rank::lot;
use crate::prioritize::run::usable_seconds;
use crate::prioritize::{Run, TestResult};

/// Ties are broken this many times over, and the results averaged.
const SHUFFLES: u64 = 5;
const CURVE_STEPS: usize = 50;

/// How early failures were found. The shares lie from 0 to 1, and higher is better.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quality {
    /// The mean share of the tests that had not yet run when a failure was found.
    pub apfd: f64,
    /// APFD on new failures: those of tests that had not failed the time before. `None` without any.
    #[serde(default)]
    pub apfd_new: Option<f64>,
    /// APFD for the share of the time.
    pub apfdc: f64,
    /// APFD, where a failure beyond the time budget counts as never found.
    pub napfd: f64,
    /// Seconds until the first failing test had ended. A test without a time counts as the mean.
    pub seconds_to_first_failure: f64,
    /// The share of the failures found after 2%, 4% and so on of the time.
    pub found_by_time: Vec<f64>,
}

impl Quality {
    /// Makes this the mean of `count` values, of which `other` is the last, and `with_new` have
    /// new failures.
    pub(super) fn include(&mut self, other: &Self, count: u64, with_new: u64) {
        if let Some(value) = other.apfd_new {
            let mean = self.apfd_new.get_or_insert(0.0);
            *mean += (value - *mean) / with_new as f64;
        }
        let include = |mean: &mut f64, value: f64| *mean += (value - *mean) / count as f64;
        include(&mut self.apfd, other.apfd);
        include(&mut self.apfdc, other.apfdc);
        include(&mut self.napfd, other.napfd);
        include(&mut self.seconds_to_first_failure, other.seconds_to_first_failure);
        self.found_by_time.resize(other.found_by_time.len(), 0.0);
        self.found_by_time.iter_mut().zip(&other.found_by_time).for_each(|(m, &v)| include(m, v));
    }
}

/// Scores orders of one run, from any source.
///
/// ```
/// use hoeffding::prioritize::{Run, Scorer, TestResult, Verdict};
///
/// let results = [("a", Verdict::Passed), ("b", Verdict::Failed)];
/// let run = Run::new("1", results.map(|(id, verdict)| TestResult::new(id, verdict, None)));
/// let scorer = Scorer::new(&run, 0.5, 0).expect("the run has a failure");
/// assert_eq!(scorer.quality_of_order(["b", "a"]).apfd, 0.75);
/// ```
#[derive(Debug, Clone)]
pub struct Scorer<'a> {
    results: Vec<&'a TestResult>,
    is_new_failure: Vec<bool>,
    /// Whether each test failed, and its duration.
    tests: Vec<(bool, f64)>,
    shuffles: Vec<Vec<usize>>,
    budget: f64,
}

impl<'a> Scorer<'a> {
    /// `None` if no test failed. `budget` is the share of the time that NAPFD allows, and `seed`
    /// decides the shuffles that break ties.
    pub fn new(run: &'a Run, budget: f64, seed: u64) -> Option<Self> {
        let results: Vec<&TestResult> = run.executed().collect();
        let is_new_failure: Vec<bool> = results.iter().map(|result| result.failed()).collect();
        if !is_new_failure.contains(&true) {
            return None;
        }
        let seconds = || results.iter().map(|r| usable_seconds(r.seconds.or(r.test.estimate)));
        let (count, sum) = seconds().flatten().fold((0.0, 0.0), |(n, sum), s| (n + 1.0, sum + s));
        let mean = if count > 0.0 { sum / count } else { 1.0 };
        let tests =
            results.iter().zip(seconds()).map(|(r, s)| (r.failed(), s.unwrap_or(mean))).collect();
        let shuffle = |round| {
            let mut order: Vec<usize> = (0..results.len()).collect();
            order.sort_by_cached_key(|&test| {
                lot(&results[test].test, seed.wrapping_mul(SHUFFLES).wrapping_add(round))
            });
            order
        };
        let shuffles = (0..SHUFFLES).map(shuffle).collect();
        Some(Self { results, is_new_failure, tests, shuffles, budget })
    }

    /// Says which tests were already failing before this run. Without it every failure is new.
    #[must_use]
    pub fn already_failing(mut self, was_failing: impl Fn(&str) -> bool) -> Self {
        self.is_new_failure =
            self.results.iter().map(|it| it.failed() && !was_failing(&it.test.id)).collect();
        self
    }

    /// The quality of running these ids in turn, and then the other tests in a random order.
    pub fn quality_of_order<'i>(&self, ids: impl IntoIterator<Item = &'i str>) -> Quality {
        let mut places = HashMap::default();
        ids.into_iter().zip(0..).for_each(|(id, place)| _ = places.entry(id).or_insert(place));
        let score =
            |it: &&TestResult| places.get(&*it.test.id).map(|&place: &u32| -f64::from(place));
        self.quality(&Vec::from_iter(self.results.iter().map(|it| score(it).unwrap_or(f64::MIN))))
    }

    pub(super) fn hindsight(&self) -> Vec<f64> {
        self.tests.iter().map(|&(failed, seconds)| f64::from(failed) / seconds).collect()
    }

    /// The quality of running the highest scores first. They are in the order of
    /// [`Run::executed`], and a test without one runs last.
    pub fn quality(&self, scores: &[f64]) -> Quality {
        let score = |test| {
            scores.get(test).copied().filter(|it: &f64| !it.is_nan()).unwrap_or(f64::NEG_INFINITY)
        };
        let scores: Vec<f64> = (0..self.tests.len()).map(score).collect();
        let mut sorted: Vec<(f64, usize)> = scores.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        // Each test's tie starts at some place, and each shuffle fills the ties from there.
        let (mut starts, mut start) = (vec![0; scores.len()], 0);
        for tie in sorted.chunk_by(|a, b| a.0 == b.0) {
            tie.iter().for_each(|&(_, test)| starts[test] = start);
            start += tie.len();
        }
        let (mut mean, mut order) = (Quality::default(), vec![0; scores.len()]);
        for (round, shuffle) in (1..).zip(&self.shuffles) {
            let mut filled = vec![0; scores.len()];
            for &test in shuffle {
                order[starts[test] + filled[starts[test]]] = test;
                filled[starts[test]] += 1;
            }
            mean.include(&self.quality_of(&order), round, round);
        }
        mean
    }

    fn quality_of(&self, order: &[usize]) -> Quality {
        let total: f64 = self.tests.iter().map(|(_, seconds)| seconds).sum();
        let share = 1.0 / self.tests.iter().filter(|(failed, _)| *failed).count() as f64;
        let mut quality = Quality { found_by_time: vec![0.0; CURVE_STEPS], ..Quality::default() };
        let new_failures = self.is_new_failure.iter().filter(|&&it| it).count() as f64;
        let (mut elapsed, mut first) = (0.0, None);
        for (place, &test) in order.iter().enumerate() {
            let (failed, seconds) = self.tests[test];
            elapsed += seconds;
            if failed {
                let still_to_run = 1.0 - (place as f64 + 0.5) / order.len() as f64;
                if self.is_new_failure[test] {
                    *quality.apfd_new.get_or_insert(0.0) += still_to_run / new_failures;
                }
                let earliness = share * still_to_run;
                quality.apfd += earliness;
                quality.apfdc += share * (1.0 - (elapsed - seconds / 2.0) / total);
                quality.napfd += if elapsed <= self.budget * total { earliness } else { 0.0 };
                quality.seconds_to_first_failure = *first.get_or_insert(elapsed);
                let step = (elapsed / total * CURVE_STEPS as f64).ceil() as usize;
                quality
                    .found_by_time
                    .iter_mut()
                    .skip(step.saturating_sub(1))
                    .for_each(|f| *f += share);
            }
        }
        quality
    }
}
