//! `replay`.

use std::fmt::{self, Display};
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use common::{Files, ProgressBar};
use hoeffding::prioritize::{self, HistoryStore, MemoryStore, Quality, Ranker, Strategy, metric};
use serde::Serialize;

use crate::input::{self, Words};
use crate::spell_seconds;

#[derive(Debug, Args)]
pub(crate) struct Replay {
    /// A history file, or a table with the columns run, test, result and duration
    history: PathBuf,
    /// The share of each run's time that NAPFD allows
    #[arg(long, value_name = "SHARE", default_value_t = 0.5)]
    budget: f64,
    /// Write an HTML page with the plot
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    words: Words,
}

#[derive(Debug, Serialize)]
pub(crate) struct Summary(prioritize::Replay);

impl Replay {
    pub(crate) fn run(self) -> Result<Summary> {
        let replay = if self.is_database()? {
            input::with_history(&self.history, |history| self.replay(history))?
        } else {
            let mut history = MemoryStore::default();
            self.words
                .runs(&self.history)?
                .into_iter()
                .try_for_each(|run| history.record(&run).map(drop))?;
            self.replay(&mut history)?
        };
        ensure!(
            replay.failing_runs > 0,
            "none of the {} runs has a failure, so no order is better",
            replay.runs
        );
        let mut files = Files::reading([&self.history]);
        self.plot.map_or(Ok(()), |path| files.add_as("plot", path, replay.to_html()))?;
        files.commit()?;
        Ok(Summary(replay))
    }

    fn is_database(&self) -> Result<bool> {
        let mut head = Vec::new();
        if self.history.is_file() {
            input::read(&self.history, |input| input.take(16).read_to_end(&mut head))?;
        }
        Ok(head == b"SQLite format 3\0")
    }

    fn replay(&self, history: &mut dyn HistoryStore) -> Result<prioritize::Replay> {
        let mut ranker =
            Ranker::new(metric::standard(history.columns()?.iter().map(String::as_str)))?;
        let bar = ProgressBar::new("Replaying");
        Ok(prioritize::replay(history, &mut ranker, self.budget, |done, total| {
            bar.update(done, total)
        })?)
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:36}  APFD  APFDc  NAPFD  First failure", "Order")?;
        for Strategy { name, quality, .. } in self.0.strategies() {
            let Quality { apfd, apfdc, napfd, .. } = quality;
            let first = spell_seconds(quality.seconds_to_first_failure);
            writeln!(f, "{name:36} {apfd:.3}  {apfdc:.3}  {napfd:.3}  {first:>13}")?;
        }
        write!(
            f,
            "Means over the {} of {} runs that had a failure",
            self.0.failing_runs, self.0.runs
        )
    }
}
