//! `compare` and `accept`: outputs against baselines.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use common::Outcome;
use depsched::run::RunFolder;
use depsched::task::{Baseline, Tolerance, Tolerances};
use serde_json::json;

use crate::Printer;
use crate::input::key_and_value;

#[derive(Args)]
pub(crate) struct Compare {
    /// What a test wrote
    output: PathBuf,
    /// What it should be; exactly so, unless a tolerance is given
    baseline: PathBuf,
    /// How far a number may be off
    #[arg(long, value_name = "X")]
    absolute: Option<f64>,
    /// How far a number may be off, as a share of the baseline's
    #[arg(long, value_name = "X")]
    relative: Option<f64>,
    /// The tolerance of one column, by heading or number; repeatable
    #[arg(long, value_name = "NAME=ABSOLUTE,RELATIVE", value_parser = column)]
    column: Vec<(String, Tolerance)>,
}

fn column(text: &str) -> Result<(String, Tolerance)> {
    let (name, limits) = key_and_value(text)?;
    let (absolute, relative) =
        limits.split_once(',').context("give two numbers, such as 0,1e-6")?;
    Ok((name, Tolerance { absolute: absolute.parse()?, relative: relative.parse()? }))
}

impl Compare {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        let mut files = Baseline::new(self.output, self.baseline);
        if self.absolute.or(self.relative).is_some() || !self.column.is_empty() {
            let tolerance = files.tolerance.insert(Tolerances::default());
            tolerance.absolute = self.absolute.unwrap_or(0.0);
            tolerance.relative = self.relative.unwrap_or(0.0);
            tolerance.columns.extend(self.column);
        }
        let comparison = files.compare()?;
        printer.show(&comparison, || vec![format!("{}: {comparison}", files.output.display())])?;
        Ok(if comparison.differences == 0 { Outcome::Done } else { Outcome::Failed })
    }
}

#[derive(Args)]
pub(crate) struct Accept {
    /// The run's folder
    run: PathBuf,
    /// The ids of the tasks whose outputs to accept [default: all that differ]
    tasks: Vec<String>,
}

impl Accept {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        let run = RunFolder::new(self.run).read()?;
        let named = self
            .tasks
            .iter()
            .map(|id| run.task(id).with_context(|| format!("the run has no task {id:?}")));
        let mut tasks = named.collect::<Result<Vec<_>>>()?;
        if tasks.is_empty() {
            tasks.extend(&run.tasks);
        }
        let mut updated = BTreeSet::new();
        for result in
            tasks.iter().flat_map(|task| &task.evidence.baselines).filter(|it| !it.matches())
        {
            // Several environments share a baseline, and the first of them decides.
            if updated.insert(&result.files.expected) {
                result.files.accept()?;
            }
        }
        printer.show(&json!({"updated": updated}), || {
            let paths = updated.iter().map(|path| format!("  {}", path.display()));
            [format!("Baselines updated: {}", updated.len())].into_iter().chain(paths).collect()
        })
    }
}
