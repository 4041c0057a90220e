//! A support vector machine.

use std::collections::BTreeSet;

use super::window::{Sample, Window, WindowConfig};
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema, setting};

/// Turns a margin into log-odds, so that a row on the margin gets 88%.
const LOG_ODDS_PER_MARGIN: f64 = 2.0;
/// A fit holds the kernel of every two rows, which for this many takes 400 MB.
const MAX_ROWS: usize = 10_000;
/// A fit ends when no two rows violate the optimality conditions by more, as in LIBSVM.
const TOLERANCE: f64 = 1e-3;
/// Or after this many steps for each row. One or two are usual.
const MAX_STEPS_PER_ROW: usize = 100;

/// An SVM with an RBF kernel over a sliding window, each class against the rest.
///
/// Its probabilities rank rows by their margins, and are not calibrated. A row's weight multiplies
/// its cost.
#[derive(Debug)]
pub struct Svm {
    cost: f64,
    window: Window<Fitted>,
}

impl Svm {
    /// `cost` is the usual C: higher fits the window more tightly, and 1 is a good start. The
    /// window may hold up to 10,000 rows.
    pub fn new(schema: Schema, cost: f64, window: WindowConfig) -> Result<Self, ConfigError> {
        setting::rate("cost", cost)?;
        setting::require(window.rows <= MAX_ROWS, "rows", window.rows, "at most 10000")?;
        Ok(Self { cost, window: Window::new(schema, window)? })
    }
}

impl OnlineClassifier for Svm {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        self.window.learn(example, |sample| Ok(Fitted::new(sample, self.cost)))
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.window.predict(row, probabilities, |fitted, inputs, votes| {
            for (class, margin) in fitted.margins(&inputs) {
                votes[class] = crate::math::sigmoid(LOG_ODDS_PER_MARGIN * margin);
            }
            Ok(())
        })
    }
}

#[derive(Debug)]
struct Fitted {
    rows: Vec<Vec<f64>>,
    gamma: f64,
    machines: Vec<(usize, Machine)>,
}

impl Fitted {
    fn new(Sample { inputs: rows, labels }: Sample, cost: f64) -> Self {
        // As in scikit-learn, the kernel's width follows the total variance of the inputs.
        let squares: f64 = rows.iter().flatten().map(|value| value * value).sum();
        let (size, gamma) = (rows.len(), rows.len() as f64 / squares.max(1.0));
        let mut kernel = vec![vec![1.0; size]; size];
        for (a, b) in (0..size).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let value = similarity(gamma, &rows[a], &rows[b]);
            (kernel[a][b], kernel[b][a]) = (value, value);
        }
        let classes: BTreeSet<usize> = labels.iter().map(|&(class, _)| class).collect();
        let against_the_rest = |class| {
            let signed = |&(own, weight)| cost * if own == class { weight } else { 0.0 - weight };
            (class, Machine::fit(&kernel, &labels.iter().map(signed).collect::<Vec<_>>()))
        };
        Self { machines: classes.into_iter().map(against_the_rest).collect(), rows, gamma }
    }

    fn margins(&self, inputs: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let kernel: Vec<_> =
            self.rows.iter().map(|row| similarity(self.gamma, row, inputs)).collect();
        self.machines.iter().map(move |(class, Machine { coefficients, bias })| {
            let terms = coefficients.iter().zip(&kernel).map(|(c, &k)| c * f64::from(k));
            (*class, bias + terms.sum::<f64>())
        })
    }
}

fn similarity(gamma: f64, a: &[f64], b: &[f64]) -> f32 {
    let distance: f64 = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
    ((-gamma * distance) as f32).exp()
}

#[derive(Debug)]
struct Machine {
    coefficients: Vec<f64>,
    bias: f64,
}

impl Machine {
    /// Sequential minimal optimisation on the most violating pair (Keerthi and others, 2001). A
    /// row's coefficient lies between 0 and its limit, whose sign is the row's side.
    ///
    /// smartcore's solver computes the kernel anew at each step, and is a hundred times slower.
    fn fit(kernel: &[Vec<f32>], limits: &[f64]) -> Self {
        let mut gradients: Vec<f64> = limits.iter().map(|limit| limit.signum()).collect();
        let (mut coefficients, mut bias) = (vec![0.0; limits.len()], 0.0);
        for _ in 0..MAX_STEPS_PER_ROW * limits.len() {
            let (mut up, mut down, mut highest, mut lowest) = (0, 0, f64::MIN, f64::MAX);
            for (row, &gradient) in gradients.iter().enumerate() {
                if gradient > highest && coefficients[row] < limits[row].max(0.0) {
                    (up, highest) = (row, gradient);
                }
                if gradient < lowest && coefficients[row] > limits[row].min(0.0) {
                    (down, lowest) = (row, gradient);
                }
            }
            bias = highest.midpoint(lowest);
            if highest - lowest < TOLERANCE {
                break;
            }
            let curvature = (2.0 - 2.0 * f64::from(kernel[up][down])).max(1e-12);
            let step = ((highest - lowest) / curvature)
                .min(limits[up].max(0.0) - coefficients[up])
                .min(coefficients[down] - limits[down].min(0.0));
            coefficients[up] += step;
            coefficients[down] -= step;
            for ((gradient, a), b) in gradients.iter_mut().zip(&kernel[up]).zip(&kernel[down]) {
                *gradient -= step * f64::from(a - b);
            }
        }
        Self { coefficients, bias }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use smartcore::linalg::basic::matrix::DenseMatrix;
    use smartcore::svm::Kernels;
    use smartcore::svm::svc::{SVC, SVCParameters};

    use super::*;

    #[test]
    fn margins_are_those_of_smartcore() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let inputs: Vec<Vec<f64>> =
            (0..60).map(|_| (0..3).map(|_| random.random_range(-2.0..2.0)).collect()).collect();
        let classes: Vec<i32> = inputs.iter().map(|x| i32::from(x[0] * x[1] > x[2])).collect();
        let labels = classes.iter().map(|&class| (class as usize, 1.0)).collect();
        let ours = Fitted::new(Sample { inputs: inputs.clone(), labels }, 2.0);

        let matrix = DenseMatrix::from_2d_vec(&inputs).unwrap();
        let kernel = Kernels::rbf().with_gamma(ours.gamma);
        let parameters = SVCParameters::default().with_c(2.0).with_kernel(kernel);
        let parameters = parameters.with_epoch(20).with_seed(Some(0));
        let theirs = SVC::fit(&matrix, &classes, &parameters).unwrap();
        for (row, expected) in inputs.iter().zip(theirs.decision_function(&matrix).unwrap()) {
            let margins: Vec<_> = ours.margins(row).map(|(_, margin)| margin).collect();
            assert!(
                (margins[1] - expected).abs() + (margins[0] + expected).abs() < 0.02,
                "{row:?}"
            );
        }
    }
}
