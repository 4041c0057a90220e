//! What coverage and version control say about each test.

mod change;
mod coverage;
mod edit;
mod git;
mod impact;
mod likeness;
mod outline;
mod paths;
mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use foldhash::HashMap;
use regkit_results::Coverage;

pub use self::change::Change;
use self::coverage::{Reach, Reaches, describe_reach};
pub use self::git::GitError;
use self::impact::Impact;
use self::paths::{Covered, Paths};
pub use self::sources::Sources;
use super::Test;
use super::metric::code;

/// Turns today's [`Change`], per-test coverage, [`Sources`] and a git log into tests' columns.
///
/// ```
/// use hoeffding::prioritize::{Change, CodeFacts, Objective, Ranker, Test, metric};
///
/// let mut facts = CodeFacts::default();
/// facts.set_change(Change::of_paths(["src/main/java/shop/Tax.java"]));
/// let mut tests = ["shop.CartTest", "shop.TaxTest", "shop.UserTest"].map(Test::new);
/// facts.describe(&mut tests);
/// let order = Ranker::new(metric::standard([]))?.rank(&tests, Objective::Position)?;
/// assert_eq!(order[0].test.id, "shop.TaxTest");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// | Column | Needs | Is |
/// |---|---|---|
/// | `test changed` | change | 1 if its own file changed |
/// | `name like a changed file` | change | the squared cosines between its class's name and theirs, added |
/// | `name like changed paths` | change | the rare words that its id shares with changed paths and functions |
/// | `changed files named` | change, sources | 1 if its file names a changed one; 1/n² after n imports |
/// | `changed names used` | patch, sources | the rare identifiers of the change in its function, file and imports |
/// | `loads changed code` | change, sources | 1 if it loads a file whose top-level code changed |
/// | `changed files covered`, `lines in changed files` | coverage, change | how many it runs |
/// | `share in changed files` | coverage, change | the share of its lines that lie in them |
/// | `changed lines covered`, `changed functions covered` | coverage, patch | how many it runs |
/// | `changed branches covered` | coverage, patch | the branches that it takes in changed functions |
/// | `unmapped changes` | coverage, change | how many files are [unmapped](Self::unmapped_changes), if any |
/// | `covered lines`, `covered branches`, `covered functions` | coverage | how many it runs |
/// | `covered complexity` | JaCoCo or Cobertura | each file's complexity, times the share run |
/// | `shared code` | coverage | the percentage of tests in the file of its average line |
/// | `code change rate` | coverage, log | the change rates of the files that it runs, added |
/// | `test change rate` | log | the change rate of its own file |
///
/// A file's change rate is the sum over its commits of ln(2 + lines changed). Two paths name the
/// same file if one ends with the other. A test's own file is found from its id.
#[derive(Debug, Clone, Default)]
pub struct CodeFacts {
    coverage: Reaches,
    change_rates: Option<(Paths, Vec<f64>)>,
    /// The latest name for each former one.
    renamed: BTreeMap<String, String>,
    change: Option<Change>,
}

impl CodeFacts {
    /// Adds what one test ran. `name` is the test's id, its name or its class, in any letter case
    /// and punctuation. It is empty for what ran outside all tests, as imports do.
    pub fn add_coverage(&mut self, name: &str, coverage: &Coverage) {
        self.coverage.add(name, coverage);
    }

    /// Reads the output of `git log --numstat`, in any `--format`. It follows renames.
    pub fn read_log(&mut self, input: impl Read) -> Result<(), GitError> {
        let git::Log { rates, renamed } = git::log(input)?;
        let paths = Paths::new(rates.keys().map(String::as_str));
        (self.change_rates, self.renamed) = (Some((paths, rates.into_values().collect())), renamed);
        Ok(())
    }

    /// Sets today's change.
    pub fn set_change(&mut self, change: Change) {
        self.change = Some(change);
    }

    /// Sets today's change from anything that [`Change::read`] takes.
    pub fn read_changes(&mut self, input: impl Read) -> Result<(), GitError> {
        Change::read(input).map(|change| self.set_change(change))
    }

    /// Sets today's change, where only its files are known.
    pub fn set_changes(&mut self, paths: impl IntoIterator<Item = impl Into<String>>) {
        self.set_change(Change::of_paths(paths));
    }

    /// The changed files that no test is known to run or to stand in, such as build files, data
    /// and new code. Any test may depend on one, so [`Limits::changed_only`](super::Limits) then
    /// leaves none out.
    pub fn unmapped_changes(&self, tests: &[Test]) -> Vec<&str> {
        self.unmapped(tests, &Vec::from_iter(tests.iter().map(|test| self.coverage.of(test))))
    }

    fn unmapped(&self, tests: &[Test], reaches: &[Option<&[Reach]>]) -> Vec<&str> {
        let Some(change) = &self.change else { return Vec::new() };
        let reached: BTreeSet<usize> =
            reaches.iter().flatten().copied().flatten().map(|it| it.file).collect();
        let files =
            self.coverage.files.keys().enumerate().filter(|(file, _)| reached.contains(file));
        let covered = Covered::new(files.map(|(_, path)| path.as_str()));
        let (mut mapped, mut names) = (vec![false; change.files.len()], self.changed_names(change));
        names.iter().for_each(|&(name, place)| mapped[place] |= covered.holds(name));
        // `cart.json` is not the file of the tests in `cart.py`.
        names.retain(|(name, _)| covered.has_language_of(name));
        let index = Paths::new(names.iter().map(|&(name, _)| name));
        for name in tests.iter().filter_map(|test| index.holders(test).first().copied()) {
            mapped[names[name].1] = true;
        }
        change.paths().zip(mapped).filter(|(_, it)| !it).map(|(name, _)| name).collect()
    }

    /// Each changed file's place, with its name and with its former names, which older coverage has.
    fn changed_names<'a>(&'a self, change: &'a Change) -> Vec<(&'a str, usize)> {
        let places: HashMap<&str, usize> = change.paths().zip(0..).collect();
        let in_log =
            self.renamed.iter().filter_map(|(old, new)| Some((&**old, *places.get(&**new)?)));
        let in_patch =
            change.files.iter().zip(0..).filter_map(|(it, at)| Some((it.former.as_deref()?, at)));
        change.paths().zip(0..).chain(in_patch).chain(in_log).collect()
    }

    /// Fills the columns that there are facts for. Returns how many tests have coverage.
    pub fn describe(&self, tests: &mut [Test]) -> usize {
        self.describe_with(tests, &BTreeMap::new())
    }

    /// Like [`describe`](Self::describe), with the columns that need the project's files.
    pub fn describe_with(&self, tests: &mut [Test], sources: &dyn Sources) -> usize {
        let reaches: Vec<_> = tests.iter().map(|test| self.coverage.of(test)).collect();
        let covered = reaches.iter().flatten().count();
        let mut sharing = vec![0.0; self.coverage.files.len()];
        for reach in reaches.iter().copied().flatten().flatten() {
            sharing[reach.file] += 100.0 / covered as f64;
        }
        for (test, reaches) in tests.iter_mut().zip(&reaches) {
            reaches.inspect(|reaches| describe_reach(reaches, &sharing, test));
        }
        self.describe_rates(tests, &reaches);
        if let Some(change) = &self.change {
            let unmapped = if covered > 0 { self.unmapped(tests, &reaches).len() } else { 0 };
            for test in tests.iter_mut() {
                // A list that was an earlier plan has the columns of an earlier change.
                test.columns.retain(|name, _| !code::is_of_change(name));
                test.evidence.clear();
                test.columns
                    .extend((unmapped > 0).then(|| (code::UNMAPPED.into(), unmapped as f64)));
            }
            let impact =
                Impact::new(&change.files, &self.changed_names(change), &self.coverage, sources);
            impact.describe(tests, &reaches, sources);
        }
        covered
    }

    fn describe_rates(&self, tests: &mut [Test], reaches: &[Option<&[Reach]>]) {
        let Some((paths, rates)) = &self.change_rates else { return };
        // Where several files fit, the highest rate stands.
        let highest = |files: Vec<usize>| files.into_iter().map(|it| rates[it]).fold(0.0, f64::max);
        let of_file: Vec<f64> =
            self.coverage.files.keys().map(|it| highest(paths.files(it))).collect();
        for (test, reaches) in tests.iter_mut().zip(reaches) {
            if let Some(reaches) = reaches {
                test.set(
                    code::CODE_CHANGE_RATE,
                    reaches.iter().fold(0.0, |sum, it| sum + of_file[it.file]),
                );
            }
            test.set(code::TEST_CHANGE_RATE, highest(paths.holders(test)));
        }
    }
}
