//! Fitting the signals' priors to past runs.

use std::collections::HashSet;

use anyhow::Result;
use hoeffding::prioritize::metric::{self, Observation, Signal, Subject, TestMetric};
use hoeffding::prioritize::{Ranker, Run, Verdict};

/// About this many of a run's passes stand for all of them, and as many of its failures.
const SAMPLE: usize = 100;
const STEPS: usize = 150;
const STEP_SIZE: f64 = 0.5;
const RIDGE: f64 = 0.01;

/// A test before a run that had a failure.
pub(crate) struct Lesson {
    /// Its signals, and 1 for the intercept.
    row: Vec<f64>,
    failed: bool,
    weight: f64,
}

/// One project's lessons, which weigh 1 in all. The failures and the passes of each run weigh the
/// same. With `only_new`, tests that were already failing are left out, and so is the first run.
pub(crate) fn lessons(histories: &[Vec<Run>], only_new: bool) -> Result<Vec<Lesson>> {
    let mut lessons = Vec::new();
    for runs in histories {
        let (mut ranker, mut failing) = (Ranker::new(metric::standard([]))?, HashSet::new());
        for run in runs {
            let features = ranker.features(run.executed().map(|result| &result.test));
            let mut sides = [Vec::new(), Vec::new()];
            for (result, row) in run.executed().zip(features.rows()) {
                let (id, failed) = (&result.test.id, result.verdict == Verdict::Failed);
                let was_failing = if failed { !failing.insert(id) } else { failing.remove(id) };
                if !(only_new && (was_failing || ranker.runs() == 0)) {
                    sides[usize::from(failed)].push(row);
                }
            }
            if sides.iter().all(|rows| !rows.is_empty()) {
                lessons.extend(of_run(&sides));
            }
            ranker.learn(run)?;
        }
    }
    let total: f64 = lessons.iter().map(|lesson| lesson.weight).sum();
    lessons.iter_mut().for_each(|lesson| lesson.weight /= total);
    Ok(lessons)
}

/// Takes the rows of the passes and of the failures. Only the order within a run matters, so rows
/// count from the middle between the two sides.
fn of_run(sides: &[Vec<&[f64]>; 2]) -> Vec<Lesson> {
    let mut lessons = Vec::new();
    for (rows, failed) in sides.iter().zip([false, true]) {
        let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE));
        let weight = 1.0 / sample.len() as f64;
        lessons.extend(sample.map(|row| Lesson { row: row.to_vec(), failed, weight }));
    }
    for signal in 0..lessons[0].row.len() {
        let middle: f64 = lessons.iter().map(|it| 0.5 * it.weight * it.row[signal]).sum();
        lessons.iter_mut().for_each(|lesson| lesson.row[signal] -= middle);
    }
    lessons.iter_mut().for_each(|lesson| lesson.row.push(1.0));
    lessons
}

/// A logistic regression, by gradient descent with momentum. `bound` gives the nearest allowed
/// value for the weight at a place.
pub(crate) fn fit(lessons: &[&Lesson], bound: impl Fn(usize, f64) -> f64) -> Vec<f64> {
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
        for (place, (weight, velocity)) in weights.iter_mut().zip(&velocity).enumerate() {
            *weight = bound(place, *weight - STEP_SIZE * velocity);
        }
    }
    weights
}

/// The standard metrics, with these priors for their signals.
pub(crate) fn with_priors(priors: &[f64]) -> Vec<Box<dyn TestMetric>> {
    let mut priors = priors.iter().copied();
    let refitted = metric::standard([]).into_iter().map(|metric| {
        let priors = priors.by_ref().take(metric.signals().len()).collect();
        Box::new(Refitted { metric, priors }) as _
    });
    refitted.collect()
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
