//! The adaptive tree: a split whose errors rise grows a rival subtree, which may replace it.

use serde::{Deserialize, Serialize};

use super::grow::Tree;
use super::node::{Node, ROOT, Split};
use crate::drift::{Drift, Window};
use crate::{Example, likeliest};

/// Rows that a split and its rival must both have been judged on before either goes.
const MIN_TRIAL_ROWS: f64 = 300.0;
/// The accepted chance of keeping the worse of the two.
const TRIAL_DELTA: f64 = 0.05;
/// How fast a rival's lead forgets: it reflects the last 20 rows or so.
const LEAD_DECAY: f64 = 0.05;

/// The errors of the subtree below a split.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Monitor {
    pub(super) errors: Window,
    pub(super) rival: Option<Rival>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Rival {
    pub(super) root: usize,
    pub(super) errors: Window,
    /// How much less it has erred lately. While this is positive, it makes the predictions.
    lead: f64,
}

impl Monitor {
    pub(super) fn new(delta: f64) -> Self {
        Self { errors: Window::new(delta), rival: None }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + Window::HEAP_BYTES * (1 + usize::from(self.rival.is_some()))
    }

    /// Judges both on one more row. Once their errors differ beyond doubt, says if the rival won.
    fn compare(&mut self, error: f64, rival_error: f64) -> Option<bool> {
        let rival = self.rival.as_mut()?;
        rival.errors.push(rival_error);
        rival.lead += LEAD_DECAY * (error - rival_error - rival.lead);
        let (old, new) = (&self.errors, &rival.errors);
        if old.width().min(new.width()) <= MIN_TRIAL_ROWS {
            return None;
        }
        let variance = old.mean() * (1.0 - old.mean()) * (1.0 / old.width() + 1.0 / new.width());
        let bound = (2.0 * variance * (2.0 / TRIAL_DELTA).ln()).sqrt();
        ((old.mean() - new.mean()).abs() > bound).then(|| new.mean() < old.mean())
    }
}

impl Split {
    /// The root of its rival, if that is the one to predict.
    #[inline]
    pub(super) fn leading_rival(&self) -> Option<usize> {
        let rival = self.monitor.as_ref()?.rival.as_ref()?;
        (rival.lead > 0.0).then_some(rival.root)
    }
}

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
