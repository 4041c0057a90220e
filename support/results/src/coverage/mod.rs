//! Coverage reports.

mod cobertura;
mod go;
mod jacoco;
mod lcov;
#[cfg(feature = "sqlite")]
mod python;

use std::collections::BTreeMap;
use std::io::Read;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::ReadError;
use crate::error::read_all;
use crate::xml::{Document, is_xml};

const EXPECTED: &str = "a JaCoCo XML, Cobertura XML or LCOV report, or a Go profile";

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

/// A function or method, as a report lists it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its name, without its class.
    pub name: String,
    /// Whether it was called.
    pub ran: bool,
}

/// The coverage of one source file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileCoverage {
    /// Whether each line of code ran, by its number.
    pub lines: BTreeMap<u32, bool>,
    /// The branches of each line that has any.
    pub branches: BTreeMap<u32, Ratio>,
    /// The functions by their first lines, if the report lists them.
    #[serde(default)]
    pub functions: BTreeMap<u32, Function>,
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

    fn add_function(&mut self, line: u32, name: &str, ran: bool) {
        self.functions.entry(line).or_insert_with(|| Function { name: name.into(), ran }).ran |=
            ran;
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
    /// LCOV's test name, coverage.py's context or JaCoCo's report name, or empty.
    pub name: String,
    /// By path as the report gives it, with forward slashes.
    pub files: BTreeMap<String, FileCoverage>,
}

impl Coverage {
    /// Coverage by file, where only the number of lines that ran is known. They count as the first.
    pub fn of_line_counts(files: impl IntoIterator<Item = (String, u16)>) -> Self {
        let mut coverage = Self::default();
        for (path, lines) in files {
            coverage.file(&path).lines = (1..=u32::from(lines)).map(|line| (line, true)).collect();
        }
        coverage
    }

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
            for (&line, function) in &theirs.functions {
                ours.add_function(line, &function.name, function.ran);
            }
            ours.complexity = ours.complexity.or(theirs.complexity);
        }
    }

    fn file(&mut self, path: &str) -> &mut FileCoverage {
        self.files.entry(path.replace('\\', "/")).or_default()
    }
}

/// Reads a JaCoCo, Cobertura or LCOV report, a Go profile or, with the `sqlite` feature,
/// coverage.py's data file, which lists only the lines that ran. LCOV and coverage.py give one value
/// for each test in them, and the others give one; [`Coverage::merge`] joins them.
pub fn read_coverage(input: impl Read) -> Result<Vec<Coverage>, ReadError> {
    let bytes = read_all(input, EXPECTED)?;
    #[cfg(feature = "sqlite")]
    if bytes.starts_with(b"SQLite format 3\0") {
        let refusal =
            |error| ReadError::format("coverage.py's data", format!("another database ({error})"));
        return python::read(&bytes).map_err(refusal);
    }
    let text = regkit_table::decode(&bytes);
    if text.starts_with("mode: ") {
        return Ok(vec![go::read(&text)?]);
    }
    if !is_xml(&text) {
        return lcov::read(&text);
    }
    Ok(vec![match Document::root(&text)?.as_str() {
        "report" => jacoco::read(Document::new(&text)),
        "coverage" => cobertura::read(Document::new(&text)),
        other => Err(ReadError::format(EXPECTED, format!("XML that starts with <{other}>"))),
    }?])
}
