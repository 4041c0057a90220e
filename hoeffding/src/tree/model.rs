//! The tree that users hold: it has names, and checks its rows.

use serde::{Deserialize, Serialize};

use super::config::TreeConfig;
use super::node;
use super::state::Tree;
use crate::saved::{Saved, State};
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema};

/// The incremental decision tree of Domingos and Hulten (2000).
///
/// A leaf splits once the Hoeffding bound says that the rows it has seen single out the best
/// feature. No row is kept. Only growth allocates: a split, or a leaf's first sight of a class or
/// category. A missing value takes the branch that most rows took.
///
/// A tree saved through serde goes on exactly as if it had not stopped. `Display` shows its
/// rules, and [`to_dot`](Self::to_dot) draws them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct HoeffdingTree(Saved<NamedTree>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct NamedTree {
    schema: Schema,
    tree: Tree,
    #[serde(skip)]
    probabilities: Vec<f64>,
}

impl State for NamedTree {
    const KIND: &str = "hoeffding-tree";

    fn restore(&mut self) -> bool {
        self.tree.restore(&self.schema)
    }
}

/// How large a tree has grown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TreeSize {
    /// Leaves that rows can reach.
    pub leaves: usize,
    /// Those of them that the memory cap keeps from splitting for now.
    pub sleeping_leaves: usize,
    /// Splits on the longest path.
    pub depth: usize,
    /// The figure that [`TreeConfig::max_bytes`] caps.
    pub bytes: usize,
}

impl HoeffdingTree {
    /// A tree of one leaf.
    pub fn new(schema: Schema, config: TreeConfig) -> Result<Self, ConfigError> {
        config.check(&schema)?;
        let tree = Tree::new(&schema, config, None);
        Ok(Self(Saved(NamedTree { schema, tree, probabilities: Vec::new() })))
    }

    /// The schema that it was made with.
    pub fn schema(&self) -> &Schema {
        &self.0.0.schema
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &TreeConfig {
        &self.tree().config
    }

    /// Counts its leaves, levels and bytes.
    pub fn size(&self) -> TreeSize {
        let mut size = TreeSize { bytes: self.tree().bytes, ..TreeSize::default() };
        for visit in self.tree().nodes.walk() {
            if let node::Node::Leaf(leaf) = visit.node {
                size.leaves += 1;
                size.sleeping_leaves += usize::from(leaf.statistics.is_none());
                size.depth = size.depth.max(visit.depth);
            }
        }
        size
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.0.0.tree
    }
}

impl OnlineClassifier for HoeffdingTree {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        let NamedTree { schema, tree, probabilities } = &mut self.0.0;
        schema.check_example(&example).map(|()| tree.test_then_train(&example, probabilities))
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.schema().check_row(row)?;
        self.tree().predict(row, probabilities);
        Ok(())
    }

    fn test_then_train(
        &mut self,
        examples: &[Example<'_>],
        observe: &mut dyn FnMut(&Example<'_>, &[f64]),
    ) -> Result<(), RowError> {
        let NamedTree { schema, tree, probabilities } = &mut self.0.0;
        // Small groups stay in the cache between their check and their use.
        for group in examples.chunks(node::ROUTED) {
            let (valid, outcome) = schema.check_examples(group);
            tree.test_then_train_all(valid, probabilities, observe);
            outcome?;
        }
        Ok(())
    }
}
