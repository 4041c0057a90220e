//! A tree's state, and predicting from it.

use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::config::TreeConfig;
use super::leaf::{Leaf, Predictor};
use super::logistic::Coefficients;
use super::node::{Node, Nodes, ROOT, Split};
use super::statistics::Statistics;

/// A tree without names, which trusts its rows and its settings.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub(super) config: TreeConfig,
    pub(super) predictor: Predictor,
    pub(super) nodes: Nodes,
    pub(crate) classes: usize,
    pub(super) columns: Columns,
    /// In a forest: how many features each leaf draws, and from what.
    pub(super) subspace: Option<(usize, Xoshiro256PlusPlus)>,
    /// The promise at which a sleeping leaf wakes.
    pub(super) waking_promise: f64,
    #[serde(skip)]
    pub(super) bytes: usize,
    /// Whether nodes have moved since rows were last routed.
    #[serde(skip)]
    pub(super) is_renumbered: bool,
    /// Room for predictions that no caller sees.
    #[serde(skip)]
    pub(super) spare: Vec<f64>,
}

impl Tree {
    #[inline]
    pub(crate) fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) {
        probabilities.resize(self.classes, 0.0);
        self.predict_into(row, probabilities);
    }

    /// `probabilities` has a place for each of its `classes`.
    #[inline]
    pub(crate) fn predict_into(&self, row: &[f64], probabilities: &mut [f64]) {
        self.predicting_leaf(row, |_| ()).predict(&self.predictor, row, probabilities);
    }

    /// Follows a row to its leaf, turning off to the first rival that leads.
    #[inline]
    pub(super) fn predicting_leaf(&self, row: &[f64], mut passed: impl FnMut(&Split)) -> &Leaf {
        let mut in_rival = false;
        let next = |split: &Split| match split.leading_rival() {
            Some(root) if !std::mem::replace(&mut in_rival, true) => root,
            _ => {
                passed(split);
                split.child(row)
            }
        };
        self.nodes.descend(ROOT, next).1
    }

    /// Adds a leaf, and returns its index.
    pub(super) fn push_leaf(&mut self, counts: Vec<f64>, coefficients: Coefficients) -> usize {
        let statistics = Some(self.new_statistics());
        let leaf = Node::Leaf(Box::new(Leaf { statistics, ..Leaf::new(counts, coefficients) }));
        self.bytes += leaf.bytes();
        self.nodes.0.push(leaf);
        self.nodes.0.len() - 1
    }

    pub(super) fn new_statistics(&mut self) -> Statistics {
        Statistics::new(match &mut self.subspace {
            Some((size, random)) => self.columns.sample(*size, random),
            None => self.columns.clone(),
        })
    }
}
