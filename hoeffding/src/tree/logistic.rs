//! The multinomial logistic model of a leaf.

use serde::{Deserialize, Serialize};

use super::config::LogisticConfig;
use super::heap::{bytes_of, lengthen};
use crate::encoder::Encoder;
use crate::math::softmax;
use crate::{Example, Schema};

/// Where AdaGrad's sums start, so that the first small gradients take small steps.
const INITIAL_SQUARES: f64 = 0.1;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Coefficient {
    value: f64,
    /// The sum of its squared gradients.
    squares: f64,
}

impl Coefficient {
    const fn new(value: f64) -> Self {
        Self { value, squares: INITIAL_SQUARES }
    }
}

/// A leaf's log-odds against class 0: for each later class, its inputs and then its intercept.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Coefficients(Vec<Coefficient>);

impl Coefficients {
    pub(super) fn starting(config: &LogisticConfig) -> Self {
        Self(config.prior.iter().copied().map(Coefficient::new).collect())
    }

    pub(super) fn heap_bytes(&self) -> usize {
        bytes_of(&self.0)
    }
}

/// What the logistic leaves of one tree share.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Logistic {
    pub(super) encoder: Encoder,
    learning_rate: f64,
    /// Coefficients for each class.
    stride: usize,
}

impl Logistic {
    pub(super) fn new(schema: &Schema, config: &LogisticConfig) -> Self {
        let encoder = Encoder::new(schema, config.standardize);
        Self { stride: encoder.inputs() + 1, encoder, learning_rate: config.learning_rate }
    }

    pub(super) fn predict(&self, model: &Coefficients, row: &[f64], probabilities: &mut [f64]) {
        probabilities.fill(0.0);
        for (score, class) in probabilities[1..].iter_mut().zip(model.0.chunks_exact(self.stride)) {
            *score = self.inputs(row).map(|(input, value)| class[input].value * value).sum();
        }
        softmax(probabilities);
    }

    /// Takes one AdaGrad step from the `probabilities` that `predict` gave for this example.
    pub(super) fn learn(
        &self,
        model: &mut Coefficients,
        example: &Example<'_>,
        probabilities: &[f64],
        bytes: &mut usize,
    ) {
        let classes = probabilities.len().max(example.class + 1);
        lengthen(&mut model.0, (classes - 1) * self.stride, Coefficient::new(0.0), bytes);
        for (class, coefficients) in (1..).zip(model.0.chunks_exact_mut(self.stride)) {
            let predicted = probabilities.get(class).copied().unwrap_or(0.0);
            let error = example.weight * (predicted - f64::from(class == example.class));
            for (input, value) in self.inputs(example.row) {
                let (coefficient, gradient) = (&mut coefficients[input], error * value);
                coefficient.squares += gradient * gradient;
                coefficient.value -= self.learning_rate * gradient / coefficient.squares.sqrt();
            }
        }
    }

    #[inline]
    fn inputs(&self, row: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        self.encoder.encode(row).chain([(self.stride - 1, 1.0)])
    }

    pub(super) fn is_sound(&self, schema: &Schema) -> bool {
        self.encoder.is_sound(schema) && self.stride == self.encoder.inputs() + 1
    }
}
