//! What a row holds, and which rows are refused.

use serde::{Deserialize, Serialize};

use crate::Example;

/// Classes, and the categories of a feature, are numbered below this.
pub(crate) const MAX_LABELS: usize = 1 << 16;
/// Within these two bounds no sum of weighted squares overflows.
pub(crate) const MAX_VALUE: f64 = 1e50;
pub(crate) const MAX_WEIGHT: f64 = 1e15;

/// One column of a row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feature {
    name: String,
    categories: Option<Vec<String>>,
}

impl Feature {
    /// A feature whose values are measurements.
    pub fn numeric(name: impl Into<String>) -> Self {
        Self { name: name.into(), categories: None }
    }

    /// A feature whose values are category numbers: 0 for the first name, and so on.
    /// Rows may bring further numbers, which have no name.
    pub fn categorical(
        name: impl Into<String>,
        categories: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let categories = Some(categories.into_iter().map(Into::into).collect());
        Self { name: name.into(), categories }
    }

    /// The name shown in explanations and errors.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the categories, or `None` for a numeric feature.
    pub fn categories(&self) -> Option<&[String]> {
        self.categories.as_deref()
    }

    pub(crate) fn category_name(&self, category: usize) -> String {
        label(self.categories().unwrap_or_default(), category)
    }
}

/// The features of a row, and the names of the classes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    features: Vec<Feature>,
    classes: Vec<String>,
}

impl Schema {
    /// A schema whose classes are known by their numbers.
    pub fn new(features: impl IntoIterator<Item = Feature>) -> Self {
        Self { features: features.into_iter().collect(), classes: Vec::new() }
    }

    /// Numeric features named `x0`, `x1` and so on.
    pub fn numeric(features: usize) -> Self {
        Self::new((0..features).map(|index| Feature::numeric(format!("x{index}"))))
    }

    /// Names the classes, for explanations. Rows may bring further ones.
    #[must_use]
    pub fn with_classes(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { classes: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// The features, in the order of a row's values.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// The names of the classes that have one.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    /// The name of a class, or its number if it has none.
    pub fn class_name(&self, class: usize) -> String {
        label(&self.classes, class)
    }

    /// Refuses a row that no learner can take. Learners call this before they change anything.
    #[inline]
    pub fn check_row(&self, row: &[f64]) -> Result<(), RowError> {
        if row.len() != self.features.len() {
            return Err(RowError::Width { expected: self.features.len(), found: row.len() });
        }
        for (feature, &value) in self.features.iter().zip(row) {
            let refused = match feature.categories {
                None => value.abs() > MAX_VALUE,
                Some(_) => f64::from(value as u16) != value && !value.is_nan(),
            };
            if refused {
                return Err(RowError::of_value(feature, value));
            }
        }
        Ok(())
    }

    /// Like [`check_row`](Self::check_row), for the class and the weight too.
    #[inline]
    pub fn check_example(&self, example: &Example<'_>) -> Result<(), RowError> {
        if example.class >= MAX_LABELS {
            return Err(RowError::Class { class: example.class });
        }
        if !(0.0..=MAX_WEIGHT).contains(&example.weight) {
            return Err(RowError::Weight { weight: example.weight });
        }
        self.check_row(example.row)
    }

    /// The examples before the first bad one, and what is wrong with that.
    pub(crate) fn check_examples<'s, 'a>(
        &self,
        examples: &'s [Example<'a>],
    ) -> (&'s [Example<'a>], Result<(), RowError>) {
        let is_numeric = self.features.iter().all(|feature| feature.categories.is_none());
        // A test without jumps passes nearly every row of numbers.
        let is_plain = |&Example { row, class, weight }: &Example<'_>| {
            (row.len() == self.features.len())
                & (class < MAX_LABELS)
                & (0.0..=MAX_WEIGHT).contains(&weight)
                & (row.iter().fold(0.0, |sum, value| sum + value.abs()) <= MAX_VALUE)
        };
        for (index, example) in
            examples.iter().enumerate().filter(|(_, it)| !(is_numeric && is_plain(it)))
        {
            if let Err(error) = self.check_example(example) {
                return (&examples[..index], Err(error));
            }
        }
        (examples, Ok(()))
    }
}

fn label(names: &[String], number: usize) -> String {
    names.get(number).cloned().unwrap_or_else(|| number.to_string())
}

/// Why a row was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the fields")]
pub enum RowError {
    #[error("the row has {found} values, but the model has {expected} features")]
    Width { expected: usize, found: usize },
    #[error("feature {feature:?}: {value:e} is beyond ±{MAX_VALUE:e}; use NaN if it is missing")]
    Value { feature: String, value: f64 },
    #[error("feature {feature:?}: {value} is no category; use a whole number below {MAX_LABELS}")]
    Category { feature: String, value: f64 },
    #[error("class {class} is too high; number the classes from 0, below {MAX_LABELS}")]
    Class { class: usize },
    #[error("the weight {weight} is not between 0 and {MAX_WEIGHT:e}")]
    Weight { weight: f64 },
    /// For learners that can fail on a valid row.
    #[error("the learner failed: {reason}")]
    Learner { reason: String },
}

impl RowError {
    #[cold]
    fn of_value(feature: &Feature, value: f64) -> Self {
        match (feature.name.clone(), &feature.categories) {
            (feature, None) => Self::Value { feature, value },
            (feature, Some(_)) => Self::Category { feature, value },
        }
    }
}
