//! Do the graph metrics tell your defective code from the rest any better than its size does?
//!
//! The study that proposed them had nine classes, so this module promises no prediction. It
//! measures, on your labels.

mod labels;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smartcore::error::Failed;
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};
use smartcore::metrics::roc_auc_score;

pub use labels::{Labels, read_labels};

use super::features::{METRICS, Row, mean, variance};

const FOLDS: usize = 5;
/// The L2 penalty. It keeps the fit finite where few rows separate perfectly.
const RIDGE: f64 = 1.0;
/// Added before a logarithm, since a variance can be 0.
const FLOOR: f64 = 1e-9;

/// Why labels cannot be read or judged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DefectError {
    /// The table of labels is faulty; the text says where and how.
    #[error("{0}")]
    Table(String),
    /// Some fold would lack one of the two kinds.
    #[error(
        "the labels match {defective} classes with defects and {clean} with clean code; \
         cross-validation needs {FOLDS} of each. Name them as the exported features do"
    )]
    TooFew {
        /// Classes with a row labelled defective.
        defective: usize,
        /// Classes with a row labelled clean.
        clean: usize,
    },
    /// The regression failed.
    #[error("the regression cannot be fitted ({0})")]
    Fit(String),
}

/// The area under the ROC curve on held-out rows: 0.5 is chance, and 1 is perfect.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Auc {
    /// The mean over the folds.
    pub mean: f64,
    /// The standard deviation between the folds.
    pub deviation: f64,
}

impl Auc {
    fn of(folds: &[f64]) -> Self {
        Self { mean: mean(folds), deviation: variance(folds).sqrt() }
    }
}

/// How well a regression on the features did, beside one on size alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The labelled rows that were used.
    pub rows: usize,
    /// Those of them that are defective.
    pub defective: usize,
    /// Labelled names that match no row, or a row that lacks a metric.
    pub unused: Vec<String>,
    /// With size and the graph metrics.
    pub with_metrics: Auc,
    /// With the number of statements only.
    pub size_alone: Auc,
    /// The weight of each standardised feature, fitted to all rows.
    pub coefficients: Vec<(String, f64)>,
}

struct Example<'a> {
    class: &'a str,
    /// Logarithms, since sizes and variances span many orders of magnitude. Size is first.
    features: Vec<f64>,
    defective: bool,
}

/// Cross-validates a logistic regression in five folds. A class's methods stay in one fold, so that
/// what they have in common cannot pass for prediction. Rows without a label are left out.
pub fn evaluate(rows: &[Row], labels: &Labels) -> Result<Evaluation, DefectError> {
    let mut unused = labels.clone();
    let examples: Vec<_> = rows
        .iter()
        .filter_map(|row| {
            let values = [Some(row.statements as f64)].into_iter().chain(row.metrics);
            let features =
                values.map(|value| Some((value? + FLOOR).ln())).collect::<Option<_>>()?;
            Some(Example { class: &row.class, features, defective: unused.remove(&row.name)? })
        })
        .collect();
    let folds = folds(&examples)?;
    let cross_validate = |columns: usize| -> Result<Auc, Failed> {
        let held_out = |fold: usize| {
            let (test, train): (Vec<_>, Vec<_>) =
                examples.iter().partition(|e| folds[e.class] == fold);
            Ok(Model::fit(&train, columns)?.auc(&test))
        };
        Ok(Auc::of(&(0..FOLDS).map(held_out).collect::<Result<Vec<_>, Failed>>()?))
    };
    let names: Vec<_> = ["statements"].into_iter().chain(METRICS).map(String::from).collect();
    let failed = |error: Failed| DefectError::Fit(error.to_string());
    let whole = Model::fit(&examples.iter().collect::<Vec<_>>(), names.len()).map_err(failed)?;
    Ok(Evaluation {
        rows: examples.len(),
        defective: examples.iter().filter(|example| example.defective).count(),
        unused: unused.into_keys().collect(),
        with_metrics: cross_validate(names.len()).map_err(failed)?,
        size_alone: cross_validate(1).map_err(failed)?,
        coefficients: names.into_iter().zip(whole.weights).collect(),
    })
}

/// Deals the classes out in turn: those with defects only, with both kinds, then the clean ones.
/// Each kind is then one unbroken run, so every fold gets some of it.
fn folds<'a>(examples: &[Example<'a>]) -> Result<BTreeMap<&'a str, usize>, DefectError> {
    let mut kinds = BTreeMap::<_, [bool; 2]>::new();
    for example in examples {
        kinds.entry(example.class).or_default()[usize::from(example.defective)] = true;
    }
    let [clean, defective] = [0, 1].map(|kind| kinds.values().filter(|has| has[kind]).count());
    if clean.min(defective) < FOLDS {
        return Err(DefectError::TooFew { defective, clean });
    }
    let mut classes: Vec<_> = kinds.into_iter().collect();
    classes.sort_by_key(|&(_, [clean, defective])| (clean, !defective));
    Ok(classes.into_iter().map(|(class, _)| class).zip((0..FOLDS).cycle()).collect())
}

struct Model {
    /// Each feature's mean and standard deviation in the training rows.
    scales: Vec<(f64, f64)>,
    weights: Vec<f64>,
}

impl Model {
    /// Fits to the first `columns` features.
    fn fit(examples: &[&Example<'_>], columns: usize) -> Result<Self, Failed> {
        let scale = |column: usize| {
            let values: Vec<_> = examples.iter().map(|example| example.features[column]).collect();
            (mean(&values), variance(&values).sqrt().max(FLOOR))
        };
        let mut model = Self { scales: (0..columns).map(scale).collect(), weights: Vec::new() };
        let x = examples.iter().map(|example| model.standardised(example).collect()).collect();
        let y: Vec<_> = examples.iter().map(|example| i32::from(example.defective)).collect();
        let parameters = LogisticRegressionParameters::default().with_alpha(RIDGE);
        let fitted = LogisticRegression::fit(&DenseMatrix::from_2d_vec(&x)?, &y, parameters)?;
        model.weights = fitted.coefficients().iterator(0).copied().collect();
        Ok(model)
    }

    fn auc(&self, examples: &[&Example<'_>]) -> f64 {
        let score =
            |example| self.standardised(example).zip(&self.weights).map(|(x, w)| x * w).sum();
        let scores: Vec<f64> = examples.iter().copied().map(score).collect();
        let truth: Vec<f64> = examples.iter().map(|example| example.defective.into()).collect();
        roc_auc_score(&truth, &scores)
    }

    fn standardised(&self, example: &Example<'_>) -> impl Iterator<Item = f64> {
        example.features.iter().zip(&self.scales).map(|(x, (mean, spread))| (x - mean) / spread)
    }
}
