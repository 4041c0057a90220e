//! One row of numbers for each method or class, as in Takeda's follow-up study.

use std::io;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::graph::{Centrality, Graph};
use super::{Method, Program};

/// The headings of [`Row::metrics`].
pub const METRICS: [&str; 7] = [
    "density",
    "degree_variance",
    "closeness_variance",
    "eigenvector_variance",
    "pagerank_variance",
    "betweenness_variance",
    "bonacich_variance",
];

/// The features of a method or class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// The method's or class's full name.
    pub name: String,
    /// The class that it is, or belongs to.
    pub class: String,
    /// Its size.
    pub statements: usize,
    /// The graph's density, then the sample variance of each of [`Centrality::ALL`]. A value is
    /// `None` where the graph gives a [`GraphError`](super::graph::GraphError).
    pub metrics: [Option<f64>; METRICS.len()],
}

/// A row for each method, computed in parallel.
pub fn of_methods(program: &Program) -> Vec<Row> {
    program.methods().collect::<Vec<_>>().into_par_iter().map(of_method).collect()
}

/// A row for each class: its methods' total size, and the mean of each metric weighted by size.
pub fn of_classes(methods: &[Row]) -> Vec<Row> {
    let mut classes = IndexMap::<&str, Vec<&Row>>::new();
    methods.iter().for_each(|row| classes.entry(&row.class).or_default().push(row));
    let merge = |(class, methods): (&str, Vec<&Row>)| {
        let mean = |column: usize| {
            let known = methods
                .iter()
                .filter_map(|row| Some((row.metrics[column]?, row.statements as f64)));
            let (sum, size) = known.fold((0.0, 0.0), |(sum, size), (x, n)| (sum + x * n, size + n));
            (size > 0.0).then_some(sum / size)
        };
        Row {
            name: class.into(),
            class: class.into(),
            statements: methods.iter().map(|row| row.statements).sum(),
            metrics: std::array::from_fn(mean),
        }
    };
    classes.into_iter().map(merge).collect()
}

/// Writes the rows under a header. A name that a spreadsheet would run as a formula gets a
/// leading tab, which is trimmed on reading.
pub fn write_csv(rows: &[Row], output: impl io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(output);
    csv.write_record(["name", "statements"].iter().chain(&METRICS))?;
    for row in rows {
        csv.serialize((regkit_table::as_text(&row.name), row.statements, row.metrics))?;
    }
    csv.flush()
}

fn of_method(method: &Method) -> Row {
    let graph = method.graph().ok();
    let metric = |graph: &Graph, column: usize| match column.checked_sub(1) {
        None => Some(graph.density()),
        Some(kind) => graph.centrality(Centrality::ALL[kind]).ok().map(|values| variance(&values)),
    };
    Row {
        name: method.name().to_string(),
        class: method.name().owner.to_string(),
        statements: method.statements().len(),
        metrics: std::array::from_fn(|column| metric(graph.as_ref()?, column)),
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

pub(super) fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    squares / values.len().saturating_sub(1).max(1) as f64
}
