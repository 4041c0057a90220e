//! The crate through its public interface.

#[cfg(feature = "dataset")]
mod dataset;
mod drift;
mod learners;
mod memory;
#[cfg(feature = "prioritize")]
mod prioritize;
mod saving;
mod tree;

use hoeffding::{
    Example, Feature, HoeffdingTree, LeafModel, LogisticConfig, OnlineClassifier, Schema,
    TreeConfig, evaluate,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

type Rows = Vec<([f64; 3], usize)>;

/// Two numbers from 0 to 1, and one of four colours.
fn schema() -> Schema {
    let color = Feature::categorical("color", ["red", "green", "blue", "grey"]);
    Schema::new([Feature::numeric("x"), Feature::numeric("y"), color])
}

/// Random rows of `schema`, labelled from their index and values.
fn rows(count: usize, class: impl Fn(usize, [f64; 3]) -> usize) -> Rows {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    let mut row = || [random.random(), random.random(), f64::from(random.random_range(0..4))];
    (0..count).map(|index| (index, row())).map(|(index, row)| (row, class(index, row))).collect()
}

/// Three classes, whose rule changes every 4,000 rows. Every 13th row lacks a value.
fn drifting(count: usize) -> Rows {
    let mut rows = rows(count, |index, [x, y, color]| {
        (usize::from(x > 0.5) + usize::from(y > 0.5 && color < 2.0) + index / 4000) % 3
    });
    rows.iter_mut().step_by(13).enumerate().for_each(|(index, (row, _))| row[index % 3] = f64::NAN);
    rows
}

fn examples(rows: &[([f64; 3], usize)]) -> impl Iterator<Item = Example<'_>> {
    rows.iter().map(|(row, class)| Example::new(row, *class))
}

fn leaf_models() -> [LeafModel; 4] {
    let logistic = LeafModel::Logistic(LogisticConfig::default());
    [LeafModel::Majority, LeafModel::NaiveBayes, LeafModel::AdaptiveNaiveBayes, logistic]
}

fn tree(adjust: impl FnOnce(&mut TreeConfig)) -> HoeffdingTree {
    let mut config = TreeConfig::default();
    adjust(&mut config);
    HoeffdingTree::new(schema(), config).unwrap()
}

/// A tree that splits and adapts within a few thousand rows.
fn eager(leaves: LeafModel) -> HoeffdingTree {
    tree(|config| {
        *config = TreeConfig::adaptive();
        (config.grace_period, config.tie_threshold, config.leaves) = (20, 0.5, leaves);
    })
}

/// Learns the rows, and returns the accuracy on their last tenth.
fn train(learner: &mut dyn OnlineClassifier, rows: &[([f64; 3], usize)]) -> f64 {
    let evaluation = evaluate(learner, examples(rows), rows.len() as u64 / 10).unwrap();
    evaluation.windows[9].accuracy
}

fn predict(learner: &dyn OnlineClassifier, row: &[f64]) -> Vec<f64> {
    let mut probabilities = vec![9.0; 7];
    learner.predict(row, &mut probabilities).unwrap();
    probabilities
}

fn saved(model: &impl serde::Serialize) -> String {
    serde_json::to_string(model).unwrap()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, ..Default::default() }
}
