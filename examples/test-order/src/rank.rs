//! `rank`.

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use common::Files;
use hoeffding::prioritize::{Limits, MemoryStore, Objective, Plan, Shard, weigh};
use serde::Serialize;

use crate::code::{Code, Described};
use crate::outputs::Outputs;
use crate::{Aim, input, spell_seconds};

#[derive(Debug, Args)]
pub(crate) struct Rank {
    /// The history; with --tests it need not exist yet
    #[arg(long, value_name = "FILE")]
    history: PathBuf,
    /// Today's tests: a runner's list, a table, or one id a line [default: all in the history]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// [default: time with a budget, otherwise position]
    #[arg(long, value_enum)]
    objective: Option<Aim>,
    /// Weigh the tests that match, as in '*Payment*=5'; repeatable
    #[arg(long, value_name = "PATTERN=WEIGHT", value_parser = parse_risk)]
    risk: Vec<(String, f64)>,
    /// How many tests the summary shows
    #[arg(long, value_name = "TESTS", default_value_t = 20)]
    show: usize,
    #[command(flatten)]
    code: Code,
    #[command(flatten)]
    cut: Cut,
    #[command(flatten)]
    outputs: Outputs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Selection")]
struct Cut {
    /// The time there is, such as 90s, 20m or 16h
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    budget: Option<f64>,
    /// The most tests
    #[arg(long)]
    count: Option<usize>,
    /// The largest share of the tests, from 0 to 1
    #[arg(long)]
    share: Option<f64>,
    /// Leave out tests with a lower risk weight
    #[arg(long, value_name = "WEIGHT")]
    min_risk: Option<f64>,
    /// Leave out tests whose coverage misses the changed files, if it knows them all
    #[arg(long)]
    changed_only: bool,
    /// Take the tests that match, even beyond the limits; repeatable
    #[arg(long, value_name = "PATTERN")]
    must_run: Vec<String>,
    /// Split the selection evenly by time, and keep one part; --budget then holds for each
    #[arg(long, value_name = "2/4")]
    shard: Option<Shard>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    runs: u64,
    objective: Objective,
    budget: Option<f64>,
    shard: Option<Shard>,
    changed_files: Option<usize>,
    tests_with_coverage: usize,
    /// The changed files that kept `--changed-only` from leaving tests out.
    unmapped_changes: Vec<String>,
    #[serde(flatten)]
    plan: Plan,
    #[serde(skip)]
    show: usize,
}

impl Rank {
    pub(crate) fn run(self) -> Result<Summary> {
        let listed = self.tests.as_deref().map(input::tests).transpose()?;
        let ranker = match (self.history.exists(), &listed) {
            (true, _) => input::with_history(&self.history, |history| input::ranker(history))?,
            (false, Some(_)) => input::ranker(&mut MemoryStore::default())?,
            (false, None) => {
                bail!("there is no {}; record a run, or give --tests", self.history.display())
            }
        };
        let mut tests = listed.map_or_else(|| ranker.known_tests(), |listed| ranker.expand(listed));
        self.risk.iter().try_for_each(|(pattern, risk)| weigh(&mut tests, pattern, *risk))?;
        let inputs = || [&self.history].into_iter().chain(&self.tests).chain(self.code.inputs());
        let outputs = self.outputs.paths();
        let Described { changed_files, tests_with_coverage, mut unmapped_changes } =
            self.code.describe(&mut tests, &Vec::from_iter(inputs().chain(&outputs)))?;
        unmapped_changes.retain(|_| self.cut.changed_only);

        let (budget, shard) = (self.cut.budget, self.cut.shard);
        let usual = if budget.is_some() { Aim::Time } else { Aim::Position };
        let objective = self.objective.unwrap_or(usual).into();
        let mut limits = self.cut.limits();
        limits.whole_holders = self.outputs.for_runners().any(|(it, _)| it.takes_whole_holders());
        let plan = limits.select(ranker.rank(&tests, objective)?)?;
        self.outputs.write(&plan, ranker.runs(), Files::reading(inputs()))?;
        if self.history.exists() || changed_files.is_some() {
            let place = input::working_folder()?;
            input::with_history(&self.history, |history| {
                Ok(history.keep_ranked(&place.to_string_lossy(), &tests)?)
            })?;
        }
        Ok(Summary {
            runs: ranker.runs(),
            objective,
            budget,
            shard,
            changed_files,
            tests_with_coverage,
            unmapped_changes,
            plan,
            show: self.show,
        })
    }
}

impl Cut {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.seconds, limits.count, limits.share) = (self.budget, self.count, self.share);
        (limits.min_risk, limits.changed_only) = (self.min_risk, self.changed_only);
        (limits.must_run, limits.shard) = (self.must_run.clone(), self.shard);
        limits
    }
}

fn parse_risk(text: &str) -> Result<(String, f64)> {
    let (pattern, weight) = text.rsplit_once('=').context("write it as PATTERN=WEIGHT")?;
    Ok((pattern.into(), weight.parse()?))
}

fn parse_seconds(text: &str) -> Result<f64> {
    let advice = "write it as 90s, 20m or 16h";
    let units = [("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let split =
        |(name, seconds)| Some(text.strip_suffix(name)?.trim().parse::<f64>().ok()? * seconds);
    units.into_iter().find_map(split).context(advice)
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Plan { selected, remainder, seconds, expected_share, on_other_shards, .. } = &self.plan;
        writeln!(f, "Order  Chance      Time  Test")?;
        for (place, ranked) in (1..).zip(selected).take(self.show) {
            let (chance, time) = (100.0 * ranked.probability, ranked.seconds.map(spell_seconds));
            let (time, id, reason) = (time.unwrap_or_default(), &ranked.test.id, &ranked.reason);
            writeln!(
                f,
                "{place:>5}  {chance:>5.1}%  {time:>8}  {}: {}",
                common::one_line(id),
                common::one_line(reason)
            )?;
        }
        if selected.len() > self.show {
            writeln!(f, "       and {} more", selected.len() - self.show)?;
        }
        let (all, new) = (
            selected.len() + remainder.len(),
            selected.iter().chain(remainder).filter(|r| r.is_new).count(),
        );
        let time = seconds
            .map(|seconds| format!(", about {}", spell_seconds(seconds)))
            .unwrap_or_default();
        write!(
            f,
            "Selected {} of {}{time}; {new} never run; learned from {}",
            selected.len(),
            common::counted(all, "test"),
            common::counted(self.runs, "run")
        )?;
        if let Some(files) = self.changed_files {
            write!(f, "\nThe change has {}", common::counted(files, "file"))?;
        }
        if let Some(Shard { number, of }) = self.shard {
            write!(
                f,
                "\nThis is shard {number} of {of}; the others run {}",
                common::counted(on_other_shards, "test")
            )?;
        }
        if remainder.len() > *on_other_shards {
            write!(
                f,
                "\nThe selection is expected to catch {:.0}% of the failures",
                100.0 * expected_share
            )?;
        }
        if let [first, others @ ..] = &self.unmapped_changes[..] {
            let more = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            write!(
                f,
                "\nNo coverage shows what uses {}{more}, so any test may be affected",
                common::one_line(first)
            )?;
        }
        if self.budget.zip(*seconds).is_some_and(|(budget, seconds)| seconds > budget * 1.001) {
            write!(f, "\nThe tests that must run exceed the budget")?;
        }
        if new == all && all > 0 && self.runs > 0 {
            write!(
                f,
                "\nThe history knows none of these tests; check that the list has the reports' ids"
            )?;
        }
        Ok(())
    }
}
