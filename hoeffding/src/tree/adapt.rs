//! The adaptive tree: a split whose errors rise grows a rival subtree, which may replace it.

use super::monitor::{Monitor, Rival};
use super::node::{Node, ROOT};
use super::state::Tree;
use crate::drift::{Drift, Window};
use crate::{Example, likeliest};

impl Tree {
    /// Tells each split on the example's path whether `probabilities` were right, and trains its
    /// rival. The first rival that leads puts its own prediction in their place.
    pub(super) fn adapt(&mut self, example: &Example<'_>, delta: f64, probabilities: &mut [f64]) {
        let error_of = |probabilities: &[f64]| f64::from(likeliest(probabilities) != example.class);
        let error = error_of(probabilities);
        let mut spare = std::mem::take(&mut self.spare);
        spare.resize(probabilities.len(), 0.0);
        let (mut index, mut overruled, mut verdict) = (ROOT, false, None);
        while let Node::Split(split) = &self.nodes[index] {
            let (next, rival) = (split.child(example.row), split.rival());
            let leads = split.leading_rival().is_some();
            if let Some(root) = rival {
                self.train_subtree(root, example, &mut spare);
                if leads && !std::mem::replace(&mut overruled, true) {
                    probabilities.copy_from_slice(&spare);
                }
            }
            let Some(monitor) = self.monitor(index) else { break };
            let drift = monitor.errors.push(error);
            if rival.is_some() {
                let rival_won = monitor.compare(error, error_of(&spare));
                verdict = verdict.or(rival_won.map(|won| (index, won)));
            } else if drift == Some(Drift::Rise) {
                self.start_rival(index, example.row, delta);
            }
            index = next;
        }
        self.spare = spare;
        if let Some((index, rival_won)) = verdict {
            self.end_trial(index, rival_won);
        }
    }

    fn monitor(&mut self, index: usize) -> Option<&mut Monitor> {
        let Node::Split(split) = &mut self.nodes[index] else { return None };
        split.monitor.as_deref_mut()
    }

    fn start_rival(&mut self, index: usize, row: &[f64], delta: f64) {
        let (_, leaf) = self.nodes.descend(index, |split| split.child(row));
        let root = self.push_leaf(Vec::new(), leaf.coefficients.clone());
        self.bytes += Window::HEAP_BYTES;
        if let Some(monitor) = self.monitor(index) {
            monitor.rival = Some(Rival { root, errors: Window::new(delta), lead: 0.0 });
        }
    }

    fn end_trial(&mut self, index: usize, rival_won: bool) {
        if let Some(rival) = self.monitor(index).and_then(|monitor| monitor.rival.take())
            && rival_won
        {
            self.nodes.0.swap(index, rival.root);
        }
        self.compact();
    }
}
