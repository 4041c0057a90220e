//! Making a batch learner incremental, by fitting it again and again to the latest rows.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use smartcore::error::Failed;

use crate::encoder::Encoder;
use crate::math::normalize;
use crate::{ConfigError, Example, RowError, Schema, setting};

/// Settings of a sliding window.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WindowConfig {
    /// How many of the latest rows the model is fitted to.
    pub rows: usize,
    /// Rows between two fits; fewer while the window is nearly empty. Lower is fresher and slower.
    pub refit_every: usize,
}

impl Default for WindowConfig {
    fn default() -> Self {
        Self { rows: 500, refit_every: 100 }
    }
}

/// A window's rows, encoded.
pub(super) struct Sample {
    pub(super) inputs: Vec<Vec<f64>>,
    /// Each row's class and weight.
    pub(super) labels: Vec<(usize, f64)>,
}

#[derive(Debug)]
pub(super) struct Window<Model> {
    schema: Schema,
    config: WindowConfig,
    rows: VecDeque<(Vec<f64>, usize, f64)>,
    rows_since_fit: usize,
    classes: usize,
    fitted: Option<(Encoder, Model)>,
}

impl<Model> Window<Model> {
    pub(super) fn new(schema: Schema, config: WindowConfig) -> Result<Self, ConfigError> {
        setting::count("features", schema.features().len())?;
        setting::count("rows", config.rows)?;
        setting::count("refit_every", config.refit_every)?;
        let rows = VecDeque::new();
        Ok(Self { schema, config, rows, rows_since_fit: 0, classes: 2, fitted: None })
    }

    /// Adds the example, and calls `fit` if that is due and the window has two classes.
    pub(super) fn learn(
        &mut self,
        example: Example<'_>,
        fit: impl FnOnce(Sample) -> Result<Model, Failed>,
    ) -> Result<(), RowError> {
        self.schema.check_example(&example)?;
        if example.weight == 0.0 {
            return Ok(());
        }
        let newest = (example.row.to_vec(), example.class, example.weight);
        let expired = usize::from(self.rows.len() == self.config.rows);
        if self.rows_since_fit + 1 >= self.config.refit_every.min(self.rows.len() / 4) {
            let rows = self.rows.iter().skip(expired).chain([&newest]);
            let mut encoder = Encoder::new(&self.schema, true);
            rows.clone().for_each(|(row, ..)| encoder.learn(row));
            let (inputs, labels): (_, Vec<_>) =
                rows.map(|(row, class, weight)| (encoder.dense(row), (*class, *weight))).unzip();
            let is_mixed = labels.iter().any(|&(class, _)| class != example.class);
            let model = is_mixed.then(|| fit(Sample { inputs, labels })).transpose();
            self.fitted = model.map_err(failure)?.map(|model| (encoder, model));
            self.rows_since_fit = 0;
        } else {
            self.rows_since_fit += 1;
        }
        self.rows.drain(..expired);
        self.rows.push_back(newest);
        self.classes = self.classes.max(example.class + 1);
        Ok(())
    }

    /// `vote` adds a weight to each class. Without a model, the window's rows vote.
    pub(super) fn predict(
        &self,
        row: &[f64],
        probabilities: &mut Vec<f64>,
        vote: impl FnOnce(&Model, Vec<f64>, &mut [f64]) -> Result<(), Failed>,
    ) -> Result<(), RowError> {
        self.schema.check_row(row)?;
        probabilities.clear();
        probabilities.resize(self.classes, 0.0);
        match &self.fitted {
            Some((encoder, model)) => {
                vote(model, encoder.dense(row), probabilities).map_err(failure)?
            }
            None => self.rows.iter().for_each(|(_, class, weight)| probabilities[*class] += weight),
        }
        normalize(probabilities);
        Ok(())
    }
}

fn failure(error: Failed) -> RowError {
    RowError::Learner { reason: error.to_string() }
}
