//! Test-then-train evaluation: each row is predicted before it is learned.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use crate::math::LogProduct;
use crate::{Example, OnlineClassifier, RowError, likeliest};

/// Rows handed to the learner at once, and between two reports of progress.
const BATCH: usize = 2048;
/// A lower probability for the true class counts as this, so that log loss stays finite.
const MIN_PROBABILITY: f64 = 1e-15;

/// How well a stretch of rows was predicted. Rows count by their weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// The number of rows.
    pub rows: u64,
    /// The share whose likeliest class was the true one.
    pub accuracy: f64,
    /// Cohen's kappa: 1 is perfect, and 0 is what guessing by class frequencies reaches.
    pub kappa: f64,
    /// The mean of −ln(probability of the true class).
    pub log_loss: f64,
}

/// The result of [`evaluate`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// Over all rows.
    pub overall: Scores,
    /// Over each window in turn; the last may be shorter.
    pub windows: Vec<Scores>,
}

/// A row that the learner refused. It has learned the rows before.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("row {row}: {cause}")]
#[non_exhaustive]
pub struct EvaluationError {
    /// Counted from 1.
    pub row: u64,
    /// What is wrong with it.
    pub cause: RowError,
}

/// Predicts and then learns each example, and scores every `window` rows (0 for no windows).
pub fn evaluate<'a>(
    learner: &mut dyn OnlineClassifier,
    examples: impl IntoIterator<Item = Example<'a>>,
    window: u64,
) -> Result<Evaluation, EvaluationError> {
    evaluate_with_progress(learner, examples, window, |_, _| ControlFlow::Continue(()))
}

/// Like [`evaluate`], telling `progress` the rows done and expected. If that breaks, the result
/// covers the rows done.
pub fn evaluate_with_progress<'a>(
    learner: &mut dyn OnlineClassifier,
    examples: impl IntoIterator<Item = Example<'a>>,
    window: u64,
    progress: impl Fn(u64, u64) -> ControlFlow<()>,
) -> Result<Evaluation, EvaluationError> {
    let mut examples = examples.into_iter();
    let expected = examples.size_hint().0 as u64;
    let (mut closed, mut open) = (Tally::default(), Tally::default());
    let (mut batch, mut windows) = (Vec::with_capacity(BATCH), Vec::new());
    loop {
        batch.clear();
        batch.extend(examples.by_ref().take(BATCH));
        let outcome = learner.test_then_train(&batch, &mut |example, probabilities| {
            open.add(example, probabilities);
            if open.rows == window {
                windows.push(open.scores());
                closed.absorb(std::mem::take(&mut open));
            }
        });
        let done = closed.rows + open.rows;
        outcome.map_err(|cause| EvaluationError { row: done + 1, cause })?;
        if progress(done, expected.max(done)).is_break() || batch.len() < BATCH {
            break;
        }
    }
    windows.extend((window > 0 && open.rows > 0).then(|| open.scores()));
    closed.absorb(open);
    Ok(Evaluation { overall: closed.scores(), windows })
}

#[derive(Debug, Default)]
struct Tally {
    rows: u64,
    right: f64,
    /// Of the true classes.
    likelihood: LogProduct,
    /// For each class, the weight that had it and the weight predicted to have it.
    classes: Vec<(f64, f64)>,
}

impl Tally {
    #[inline]
    fn add(&mut self, &Example { class, weight, .. }: &Example<'_>, probabilities: &[f64]) {
        let predicted = likeliest(probabilities);
        let probability = probabilities.get(class).copied().unwrap_or(0.0);
        self.rows += 1;
        self.right += weight * f64::from(predicted == class);
        self.likelihood.multiply_power(probability.max(MIN_PROBABILITY), weight);
        self.class(class).0 += weight;
        self.class(predicted).1 += weight;
    }

    #[inline]
    fn class(&mut self, class: usize) -> &mut (f64, f64) {
        if class >= self.classes.len() {
            self.classes.resize(class + 1, (0.0, 0.0));
        }
        &mut self.classes[class]
    }

    fn absorb(&mut self, other: Self) {
        self.rows += other.rows;
        self.right += other.right;
        self.likelihood.multiply_power(std::f64::consts::E, other.likelihood.ln());
        for (class, (actual, predicted)) in other.classes.into_iter().enumerate() {
            self.class(class).0 += actual;
            self.class(class).1 += predicted;
        }
    }

    fn scores(&self) -> Scores {
        let weight: f64 = self.classes.iter().map(|(actual, _)| actual).sum();
        if weight == 0.0 {
            return Scores { rows: self.rows, ..Scores::default() };
        }
        let accuracy = self.right / weight;
        let by_chance: f64 = self.classes.iter().map(|(a, p)| a / weight * (p / weight)).sum();
        let kappa = if by_chance < 1.0 { (accuracy - by_chance) / (1.0 - by_chance) } else { 0.0 };
        Scores { rows: self.rows, accuracy, kappa, log_loss: -self.likelihood.ln() / weight }
    }
}
