//! A leaf: what it predicts, and how it learns.

use serde::{Deserialize, Serialize};

use super::heap::{bytes_of, lengthen};
use super::logistic::{Coefficients, Logistic};
use super::statistics::Statistics;
use crate::math::softmax;
use crate::{Example, likeliest};

/// A tree's [`LeafModel`](super::LeafModel), with the state that its leaves share.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Predictor {
    Majority,
    NaiveBayes,
    AdaptiveNaiveBayes,
    Logistic(Logistic),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Leaf {
    /// The weight of each class, starting from the parent's estimate for this branch.
    pub(super) counts: Vec<f64>,
    /// The sum of `counts`, and the place of the highest.
    pub(super) weight: f64,
    pub(super) majority: usize,
    /// `None` while the memory cap keeps the leaf asleep.
    pub(super) statistics: Option<Statistics>,
    pub(super) coefficients: Coefficients,
    pub(super) weight_since_attempt: f64,
    /// How much more weight naive Bayes has had right than the majority class.
    pub(super) bayes_lead: f64,
}

impl Leaf {
    /// A leaf that is asleep.
    pub(super) fn new(counts: Vec<f64>, coefficients: Coefficients) -> Self {
        let (weight, majority) =
            (counts.iter().fold(0.0, |sum, count| sum + count), likeliest(&counts));
        Self { counts, weight, majority, coefficients, ..Self::default() }
    }

    /// Fills `probabilities`, and returns the class that naive Bayes chose, if it was asked.
    #[inline(always)]
    pub(super) fn predict(
        &self,
        predictor: &Predictor,
        row: &[f64],
        probabilities: &mut [f64],
    ) -> Option<usize> {
        let bayes_choice = match (predictor, &self.statistics) {
            (Predictor::Logistic(logistic), _) => {
                logistic.predict(&self.coefficients, row, probabilities);
                return None;
            }
            (Predictor::Majority, _) | (_, None) => None,
            (_, Some(statistics)) if let Some(only) = statistics.only_class() => {
                probabilities
                    .iter_mut()
                    .enumerate()
                    .for_each(|(class, to)| *to = f64::from(class == only));
                Some(only)
            }
            (_, Some(statistics)) => {
                statistics.log_scores(row, probabilities);
                let choice = Some(likeliest(probabilities))
                    .filter(|&class| probabilities[class].is_finite());
                if self.bayes_lead >= 0.0 {
                    softmax(probabilities);
                }
                choice
            }
        };
        let scale = if bayes_choice.is_some() && self.bayes_lead >= 0.0 {
            self.weight
        } else {
            probabilities.iter_mut().enumerate().for_each(|(class, to)| *to = self.count(class));
            1.0
        };
        // One imagined row, shared by all classes, keeps a young leaf from being certain.
        let (imagined, per_weight) = (1.0 / probabilities.len() as f64, 1.0 / (self.weight + 1.0));
        probabilities.iter_mut().for_each(|p| *p = (*p * scale + imagined) * per_weight);
        bayes_choice
    }

    /// Like `predict`, and then learns the example. Adds any growth to `bytes`.
    #[inline(always)]
    pub(super) fn test_then_train(
        &mut self,
        predictor: &Predictor,
        example: &Example<'_>,
        probabilities: &mut [f64],
        bytes: &mut usize,
    ) {
        let &Example { row, class, weight } = example;
        match (self.predict(predictor, row, probabilities), predictor) {
            (Some(bayes_choice), Predictor::AdaptiveNaiveBayes) => {
                let majority_is_right = f64::from(self.majority == class);
                self.bayes_lead += weight * (f64::from(bayes_choice == class) - majority_is_right);
            }
            (_, Predictor::Logistic(logistic)) => {
                logistic.learn(&mut self.coefficients, example, probabilities, bytes);
            }
            _ => {}
        }
        lengthen(&mut self.counts, class + 1, 0.0, bytes);
        self.counts[class] += weight;
        self.weight += weight;
        self.weight_since_attempt += weight;
        let is_ahead = self.counts[class] > self.count(self.majority);
        self.majority = if is_ahead { class } else { self.majority };
        if let Some(statistics) = &mut self.statistics {
            statistics.learn(example, &self.counts, bytes);
        }
    }

    #[inline]
    pub(super) fn count(&self, class: usize) -> f64 {
        self.counts.get(class).copied().unwrap_or(0.0)
    }

    /// The weight outside its majority class: the most that growing it could put right.
    pub(super) fn promise(&self) -> f64 {
        self.weight - self.count(self.majority)
    }

    pub(super) fn bytes(&self) -> usize {
        let statistics = self.statistics.as_ref().map_or(0, Statistics::heap_bytes);
        size_of::<Self>() + bytes_of(&self.counts) + self.coefficients.heap_bytes() + statistics
    }
}
