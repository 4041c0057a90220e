//! Routing checked rows to their leaves, and splitting those.

use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::adapt::Monitor;
use super::columns::Columns;
use super::config::{LeafModel, TreeConfig};
use super::leaf::{Leaf, Predictor};
use super::logistic::{Coefficients, Logistic};
use super::node::{Node, Nodes, ROOT, ROUTED, Split};
use super::split;
use super::statistics::Statistics;
use crate::math::normalize;
use crate::{Example, Schema, likeliest};

/// A tree without names, which trusts its rows and its settings.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub(super) config: TreeConfig,
    pub(super) predictor: Predictor,
    pub(super) nodes: Nodes,
    pub(crate) classes: usize,
    pub(super) columns: Columns,
    /// In a forest: how many features each leaf draws, and from what.
    subspace: Option<(usize, Xoshiro256PlusPlus)>,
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
    pub(crate) fn new(
        schema: &Schema,
        config: TreeConfig,
        subspace: Option<(usize, Xoshiro256PlusPlus)>,
    ) -> Self {
        let (predictor, coefficients) = match &config.leaves {
            LeafModel::Majority => (Predictor::Majority, Coefficients::default()),
            LeafModel::NaiveBayes => (Predictor::NaiveBayes, Coefficients::default()),
            LeafModel::AdaptiveNaiveBayes => {
                (Predictor::AdaptiveNaiveBayes, Coefficients::default())
            }
            LeafModel::Logistic(config) => {
                (Predictor::Logistic(Logistic::new(schema, config)), Coefficients::starting(config))
            }
        };
        let mut tree = Self {
            config,
            predictor,
            nodes: Nodes(Vec::with_capacity(1)),
            classes: 2,
            columns: Columns::of(schema),
            subspace,
            waking_promise: 0.0,
            bytes: 0,
            is_renumbered: false,
            spare: Vec::new(),
        };
        tree.push_leaf(Vec::new(), coefficients);
        tree.bytes = tree.count_bytes();
        tree.hold_memory_cap();
        tree
    }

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

    /// Gives what `predict` would, and then learns the example.
    pub(crate) fn test_then_train(&mut self, example: &Example<'_>, probabilities: &mut Vec<f64>) {
        self.test_then_train_from(ROOT, example, probabilities);
    }

    /// A faster `test_then_train` for many examples.
    pub(super) fn test_then_train_all(
        &mut self,
        examples: &[Example<'_>],
        probabilities: &mut Vec<f64>,
        observe: &mut dyn FnMut(&Example<'_>, &[f64]),
    ) {
        let mut leaves = [ROOT; ROUTED];
        for group in examples.chunks(ROUTED) {
            self.nodes.route(group, &mut leaves);
            self.is_renumbered = false;
            for (example, &leaf) in group.iter().zip(&leaves) {
                // A leaf that has split since is still on the row's path.
                let start = if self.is_renumbered { ROOT } else { leaf };
                self.test_then_train_from(start, example, probabilities);
                observe(example, probabilities);
            }
        }
    }

    #[inline(always)]
    fn test_then_train_from(
        &mut self,
        start: usize,
        example: &Example<'_>,
        probabilities: &mut Vec<f64>,
    ) {
        if example.weight == 0.0 {
            return self.predict(example.row, probabilities);
        }
        probabilities.resize(self.classes, 0.0);
        self.train_subtree(start, example, probabilities);
        if let Some(delta) = self.config.drift_delta {
            self.adapt(example, delta, probabilities);
        }
        if let Predictor::Logistic(logistic) = &mut self.predictor {
            logistic.encoder.learn(example.row);
        }
        if example.class >= self.classes {
            self.classes = example.class + 1;
            self.bytes = self.count_bytes();
        }
        self.hold_memory_cap();
    }

    /// Has the example's leaf below `root` predict and learn it.
    #[inline(always)]
    pub(super) fn train_subtree(
        &mut self,
        root: usize,
        example: &Example<'_>,
        probabilities: &mut [f64],
    ) {
        let (index, _) = self.nodes.descend(root, |split| split.child(example.row));
        let Node::Leaf(leaf) = &mut self.nodes[index] else { return };
        // The first arm is compiled for exactly two classes, which unrolls its loops.
        let (predictor, bytes) = (&self.predictor, &mut self.bytes);
        match probabilities.as_mut_array::<2>() {
            Some(pair) => leaf.test_then_train(predictor, example, pair, bytes),
            None => leaf.test_then_train(predictor, example, probabilities, bytes),
        }
        if leaf.weight_since_attempt >= self.config.grace_period as f64 {
            leaf.weight_since_attempt = 0.0;
            if leaf.statistics.is_some() { self.try_split(index) } else { self.try_waking(index) }
        }
    }

    #[inline(never)]
    fn try_split(&mut self, index: usize) {
        let Node::Leaf(leaf) = &self.nodes[index] else { return };
        let Some(statistics) = &leaf.statistics else { return };
        let Some(choice) = split::choose(statistics, &leaf.counts, &self.config) else { return };

        let counts_in = |branch| {
            let mut counts = vec![0.0; leaf.counts.len()];
            for profile in &statistics.profiles {
                counts[profile.class] = choice.weight_in(branch, profile);
            }
            if counts.iter().all(|&count| count == 0.0) {
                // A branch that no row has taken starts from its parent's opinion.
                counts.copy_from_slice(&leaf.counts);
                normalize(&mut counts);
            }
            counts
        };
        let branches: Vec<_> = (0..choice.rule.branches()).map(counts_in).collect();
        let weights: Vec<f64> = branches.iter().map(|counts| counts.iter().sum()).collect();
        let coefficients = leaf.coefficients.clone();
        let split = Node::Split(Split {
            feature: choice.feature,
            rule: choice.rule,
            heaviest: likeliest(&weights),
            first_child: self.nodes.0.len(),
            monitor: self.config.drift_delta.map(|delta| Box::new(Monitor::new(delta))),
        });
        self.bytes = self.bytes + split.bytes() - self.nodes[index].bytes();
        self.nodes[index] = split;
        for counts in branches {
            self.push_leaf(counts, coefficients.clone());
        }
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
