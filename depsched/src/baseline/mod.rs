//! Comparing an output with its accepted baseline.
//!
//! ```
//! use depsched::task::Tolerances;
//!
//! let expected = "step energy\n1 1.0D-3\n2 NaN\n";
//! let found = "step energy\n1 0.00101\n2 NaN\n";
//! let mut tolerances = Tolerances::default();
//! tolerances.relative = 1e-6;
//! let result = depsched::baseline::compare(found.as_bytes(), expected.as_bytes(), Some(&tolerances))?;
//! let worst = result.worst.unwrap();
//! assert_eq!((result.differences, worst.line, worst.column.as_str()), (1, 2, "energy"));
//! # Ok::<(), depsched::baseline::BaselineError>(())
//! ```

mod comparer;
mod distance;
mod fields;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fmt, path};

use atomic_write_file::AtomicWriteFile;
use serde::{Deserialize, Serialize};

use self::comparer::Comparer;
use crate::lines::Lines;
use crate::task::{Baseline, Tolerances};
use crate::wording::UnknownName;

/// How an output compares with its baseline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// How many fields or lines are beyond their tolerance. 0 means a match.
    pub differences: u64,
    /// The difference that is furthest beyond its tolerance or, in a match, nearest to it.
    pub worst: Option<Difference>,
}

/// One place where an output is not the same as its baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The line of the output, from 1.
    pub line: u64,
    /// The column's heading, or else its number from 1. Empty if the whole line differs.
    pub column: String,
    /// What the baseline has.
    pub expected: String,
    /// What the output has.
    pub found: String,
    /// The distance between them, if both are finite numbers.
    pub absolute: Option<f64>,
    /// That distance as a share of the expected value, unless that is 0.
    pub relative: Option<f64>,
}

/// Why a comparison cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// Reading failed part of the way.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// One of the two files cannot be opened.
    #[error("cannot open the {role} {}: {problem}", path.display())]
    Open {
        /// `output` or `baseline`.
        role: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's error.
        problem: io::Error,
    },
    /// A new baseline cannot be written. The old one is as it was.
    #[error("cannot write the baseline {}: {problem}", path.display())]
    Write {
        /// The baseline.
        path: PathBuf,
        /// The system's error.
        problem: io::Error,
    },
    /// A tolerance names a column that the baseline lacks.
    #[error("there is a tolerance for a column that the baseline does not have: {0}")]
    UnknownColumn(UnknownName),
    /// A tolerance is negative or not a number.
    #[error("a tolerance must be 0 or more")]
    BadTolerance,
}

/// Compares two texts of any size, line by line.
///
/// Without tolerances they must be the same apart from line endings. With them, spacing and empty
/// lines do not count, words must be the same, and numbers must be near: in any notation,
/// Fortran's included, and to every digit written. Where a comma could be read in two ways, they
/// must be near in both. NaN matches only NaN, and an infinity only itself. A line without numbers
/// gives the headings of the columns below it.
pub fn compare(
    found: impl Read,
    expected: impl Read,
    tolerances: Option<&Tolerances>,
) -> Result<Comparison, BaselineError> {
    let comparer = Comparer::new(tolerances)?;
    if tolerances.is_none() {
        return comparer.compare(Lines::new(found), Lines::new(expected));
    }
    let (found, expected) =
        (regkit_table::decode_stream(found)?, regkit_table::decode_stream(expected)?);
    comparer.compare(Lines::new(found), Lines::new(expected))
}

impl Baseline {
    /// Opens both files and [compares](compare) them.
    pub fn compare(&self) -> Result<Comparison, BaselineError> {
        let (found, expected) = (open("output", &self.output)?, open("baseline", &self.expected)?);
        compare(found, expected, self.tolerance.as_ref())
    }

    /// Makes the output the new baseline. Nothing else in this crate writes to a baseline.
    pub fn accept(&self) -> Result<(), BaselineError> {
        let mut output = open("output", &self.output)?;
        path::absolute(&self.expected)?.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A baseline that is a link stays one.
        let target = fs::canonicalize(&self.expected).unwrap_or_else(|_| self.expected.clone());
        let written = AtomicWriteFile::open(target).and_then(|mut baseline| {
            match io::copy(&mut output, &mut baseline) {
                Ok(_) => baseline.commit(),
                Err(error) => baseline.discard().and(Err(error)),
            }
        });
        written.map_err(|problem| BaselineError::Write { path: self.expected.clone(), problem })
    }
}

fn open(role: &'static str, path: &Path) -> Result<File, BaselineError> {
    File::open(path).map_err(|problem| BaselineError::Open { role, path: path.into(), problem })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.differences, &self.worst) {
            (_, None) => write!(f, "matches"),
            (0, Some(worst)) => write!(f, "within tolerance; nearest to it is {worst}"),
            (1, Some(worst)) => write!(f, "differs at {worst}"),
            (count, Some(worst)) => write!(f, "{count} differences; the worst is at {worst}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, column, expected, found, absolute, relative } = self;
        match column.as_str() {
            "" => write!(f, "line {line}: expected {expected:?}, found {found:?}")?,
            _ => write!(f, "line {line}, column {column}: expected {expected}, found {found}")?,
        }
        match (absolute, relative) {
            (Some(by), Some(share)) => write!(f, " (off by {by:.2e}, relative {share:.2e})"),
            (Some(by), None) => write!(f, " (off by {by:.2e})"),
            _ => Ok(()),
        }
    }
}
