//! Labelled rows from CSV and ARFF files.
//!
//! ```
//! use hoeffding::dataset::{ColumnChoice, Dataset};
//!
//! let csv = "load;day;state\n0,5;week;fine\n?;weekend;slow\n";
//! let dataset = Dataset::read(csv.as_bytes(), &ColumnChoice::default())?;
//! assert_eq!(dataset.schema().features()[1].categories().unwrap(), ["week", "weekend"]);
//! assert_eq!(dataset.examples().next().unwrap().row, [0.5, 0.0]);
//! # Ok::<(), hoeffding::dataset::DatasetError>(())
//! ```

mod arff;
mod build;
mod csv;
mod labels;
mod survey;

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::{Example, Schema};

/// Which columns mean what. Letter case, spaces and punctuation in their names do not matter.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ColumnChoice {
    /// The column to predict; by default the last.
    pub class: Option<String>,
    /// Columns whose numbers are codes. A column of words is categorical anyway.
    pub categorical: Vec<String>,
    /// Columns to leave out, such as ids.
    pub ignored: Vec<String>,
}

/// Why a file gave no dataset.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the fields; lines count from 1")]
pub enum DatasetError {
    #[error(transparent)]
    Table(#[from] regkit_table::TableError),
    #[error("the file has no rows below a header; it needs a header row and two columns or more")]
    Empty,
    #[error("there is no column {name:?}; the columns are {}", known.join(", "))]
    UnknownColumn { name: String, known: Vec<String> },
    #[error("column {column:?} differs in most rows, so it holds no classes; name another column")]
    NoClass { column: String },
    #[error("column {column:?} is one of the model's features; name the column of the class")]
    ClassIsFeature { column: String },
    #[error("two columns are named {column:?}; give each a name of its own")]
    RepeatedColumn { column: String },
    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },
    #[error("line {line}, column {column:?}: {found:?} {problem}")]
    Cell { line: u64, column: String, found: String, problem: String },
}

/// A file's rows in memory, at eight bytes a value.
#[derive(Debug, Clone)]
pub struct Dataset {
    schema: Schema,
    class_column: String,
    values: Vec<f64>,
    /// Each row's class and weight.
    labels: Vec<(usize, f64)>,
    unlabelled: usize,
}

impl Dataset {
    /// Reads ARFF, dense or sparse, or CSV with a header row.
    ///
    /// Categories and classes are numbered as ARFF declares them, or else as they first appear.
    /// In CSV, an empty cell, `?`, `NA`, `N/A`, `NaN` and `null` are missing values, and the numbers
    /// of a column may all have one unit, as in `12 kg`.
    pub fn read(input: impl Read, choice: &ColumnChoice) -> Result<Self, DatasetError> {
        Self::read_like(input, choice, &Schema::new([]))
    }

    /// Like [`read`](Self::read), for a model that has learned from another file. Columns named in
    /// its `schema` keep their kinds, and categories and classes keep their numbers.
    pub fn read_like(
        mut input: impl Read,
        choice: &ColumnChoice,
        schema: &Schema,
    ) -> Result<Self, DatasetError> {
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes).map_err(regkit_table::TableError::from)?;
        let text = regkit_table::decode(&bytes);
        if arff::is_arff(&text) {
            arff::read(&text, choice, schema)
        } else {
            csv::read(&text, choice, schema)
        }
    }

    /// The features and classes.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The heading of the column that holds the classes.
    pub fn class_column(&self) -> &str {
        &self.class_column
    }

    /// The rows that have a class, in the file's order.
    pub fn examples(&self) -> impl ExactSizeIterator<Item = Example<'_>> + Clone {
        let width = self.schema.features().len();
        self.labels.iter().enumerate().map(move |(index, &(class, weight))| Example {
            row: &self.values[index * width..][..width],
            class,
            weight,
        })
    }

    /// The number of rows left out because their class is missing.
    pub fn unlabelled(&self) -> usize {
        self.unlabelled
    }
}
