//! The errors of a split's subtree, and of the rival that may replace it.

use serde::{Deserialize, Serialize};

use crate::drift::Window;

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
    pub(super) lead: f64,
}

impl Monitor {
    pub(super) fn new(delta: f64) -> Self {
        Self { errors: Window::new(delta), rival: None }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + Window::HEAP_BYTES * (1 + usize::from(self.rival.is_some()))
    }

    /// Judges both on one more row. Once their errors differ beyond doubt, says if the rival won.
    pub(super) fn compare(&mut self, error: f64, rival_error: f64) -> Option<bool> {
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
