//! Turning a model's log-odds into the probabilities that runs bear out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::math::sigmoid;

const BINS_PER_UNIT: f64 = 4.0;
/// What remains of the evidence after each run: it reflects the last hundred or so.
const RETENTION: f64 = 0.99;
/// Where the fit starts, with one test in twenty failing, and how firmly it is held there.
const PRIOR: Line = Line { slope: 1.0, intercept: -3.0 };
const PRIOR_PRECISION: Line = Line { slope: 4.0, intercept: 0.25 };
/// A positive slope keeps the model's order.
const MIN_SLOPE: f64 = 0.1;
const NEWTON_STEPS: usize = 8;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Line {
    slope: f64,
    intercept: f64,
}

/// Platt scaling, fitted to a histogram of recent predictions.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Calibration {
    /// For each band of log-odds: its tests, and the failures among them.
    bins: BTreeMap<i16, (f64, f64)>,
    line: Line,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { bins: BTreeMap::new(), line: PRIOR }
    }
}

impl Calibration {
    pub(super) fn probability(&self, log_odds: f64) -> f64 {
        sigmoid(self.line.slope * log_odds + self.line.intercept)
    }

    pub(super) fn learn(&mut self, log_odds: &[f64], failed: &[bool]) {
        if log_odds.is_empty() {
            return;
        }
        self.bins.values_mut().for_each(|bin| *bin = (bin.0 * RETENTION, bin.1 * RETENTION));
        for (log_odds, &failed) in log_odds.iter().zip(failed) {
            let bin = self.bins.entry((log_odds * BINS_PER_UNIT).round() as i16).or_default();
            *bin = (bin.0 + 1.0, bin.1 + f64::from(failed));
        }
        (0..NEWTON_STEPS).for_each(|_| self.step());
    }

    /// One Newton step on the penalised likelihood, shortened so that it cannot overshoot far.
    fn step(&mut self) {
        let Line { slope, intercept } = self.line;
        let mut slope_gradient = PRIOR_PRECISION.slope * (slope - PRIOR.slope);
        let mut intercept_gradient = PRIOR_PRECISION.intercept * (intercept - PRIOR.intercept);
        let (mut xx, mut x1, mut one) = (PRIOR_PRECISION.slope, 0.0, PRIOR_PRECISION.intercept);
        for (&bin, &(tests, failures)) in &self.bins {
            let x = f64::from(bin) / BINS_PER_UNIT;
            let chance = self.probability(x);
            let (error, curvature) = (tests * chance - failures, tests * chance * (1.0 - chance));
            slope_gradient += error * x;
            intercept_gradient += error;
            (xx, x1, one) = (xx + curvature * x * x, x1 + curvature * x, one + curvature);
        }
        let slope_step = (one * slope_gradient - x1 * intercept_gradient) / (xx * one - x1 * x1);
        let slope_step = slope_step.clamp(-0.25, 0.25).min(slope - MIN_SLOPE);
        let intercept_step = ((intercept_gradient - x1 * slope_step) / one).clamp(-1.0, 1.0);
        self.line = Line { slope: slope - slope_step, intercept: intercept - intercept_step };
    }
}
