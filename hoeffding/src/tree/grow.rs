//! Training a row's leaf, and splitting it.

use super::monitor::Monitor;
use super::node::{Node, Split};
use super::split;
use super::state::Tree;
use crate::math::normalize;
use crate::{Example, likeliest};

impl Tree {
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
}
