//! A support vector machine.

use std::collections::BTreeSet;

use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::svm::Kernels;
use smartcore::svm::svc::{SVC, SVCParameters};

use super::window::{Sample, Window, WindowConfig};
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema, setting};

/// Turns a margin into log-odds, so that a row on the margin gets 88%.
const LOG_ODDS_PER_MARGIN: f64 = 2.0;

/// smartcore's SVM with an RBF kernel over a sliding window, each class against the rest.
///
/// Its probabilities rank rows by their margins, and are not calibrated. All weights above 0
/// count alike.
#[derive(Debug)]
pub struct Svm {
    cost: f64,
    window: Window<Fitted>,
}

#[derive(Debug)]
struct Problem {
    inputs: DenseMatrix<f64>,
    /// Each class, with 1 for its rows and −1 for the others.
    targets: Vec<(usize, Vec<i32>)>,
    parameters: SVCParameters<f64, i32, DenseMatrix<f64>, Vec<i32>>,
}

type Machines<'a> = Vec<SVC<'a, f64, i32, DenseMatrix<f64>, Vec<i32>>>;

self_cell::self_cell! {
    /// smartcore's machines borrow what they were fitted to.
    struct Fitted {
        owner: Problem,
        #[covariant]
        dependent: Machines,
    }
    impl {Debug}
}

impl Svm {
    /// `cost` is the usual C: higher fits the window more tightly, and 1 is a good start.
    pub fn new(schema: Schema, cost: f64, window: WindowConfig) -> Result<Self, ConfigError> {
        setting::rate("cost", cost)?;
        Ok(Self { cost, window: Window::new(schema, window)? })
    }
}

fn fit(Sample { inputs, labels }: Sample, cost: f64) -> Result<Fitted, Failed> {
    // As in scikit-learn, the kernel's width follows the total variance of the inputs.
    let squares: f64 = inputs.iter().flatten().map(|value| value * value).sum();
    let kernel = Kernels::rbf().with_gamma(inputs.len() as f64 / squares.max(1.0));
    // smartcore cuts rows short if they are longer than they are many. Copies of every row, at a
    // share of the cost, pose the same problem.
    let copies = inputs[0].len().div_ceil(inputs.len());
    let (inputs, labels) = (vec![inputs; copies].concat(), labels.repeat(copies));
    let cost = cost / copies as f64;
    let classes: BTreeSet<usize> = labels.iter().map(|&(class, _)| class).collect();
    let signs = |class| labels.iter().map(|label| if label.0 == class { 1 } else { -1 }).collect();
    let problem = Problem {
        inputs: DenseMatrix::from_2d_vec(&inputs)?,
        targets: classes.into_iter().map(|class| (class, signs(class))).collect(),
        parameters: SVCParameters::default().with_c(cost).with_kernel(kernel).with_seed(Some(0)),
    };
    Fitted::try_new(problem, |Problem { inputs, targets, parameters }| {
        // Of two classes, the second is the first's mirror image.
        let needed = if targets.len() == 2 { &targets[..1] } else { targets };
        needed.iter().map(|(_, signs)| SVC::fit(inputs, signs, parameters)).collect()
    })
}

impl OnlineClassifier for Svm {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        self.window.learn(example, |sample| fit(sample, self.cost))
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.window.predict(row, probabilities, |fitted, inputs, votes| {
            let inputs = DenseMatrix::from_2d_vec(&vec![inputs])?;
            let (mut machines, mut margin) = (fitted.borrow_dependent().iter(), 0.0);
            for &(class, _) in &fitted.borrow_owner().targets {
                margin = match machines.next() {
                    Some(machine) => machine.decision_function(&inputs)?[0],
                    None => -margin,
                };
                votes[class] = crate::math::sigmoid(LOG_ODDS_PER_MARGIN * margin);
            }
            Ok(())
        })
    }
}
