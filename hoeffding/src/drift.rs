//! Noticing that a stream has changed.

use serde::{Deserialize, Serialize};

use crate::ConfigError;
use crate::math::Moments;
use crate::saved::{Saved, State};
use crate::setting;

/// Values in the smallest bucket.
const BLOCK: f64 = 8.0;
/// Blocks between two searches for a change.
const BLOCKS_PER_SEARCH: u8 = 4;
/// Buckets of one size that are kept before the oldest two merge.
const BUCKETS_PER_SIZE: usize = 5;
/// Enough for a window of 20 million values, beyond which the oldest are forgotten.
const MAX_BUCKETS: usize = 96;

/// The direction in which a stream's mean has moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Drift {
    /// Recent values are higher.
    Rise,
    /// Recent values are lower.
    Fall,
}

/// ADWIN, the adaptive window of Bifet and Gavaldà (2007).
///
/// It keeps the longest recent stretch of a stream in which the mean has not changed, in about
/// 2 kB. Its bound is meant for values from 0 to 1, such as a model's errors.
///
/// ```
/// use hoeffding::{Adwin, Drift};
///
/// let mut errors = Adwin::new(0.002)?;
/// for row in 0..1000 {
///     assert_eq!(errors.push(f64::from(row % 10 == 0))?, None);
/// }
/// let drift = (0..100).find_map(|_| errors.push(1.0).transpose());
/// assert_eq!(drift, Some(Ok(Drift::Rise)));
/// # Ok::<(), hoeffding::ConfigError>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Adwin(Saved<Window>);

impl Adwin {
    /// `delta` is the accepted chance of a false alarm; 0.002 is usual.
    pub fn new(delta: f64) -> Result<Self, ConfigError> {
        setting::chance("delta", delta).map(|()| Self(Saved(Window::new(delta))))
    }

    /// Adds a value from 0 to 1. If the mean has changed, drops the values from before the change.
    pub fn push(&mut self, value: f64) -> Result<Option<Drift>, ConfigError> {
        setting::share("value", value).map(|()| self.0.0.push(value))
    }

    /// The mean of the window; 0 while it is empty.
    pub fn mean(&self) -> f64 {
        self.0.0.mean()
    }

    /// The number of values in the window.
    pub fn width(&self) -> u64 {
        self.0.0.width() as u64
    }
}

/// ADWIN's state, for callers whose values are known to be in range.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Window {
    delta: f64,
    /// Oldest first, so sizes never grow along it.
    buckets: Vec<Moments>,
    /// All the buckets together.
    whole: Moments,
    /// The newest values: their count, sum and sum of squares.
    open: [f64; 3],
    blocks_since_search: u8,
}

impl Window {
    pub(crate) const HEAP_BYTES: usize = MAX_BUCKETS * size_of::<Moments>();

    pub(crate) fn new(delta: f64) -> Self {
        let buckets = Vec::with_capacity(MAX_BUCKETS);
        Self { delta, buckets, whole: Moments::default(), open: [0.0; 3], blocks_since_search: 0 }
    }

    pub(crate) fn width(&self) -> f64 {
        self.whole.weight + self.open[0]
    }

    pub(crate) fn mean(&self) -> f64 {
        (self.whole.mean * self.whole.weight + self.open[1]) / self.width().max(1.0)
    }

    #[inline]
    pub(crate) fn push(&mut self, value: f64) -> Option<Drift> {
        let [count, sum, squares] = self.open;
        self.open = [count + 1.0, sum + value, squares + value * value];
        if self.open[0] < BLOCK { None } else { self.close_block() }
    }

    fn close_block(&mut self) -> Option<Drift> {
        let [weight, sum, squares] = std::mem::take(&mut self.open);
        let block = Moments { weight, mean: sum / weight, squares: squares - sum * sum / weight };
        if self.buckets.len() == MAX_BUCKETS {
            self.drop_oldest();
        }
        self.whole = self.whole.merged(&block);
        self.buckets.push(block);
        self.merge_buckets();

        self.blocks_since_search = (self.blocks_since_search + 1) % BLOCKS_PER_SEARCH;
        if self.blocks_since_search > 0 {
            return None;
        }
        let drift = self.find_change()?;
        while self.find_change().is_some() {
            self.drop_oldest();
        }
        Some(drift)
    }

    fn merge_buckets(&mut self) {
        let mut newest = self.buckets.len() - 1;
        while let Some(oldest) = newest.checked_sub(BUCKETS_PER_SIZE)
            && self.buckets[oldest].weight == self.buckets[newest].weight
        {
            let next = self.buckets.remove(oldest + 1);
            self.buckets[oldest] = self.buckets[oldest].merged(&next);
            newest = oldest;
        }
    }

    fn drop_oldest(&mut self) {
        self.buckets.remove(0);
        self.whole = self.buckets.iter().fold(Moments::default(), Moments::merged);
    }

    /// Tries each border between buckets against the paper's variance-based bound (3.1).
    fn find_change(&self) -> Option<Drift> {
        let Moments { weight: width, mean, squares } = self.whole;
        let variance = (squares / width).max(0.0);
        let confidence = (2.0 * width.ln() / self.delta).ln();
        let (mut older, mut older_sum) = (0.0, 0.0);
        self.buckets.split_last()?.1.iter().find_map(|bucket| {
            older += bucket.weight;
            older_sum += bucket.weight * bucket.mean;
            let per_value = width / (older * (width - older));
            let rise = (mean * older - older_sum) * per_value;
            let excess = rise.abs() - 2.0 / 3.0 * confidence * per_value;
            (excess > 0.0 && excess * excess > 2.0 * per_value * variance * confidence)
                .then_some(if rise > 0.0 { Drift::Rise } else { Drift::Fall })
        })
    }
}

impl State for Window {
    const KIND: &str = "adwin";

    fn restore(&mut self) -> bool {
        self.buckets.reserve_exact(MAX_BUCKETS.saturating_sub(self.buckets.len()));
        self.buckets.len() <= MAX_BUCKETS
            && self.blocks_since_search < BLOCKS_PER_SEARCH
            && self.buckets.iter().chain([&self.whole]).all(Moments::is_sound)
    }
}
