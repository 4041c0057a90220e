//! A small neural network.

use ndarray::{Array1, Array2, Zip, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::encoder::Encoder;
use crate::math::softmax;
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema, setting};

/// Settings of a [`NeuralNetwork`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkConfig {
    /// Units in the hidden layer.
    pub hidden: usize,
    /// The largest step that a weight takes. Higher adapts sooner and is noisier.
    pub learning_rate: f64,
    /// Decides the starting weights.
    pub seed: u64,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        Self { hidden: 32, learning_rate: 0.2, seed: 0 }
    }
}

/// A network with one hidden layer of rectified units, which takes an AdaGrad step for each row.
#[derive(Debug, Clone)]
pub struct NeuralNetwork {
    schema: Schema,
    encoder: Encoder,
    learning_rate: f64,
    hidden: Layer,
    output: Layer,
}

/// A row of weights for each unit. The last column is the bias.
#[derive(Debug, Clone)]
struct Layer {
    weights: Array2<f64>,
    /// The sums of their squared gradients.
    squares: Array2<f64>,
}

impl Layer {
    fn new(weights: Array2<f64>) -> Self {
        Self { squares: Array2::zeros(weights.dim()), weights }
    }

    fn widen(&mut self, units: usize) {
        for matrix in [&mut self.weights, &mut self.squares] {
            let mut wider = Array2::zeros((units, matrix.ncols()));
            wider.slice_mut(s![..matrix.nrows(), ..]).assign(matrix);
            *matrix = wider;
        }
    }

    fn step(&mut self, inputs: &Array1<f64>, errors: &Array1<f64>, rate: f64) {
        let units = Zip::from(self.weights.rows_mut()).and(self.squares.rows_mut()).and(errors);
        units.for_each(|weights, squares, error| {
            Zip::from(weights).and(squares).and(inputs).for_each(|weight, squares, input| {
                let gradient = error * input;
                *squares += gradient * gradient;
                *weight -= rate * gradient / (*squares + 0.1).sqrt();
            });
        });
    }
}

impl NeuralNetwork {
    /// A network with seeded weights in the hidden layer, scaled as He and others (2015) advise.
    pub fn new(schema: Schema, config: NetworkConfig) -> Result<Self, ConfigError> {
        let NetworkConfig { hidden, learning_rate, seed } = config;
        setting::require((1..=4096).contains(&hidden), "hidden", hidden, "from 1 to 4096")?;
        setting::rate("learning_rate", learning_rate)?;
        let encoder = Encoder::new(&schema, true);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let limit = (6.0 / (schema.features().len() + 1) as f64).sqrt();
        let shape = (hidden, encoder.inputs() + 1);
        let weights = Array2::from_shape_simple_fn(shape, || random.random_range(-limit..limit));
        let output = Layer::new(Array2::zeros((2, hidden + 1)));
        Ok(Self { schema, encoder, learning_rate, hidden: Layer::new(weights), output })
    }

    /// The inputs, the hidden units and the probabilities. The first two end with the bias's 1.
    fn forward(&self, row: &[f64]) -> (Array1<f64>, Array1<f64>, Vec<f64>) {
        let inputs: Array1<f64> = self.encoder.dense(row).into_iter().chain([1.0]).collect();
        let sums = self.hidden.weights.dot(&inputs);
        let hidden: Array1<f64> = sums.iter().map(|sum| sum.max(0.0)).chain([1.0]).collect();
        let mut probabilities = self.output.weights.dot(&hidden).to_vec();
        softmax(&mut probabilities);
        (inputs, hidden, probabilities)
    }
}

impl OnlineClassifier for NeuralNetwork {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        self.schema.check_example(&example)?;
        if example.weight == 0.0 {
            return Ok(());
        }
        if example.class >= self.output.weights.nrows() {
            self.output.widen(example.class + 1);
        }
        self.encoder.learn(example.row);
        let (inputs, hidden, mut errors) = self.forward(example.row);
        errors[example.class] -= 1.0;
        let errors = Array1::from(errors) * example.weight;
        let mut hidden_errors = errors.dot(&self.output.weights.slice(s![.., ..-1]));
        hidden_errors
            .zip_mut_with(&hidden.slice(s![..-1]), |error, &unit| *error *= f64::from(unit > 0.0));
        self.output.step(&hidden, &errors, self.learning_rate);
        self.hidden.step(&inputs, &hidden_errors, self.learning_rate);
        Ok(())
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.schema.check_row(row)?;
        *probabilities = self.forward(row).2;
        Ok(())
    }
}
