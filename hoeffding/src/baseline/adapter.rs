//! Any of smartcore's models as an online classifier.

use std::fmt;

use smartcore::api::Predictor;
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;

use super::window::{Sample, Window, WindowConfig};
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema};

type Matrix = DenseMatrix<f64>;
/// Adds a fitted model's votes for one row.
type Voter = Box<dyn Fn(&Matrix, &mut [f64]) -> Result<(), Failed> + Send + Sync>;
type Fit = Box<dyn Fn(&Matrix, &[usize]) -> Result<Voter, Failed> + Send + Sync>;

/// One of smartcore's models, fitted again and again to a sliding window.
///
/// They take no weights, so a window with unequal ones is resampled in proportion to them.
///
/// ```
/// use hoeffding::baseline::smartcore::tree::decision_tree_classifier::DecisionTreeClassifier;
/// use hoeffding::baseline::{Smartcore, WindowConfig};
/// use hoeffding::{Example, Schema, evaluate};
///
/// let mut learner = Smartcore::classifier(Schema::numeric(1), WindowConfig::default(), |x, y| {
///     DecisionTreeClassifier::fit(x, y, Default::default())
/// })?;
/// let rows: Vec<[f64; 1]> = (0..300).map(|row| [f64::from(row * 7 % 20)]).collect();
/// let examples = rows.iter().map(|row| Example::new(row, usize::from(row[0] > 9.0)));
/// assert!(evaluate(&mut learner, examples, 0)?.overall.accuracy > 0.9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Smartcore {
    fit: Fit,
    window: Window<Voter>,
}

impl Smartcore {
    /// A classifier, whose predicted class gets the probability 1.
    pub fn classifier<M: Predictor<Matrix, Vec<u32>> + Send + Sync + 'static>(
        schema: Schema,
        window: WindowConfig,
        fit: impl Fn(&Matrix, &Vec<u32>) -> Result<M, Failed> + Send + Sync + 'static,
    ) -> Result<Self, ConfigError> {
        let fit: Fit = Box::new(move |inputs, classes| {
            let model = fit(inputs, &classes.iter().map(|&class| class as u32).collect())?;
            Ok(Box::new(move |row, votes| {
                let class = model.predict(row)?.first().map(|&class| class as usize);
                class.and_then(|class| votes.get_mut(class)).into_iter().for_each(|it| *it = 1.0);
                Ok(())
            }))
        });
        Ok(Self { fit, window: Window::new(schema, window)? })
    }

    /// A regressor, which estimates each class's probability. Take this for ordering tests, since a
    /// classifier would leave nearly all of them tied.
    pub fn regressor<M: Predictor<Matrix, Vec<f64>> + Send + Sync + 'static>(
        schema: Schema,
        window: WindowConfig,
        fit: impl Fn(&Matrix, &Vec<f64>) -> Result<M, Failed> + Send + Sync + 'static,
    ) -> Result<Self, ConfigError> {
        let fit: Fit = Box::new(move |inputs, classes| {
            let for_class =
                |class| fit(inputs, &classes.iter().map(|&it| f64::from(it == class)).collect());
            let last = classes.iter().copied().max().unwrap_or(0);
            let models = (1..=last).map(for_class).collect::<Result<Vec<M>, _>>()?;
            Ok(Box::new(move |row, votes| {
                for (model, vote) in models.iter().zip(&mut votes[1..]) {
                    *vote = model.predict(row)?.first().map_or(0.0, |it| it.clamp(0.0, 1.0));
                }
                votes[0] = (1.0 - votes.iter().sum::<f64>()).max(0.0);
                Ok(())
            }))
        });
        Ok(Self { fit, window: Window::new(schema, window)? })
    }
}

impl OnlineClassifier for Smartcore {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        self.window.learn(example, |sample| {
            let (inputs, classes) = resampled(&sample);
            (self.fit)(&Matrix::from_2d_vec(&inputs)?, &classes)
        })
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.window.predict(row, probabilities, |voter, inputs, votes| {
            voter(&Matrix::from_2d_vec(&vec![inputs])?, votes)
        })
    }
}

/// Systematic resampling, which leaves rows of equal weight as they are. Every class keeps a row.
fn resampled(Sample { inputs, labels }: &Sample) -> (Vec<Vec<f64>>, Vec<usize>) {
    let step = labels.iter().map(|(_, weight)| weight).sum::<f64>() / labels.len() as f64;
    let (mut rows, mut classes, mut owed) = (Vec::new(), Vec::new(), 0.5);
    for (row, &(class, weight)) in inputs.iter().zip(labels) {
        owed += weight / step;
        while owed >= 1.0 || !classes.contains(&class) {
            rows.push(row.clone());
            classes.push(class);
            owed -= 1.0;
        }
    }
    (rows, classes)
}

impl fmt::Debug for Smartcore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Smartcore").finish_non_exhaustive()
    }
}
