//! Coverage reports.

mod cobertura;
mod jacoco;
mod lcov;

use std::collections::BTreeMap;
use std::io::Read;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::ReadError;
use crate::error::read_all;
use crate::xml::{Document, is_xml};

const EXPECTED: &str = "a JaCoCo XML, Cobertura XML or LCOV report";

/// How many of some things a run reached.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    /// Those reached.
    pub covered: u64,
    /// All of them.
    pub total: u64,
}

impl Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(ratios: I) -> Self {
        ratios.fold(Self::default(), |sum, ratio| Self {
            covered: sum.covered.saturating_add(ratio.covered),
            total: sum.total.saturating_add(ratio.total),
        })
    }
}

impl From<bool> for Ratio {
    fn from(is_covered: bool) -> Self {
        Self { covered: is_covered.into(), total: 1 }
    }
}

/// The coverage of one source file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileCoverage {
    /// Whether each line of code ran, by its number.
    pub lines: BTreeMap<u32, bool>,
    /// The branches of each line that has any.
    pub branches: BTreeMap<u32, Ratio>,
    /// The file's cyclomatic complexity, if the report gives it.
    pub complexity: Option<f64>,
}

impl FileCoverage {
    /// The lines that ran.
    pub fn line_ratio(&self) -> Ratio {
        self.lines.values().map(|&ran| Ratio::from(ran)).sum()
    }

    /// The branches taken.
    pub fn branch_ratio(&self) -> Ratio {
        self.branches.values().copied().sum()
    }

    /// A line may be reported more than once, and the best report of it stands.
    fn add_line(&mut self, number: u32, ran: bool, branches: Ratio) {
        *self.lines.entry(number).or_default() |= ran;
        if branches.total > 0 {
            let known = self.branches.entry(number).or_default();
            known.covered = known.covered.max(branches.covered);
            known.total = known.total.max(branches.total);
        }
    }

    fn add_complexity(&mut self, complexity: Option<f64>) {
        if let Some(more) = complexity.filter(|value| *value > 0.0 && value.is_finite()) {
            *self.complexity.get_or_insert(0.0) += more;
        }
    }
}

/// What one test, or a whole run, covered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// LCOV's test name or JaCoCo's report name, or empty.
    pub name: String,
    /// By path as the report gives it, with forward slashes.
    pub files: BTreeMap<String, FileCoverage>,
}

impl Coverage {
    /// The lines that ran, in all files.
    pub fn line_ratio(&self) -> Ratio {
        self.files.values().map(FileCoverage::line_ratio).sum()
    }

    /// The branches taken, in all files.
    pub fn branch_ratio(&self) -> Ratio {
        self.files.values().map(FileCoverage::branch_ratio).sum()
    }

    /// Adds what another run of the same code covered.
    pub fn merge(&mut self, other: &Self) {
        for (path, theirs) in &other.files {
            let ours = self.file(path);
            for (number, &ran) in &theirs.lines {
                ours.add_line(
                    *number,
                    ran,
                    theirs.branches.get(number).copied().unwrap_or_default(),
                );
            }
            ours.complexity = ours.complexity.or(theirs.complexity);
        }
    }

    fn file(&mut self, path: &str) -> &mut FileCoverage {
        self.files.entry(path.replace('\\', "/")).or_default()
    }
}

/// Reads a JaCoCo, Cobertura or LCOV report. LCOV gives one value for each test name in it, and
/// the others give one; [`Coverage::merge`] joins them.
pub fn read_coverage(input: impl Read) -> Result<Vec<Coverage>, ReadError> {
    let bytes = read_all(input, EXPECTED)?;
    let text = regkit_table::decode(&bytes);
    if !is_xml(&text) {
        return lcov::read(&text);
    }
    Ok(vec![match Document::root(&text)?.as_str() {
        "report" => jacoco::read(Document::new(&text)),
        "coverage" => cobertura::read(Document::new(&text)),
        other => Err(ReadError::format(EXPECTED, format!("XML that starts with <{other}>"))),
    }?])
}
