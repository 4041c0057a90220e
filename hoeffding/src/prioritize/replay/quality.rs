//! How early an order finds a run's failures. Each failing test counts as one fault.

use serde::{Deserialize, Serialize};

use crate::prioritize::TestResult;
use crate::prioritize::rank::lot;
use crate::prioritize::run::usable_seconds;

/// Ties are broken this many times over, and the results averaged.
const SHUFFLES: u64 = 5;
const CURVE_STEPS: usize = 50;

/// How early failures were found. The first three lie from 0 to 1, and higher is better.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quality {
    /// The mean share of the tests that had not yet run when a failure was found.
    pub apfd: f64,
    /// The same for the share of the time.
    pub apfdc: f64,
    /// APFD, where a failure beyond the time budget counts as never found.
    pub napfd: f64,
    /// Seconds until the first failing test had ended. A test without a time counts as the mean.
    pub seconds_to_first_failure: f64,
    /// The share of the failures found after 2%, 4% and so on of the time.
    pub found_by_time: Vec<f64>,
}

impl Quality {
    /// Makes this the mean of `count` values, of which `other` is the last.
    pub(super) fn include(&mut self, other: &Self, count: u64) {
        let include = |mean: &mut f64, value: f64| *mean += (value - *mean) / count as f64;
        include(&mut self.apfd, other.apfd);
        include(&mut self.apfdc, other.apfdc);
        include(&mut self.napfd, other.napfd);
        include(&mut self.seconds_to_first_failure, other.seconds_to_first_failure);
        self.found_by_time.resize(other.found_by_time.len(), 0.0);
        self.found_by_time.iter_mut().zip(&other.found_by_time).for_each(|(m, &v)| include(m, v));
    }
}

/// Scores orders of one run that has a failure.
pub(super) struct Judge {
    /// Whether each test failed, and its duration.
    tests: Vec<(bool, f64)>,
    shuffles: Vec<Vec<usize>>,
    budget: f64,
}

impl Judge {
    pub(super) fn new(results: &[&TestResult], budget: f64, seed: u64) -> Self {
        let seconds = || results.iter().map(|r| usable_seconds(r.seconds.or(r.test.estimate)));
        let (count, sum) = seconds().flatten().fold((0.0, 0.0), |(n, sum), s| (n + 1.0, sum + s));
        let mean = if count > 0.0 { sum / count } else { 1.0 };
        let tests =
            results.iter().zip(seconds()).map(|(r, s)| (r.failed(), s.unwrap_or(mean))).collect();
        let shuffle = |round| {
            let mut order: Vec<usize> = (0..results.len()).collect();
            order.sort_by_cached_key(|&test| lot(&results[test].test, seed * SHUFFLES + round));
            order
        };
        Self { tests, shuffles: (0..SHUFFLES).map(shuffle).collect(), budget }
    }

    pub(super) fn hindsight(&self) -> Vec<f64> {
        self.tests.iter().map(|&(failed, seconds)| f64::from(failed) / seconds).collect()
    }

    /// The quality of running the highest scores first.
    pub(super) fn quality(&self, scores: &[f64]) -> Quality {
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
            mean.include(&self.quality_of(&order), round);
        }
        mean
    }

    fn quality_of(&self, order: &[usize]) -> Quality {
        let total: f64 = self.tests.iter().map(|(_, seconds)| seconds).sum();
        let share = 1.0 / self.tests.iter().filter(|(failed, _)| *failed).count() as f64;
        let mut quality = Quality { found_by_time: vec![0.0; CURVE_STEPS], ..Quality::default() };
        let (mut elapsed, mut first) = (0.0, None);
        for (place, &test) in order.iter().enumerate() {
            let (failed, seconds) = self.tests[test];
            elapsed += seconds;
            if failed {
                let earliness = share * (1.0 - (place as f64 + 0.5) / order.len() as f64);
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
