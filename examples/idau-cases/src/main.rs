//! Lists the ordered pairs of operations that a change puts at risk.

mod arguments;
mod summary;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use common::{Outcome, ProgressBar};
use idau::Impact;
use idau::report::{Report, Sheet};

use crate::arguments::Arguments;
use crate::summary::Summary;

/// What fits on a sheet of a workbook.
const MAX_ROWS: usize = 1_000_000;

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    let config = arguments.report_config()?;
    let matrix = arguments.matrix()?;
    let impact = matrix.impact(&arguments.change(&matrix)?, arguments.rule())?;
    let tested = arguments.tested(&matrix)?;
    if arguments.out.is_some() {
        ensure_fits(&impact)?;
    }
    if arguments.json || arguments.out.is_some() {
        let report = Report::new(&impact, tested.as_ref(), config.clone());
        if let Some(folder) = &arguments.out {
            write(arguments, &report, &toml::to_string(&config.wording)?, folder)?;
        }
        if arguments.json {
            common::print_json(&report)?;
            return Ok(Outcome::Done);
        }
    }
    let (tested, out) = (tested.as_ref(), arguments.out.as_deref());
    common::print(Summary { impact: &impact, tested, wording: &config.wording, out })?;
    Ok(Outcome::Done)
}

fn ensure_fits(impact: &Impact<'_>) -> Result<()> {
    ensure!(
        impact.diagram().nth(MAX_ROWS).is_none() && impact.incoming().nth(MAX_ROWS).is_none(),
        "over {MAX_ROWS} combinations do not fit in a workbook; name what has --changed, or use --json"
    );
    Ok(())
}

fn write(arguments: &Arguments, report: &Report<'_>, wording: &str, folder: &Path) -> Result<()> {
    let (mut files, bar) = (arguments.outputs(), ProgressBar::new("Writing"));
    for (done, sheet) in (0..).zip(Sheet::ALL) {
        let _ = bar.update(done, Sheet::ALL.len() as u64 + 1);
        let mut csv = Vec::new();
        report.write_csv(sheet, &mut csv)?;
        files.add(folder.join(sheet.name()).with_extension("csv"), csv)?;
    }
    files.add(folder.join("cases.xlsx"), report.workbook()?)?;
    files.add(folder.join("report.html"), report.html())?;
    let wording_file = folder.join("wording.toml");
    if !arguments.is_worded_by(&wording_file) {
        files.add(wording_file, wording)?;
    }
    files.commit()
}
