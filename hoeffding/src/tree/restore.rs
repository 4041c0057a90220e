//! Checking a loaded tree. The checksum catches accidents; this catches the rest.

use super::columns::Columns;
use super::leaf::{Leaf, Predictor};
use super::node::{Node, ROOT, Rule, Split};
use super::state::Tree;
use super::statistics::Statistics;
use crate::Schema;
use crate::saved::{State, is_weight};
use crate::schema::MAX_LABELS;

impl Tree {
    /// Rebuilds what is not saved. Returns false if using the tree could panic or loop.
    pub(crate) fn restore(&mut self, schema: &Schema) -> bool {
        let is_sound = self.config.check(schema).is_ok()
            && (2..=MAX_LABELS).contains(&self.classes)
            && self.columns == Columns::of(schema)
            && !matches!(&self.predictor, Predictor::Logistic(model) if !model.is_sound(schema))
            && self.is_one_tree()
            && self.nodes.0.iter().all(|node| match node {
                Node::Split(split) => self.is_sound_split(split),
                Node::Leaf(leaf) => self.is_sound_leaf(leaf),
            })
            && self.nodes.0.iter_mut().all(restore_monitor);
        self.nodes.0.shrink_to_fit();
        self.bytes = self.count_bytes();
        is_sound
    }

    /// Whether every node but the root has exactly one parent, which stands before it.
    fn is_one_tree(&self) -> bool {
        let mut has_parent = vec![false; self.nodes.0.len()];
        for (index, node) in self.nodes.0.iter().enumerate() {
            let Node::Split(split) = node else { continue };
            for child in split.children().chain(split.rival()) {
                match has_parent.get_mut(child) {
                    Some(claimed @ false) if child > index => *claimed = true,
                    _ => return false,
                }
            }
        }
        has_parent.get(ROOT + 1..).is_some_and(|others| !others.contains(&false))
    }

    fn is_sound_split(&self, split: &Split) -> bool {
        let features = match split.rule {
            Rule::Threshold(_) => &self.columns.numeric,
            Rule::Category(_) | Rule::EachCategory(_) => &self.columns.categorical,
        };
        features.binary_search(&split.feature).is_ok() && split.heaviest < split.children().len()
    }

    fn is_sound_leaf(&self, leaf: &Leaf) -> bool {
        let is_sound = |Statistics { columns, profiles }: &Statistics| {
            columns.is_within(&self.columns)
                && profiles.is_sorted_by(|a, b| a.class < b.class)
                && profiles.iter().all(|profile| {
                    profile.class < leaf.counts.len()
                        && profile.gaussians.len() == columns.numeric.len()
                        && profile.tallies.len() == columns.categorical.len()
                        && profile.gaussians.iter().all(|gaussian| gaussian.moments.is_sound())
                        && profile.tallies.iter().flat_map(|t| &t.weights).all(|&w| is_weight(w))
                })
        };
        leaf.counts.len() <= self.classes
            && leaf.counts.iter().chain([&leaf.weight]).all(|&count| is_weight(count))
            && leaf.statistics.as_ref().is_none_or(is_sound)
    }
}

fn restore_monitor(node: &mut Node) -> bool {
    let Node::Split(Split { monitor: Some(monitor), .. }) = node else { return true };
    monitor.errors.restore() && monitor.rival.as_mut().is_none_or(|rival| rival.errors.restore())
}
