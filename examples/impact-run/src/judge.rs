//! `judge`: the verdict of reports that something else has written.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use common::Outcome;
use depsched::run::judge_reports;
use depsched::task::Reports;
use serde_json::json;

use crate::Printer;

#[derive(Args)]
#[command(group = ArgGroup::new("reports").args(["tests", "coverage", "findings"]).required(true).multiple(true))]
pub(crate) struct Judge {
    /// JUnit, TestNG or TRX reports; repeatable
    #[arg(long, value_name = "PATTERN")]
    tests: Vec<String>,
    /// LCOV, Cobertura or JaCoCo reports; repeatable
    #[arg(long, value_name = "PATTERN")]
    coverage: Vec<String>,
    /// SARIF, or lines as compilers print them; repeatable
    #[arg(long, value_name = "PATTERN")]
    findings: Vec<String>,
    /// Ignore the reports that are older than this file
    #[arg(long, value_name = "FILE")]
    since: Option<PathBuf>,
}

impl Judge {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        let modified = |path: PathBuf| {
            let time = path.metadata().and_then(|about| about.modified());
            time.with_context(|| format!("cannot read {}", path.display()))
        };
        let since = self.since.map(modified).transpose()?.unwrap_or(UNIX_EPOCH);
        let mut reports = Reports::default();
        (reports.tests, reports.coverage, reports.findings) =
            (self.tests, self.coverage, self.findings);
        let failure = judge_reports(&reports, since);
        printer.show(&json!({"failure": failure}), || {
            vec![failure.clone().unwrap_or_else(|| "The reports show no failure.".into())]
        })?;
        Ok(if failure.is_none() { Outcome::Done } else { Outcome::Failed })
    }
}
