//! Metrics of a test's duration, age and edits.

use super::column::deviations;
use super::{Observation, Signal, Subject, TestMetric, decay, measure_each};

const SECONDS_PER_DAY: f64 = 86_400.0;

/// How long it takes beside the other tests, and how its last run differed from its usual one.
#[derive(Debug, Clone, Copy)]
pub struct Duration;

impl TestMetric for Duration {
    fn signals(&self) -> Vec<Signal> {
        vec![Signal::new("duration", 0.6), Signal::new("change in duration", -0.1)]
    }

    /// Its last duration.
    fn memory(&self) -> usize {
        1
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        memory[0] = result.seconds.unwrap_or(0.0);
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        measure_each(suite, rows, |&Subject { memory, seconds, relative_seconds, .. }| {
            let change = if memory[0] > 0.0 { (memory[0] / seconds).ln() } else { 0.0 };
            [relative_seconds.ln() / 4.0, change / 2.0]
        });
    }

    fn reason(&self, subject: &Subject<'_>, _row: &[f64]) -> Option<String> {
        let times = subject.relative_seconds;
        (times >= 2.0).then(|| format!("takes {times:.0} times as long as the median test"))
    }
}

/// How new it is: by its runs, and by its creation date where the list gives one.
#[derive(Debug, Clone, Copy)]
pub struct Age;

fn days_old(subject: &Subject<'_>) -> Option<f64> {
    Some(subject.today?.saturating_sub(subject.test.created?).max(0) as f64 / SECONDS_PER_DAY)
}

impl TestMetric for Age {
    fn signals(&self) -> Vec<Signal> {
        vec![
            Signal::new("never run", 0.6),
            Signal::new("few runs", 0.5),
            Signal::new("age in runs", -0.4),
            Signal::new("created lately", 0.5),
        ]
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        measure_each(suite, rows, |subject @ &Subject { runs, age, .. }| {
            let lately = days_old(subject).map_or(0.0, |days| 30.0 / (30.0 + days));
            [f64::from(runs == 0), 1.0 / (runs + 1) as f64, (age as f64).ln_1p() / 4.0, lately]
        });
    }

    fn reason(&self, subject: &Subject<'_>, _row: &[f64]) -> Option<String> {
        match (subject.runs, days_old(subject)) {
            (0, _) => Some("has never run".into()),
            (_, Some(..30.0)) => Some("is among the newest tests".into()),
            (runs @ 2..=5, _) => Some(format!("has run only {runs} times")),
            _ => None,
        }
    }
}

/// How often its own file was changed in its last ten runs or so.
#[derive(Debug, Clone, Copy)]
pub struct RecentEdits;

impl TestMetric for RecentEdits {
    fn signals(&self) -> Vec<Signal> {
        vec![Signal::new("changed lately", 0.26)]
    }

    fn memory(&self) -> usize {
        1
    }

    fn record(&self, memory: &mut [f64], result: &Observation) {
        decay(&mut memory[0], f64::from(result.was_changed), 0.1);
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        let deviations = deviations(suite.iter().map(|subject| Some(10.0 * subject.memory[0])));
        rows.iter_mut().zip(deviations).for_each(|(row, value)| row[0] = value.asinh());
    }

    fn reason(&self, _subject: &Subject<'_>, row: &[f64]) -> Option<String> {
        (row[0] > 0.5).then(|| "is in a file that changed lately".into())
    }
}
