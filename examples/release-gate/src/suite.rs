//! Orders the tests, runs them, and remembers the results.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use anyhow::{Result, anyhow, ensure};
use common::Files;
use depsched::Task;
use depsched::plan::EarlyFeedback;
use depsched::run::{Executor, Failure, Job, Notice, Run, RunConfig, RunFolder, Runner};
use hoeffding::prioritize::{
    self, HistoryStore, Limits, Objective, Ranked, Ranker, Test, TestResult, Verdict,
};
use regkit_suite::Client;
use testgen_postman::plan::Plan;

/// Runs each of depsched's tasks as the suite's test of that id, in this process.
struct InProcess<'a> {
    plan: &'a Plan,
    runner: regkit_suite::Runner,
    client: Client,
    ended: Vec<Notice>,
}

impl Executor for InProcess<'_> {
    fn name(&self) -> &str {
        "suite"
    }

    /// A test takes a fraction of a second, so it has ended by the time this returns.
    fn start(&mut self, job: Job<'_>) -> io::Result<()> {
        let test = self.plan.tests.iter().find(|test| test.id == job.task.id);
        let outcome = self.runner.run(test.ok_or(io::ErrorKind::NotFound)?, &mut self.client);
        fs::write(job.log, outcome.failure.as_ref().map_or("passed".into(), ToString::to_string))?;
        let failure = outcome.failure.map(|failure| Failure::Check(failure.cause.to_string()));
        self.ended.push(Notice::Began { job: job.name.into(), place: "this process".into() });
        self.ended.push(Notice::Ended { job: job.name.into(), failure });
        Ok(())
    }

    fn wait(&mut self, _: Duration) -> io::Result<Vec<Notice>> {
        Ok(std::mem::take(&mut self.ended))
    }

    fn cancel(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn order(
    plan: &Plan,
    history: &mut dyn HistoryStore,
    budget: f64,
) -> Result<prioritize::Plan> {
    let today = plan.tests.iter().map(|planned| {
        let mut test = Test::new(&planned.id);
        test.estimate = Some(0.05 * planned.steps.len() as f64);
        test
    });
    let mut limits = Limits::default();
    limits.seconds = Some(budget);
    let order =
        limits.select(Ranker::open(history)?.rank(&today.collect::<Vec<_>>(), Objective::Time)?)?;
    ensure!(!order.selected.is_empty(), "no test fits in {budget} seconds; raise --budget");
    Ok(order)
}

pub(crate) fn run(plan: &Plan, order: &prioritize::Plan, server: &str, out: &Path) -> Result<Run> {
    let executor = InProcess {
        plan,
        runner: regkit_suite::Runner::new(plan, server)?.values(plan.recorded()),
        client: Client::new(server).map_err(|error| anyhow!(error))?,
        ended: Vec::new(),
    };
    let task = |ranked: &Ranked| {
        // The command only shows in the report, as the way to run this test again.
        let command = format!("suite-run suite {}", ranked.test.id);
        let mut task =
            Task::new(&ranked.test.id).running(command).lasting(ranked.seconds.unwrap_or(1.0));
        task.failure_chance = ranked.probability;
        task
    };
    let mut config = RunConfig::default();
    config.fresh = true;
    let (tasks, folder) = (order.selected.iter().map(task).collect(), out.join("run"));
    Files::without_inputs().delegate(&RunFolder::new(&folder).reports(), || {
        Ok(Runner::new(config)
            .executor(executor)
            .policy(EarlyFeedback)
            .run_and_report(&tasks, &folder)?)
    })
}

pub(crate) fn record(run: &Run, history: &mut dyn HistoryStore) -> Result<()> {
    let results = run.tasks.iter().map(|task| {
        TestResult::new(
            &task.heading.id,
            if task.state.has_passed() { Verdict::Passed } else { Verdict::Failed },
            task.seconds(),
        )
    });
    history
        .record(&prioritize::Run::new(UNIX_EPOCH.elapsed()?.as_millis().to_string(), results))?;
    Ok(())
}
