//! Counting a tree's bytes, and keeping them under the cap.
//!
//! As in the original paper, the least promising leaves go to sleep: they drop their statistics
//! and keep predicting. If that is not enough, the newest splits become leaves again.

use super::heap::lengthen;
use super::leaf::{Leaf, Predictor};
use super::node::{Node, Split};
use super::state::Tree;

impl Tree {
    pub(super) fn count_bytes(&self) -> usize {
        let encoder = match &self.predictor {
            Predictor::Logistic(logistic) => logistic.encoder.heap_bytes(),
            _ => 0,
        };
        // Two vectors of probabilities, which also grow by doubling.
        let buffers = 4 * self.classes.max(2) * size_of::<f64>();
        let nodes: usize = self.nodes.0.iter().map(Node::bytes).sum();
        size_of::<Self>() + self.columns.heap_bytes() + encoder + buffers + nodes
    }

    pub(super) fn compact(&mut self) {
        self.nodes.compact();
        self.is_renumbered = true;
        self.bytes = self.count_bytes();
    }

    #[inline]
    pub(super) fn hold_memory_cap(&mut self) {
        if self.bytes > self.config.max_bytes {
            self.shrink();
        }
    }

    #[cold]
    fn shrink(&mut self) {
        // Going well below the cap leaves room for many rows before the next pass.
        let target = self.config.max_bytes / 10 * 9;
        self.put_leaves_to_sleep(target);
        if self.bytes > self.config.max_bytes {
            self.undo_splits(target);
        }
    }

    fn put_leaves_to_sleep(&mut self, target: usize) {
        let awake = self.nodes.0.iter_mut().filter_map(|node| match node {
            Node::Leaf(leaf) if leaf.statistics.is_some() => Some((leaf.promise(), leaf)),
            _ => None,
        });
        let mut awake: Vec<_> = awake.collect();
        awake.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (promise, leaf) in awake {
            if self.bytes <= target {
                break;
            }
            self.bytes -= leaf.statistics.take().map_or(0, |statistics| statistics.heap_bytes());
            self.waking_promise = 2.0 * promise;
        }
    }

    /// Wakes a leaf that now promises twice as much as the best one put to sleep.
    pub(super) fn try_waking(&mut self, index: usize) {
        if matches!(&self.nodes[index], Node::Leaf(leaf) if leaf.promise() > self.waking_promise) {
            let statistics = self.new_statistics();
            self.bytes += statistics.heap_bytes();
            if let Node::Leaf(leaf) = &mut self.nodes[index] {
                (leaf.statistics, leaf.bayes_lead) = (Some(statistics), 0.0);
            }
        }
    }

    /// Works from the end, so that a split's children and rival are leaves by the time it goes.
    fn undo_splits(&mut self, target: usize) {
        for index in (0..self.nodes.0.len()).rev() {
            if let Node::Split(split) = &self.nodes[index]
                && self.bytes > target
            {
                let dropped = split.children().chain(split.rival()).chain([index]);
                let freed: usize = dropped.map(|node| self.nodes[node].bytes()).sum();
                let merged = Node::Leaf(Box::new(self.merge_children(split)));
                self.bytes = self.bytes + merged.bytes() - freed;
                self.nodes[index] = merged;
            }
        }
        self.compact();
    }

    fn merge_children(&self, split: &Split) -> Leaf {
        let (mut counts, mut coefficients) = (Vec::new(), Default::default());
        for (branch, child) in split.children().enumerate() {
            let Node::Leaf(leaf) = &self.nodes[child] else { continue };
            lengthen(&mut counts, leaf.counts.len(), 0.0, &mut 0);
            counts.iter_mut().zip(&leaf.counts).for_each(|(sum, count)| *sum += count);
            if branch == split.heaviest {
                coefficients = leaf.coefficients.clone();
            }
        }
        Leaf::new(counts, coefficients)
    }
}
