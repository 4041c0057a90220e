//! Metrics of a test's verdicts.
//!
//! The priors here and in `time` follow a logistic fit to five public CI histories. Those of
//! `NewFailures` and `RecentEdits` come from `fit-priors` in `benches/hoeffding`.

use super::{Observation, Signal, Subject, TestMetric, decay, measure_each};
use crate::prioritize::Verdict;

/// The last verdict, and for how many runs it has held.
#[derive(Debug, Clone, Copy)]
pub struct LastResult;

impl TestMetric for LastResult {
    fn signals(&self) -> Vec<Signal> {
        vec![
            Signal::new("failed last", 0.1),
            Signal::new("failures in a row", 0.6),
            Signal::new("passes in a row", -0.9),
        ]
    }

    /// Failures in a row, and passes in a row.
    fn memory(&self) -> usize {
        2
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        let (held, broken) = if result.failed() { (0, 1) } else { (1, 0) };
        (memory[held], memory[broken]) = (memory[held] + 1.0, 0.0);
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        measure_each(suite, rows, |Subject { memory, .. }| {
            [memory[0].min(1.0), memory[0].ln_1p() / 2.0, memory[1].ln_1p() / 4.0]
        });
    }

    fn reason(&self, subject: &Subject<'_>, _row: &[f64]) -> Option<String> {
        Some(match (subject.memory[0] as u64, subject.memory[1] as u64) {
            (0, 0) => return None,
            (1, _) => "failed its last run".into(),
            (0, 1) if subject.runs == 1 => "passed its only run".into(),
            (0, passes) if passes == subject.runs => format!("passed all its {passes} runs"),
            (0, passes) => format!("last failed {} runs ago", passes + 1),
            (failures, _) => format!("failed its last {failures} runs"),
        })
    }
}

/// How often it fails: over about 2, 7 and 33 runs, over all of them, and with each failure
/// divided among the tests that failed with it, so that a broken build counts for little.
#[derive(Debug, Clone, Copy)]
pub struct FailureRates;

impl TestMetric for FailureRates {
    fn signals(&self) -> Vec<Signal> {
        vec![
            Signal::new("failure rate over 2 runs", 0.3),
            Signal::new("failure rate over 7 runs", 0.1),
            Signal::new("failure rate over 33 runs", 0.5),
            Signal::new("share of the suite's failures", 0.7),
            Signal::new("failure rate over all runs", 0.9),
        ]
    }

    /// Four averages, and the count of failures.
    fn memory(&self) -> usize {
        5
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        let failed = f64::from(result.failed());
        memory
            .iter_mut()
            .zip([0.5, 0.15, 0.03])
            .for_each(|(rate, speed)| decay(rate, failed, speed));
        if result.failures_in_run > 0 {
            decay(&mut memory[3], failed / result.failures_in_run as f64, 0.03);
        }
        memory[4] += failed;
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        measure_each(suite, rows, |&Subject { memory, runs, .. }| {
            let overall = ((memory[4] + 0.05) / (runs + 1) as f64).ln() / 3.0 + 1.0;
            [memory[0], spread(memory[1]), spread(memory[2]), spread(memory[3]), overall]
        });
    }

    fn reason(&self, subject: &Subject<'_>, _row: &[f64]) -> Option<String> {
        let (failures, runs) = (subject.memory[4] as u64, subject.runs);
        (failures > 0 && failures < runs).then(|| format!("failed {failures} of its {runs} runs"))
    }
}

/// Most rates are small, and there a logarithm tells them apart.
fn spread(rate: f64) -> f64 {
    (rate / 0.003).ln_1p() / 4.0
}

/// Its share of the failures that were new. A test that breaks often differs from one that stayed
/// broken for long.
#[derive(Debug, Clone, Copy)]
pub struct NewFailures;

impl TestMetric for NewFailures {
    fn signals(&self) -> Vec<Signal> {
        vec![Signal::new("share of the new failures", 1.3)]
    }

    /// The average share, and the count of its new failures.
    fn memory(&self) -> usize {
        2
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        if result.new_failures_in_run > 0 {
            let is_new = f64::from(result.is_new_failure);
            decay(&mut memory[0], is_new / result.new_failures_in_run as f64, 0.03);
            memory[1] += is_new;
        }
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        measure_each(suite, rows, |subject| [spread(subject.memory[0])]);
    }

    fn reason(&self, subject: &Subject<'_>, _row: &[f64]) -> Option<String> {
        (subject.memory[1] > 1.0).then(|| format!("has broken {} times", subject.memory[1]))
    }
}

/// How often its verdict has changed lately, between runs or on a retry.
#[derive(Debug, Clone, Copy)]
pub struct Flakiness;

impl TestMetric for Flakiness {
    fn signals(&self) -> Vec<Signal> {
        vec![Signal::new("flakiness", 0.1)]
    }

    /// The average of its flips, and whether it failed last.
    fn memory(&self) -> usize {
        2
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        let failed = f64::from(result.failed());
        let flipped = result.earlier_runs > 0 && failed != memory[1];
        decay(&mut memory[0], f64::from(flipped || result.verdict == Verdict::Flaky), 0.1);
        memory[1] = failed;
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        measure_each(suite, rows, |subject| [subject.memory[0]]);
    }

    fn reason(&self, _subject: &Subject<'_>, row: &[f64]) -> Option<String> {
        (row[0] > 0.2).then(|| "often changes its verdict".into())
    }
}
