//! Replays each history with priors that were fitted to the other histories alone.

use std::fs::File;
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use hoeffding::prioritize::metric::{self, Observation, Signal, Subject, TestMetric};
use hoeffding::prioritize::results::{VerdictWords, read_runs};
use hoeffding::prioritize::{HistoryStore, MemoryStore, Ranker, Run, Verdict, replay};

const STEPS: usize = 150;
const STEP_SIZE: f64 = 0.5;
const RIDGE: f64 = 0.01;

/// A test before a run that had a failure.
struct Lesson {
    /// Its signals, and 1 for the intercept.
    row: Vec<f64>,
    failed: bool,
    weight: f64,
}

fn main() -> Result<()> {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    ensure!(paths.len() > 1, "usage: leave-one-out HISTORY.csv HISTORY.csv...");
    let mut histories = Vec::new();
    for path in &paths {
        let reports = read_runs(File::open(path)?, &VerdictWords::default())?;
        histories.push(Vec::from_iter(reports.chunks(1).map(Run::from_reports)));
    }
    let lessons = histories.iter().map(|runs| lessons(runs)).collect::<Result<Vec<_>>>()?;

    println!("| History | APFD | Left out | Heuristic | APFDc | Left out | Heuristic |");
    for (left_out, (path, runs)) in paths.iter().zip(&histories).enumerate() {
        let others = lessons.iter().enumerate().filter(|&(history, _)| history != left_out);
        let mut priors = fit(&Vec::from_iter(others.flat_map(|(_, it)| it))).into_iter();
        let refitted = metric::standard([]).into_iter().map(|metric| {
            let priors = priors.by_ref().take(metric.signals().len()).collect();
            Box::new(Refitted { metric, priors }) as _
        });
        let mut history = MemoryStore::default();
        runs.iter().try_for_each(|run| history.record(run).map(drop))?;
        let mut replay_with = |metrics| {
            replay(&mut history, &mut Ranker::new(metrics)?, 0.5, |_, _| ControlFlow::Continue(()))
        };
        let (usual, unseen) =
            (replay_with(metric::standard([]))?, replay_with(refitted.collect())?);
        let figures = [
            [&usual.by_position, &unseen.by_position, &usual.heuristic_by_position]
                .map(|it| it.quality.apfd),
            [&usual.by_time, &unseen.by_time, &usual.heuristic_by_time].map(|it| it.quality.apfdc),
        ];
        let figures = Vec::from_iter(figures.as_flattened().iter().map(|it| format!("{it:.4}")));
        println!("| {path} | {} |", figures.join(" | "));
    }
    Ok(())
}

/// Every history weighs the same, and so do the failures and the passes of each of its runs.
fn lessons(runs: &[Run]) -> Result<Vec<Lesson>> {
    let (mut ranker, mut lessons) = (Ranker::new(metric::standard([]))?, Vec::new());
    for run in runs {
        let failed: Vec<_> = run.executed().map(|it| it.verdict == Verdict::Failed).collect();
        let sizes = [false, true].map(|side| failed.iter().filter(|&&it| it == side).count());
        if !sizes.contains(&0) {
            let features = ranker.features(run.executed().map(|result| &result.test));
            lessons.extend(features.rows().zip(failed).map(|(row, failed)| {
                let weight = 1.0 / sizes[usize::from(failed)] as f64;
                Lesson { row: [row, &[1.0]].concat(), failed, weight }
            }));
        }
        ranker.learn(run)?;
    }
    let total: f64 = lessons.iter().map(|lesson| lesson.weight).sum();
    lessons.iter_mut().for_each(|lesson| lesson.weight /= total);
    Ok(lessons)
}

/// A logistic regression, by gradient descent with momentum.
fn fit(lessons: &[&Lesson]) -> Vec<f64> {
    let total: f64 = lessons.iter().map(|lesson| lesson.weight).sum();
    let mut weights = vec![0.0; lessons.first().map_or(0, |lesson| lesson.row.len())];
    let mut velocity = weights.clone();
    for _ in 0..STEPS {
        velocity.iter_mut().zip(&weights).for_each(|(v, w)| *v = 0.8 * *v + RIDGE * w);
        for Lesson { row, failed, weight } in lessons {
            let log_odds: f64 = row.iter().zip(&weights).map(|(x, w)| x * w).sum();
            let error =
                2.0 * weight / total * (1.0 / (1.0 + (-log_odds).exp()) - f64::from(*failed));
            velocity.iter_mut().zip(row).for_each(|(v, x)| *v += error * x);
        }
        weights.iter_mut().zip(&velocity).for_each(|(w, v)| *w -= STEP_SIZE * v);
    }
    weights
}

/// A metric with other priors.
struct Refitted {
    metric: Box<dyn TestMetric>,
    priors: Vec<f64>,
}

impl TestMetric for Refitted {
    fn signals(&self) -> Vec<Signal> {
        let signals = self.metric.signals().into_iter().zip(&self.priors);
        signals.map(|(signal, &prior)| Signal::new(signal.name, prior)).collect()
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        self.metric.measure(suite, rows);
    }

    fn memory(&self) -> usize {
        self.metric.memory()
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        self.metric.record(memory, result);
    }
}
