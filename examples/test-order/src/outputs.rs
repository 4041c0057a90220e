//! The files that `rank` writes.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use common::Files;
use hoeffding::prioritize::{Plan, Runner};

use crate::input;

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Outputs {
    /// For cargo nextest run --tool-config-file order:$PWD/FILE -E 'not group(@tool:order:later)'
    #[arg(long, value_name = "FILE")]
    nextest: Option<PathBuf>,
    /// For pytest @FILE
    #[arg(long, value_name = "FILE")]
    pytest: Option<PathBuf>,
    /// A .cjs file, for jest --testSequencer ./FILE
    #[arg(long, value_name = "FILE")]
    jest: Option<PathBuf>,
    /// An .mjs file, for Vitest's sequence.sequencer
    #[arg(long, value_name = "FILE")]
    vitest: Option<PathBuf>,
    /// For xargs -r -L1 go test -json < FILE
    #[arg(long, value_name = "FILE")]
    go: Option<PathBuf>,
    /// For the JUnit 5 orderer, under Maven or Gradle
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// For the TestNG listener
    #[arg(long, value_name = "FILE")]
    testng: Option<PathBuf>,
    /// The build tree, for ctest --test-dir BUILD/test-order -LE test-order-later
    #[arg(long, value_name = "BUILD")]
    ctest: Option<PathBuf>,
    /// A workbook (.xlsx) for manual testers, which `record` reads back
    #[arg(long, value_name = "FILE")]
    checklist: Option<PathBuf>,
    /// The whole order as CSV, which `record --tests` reads back
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
}

impl Outputs {
    pub(crate) fn for_runners(&self) -> impl Iterator<Item = (Runner, PathBuf)> {
        let ctest = self.ctest.as_ref().map(|build| build.join("test-order/CTestTestfile.cmake"));
        let all = [
            (Runner::Nextest, self.nextest.clone()),
            (Runner::Pytest, self.pytest.clone()),
            (Runner::Jest, self.jest.clone()),
            (Runner::Vitest, self.vitest.clone()),
            (Runner::Go, self.go.clone()),
            (Runner::JUnit, self.junit.clone()),
            (Runner::TestNg, self.testng.clone()),
            (Runner::CTest, ctest),
        ];
        all.into_iter().filter_map(|(runner, path)| Some((runner, path?)))
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let others = self.checklist.iter().chain(&self.plan).cloned();
        self.for_runners().map(|(_, path)| path).chain(others).collect()
    }

    pub(crate) fn write(&self, plan: &Plan, runs: u64, mut files: Files) -> Result<()> {
        for (runner, path) in self.for_runners() {
            let text = match runner {
                Runner::Nextest => plan.export_to_nextest(&nextest_config()?)?,
                _ => plan.export(runner)?,
            };
            files.add_as(&format!("{runner:?} order"), path, text)?;
        }
        if let Some(path) = &self.checklist {
            let title = format!("Checklist for run {}", runs + 1);
            files.add_as("checklist", path, plan.to_checklist(&title)?)?;
        }
        self.plan.iter().try_for_each(|path| files.add_as("plan", path, plan.to_csv()?))?;
        files.commit()
    }
}

/// The project's own configuration, or nothing.
fn nextest_config() -> Result<String> {
    let here = input::working_folder()?;
    let mut paths = here.ancestors().map(|folder| folder.join(".config/nextest.toml"));
    Ok(paths.find_map(|path| fs::read_to_string(path).ok()).unwrap_or_default())
}
