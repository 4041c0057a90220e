//! The command line.

use std::path::PathBuf;

use common::logs::{ClusterFlags, LogFlags, choice};
use common::postman::SuiteFlags;
use coverage::trace_core::{Key, VariantId};
use coverage::{Config, Level, Strategy};

/// Finds what users do that no test does, and writes Postman tests that close the gap.
#[derive(clap::Parser)]
pub(crate) struct Arguments {
    /// What users do: log files or folders, or - for standard input
    #[arg(long, required = true, num_args = 1.., value_name = "LOG")]
    pub(crate) usage: Vec<PathBuf>,
    /// What the tests do: logs, or newman's JSON reports
    #[arg(long, required = true, num_args = 1.., value_name = "LOG")]
    pub(crate) tests: Vec<PathBuf>,
    /// The folder for the report and the collection
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// The test logs' session key, where it differs and is not found
    #[arg(long, value_name = "FIELD")]
    pub(crate) test_session: Vec<Key>,
    /// The coverage.json of an earlier run, to show what changed
    #[arg(long, value_name = "FILE")]
    pub(crate) since: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) expectations: Expectations,
    #[command(flatten)]
    pub(crate) suite: SuiteFlags,
    #[command(flatten)]
    pub(crate) reading: LogFlags,
    #[command(flatten)]
    pub(crate) clustering: ClusterFlags,
}

/// Flags that win over the settings' `[coverage]`.
#[derive(clap::Args)]
#[command(next_help_heading = "Choosing tests (by default the fewest that cover every edge)")]
pub(crate) struct Expectations {
    /// One test for every variant that has none
    #[arg(long, group = "selector")]
    all_variants: bool,
    /// One test for each cluster
    #[arg(long, group = "selector")]
    pub(crate) per_cluster: bool,
    /// The fewest tests that bring a level up to a share, such as sessions=0.8
    #[arg(long, group = "selector", value_name = "LEVEL=SHARE", value_parser = level_share)]
    target: Option<(Level, f64)>,
    /// The N tests that close the gaps of most users
    #[arg(long, group = "selector", value_name = "N")]
    best: Option<usize>,
    /// These variants, as ticked in the report
    #[arg(long, group = "selector", value_name = "ID,...", value_delimiter = ',')]
    pick: Vec<VariantId>,
    /// Stop at this many tests [default: 50]
    #[arg(long, value_name = "N")]
    max_tests: Option<usize>,
    /// Exit with status 1 below this share, such as edges=0.8; repeatable
    #[arg(long, value_name = "LEVEL=SHARE", value_parser = level_share)]
    fail_under: Vec<(Level, f64)>,
}

fn level_share(text: &str) -> Result<(Level, f64), String> {
    let (level, share) =
        text.split_once('=').ok_or("write it as LEVEL=SHARE, such as edges=0.8")?;
    let (number, whole) = share.strip_suffix('%').map_or((share, 1.0), |percent| (percent, 100.0));
    let number: f64 =
        number.parse().map_err(|_| format!("{share:?} is not a share, such as 0.8 or 80%"))?;
    Ok((choice(&level.replace('-', "_")).map_err(|error| error.to_string())?, number / whole))
}

impl Expectations {
    pub(crate) fn apply(&self, config: &mut Config) {
        let chosen = [
            self.all_variants.then_some(Strategy::Variants),
            self.target.map(|(level, share)| Strategy::Target { level, share }),
            self.best.map(Strategy::Best),
            (!self.pick.is_empty()).then(|| Strategy::Picked(self.pick.clone())),
        ];
        if let Some(strategy) = chosen.into_iter().flatten().next() {
            config.select = strategy;
        }
        // Asking for a number of tests, or naming them, lifts the default limit.
        config.max_tests =
            self.max_tests.unwrap_or(config.max_tests.max(self.best.unwrap_or(self.pick.len())));
        config.thresholds.extend(self.fail_under.iter().copied());
    }
}
