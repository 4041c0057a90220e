//! Starting a tree, and taking it through all the steps of learning a row.

use rand::rngs::Xoshiro256PlusPlus;

use super::columns::Columns;
use super::config::{LeafModel, TreeConfig};
use super::leaf::Predictor;
use super::logistic::{Coefficients, Logistic};
use super::node::{Nodes, ROOT, ROUTED};
use super::state::Tree;
use crate::{Example, Schema};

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
}
