//! What coverage and version control say about each test.

mod git;
mod paths;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use foldhash::HashMap;
use indexmap::IndexSet;
use regkit_results::{Coverage, split_id};
use regkit_table::fold;

pub use self::git::GitError;
use self::paths::{Covered, Paths};
use super::Test;
use super::metric::code;

/// The part of one file that a test runs.
#[derive(Debug, Clone, Copy)]
struct Reach {
    file: usize,
    lines: f64,
    complexity: Option<f64>,
}

/// Turns per-test coverage, a git log and today's changed files into tests' columns.
///
/// | Column | Needs | Is |
/// |---|---|---|
/// | `covered lines` | coverage | the lines that it runs |
/// | `covered complexity` | JaCoCo or Cobertura | each file's complexity, times the share run |
/// | `shared code` | coverage | the percentage of tests in the file of its average line |
/// | `code change rate` | coverage, log | the change rates of the files that it runs, added |
/// | `test change rate` | log | the change rate of its own file |
/// | `changed files covered` | coverage, changes | how many of them it runs |
/// | `test changed` | changes | 1 if its own file is among them |
/// | `unmapped changes` | coverage, changes | how many are [unmapped](Self::unmapped_changes), if any |
///
/// A file's change rate is the sum over its commits of ln(2 + lines changed). Two paths name the
/// same file if one ends with the other. A test's own file is found from its class and module.
#[derive(Debug, Clone, Default)]
pub struct CodeFacts {
    files: IndexSet<String>,
    /// By the name that the coverage was given under.
    reaches: HashMap<String, Vec<Reach>>,
    change_rates: Option<Paths>,
    /// The latest name for each former one.
    renamed: BTreeMap<String, String>,
    changed: Option<Vec<String>>,
}

impl CodeFacts {
    /// Adds what one test ran. `name` is the test's id, its name or its class, in any letter case
    /// and punctuation.
    pub fn add_coverage(&mut self, name: &str, coverage: &Coverage) {
        let reaches = coverage.files.iter().filter_map(|(path, file)| {
            let ratio = Some(file.line_ratio()).filter(|ratio| ratio.covered > 0)?;
            let lines = ratio.covered as f64;
            let complexity = file.complexity.map(|whole| whole * lines / ratio.total as f64);
            Some(Reach { file: self.files.insert_full(path.clone()).0, lines, complexity })
        });
        let known = self.reaches.entry(fold(name)).or_default();
        known.extend(reaches);
        known.sort_by(|a, b| a.file.cmp(&b.file).then(b.lines.total_cmp(&a.lines)));
        known.dedup_by_key(|reach| reach.file);
    }

    /// Reads the output of `git log --numstat`, in any `--format`. It follows renames.
    pub fn read_log(&mut self, input: impl Read) -> Result<(), GitError> {
        let git::Log { rates, renamed } = git::log(input)?;
        (self.change_rates, self.renamed) = (Some(Paths::new(rates)), renamed);
        Ok(())
    }

    /// Reads today's changed files: the output of `git diff` with `--name-only`, `--name-status`
    /// or `--numstat`, or of `git status --short`.
    pub fn read_changes(&mut self, input: impl Read) -> Result<(), GitError> {
        self.set_changes(git::changed_files(input)?);
        Ok(())
    }

    /// Sets today's changed files.
    pub fn set_changes(&mut self, paths: impl IntoIterator<Item = impl Into<String>>) {
        self.changed = Some(paths.into_iter().map(Into::into).collect());
    }

    /// The changed files that no test is known to run or to stand in, such as build files, data
    /// and new code. Any test may depend on one, so [`Limits::changed_only`](super::Limits) then
    /// leaves none out.
    pub fn unmapped_changes(&self, tests: &[Test]) -> Vec<&str> {
        let Some(changed) = &self.changed else { return Vec::new() };
        let reaches = tests.iter().filter_map(|test| self.reaches_of(test)).flatten();
        let reached: BTreeSet<usize> = reaches.map(|reach| reach.file).collect();
        let covered = Covered::new(reached.into_iter().map(|file| self.files[file].as_str()));
        let mut mapped = vec![false; changed.len()];
        let mut others = Vec::new();
        for (name, place) in self.changed_names() {
            mapped[place] |= covered.holds(name);
            // `cart.json` is not the file of the tests in `cart.py`.
            others.extend(covered.has_language_of(name).then(|| (name.to_owned(), place as f64)));
        }
        let others = Paths::new(others);
        for place in tests.iter().filter_map(|test| others.holder_of(&test.id)) {
            mapped[place as usize] = true;
        }
        changed.iter().zip(mapped).filter(|(_, it)| !it).map(|(name, _)| name.as_str()).collect()
    }

    /// Each changed file's place, with its name and with its former names, which older coverage has.
    fn changed_names(&self) -> Vec<(&str, usize)> {
        let names = self.changed.iter().flatten().map(String::as_str).zip(0..);
        let places: HashMap<&str, usize> = names.clone().collect();
        let former =
            self.renamed.iter().filter_map(|(old, new)| Some((&**old, *places.get(&**new)?)));
        names.chain(former).collect()
    }

    /// Fills the columns that there are facts for. Returns how many tests have coverage.
    pub fn describe(&self, tests: &mut [Test]) -> usize {
        let reaches: Vec<_> = tests.iter().map(|test| self.reaches_of(test)).collect();
        let covered = reaches.iter().flatten().count();
        let mut sharing = vec![0.0; self.files.len()];
        for reach in reaches.iter().copied().flatten().flatten() {
            sharing[reach.file] += 100.0 / covered as f64;
        }
        let by_file =
            |paths: &Paths| self.files.iter().map(|file| paths.of_file(file)).collect::<Vec<_>>();
        let changed = self.changed.as_ref().map(|_| {
            Paths::new(self.changed_names().into_iter().map(|(name, _)| (name.into(), 1.0)))
        });
        let histories = [
            (&self.change_rates, code::CODE_CHANGE_RATE, code::TEST_CHANGE_RATE),
            (&changed, code::CHANGED_FILES, code::TEST_CHANGED),
        ];
        for (paths, of_code, of_test) in histories {
            let Some(paths) = paths else { continue };
            let values = by_file(paths);
            for (test, reaches) in tests.iter_mut().zip(&reaches) {
                let sum =
                    reaches.map(|reaches| reaches.iter().fold(0.0, |sum, r| sum + values[r.file]));
                test.columns.extend(sum.map(|sum| (of_code.into(), sum)));
                test.columns.insert(of_test.into(), paths.holder_of(&test.id).unwrap_or(0.0));
            }
        }
        let unmapped = if covered > 0 { self.unmapped_changes(tests).len() } else { 0 };
        for (test, reaches) in tests.iter_mut().zip(reaches) {
            if changed.is_some() {
                test.columns.remove(code::UNMAPPED);
                test.columns
                    .extend((unmapped > 0).then(|| (code::UNMAPPED.into(), unmapped as f64)));
            }
            reaches.inspect(|reaches| describe_reach(reaches, &sharing, &mut test.columns));
        }
        covered
    }

    fn reaches_of(&self, test: &Test) -> Option<&[Reach]> {
        let (class, name) = split_id(&test.id);
        // A set of parameters falls back on its function, and a test on its class.
        let function = test.id.split(['[', '(']).next();
        let names = [Some(&*test.id), test.selector.as_deref(), function, Some(name), class];
        names
            .into_iter()
            .flatten()
            .find_map(|name| self.reaches.get(&fold(name)))
            .map(Vec::as_slice)
    }
}

fn describe_reach(reaches: &[Reach], sharing: &[f64], columns: &mut BTreeMap<String, f64>) {
    let lines = reaches.iter().fold(0.0, |sum, reach| sum + reach.lines);
    let shared = reaches.iter().fold(0.0, |sum, reach| sum + reach.lines * sharing[reach.file]);
    let complexity = reaches.iter().filter_map(|reach| reach.complexity).reduce(|a, b| a + b);
    columns.insert(code::COVERED_LINES.into(), lines);
    columns.insert(code::SHARED_CODE.into(), shared / lines.max(1.0));
    columns.extend(complexity.map(|complexity| (code::COMPLEXITY.into(), complexity)));
}
