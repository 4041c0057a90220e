//! What every learner can do.

use crate::RowError;

/// A labelled row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Example<'a> {
    /// One value for each feature of the [`Schema`](crate::Schema). NaN is a missing value.
    pub row: &'a [f64],
    /// Counted from 0. A class may appear at any time.
    pub class: usize,
    /// How many rows this one stands for. A weight of 0 teaches nothing.
    pub weight: f64,
}

impl<'a> Example<'a> {
    /// An example of weight 1.
    pub fn new(row: &'a [f64], class: usize) -> Self {
        Self { row, class, weight: 1.0 }
    }

    /// The same example with another weight.
    #[must_use]
    pub fn weighted(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

/// A classifier that learns one row at a time.
pub trait OnlineClassifier {
    /// Learns an example. After an error the model is as it was.
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError>;

    /// Replaces the contents of `probabilities` with one value for each class seen so far, and at
    /// least two. They sum to 1. Reuse the vector, and nothing is allocated.
    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError>;

    /// Predicts each example, shows the prediction to `observe`, and then learns the example.
    /// Stops at the first bad one.
    ///
    /// Override this only for speed: the results must equal those of the two calls in turn.
    fn test_then_train(
        &mut self,
        examples: &[Example<'_>],
        observe: &mut dyn FnMut(&Example<'_>, &[f64]),
    ) -> Result<(), RowError> {
        let mut probabilities = Vec::new();
        for example in examples {
            self.predict(example.row, &mut probabilities)?;
            self.learn(*example)?;
            observe(example, &probabilities);
        }
        Ok(())
    }
}

impl<C: OnlineClassifier + ?Sized> OnlineClassifier for Box<C> {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        (**self).learn(example)
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        (**self).predict(row, probabilities)
    }

    fn test_then_train(
        &mut self,
        examples: &[Example<'_>],
        observe: &mut dyn FnMut(&Example<'_>, &[f64]),
    ) -> Result<(), RowError> {
        (**self).test_then_train(examples, observe)
    }
}

/// The class with the highest value; the first of them in a tie.
#[inline]
pub fn likeliest(probabilities: &[f64]) -> usize {
    if let [first, second] = probabilities {
        return usize::from(second > first);
    }
    let mut best = (0, f64::NEG_INFINITY);
    for (class, &value) in probabilities.iter().enumerate() {
        if value > best.1 {
            best = (class, value);
        }
    }
    best.0
}
