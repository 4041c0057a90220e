//! coverage, through its public interface.

#[cfg(feature = "classes")]
mod classes;
mod expectations;
mod levels;
mod models;
#[cfg(feature = "report")]
mod refusals;
mod report;

use coverage::trace_core::VariantSet;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Each session is its steps, separated by commas.
fn set<S: AsRef<str>>(sessions: impl IntoIterator<Item = S>) -> VariantSet {
    VariantSet::from_sequences(
        sessions
            .into_iter()
            .map(|session| session.as_ref().split(',').map(String::from).collect::<Vec<_>>()),
    )
}

fn config(json: serde_json::Value) -> coverage::Config {
    serde_json::from_value(json).unwrap()
}
