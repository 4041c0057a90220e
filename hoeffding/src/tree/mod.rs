//! The Hoeffding tree.
//!
//! Each module uses only those that stand before it here:
//!
//! 1. `config`, `heap`, `columns`, `statistics`, `logistic`, `leaf`, `monitor` and `node` are the parts.
//! 2. `state` joins them into a tree that predicts, and `split` finds a leaf's best split.
//! 3. `memory` holds the cap, `grow` splits leaves, and `adapt` replaces subtrees after a drift.
//! 4. `train` takes a row through those steps, and `restore` checks a loaded tree.
//! 5. `model` and `explain` are the public type.

mod adapt;
mod columns;
mod config;
mod explain;
mod grow;
mod heap;
mod leaf;
mod logistic;
mod memory;
mod model;
mod monitor;
mod node;
mod restore;
mod split;
mod state;
mod statistics;
mod train;

pub use config::{Criterion, LeafModel, LogisticConfig, TreeConfig};
pub use explain::{Condition, Explanation, Step};
pub use model::{HoeffdingTree, TreeSize};
#[cfg(feature = "forest")]
pub(crate) use state::Tree;
