//! Learning from runs, and scoring tests.

mod calibration;
mod checkpoint;
mod ledger;
mod order;

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::calibration::Calibration;
pub use self::ledger::Features;
use self::ledger::{Ledger, Metrics};
pub use self::order::{Objective, Ranked};
use super::metric::{self, Signal, TestMetric};
use super::{HistoryError, Run, Test};
use crate::{
    ConfigError, Example, Feature, HoeffdingTree, LeafModel, LogisticConfig, OnlineClassifier,
    RowError, Schema, TreeConfig,
};

/// The log-odds of a test whose signals are all 0, before any learning.
const PRIOR_INTERCEPT: f64 = -0.5;
/// After this many lessons the model counts as much as the priors do.
const LESSONS_TO_TRUST: f64 = 5.0;
/// What a test that was already failing teaches beside a new failure, in a run whose change is
/// known: that change did not cause it.
const OLD_FAILURE_WEIGHT: f64 = 0.05;
/// A model that is certain counts as this sure.
const MIN_PROBABILITY: f64 = 1e-6;

/// Why tests could not be ranked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum RankError {
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("the model refused a metric's values: {0}")]
    Model(#[from] RowError),
    #[error("test {test:?} has the risk {risk}; use a number from 0 to 1e9")]
    Risk { test: String, risk: f64 },
    #[error("test {test:?} is in the list twice; list each test once")]
    Repeated { test: String },
}

/// Orders tests by their chance of failing, and learns from each run.
///
/// The model learns which tests of a run fail, rather than whether any does: the failures of a
/// run weigh as much as its passes, and every such run weighs the same. Where the change is
/// known, new failures count most. Its log-odds are mixed
/// with the metrics' priors while it is young, and a second, two-parameter fit turns them into
/// probabilities.
pub struct Ranker<M = HoeffdingTree> {
    metrics: Metrics,
    model: M,
    progress: Progress,
    /// Of the metrics and the untrained model, once a checkpoint has been looked for.
    fingerprint: Option<u64>,
}

/// All that a ranker has learned, but for its model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Progress {
    ledger: Ledger,
    calibration: Calibration,
    /// The runs that the model has learned from.
    lessons: u64,
}

impl Ranker {
    /// A ranker with the default model: a Hoeffding tree with logistic leaves, which start from
    /// the metrics' priors.
    pub fn new(metrics: Vec<Box<dyn TestMetric>>) -> Result<Self, ConfigError> {
        let priors = metrics.iter().flat_map(|metric| metric.signals()).map(|signal| signal.prior);
        let prior = priors.chain([PRIOR_INTERCEPT]).collect();
        let leaves = LogisticConfig { learning_rate: 0.07, standardize: false, prior };
        // A run weighs 2 in all, so the usual settings would wait 1,600 runs for the first split.
        let (leaves, grace_period, tie_threshold) = (LeafModel::Logistic(leaves), 50, 0.15);
        let config = TreeConfig { leaves, grace_period, tie_threshold, ..TreeConfig::default() };
        Self::with_model(metrics, |schema| HoeffdingTree::new(schema, config))
    }
}

impl<M: OnlineClassifier> Ranker<M> {
    /// A ranker with any model, which `build` makes for the metrics' signals. Class 1 is a failure.
    pub fn with_model<E>(
        metrics: Vec<Box<dyn TestMetric>>,
        build: impl FnOnce(Schema) -> Result<M, E>,
    ) -> Result<Self, E> {
        let metrics = Metrics::new(metrics);
        let features = metrics.signals.iter().map(|signal| Feature::numeric(&signal.name));
        let model = build(Schema::new(features).with_classes(["pass", "fail"]))?;
        Ok(Self { metrics, model, progress: Progress::default(), fingerprint: None })
    }

    /// Learns from a run. Skipped tests teach nothing.
    pub fn learn(&mut self, run: &Run) -> Result<(), RankError> {
        let (tests, failed): (Vec<_>, Vec<_>) =
            run.executed().map(|r| (&r.test, r.failed())).unzip();
        let features = self.features(tests.iter().copied());
        let log_odds = self.log_odds(&features)?;
        if let Some(weights) = self.weights(&tests, &failed) {
            // In order of id, the last tests would always have the last word.
            let mut order: Vec<usize> = (0..tests.len()).collect();
            order.sort_by_cached_key(|&test| lot(tests[test], self.progress.lessons));
            for test in order {
                let example = Example::new(features.row(test), usize::from(failed[test]));
                self.model.learn(example.weighted(weights[test]))?;
            }
            self.progress.lessons += 1;
        }
        self.progress.calibration.learn(&log_odds, &failed);
        self.progress.ledger.record(&self.metrics, run);
        Ok(())
    }

    /// Each test's weight as an example, or `None` if all passed or all failed.
    fn weights(&self, tests: &[&Test], failed: &[bool]) -> Option<Vec<f64>> {
        let share = |(test, &failed): (&&Test, &bool)| match failed {
            false => 0.0,
            true if test.columns.contains_key(metric::code::TEST_CHANGED)
                && self.progress.ledger.was_failing(test) =>
            {
                OLD_FAILURE_WEIGHT
            }
            true => 1.0,
        };
        let shares: Vec<f64> = tests.iter().zip(failed).map(share).collect();
        let (sum, side) = (shares.iter().sum::<f64>(), shares.iter().copied().fold(0.0, f64::max));
        let passes = failed.iter().filter(|&&failed| !failed).count() as f64;
        let weight = |&share: &f64| if share > 0.0 { side * share / sum } else { side / passes };
        (sum > 0.0 && passes > 0.0).then(|| shares.iter().map(weight).collect())
    }

    /// The rows that the model would be given for these tests now.
    pub fn features<'a>(&self, tests: impl IntoIterator<Item = &'a Test>) -> Features {
        self.progress.ledger.suite(&self.metrics, tests).measure()
    }

    /// The names and priors of a row's values.
    pub fn signals(&self) -> &[Signal] {
        &self.metrics.signals
    }

    /// The model, for its own explanations.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The number of runs that it has learned from.
    pub fn runs(&self) -> u64 {
        self.progress.ledger.runs
    }

    /// Every test that any run has named, for when there is no list of today's tests.
    pub fn known_tests(&self) -> Vec<Test> {
        self.progress.ledger.ids().map(Test::new).collect()
    }

    /// Replaces each entry that names a class or file by the tests that it had when it last ran.
    /// Jest and JUnit list no more than that. Other entries stay as they are.
    pub fn expand(&self, listed: Vec<Test>) -> Vec<Test> {
        let ledger = &self.progress.ledger;
        let is_holder = |test: &Test| test.holder() == test.id && !ledger.knows(&test.id);
        if !listed.iter().any(is_holder) {
            return listed;
        }
        let (mut holders, mut tests) = (ledger.by_holder(), Vec::new());
        // A holder whose tests are listed one by one is not expanded as well.
        listed.iter().filter(|it| !is_holder(it)).for_each(|it| _ = holders.remove(it.holder()));
        for entry in listed {
            match holders.remove(&entry.id) {
                Some((_, known)) => {
                    let estimate = entry.estimate.map(|seconds| seconds / known.len() as f64);
                    tests.extend(known.into_iter().map(|it| Test {
                        id: it.id,
                        estimate,
                        ..entry.clone()
                    }));
                }
                None => tests.push(entry),
            }
        }
        tests
    }

    fn log_odds(&self, features: &Features) -> Result<Vec<f64>, RowError> {
        let buffer = &mut Vec::new();
        features.rows().map(|row| self.log_odds_of(row, buffer)).collect()
    }

    fn log_odds_of(&self, row: &[f64], buffer: &mut Vec<f64>) -> Result<f64, RowError> {
        self.model.predict(row, buffer)?;
        let chance = buffer.get(1).copied().filter(|chance| !chance.is_nan()).unwrap_or(0.0);
        let chance = chance.clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY);
        let known = self.signals().iter().zip(row).filter(|(_, value)| value.is_finite());
        let prior = known.fold(PRIOR_INTERCEPT, |sum, (signal, value)| sum + signal.prior * value);
        let lessons = self.progress.lessons as f64;
        let trust = lessons / (lessons + LESSONS_TO_TRUST);
        Ok((trust * (chance / (1.0 - chance)).ln() + (1.0 - trust) * prior).clamp(-30.0, 30.0))
    }
}

impl<M> fmt::Debug for Ranker<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { metrics, progress, .. } = self;
        let mut fields = f.debug_struct("Ranker");
        fields.field("signals", &metrics.signals).field("runs", &progress.ledger.runs);
        fields.finish_non_exhaustive()
    }
}

/// A test's place in a seeded shuffle, whatever other tests there are.
pub(super) fn lot(test: &Test, seed: u64) -> u64 {
    xxh3_64_with_seed(test.id.as_bytes(), seed)
}
