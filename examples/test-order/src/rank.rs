//! `rank`.

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use common::Files;
use hoeffding::prioritize::results::read_coverage;
use hoeffding::prioritize::{
    CodeFacts, Limits, MemoryStore, Objective, Plan, Runner, Test, read_tests, weigh,
};
use serde::Serialize;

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
#[command(next_help_heading = "Code")]
struct Code {
    /// JaCoCo, Cobertura or LCOV reports, or folders of them, each named after its test
    #[arg(long, value_name = "PATH", num_args = 1..)]
    coverage: Vec<PathBuf>,
    /// The output of `git log --numstat`
    #[arg(long, value_name = "FILE")]
    git_log: Option<PathBuf>,
    /// The output of `git diff --name-only`
    #[arg(long, value_name = "FILE")]
    changed: Option<PathBuf>,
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
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
struct Outputs {
    /// For cargo nextest run --tool-config-file order:$PWD/FILE -E 'not group(@tool:order:later)'
    #[arg(long, value_name = "FILE")]
    nextest: Option<PathBuf>,
    /// For pytest @FILE
    #[arg(long, value_name = "FILE")]
    pytest: Option<PathBuf>,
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

#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    runs: u64,
    objective: Objective,
    budget: Option<f64>,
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
        let listed = self.tests.as_deref().map(|path| input::read(path, read_tests)).transpose()?;
        let ranker = match (self.history.exists(), &listed) {
            (true, _) => input::with_history(&self.history, |history| input::ranker(history))?,
            (false, Some(_)) => input::ranker(&mut MemoryStore::default())?,
            (false, None) => {
                bail!("there is no {}; record a run, or give --tests", self.history.display())
            }
        };
        let mut tests = listed.unwrap_or_else(|| ranker.known_tests());
        self.risk.iter().try_for_each(|(pattern, risk)| weigh(&mut tests, pattern, *risk))?;
        let (tests_with_coverage, mut unmapped_changes) = self.code.describe(&mut tests)?;
        unmapped_changes.retain(|_| self.cut.changed_only);

        let files = Files::reading([&self.history])
            .and_reading(&self.tests)
            .and_reading(&self.code.coverage)
            .and_reading(&self.code.git_log)
            .and_reading(&self.code.changed);
        let budget = self.cut.budget;
        let usual = if budget.is_some() { Aim::Time } else { Aim::Position };
        let objective = self.objective.unwrap_or(usual).into();
        let plan = self.cut.limits().select(ranker.rank(&tests, objective)?)?;
        self.outputs.write(&plan, ranker.runs(), files)?;
        Ok(Summary {
            runs: ranker.runs(),
            objective,
            budget,
            tests_with_coverage,
            unmapped_changes,
            plan,
            show: self.show,
        })
    }
}

impl Code {
    /// Returns how many tests have coverage, and the unmapped changes.
    fn describe(&self, tests: &mut [Test]) -> Result<(usize, Vec<String>)> {
        let mut facts = CodeFacts::default();
        let reports = |names: &mut Vec<String>| {
            names.retain(|name| input::has_extension(name, &["xml", "info", "lcov"]));
        };
        for path in input::files(&self.coverage, reports)? {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let all = input::read(&path, read_coverage)?;
            for coverage in &all {
                facts.add_coverage(&coverage.name, coverage);
                if all.len() == 1 {
                    facts.add_coverage(&stem, coverage);
                }
            }
        }
        self.git_log.iter().try_for_each(|path| input::read(path, |log| facts.read_log(log)))?;
        self.changed
            .iter()
            .try_for_each(|path| input::read(path, |diff| facts.read_changes(diff)))?;
        let covered = facts.describe(tests);
        ensure!(
            covered > 0 || self.coverage.is_empty(),
            "no coverage belongs to a test; name each report, or each TN line in LCOV, after its test"
        );
        Ok((covered, facts.unmapped_changes(tests).into_iter().map(Into::into).collect()))
    }
}

impl Cut {
    fn limits(self) -> Limits {
        let mut limits = Limits::default();
        (limits.seconds, limits.count, limits.share) = (self.budget, self.count, self.share);
        (limits.min_risk, limits.changed_only) = (self.min_risk, self.changed_only);
        limits.must_run = self.must_run;
        limits
    }
}

impl Outputs {
    fn write(self, plan: &Plan, runs: u64, mut files: Files) -> Result<()> {
        let ctest = self.ctest.map(|build| build.join("test-order/CTestTestfile.cmake"));
        let runners = [Runner::Nextest, Runner::Pytest, Runner::TestNg, Runner::CTest];
        for (path, runner) in
            [self.nextest, self.pytest, self.testng, ctest].into_iter().zip(runners)
        {
            path.map_or(Ok(()), |path| {
                files.add_as(&format!("{runner:?} order"), path, plan.export(runner)?)
            })?;
        }
        if let Some(path) = self.checklist {
            files.add_as(
                "checklist",
                path,
                plan.to_checklist(&format!("Checklist for run {}", runs + 1))?,
            )?;
        }
        self.plan.map_or(Ok(()), |path| files.add_as("plan", path, plan.to_csv()?))?;
        files.commit()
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
        let Plan { selected, remainder, seconds, expected_share, .. } = &self.plan;
        writeln!(f, "Order  Chance      Time  Test")?;
        for (place, ranked) in (1..).zip(selected).take(self.show) {
            let (chance, time) = (100.0 * ranked.probability, ranked.seconds.map(spell_seconds));
            let (time, id, reason) = (time.unwrap_or_default(), &ranked.test.id, &ranked.reason);
            writeln!(
                f,
                "{place:>5}  {chance:>5.1}%  {time:>8}  {}: {reason}",
                common::one_line(id)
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
        if !remainder.is_empty() {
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
