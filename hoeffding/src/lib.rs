//! How do I learn from a stream of rows, one at a time and in bounded memory?
//!
//! ```
//! use hoeffding::{Example, Feature, HoeffdingTree, OnlineClassifier, Schema, TreeConfig};
//!
//! let features = [Feature::numeric("load"), Feature::categorical("day", ["week", "weekend"])];
//! let schema = Schema::new(features).with_classes(["fine", "slow"]);
//! let mut tree = HoeffdingTree::new(schema, TreeConfig::default())?;
//! for minute in 0..1000 {
//!     let row = [f64::from(minute % 111), f64::from(minute % 2)];
//!     tree.learn(Example::new(&row, usize::from(row[0] > 80.0)))?;
//! }
//! assert_eq!(tree.explain(&[95.0, 0.0])?.to_string(), "slow (100%), as load > 80.0");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every learner is an [`OnlineClassifier`], and [`evaluate`] scores any of them on a stream. For
//! data that drifts there are [`TreeConfig::adaptive`], the forest, and [`Adwin`] by itself.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `forest` | `AdaptiveForest`, on rayon |
//! | `baselines` | `baseline`: SVM, kNN and a neural network |
//! | `ndarray` | `array`: rows from matrices |
//! | `dataset` | `dataset`: rows from CSV and ARFF |
//! | `prioritize` | `prioritize`: ordering tests by their chance of failing |
//! | `sqlite`, `workbook`, `report` | for `prioritize`: a history file, checklists, a replay's page |
//!
//! # Limits
//!
//! The learners classify; none does regression. Rows are dense. Values lie within ±1e50, and
//! classes and categories are numbered below 65,536. Trees model each numeric feature as one
//! normal distribution for each class, so take the logarithm of a heavily skewed one.

#[cfg(feature = "ndarray")]
pub mod array;
#[cfg(feature = "baselines")]
pub mod baseline;
mod classifier;
#[cfg(feature = "dataset")]
pub mod dataset;
mod drift;
mod encoder;
mod evaluate;
#[cfg(feature = "forest")]
mod forest;
mod math;
#[cfg(feature = "prioritize")]
pub mod prioritize;
mod saved;
mod schema;
mod setting;
mod tree;

pub use classifier::{Example, OnlineClassifier, likeliest};
pub use drift::{Adwin, Drift};
pub use evaluate::{Evaluation, EvaluationError, Scores, evaluate, evaluate_with_progress};
#[cfg(feature = "forest")]
pub use forest::{AdaptiveForest, ForestConfig};
pub use schema::{Feature, RowError, Schema};
pub use setting::ConfigError;
pub use tree::{
    Condition, Criterion, Explanation, HoeffdingTree, LeafModel, LogisticConfig, Step, TreeConfig,
    TreeSize,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
