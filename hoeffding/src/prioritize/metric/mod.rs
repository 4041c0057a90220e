//! What a ranker knows about each test before a run.
//!
//! A metric of your own takes a few lines:
//!
//! ```
//! use hoeffding::prioritize::Ranker;
//! use hoeffding::prioritize::metric::{self, Signal, Subject, TestMetric};
//!
//! struct EndToEnd;
//!
//! impl TestMetric for EndToEnd {
//!     fn signals(&self) -> Vec<Signal> {
//!         vec![Signal::new("end to end", 0.5)]
//!     }
//!
//!     fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
//!         for (subject, row) in suite.iter().zip(rows) {
//!             row[0] = f64::from(subject.test.id.starts_with("e2e"));
//!         }
//!     }
//! }
//!
//! let mut metrics = metric::standard([]);
//! metrics.push(Box::new(EndToEnd));
//! let ranker = Ranker::new(metrics)?;
//! # Ok::<(), hoeffding::ConfigError>(())
//! ```

mod column;
mod name;
mod results;
mod time;

pub use column::Column;
pub(super) use column::code;
pub(super) use name::words;
pub use name::{NameUniqueness, Siblings};
pub use results::{FailureRates, Flakiness, LastResult, NewFailures};
pub use time::{Age, Duration, RecentEdits};

use super::{Test, Verdict};

/// One value that a metric gives for each test. It should lie around −1 to 1.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Signal {
    /// Rename it when its meaning changes, so that checkpoints are rebuilt.
    pub name: String,
    /// What a value of 1 adds to the log-odds of failing, until the history shows better.
    pub prior: f64,
}

impl Signal {
    /// A `prior` of 0 leaves everything to be learned.
    pub fn new(name: impl Into<String>, prior: f64) -> Self {
        Self { name: name.into(), prior }
    }
}

/// A test that is about to run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Subject<'a> {
    /// What today's list says.
    pub test: &'a Test,
    /// What this metric has kept for it; zeros at first.
    pub memory: &'a [f64],
    /// How often it has run.
    pub runs: u64,
    /// The suite's runs since its own first one, that included.
    pub age: u64,
    /// Its expected duration: measured, or estimated, or the suite's median.
    pub seconds: f64,
    /// Its expected duration over the suite's median.
    pub relative_seconds: f64,
    /// The latest date in the history or the list, in seconds since 1970.
    pub today: Option<i64>,
}

/// A test's result in a run that has ended. It is never a skip.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Observation {
    /// How it ended.
    pub verdict: Verdict,
    /// How long it took.
    pub seconds: Option<f64>,
    /// How often it had run before.
    pub earlier_runs: u64,
    /// How many tests failed in this run.
    pub failures_in_run: usize,
    /// Whether it failed, and had not failed the time before.
    pub is_new_failure: bool,
    /// How many failures of this run are new.
    pub new_failures_in_run: usize,
    /// Whether its own file was part of the run's change.
    pub was_changed: bool,
}

impl Observation {
    /// Whether it failed for good. A pass on a retry found no fault.
    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Failed
    }
}

/// Folds each test's results into a few numbers, and gives the model signals from them.
///
/// A run is measured before it is recorded, so a metric cannot see the result that it predicts.
pub trait TestMetric: Send + Sync {
    /// The values that it gives for each test.
    fn signals(&self) -> Vec<Signal>;

    /// Fills each test's row with one value for each signal. Rows start as zeros.
    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]);

    /// How many numbers it keeps for each test.
    fn memory(&self) -> usize {
        0
    }

    /// Folds a result into the test's numbers.
    fn record(&self, _memory: &mut [f64], _result: &Observation) {}

    /// Says in a few words what it knows about a test, given that test's row.
    fn reason(&self, _subject: &Subject<'_>, _row: &[f64]) -> Option<String> {
        None
    }
}

/// Every built-in metric, and a [`Column`] for each of the user's own `columns`.
pub fn standard<'a>(columns: impl IntoIterator<Item = &'a str>) -> Vec<Box<dyn TestMetric>> {
    let mut metrics: Vec<Box<dyn TestMetric>> = vec![
        Box::new(LastResult),
        Box::new(FailureRates),
        Box::new(Flakiness),
        Box::new(Duration),
        Box::new(Age),
        Box::new(NameUniqueness),
        Box::new(NewFailures),
        Box::new(RecentEdits),
        Box::new(Siblings),
    ];
    metrics.extend(Column::standard(columns).map(|column| Box::new(column) as _));
    metrics
}

/// Fills each row with a function of its own test.
fn measure_each<const N: usize>(
    suite: &[Subject<'_>],
    rows: &mut [&mut [f64]],
    values: impl Fn(&Subject<'_>) -> [f64; N],
) {
    suite.iter().zip(rows).for_each(|(subject, row)| row.copy_from_slice(&values(subject)));
}

/// Moves an exponential average towards a value.
fn decay(average: &mut f64, value: f64, speed: f64) {
    *average += speed * (value - *average);
    // Arithmetic on numbers near the smallest float is very slow.
    if average.abs() < 1e-30 {
        *average = 0.0;
    }
}
