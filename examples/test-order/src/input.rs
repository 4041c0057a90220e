//! Opening the files that the commands share.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use common::ProgressBar;
use hoeffding::prioritize::results::{VerdictWords, read_runs};
use hoeffding::prioritize::{HistoryStore, Ranker, Run, SqliteStore, Test, Verdict, read_tests};

/// Reads a file, a `.gz` file or `-`, and names it in any error.
pub(crate) fn read<T, E: std::error::Error + Send + Sync + 'static>(
    path: &Path,
    parse: impl FnOnce(Box<dyn Read>) -> Result<T, E>,
) -> Result<T> {
    let failure = || format!("cannot read {}", path.display());
    parse(common::open(path).with_context(failure)?).with_context(failure)
}

/// The files named. A folder stands for those of its files whose names `choose` leaves.
pub(crate) fn files(paths: &[PathBuf], choose: fn(&mut Vec<String>)) -> Result<Vec<PathBuf>> {
    let (folders, mut files): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|path| path.is_dir());
    for folder in folders {
        let entries =
            fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into()));
        let mut names = names.collect::<Result<_>>()?;
        choose(&mut names);
        ensure!(!names.is_empty(), "{} holds no report", folder.display());
        files.extend(names.iter().map(|name| folder.join(name)));
    }
    files.sort();
    files.dedup();
    Ok(files)
}

pub(crate) fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| extensions.contains(&&*end.to_lowercase()))
}

/// Runs `work` on a history file, which is created if need be, and names it in any error.
pub(crate) fn with_history<T>(
    path: &Path,
    work: impl FnOnce(&mut SqliteStore) -> Result<T>,
) -> Result<T> {
    let attempt = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        work(&mut SqliteStore::open(path)?)
    };
    attempt().with_context(|| format!("cannot use {}", path.display()))
}

/// Brings the history's model up to date.
pub(crate) fn ranker(history: &mut dyn HistoryStore) -> Result<Ranker> {
    let bar = ProgressBar::new("Learning");
    Ok(Ranker::open_with_progress(history, |done, total| bar.update(done, total))?)
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Verdict words in tables")]
pub(crate) struct Words {
    /// A further word for a pass; repeatable
    #[arg(long, value_name = "WORD")]
    passed: Vec<String>,
    /// A further word for a failure; repeatable
    #[arg(long, value_name = "WORD")]
    failed: Vec<String>,
    /// A further word for a test that did not run; repeatable
    #[arg(long, value_name = "WORD")]
    not_run: Vec<String>,
}

impl Words {
    pub(crate) fn mapped(&self) -> VerdictWords {
        let mut words = VerdictWords::default();
        let Self { passed, failed, not_run } = self;
        for (own, verdict) in
            [(passed, Verdict::Passed), (failed, Verdict::Failed), (not_run, Verdict::Skipped)]
        {
            own.iter().for_each(|word| words.insert(word, verdict));
        }
        words
    }

    /// Reads a table of many runs, each with the name that the table gives it.
    pub(crate) fn runs(&self, table: &Path) -> Result<Vec<(String, Run)>> {
        let reports = read(table, |input| read_runs(input, &self.mapped()))?;
        Ok(reports
            .into_iter()
            .map(|report| (report.stamp.clone(), Run::from_reports(&[report])))
            .collect())
    }
}

pub(crate) fn working_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the working folder")
}

/// Jest and Vitest name a file by its absolute path, which differs between machines.
pub(crate) fn make_relative(name: &mut String, folder: &Path) {
    let rest =
        folder.to_str().and_then(|folder| name.strip_prefix(folder)?.strip_prefix(['/', '\\']));
    if let Some(rest) = rest {
        let (path, test) = rest.split_at(rest.find('#').unwrap_or(rest.len()));
        *name = path.replace('\\', "/") + test;
    }
}

/// Reads a list of tests, whose paths become relative to the working folder.
pub(crate) fn tests(path: &Path) -> Result<Vec<Test>> {
    let (mut tests, folder) = (read(path, read_tests)?, working_folder()?);
    for test in &mut tests {
        let listed = test.id.clone();
        make_relative(&mut test.id, &folder);
        test.former_id = test.former_id.take().or((listed != test.id).then_some(listed));
    }
    Ok(tests)
}
