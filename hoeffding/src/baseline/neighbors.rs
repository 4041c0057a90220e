//! k nearest neighbours.

use smartcore::algorithm::neighbour::linear_search::LinearKNNSearch;
use smartcore::metrics::distance::euclidian::Euclidian;

use super::window::{Sample, Window, WindowConfig};
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema, setting};

/// smartcore's nearest-neighbour search over a sliding window. Neighbours vote by their weights.
#[derive(Debug)]
pub struct NearestNeighbors {
    neighbors: usize,
    window: Window<Index>,
}

#[derive(Debug)]
struct Index {
    search: LinearKNNSearch<Vec<f64>, Euclidian<f64>>,
    labels: Vec<(usize, f64)>,
}

impl NearestNeighbors {
    /// A learner that asks this many `neighbors`; 5 to 10 is usual.
    pub fn new(
        schema: Schema,
        neighbors: usize,
        window: WindowConfig,
    ) -> Result<Self, ConfigError> {
        setting::count("neighbors", neighbors)?;
        Ok(Self { neighbors, window: Window::new(schema, window)? })
    }
}

impl OnlineClassifier for NearestNeighbors {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        self.window.learn(example, |Sample { inputs, labels }| {
            Ok(Index { search: LinearKNNSearch::new(inputs, Euclidian::new())?, labels })
        })
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.window.predict(row, probabilities, |Index { search, labels }, inputs, votes| {
            for (neighbor, ..) in search.find(&inputs, self.neighbors.min(labels.len()))? {
                let (class, weight) = labels[neighbor];
                votes[class] += weight;
            }
            Ok(())
        })
    }
}
