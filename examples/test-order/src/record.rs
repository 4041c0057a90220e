//! `record` and `import`.

use std::fmt::{self, Display};
use std::path::{self, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use clap::Args;
use common::ProgressBar;
use hoeffding::prioritize::results::{TestReport, read_report};
use hoeffding::prioritize::{HistoryStore, ReportFile, Run, Verdict};
use serde::Serialize;

use crate::input::{self, Words};

#[derive(Debug, Args)]
pub(crate) struct Record {
    /// JUnit XML, TestNG, TRX, NUnit 3, CTRF, the JSON of Jest, Vitest or go test, or a table of
    /// results; a folder stands for its .xml and .trx files, or else its .json files
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// The history; it is created if it is not there
    #[arg(long, value_name = "FILE")]
    history: PathBuf,
    /// What was known before the run: the file of `rank --plan`, or a list of tests
    /// [default: what `rank` last knew in this folder]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// The run's id, such as a build number [default: a hash of the reports]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[command(flatten)]
    words: Words,
}

#[derive(Debug, Serialize)]
pub(crate) struct Recorded {
    cases: usize,
    failed: usize,
    flaky: usize,
    skipped: usize,
    /// What the reports say went wrong outside any test.
    run_errors: Vec<String>,
    /// How many reports were left out, since earlier runs had left them.
    left_over: usize,
    tests: usize,
    run: String,
    /// False if the history had this run already.
    recorded: bool,
    runs: u64,
}

impl Record {
    pub(crate) fn run(self) -> Result<Recorded> {
        let (files, words) = (input::files(&self.reports, report_files)?, self.words.mapped());
        let reports =
            files.iter().map(|path| input::read(path, |input| read_report(input, &words)));
        let (mut reports, folder) =
            (reports.collect::<Result<Vec<_>>>()?, input::working_folder()?);
        for case in reports.iter_mut().flat_map(|report| &mut report.cases) {
            if Path::new(&case.class).is_absolute() {
                case.former_id = case.former_id.take().or(Some(case.id()));
                input::make_relative(&mut case.class, &folder);
            }
        }
        let known = self.tests.as_deref().map(input::tests).transpose()?;
        let files = files.iter().zip(&reports).map(|(path, report)| on_disk(path, report));
        let files: Vec<_> = files.collect();
        let (reports, run, recorded, runs) = input::with_history(&self.history, |history| {
            let all = files.iter().cloned().zip(reports).zip(history.left_over(&files)?);
            let (files, reports): (Vec<_>, Vec<_>) =
                all.filter_map(|(report, is_left_over)| (!is_left_over).then_some(report)).unzip();
            let mut run = Run::from_reports(&reports);
            let is_named = self.run.is_some();
            run.id = self.run.unwrap_or(run.id);
            let place = folder.to_string_lossy();
            run.describe(&known.map_or_else(|| history.ranked(&place), Ok)?);
            let recorded = match &reports[..] {
                [sheet] if sheet.is_manual && !sheet.stamp.is_empty() && !is_named => {
                    history.record_checklist(&run, &sheet.stamp)?
                }
                _ => history.record(&run)?,
            };
            if recorded {
                history.forget_ranked(&place)?;
                history.note_files(&files, &run.id)?;
            }
            Ok((reports, run, recorded, input::ranker(history)?.runs()))
        })?;
        let count = |verdict| reports.iter().map(|report| report.count(verdict)).sum();
        Ok(Recorded {
            cases: reports.iter().map(|report| report.cases.len()).sum(),
            failed: count(Verdict::Failed),
            flaky: count(Verdict::Flaky),
            skipped: count(Verdict::Skipped),
            run_errors: reports.iter().flat_map(|report| report.run_errors.clone()).collect(),
            left_over: files.len() - reports.len(),
            tests: run.results().len(),
            run: run.id,
            recorded,
            runs,
        })
    }
}

fn on_disk(path: &Path, report: &TestReport) -> ReportFile {
    // Standard input has no time of its own, and is always new.
    let written =
        path.metadata().and_then(|it| it.modified()).unwrap_or_else(|_| SystemTime::now());
    let written = written.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    ReportFile {
        path: path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy().into(),
        state: format!("{written} {}", Run::from_reports(std::slice::from_ref(report)).id),
    }
}

/// A folder's reports. Beside JUnit files, TestNG's own report would count each test twice.
fn report_files(names: &mut Vec<String>) {
    let has_junit = names.iter().any(|name| name.starts_with("TEST-"));
    let has_xml = names.iter().any(|name| input::has_extension(name, &["xml", "trx"]));
    names.retain(|name| match &**name {
        "testng-results.xml" => !has_junit,
        "testng-failed.xml" | "failsafe-summary.xml" => false,
        name if !has_xml => input::has_extension(name, &["json", "jsonl"]),
        name => input::has_extension(name, &["xml", "trx"]),
    });
}

impl Display for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, failed, flaky, skipped, tests, runs, .. } = self;
        writeln!(
            f,
            "Read {} of {}: {failed} failed, {flaky} flaky, {skipped} skipped",
            common::counted(cases, "case"),
            common::counted(tests, "test")
        )?;
        if self.left_over > 0 {
            writeln!(f, "Left out {} of earlier runs", common::counted(self.left_over, "report"))?;
        }
        for error in &self.run_errors {
            writeln!(f, "Outside the tests, {}", common::one_line(error))?;
        }
        if self.recorded {
            write!(f, "Recorded; runs in the history: {runs}")
        } else {
            write!(f, "The history has this run already. If it is another one, name it with --run.")
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct Import {
    /// CSV or a workbook, with the columns run, test, result and duration
    table: PathBuf,
    /// The history; it is created if it is not there
    #[arg(long, value_name = "FILE")]
    history: PathBuf,
    #[command(flatten)]
    words: Words,
}

#[derive(Debug, Serialize)]
pub(crate) struct Imported {
    read: usize,
    recorded: usize,
    runs: u64,
}

impl Import {
    pub(crate) fn run(self) -> Result<Imported> {
        let runs = self.words.runs(&self.table)?;
        input::with_history(&self.history, |history| {
            let (bar, mut recorded) = (ProgressBar::new("Recording"), 0);
            for (done, (_, run)) in (0..).zip(&runs) {
                recorded += usize::from(history.record(run)?);
                let _ = bar.update(done, runs.len() as u64);
            }
            drop(bar);
            Ok(Imported { read: runs.len(), recorded, runs: input::ranker(history)?.runs() })
        })
    }
}

impl Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { read, recorded, runs } = self;
        write!(
            f,
            "Read {} and recorded {recorded}; runs in the history: {runs}",
            common::counted(read, "run")
        )
    }
}
