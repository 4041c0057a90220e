//! Rows as the inputs that linear models, networks and distances need.

use serde::{Deserialize, Serialize};

use crate::Schema;
use crate::math::Moments;

/// A categorical feature gets an input for each named category, within this range. Higher
/// category numbers wrap around, and so share an input.
const CATEGORY_INPUTS: (usize, usize) = (16, 1024);
/// Outliers count as this many standard deviations.
const MAX_DEVIATIONS: f64 = 6.0;

/// Standardises numbers by their running moments, and gives each category an input of its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Encoder {
    columns: Vec<Column>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Column {
    Raw,
    Standardized { moments: Moments, scale: f64 },
    OneHot { inputs: usize },
}

impl Column {
    fn inputs(&self) -> usize {
        if let Self::OneHot { inputs } = self { *inputs } else { 1 }
    }
}

impl Encoder {
    pub(crate) fn new(schema: &Schema, standardize: bool) -> Self {
        let (fewest, most) = CATEGORY_INPUTS;
        let columns = schema.features().iter().map(|feature| match feature.categories() {
            Some(names) => Column::OneHot { inputs: names.len().clamp(fewest, most) },
            None if standardize => Column::Standardized { moments: Moments::default(), scale: 0.0 },
            None => Column::Raw,
        });
        Self { columns: columns.collect() }
    }

    pub(crate) fn inputs(&self) -> usize {
        self.columns.iter().map(Column::inputs).sum()
    }

    pub(crate) fn learn(&mut self, row: &[f64]) {
        for (column, &value) in self.columns.iter_mut().zip(row) {
            if let Column::Standardized { moments, scale } = column
                && !value.is_nan()
            {
                moments.add(value, 1.0);
                *scale = moments.precision().map_or(0.0, f64::sqrt);
            }
        }
    }

    /// One input and its value for each feature; all other inputs are 0, as a missing value is.
    #[inline]
    pub(crate) fn encode(&self, row: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let mut next = 0;
        self.columns.iter().zip(row).map(move |(column, &value)| {
            let first = next;
            next += column.inputs();
            match column {
                _ if value.is_nan() => (first, 0.0),
                Column::Raw => (first, value),
                Column::Standardized { moments, scale } => {
                    let deviations = (value - moments.mean) * scale;
                    (first, deviations.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS))
                }
                Column::OneHot { inputs } => (first + value as usize % inputs, 1.0),
            }
        })
    }

    /// All the inputs.
    #[cfg(feature = "baselines")]
    pub(crate) fn dense(&self, row: &[f64]) -> Vec<f64> {
        let mut inputs = vec![0.0; self.inputs()];
        self.encode(row).for_each(|(input, value)| inputs[input] = value);
        inputs
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&self.columns[..])
    }

    pub(crate) fn is_sound(&self, schema: &Schema) -> bool {
        let expected = Self::new(schema, true).columns;
        self.columns.iter().map(Column::inputs).eq(expected.iter().map(Column::inputs))
    }
}
