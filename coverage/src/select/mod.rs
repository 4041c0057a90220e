//! Chooses the real sessions that become new tests.

mod cover;
mod needs;

pub(crate) use cover::Needs;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use trace_core::cluster::Clustering;
use trace_core::{VariantId, VariantSet};

use crate::tally::Flags;
use crate::{Coverage, Level, Levels};

/// Chooses variants of the usage to become tests.
pub trait Selector {
    /// The variants, most valuable first. Those beyond `limit` are dropped.
    fn select(&self, coverage: &Coverage<'_>, limit: usize) -> Vec<usize>;
}

/// The built-in ways to choose. Among equally good sessions each prefers the shorter.
///
/// A [`Clustering`] is a selector too: it chooses each cluster's representative.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Strategy {
    /// The fewest sessions that cover every untested edge and activity.
    #[default]
    Edges,
    /// Every variant that no test has, most used first.
    Variants,
    /// The fewest sessions that bring a level up to a share.
    Target {
        /// Which level.
        level: Level,
        /// From 0 to 1.
        share: f64,
    },
    /// This many sessions, which close the gaps that affect most users.
    Best(usize),
    /// These variants.
    Picked(Vec<VariantId>),
}

impl Selector for Strategy {
    fn select(&self, coverage: &Coverage<'_>, limit: usize) -> Vec<usize> {
        let missing = || {
            (0..coverage.usage().variants().len()).filter(|&variant| {
                !coverage.tally.covered.variants[variant] && !coverage.accepted.variants[variant]
            })
        };
        match *self {
            Self::Edges => {
                let needs = needs::gaps(coverage);
                Some(needs.fewest(needs.total()))
                    .filter(|all| all.len() <= limit)
                    .unwrap_or_else(|| needs.greedy(needs.total()))
            }
            Self::Variants => missing().collect(),
            Self::Target { level, share } => {
                let ratio = coverage.tally.levels(&coverage.usage, &coverage.accepted)[level];
                let wanted = (share * ratio.total as f64 - 1e-9).ceil() as u64;
                needs::of_level(coverage, level).fewest(wanted.saturating_sub(ratio.covered))
            }
            Self::Best(count) => {
                let needs = needs::gaps(coverage);
                distinct(needs.greedy(needs.total()).into_iter().chain(missing()))
                    .take(count)
                    .collect()
            }
            Self::Picked(ref ids) => find(coverage.usage(), ids).into_iter().flatten().collect(),
        }
    }
}

impl Selector for Clustering {
    fn select(&self, coverage: &Coverage<'_>, _: usize) -> Vec<usize> {
        let representatives = self.clusters.iter().map(|cluster| cluster.representative);
        representatives
            .filter(|&variant| coverage.tally.covered.variants.get(variant) == Some(&false))
            .collect()
    }
}

/// The variants that become tests, and what they gain.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// Places in the usage's variants. [`Log::examples`](trace_core::Log::examples) gives their sessions.
    pub variants: Vec<usize>,
    /// The levels before any is added, and after each.
    pub curve: Vec<Levels>,
    /// How many more were chosen than the limit allows.
    pub beyond_limit: usize,
    /// How many activities and edges stay untested, not counting accepted ones.
    pub remaining_gaps: u64,
}

impl Selection {
    /// The levels once all are added.
    pub fn after(&self) -> Levels {
        self.curve.last().copied().unwrap_or_default()
    }
}

impl Coverage<'_> {
    /// Chooses as the configuration says.
    pub fn select(&self) -> Selection {
        self.select_with(&self.config.select)
    }

    /// Chooses with another selector, up to the configuration's limit.
    pub fn select_with(&self, selector: &dyn Selector) -> Selection {
        let chosen = selector.select(self, self.config.max_tests).into_iter();
        let mut variants: Vec<usize> =
            distinct(chosen.filter(|&variant| variant < self.usage().variants().len())).collect();
        let beyond_limit = variants.len().saturating_sub(self.config.max_tests);
        variants.truncate(self.config.max_tests);

        let (mut tally, nothing) = (self.tally.clone(), Flags::none(&self.usage));
        let mut curve = vec![self.levels()];
        let mut tested = self.tally.covered.activities.clone();
        let successes = variants.iter().flat_map(|&variant| self.usage.successes(variant));
        successes.for_each(|activity| tested[activity] = true);
        for &variant in &variants {
            tally.add(&self.usage, &self.usage.as_test(variant, &tested));
            curve.push(tally.levels(&self.usage, &nothing));
        }
        let counted = tally.levels(&self.usage, &self.accepted);
        let remaining_gaps = [Level::Activities, Level::Edges]
            .map(|level| counted[level].total - counted[level].covered)
            .iter()
            .sum();
        Selection { variants, curve, beyond_limit, remaining_gaps }
    }
}

fn distinct(variants: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let mut seen = HashSet::default();
    variants.filter(move |&variant| seen.insert(variant))
}

/// The variant that has each id.
pub(crate) fn find(usage: &VariantSet, ids: &[VariantId]) -> Vec<Option<usize>> {
    if ids.is_empty() {
        return Vec::new();
    }
    let places: HashMap<VariantId, usize> =
        usage.variants().iter().map(|variant| usage.id(variant)).zip(0..).collect();
    ids.iter().map(|id| places.get(id).copied()).collect()
}
