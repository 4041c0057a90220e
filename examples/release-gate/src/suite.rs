//! Orders the tests, runs them, and remembers the results.

use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Result, ensure};
use common::Files;
use depsched::Task;
use depsched::plan::EarlyFeedback;
use depsched::run::{Run, RunConfig, RunFolder, Runner};
use hoeffding::prioritize::{
    self, HistoryStore, Limits, Objective, Ranked, Ranker, Test, TestResult, Verdict,
};
use testgen_postman::Postman;
use testgen_postman::plan::Plan;

/// Values reach the shell through its environment, so none can become code.
const NEWMAN: &str = r#"newman run "$COLLECTION" -e "$SECRETS" --env-var "baseUrl=$SERVER" --folder "$TEST" --color off"#;

pub(crate) fn order(
    plan: &Plan,
    history: &mut dyn HistoryStore,
    budget: f64,
) -> Result<prioritize::Plan> {
    let today = plan.tests.iter().map(|planned| {
        let mut test = Test::new(&planned.id);
        test.estimate = Some(2.0 + 0.1 * planned.steps.len() as f64);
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
    // The credentials stay out of the folder that gets published.
    let secrets = tempfile::NamedTempFile::new()?;
    std::fs::write(&secrets, Postman::default().secrets(plan))?;
    let collection = std::path::absolute(out.join("collection.json"))?;
    let task = |ranked: &Ranked| {
        let mut task = Task::new(&ranked.test.id)
            .running(NEWMAN)
            .with_env("COLLECTION", &collection)
            .with_env("SECRETS", secrets.path())
            .with_env("SERVER", server)
            .with_env("TEST", &ranked.test.id)
            .lasting(ranked.seconds.unwrap_or(1.0));
        task.failure_chance = ranked.probability;
        task
    };
    let mut config = RunConfig::default();
    config.fresh = true;
    let (tasks, folder) = (order.selected.iter().map(task).collect(), out.join("run"));
    Files::without_inputs().delegate(&RunFolder::new(&folder).reports(), || {
        Ok(Runner::new(config).policy(EarlyFeedback).run_and_report(&tasks, &folder)?)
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
