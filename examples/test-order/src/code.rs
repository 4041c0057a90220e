//! The options that tell `rank` about the code.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use hoeffding::prioritize::results::read_coverage;
use hoeffding::prioritize::{Change, CodeFacts, Test};
use wildmatch::WildMatch;

use crate::git::Repository;
use crate::input;

#[derive(Debug, Args)]
#[command(next_help_heading = "Code")]
pub(crate) struct Code {
    /// Order by what has changed since this branch left a git revision, uncommitted work included
    #[arg(long, value_name = "REVISION", conflicts_with = "changed")]
    base: Option<String>,
    /// The change as a patch, or as the output of `git diff --name-only`
    #[arg(long, value_name = "FILE")]
    changed: Option<PathBuf>,
    /// Leave the files that match out of the change, as in '*.md' or 'docs/*'; repeatable
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// coverage.py's data with contexts; or JaCoCo, Cobertura, LCOV or Go reports, or folders of
    /// them, each named after its test
    #[arg(long, value_name = "PATH", num_args = 1..)]
    coverage: Vec<PathBuf>,
    /// The output of `git log --numstat`
    #[arg(long, value_name = "FILE")]
    git_log: Option<PathBuf>,
}

/// What the code options gave.
pub(crate) struct Described {
    pub(crate) changed_files: Option<usize>,
    pub(crate) tests_with_coverage: usize,
    pub(crate) unmapped_changes: Vec<String>,
}

impl Code {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.coverage.iter().chain(&self.git_log).chain(&self.changed)
    }

    /// `own` are the command's inputs and outputs, which are no part of the change.
    pub(crate) fn describe(&self, tests: &mut [Test], own: &[&PathBuf]) -> Result<Described> {
        let mut facts = CodeFacts::default();
        self.add_coverage(&mut facts)?;
        self.git_log.iter().try_for_each(|path| input::read(path, |log| facts.read_log(log)))?;
        let (mut change, repository) = self.change(own)?;
        for pattern in self.ignore.iter().map(|pattern| WildMatch::new(pattern)) {
            change.iter_mut().for_each(|change| change.retain(|path| !pattern.matches(path)));
        }
        let changed_files = change.as_ref().map(|change| change.paths().count());
        change.into_iter().for_each(|change| facts.set_change(change));
        let tests_with_coverage = match &repository {
            Some(repository) => facts.describe_with(tests, repository),
            None => facts.describe(tests),
        };
        ensure!(
            tests_with_coverage > 0 || self.coverage.is_empty(),
            "no coverage belongs to a test; measure with pytest --cov-context=test, or name each \
             report, or each TN line in LCOV, after its test"
        );
        let unmapped_changes = facts.unmapped_changes(tests).into_iter().map(Into::into).collect();
        Ok(Described { changed_files, tests_with_coverage, unmapped_changes })
    }

    fn change(&self, own: &[&PathBuf]) -> Result<(Option<Change>, Option<Repository>)> {
        if let Some(base) = &self.base {
            let own: Vec<PathBuf> = own.iter().filter_map(|it| it.canonicalize().ok()).collect();
            let is_own = |path: &Path| {
                path.ends_with(".regkit-files") || own.iter().any(|own| path.starts_with(own))
            };
            let repository = Repository::find()?;
            return Ok((Some(repository.change_since(base, is_own)?), Some(repository)));
        }
        let change = self.changed.as_deref().map(|it| input::read(it, Change::read)).transpose()?;
        let is_patch = change.as_ref().is_some_and(Change::has_lines);
        Ok((change, is_patch.then(Repository::find).and_then(Result::ok)))
    }

    fn add_coverage(&self, facts: &mut CodeFacts) -> Result<()> {
        let reports = |names: &mut Vec<String>| {
            names.retain(|name| {
                input::has_extension(name, &["xml", "info", "lcov", "out", "coverage"])
            });
        };
        for path in input::files(&self.coverage, reports)? {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let all = input::read(&path, read_coverage)?;
            for coverage in &all {
                let is_alone = all.len() == 1;
                if !(is_alone && coverage.name.is_empty()) {
                    facts.add_coverage(&coverage.name, coverage);
                }
                if is_alone {
                    facts.add_coverage(&stem, coverage);
                }
            }
        }
        Ok(())
    }
}
