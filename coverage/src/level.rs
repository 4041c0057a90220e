//! The seven ways to count coverage.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;

use serde::{Deserialize, Serialize};

/// What is counted, and when it is covered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Activities that a test performs.
    Activities,
    /// Pairs of directly following activities that a test takes.
    Edges,
    /// The same, counted as often as users take them.
    EdgeOccurrences,
    /// Distinct sequences that a test has exactly.
    Variants,
    /// The same, counted by sessions.
    Sessions,
    /// The same, once immediate repeats count once.
    CollapsedSessions,
    /// Sessions to which some test has a similarity of at least 0.8.
    SimilarSessions,
}

impl Level {
    /// Every level.
    pub const ALL: [Self; 7] = [
        Self::Activities,
        Self::Edges,
        Self::EdgeOccurrences,
        Self::Variants,
        Self::Sessions,
        Self::CollapsedSessions,
        Self::SimilarSessions,
    ];

    /// When something counts as covered, in a few words.
    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Activities => ("activities", "a test performs it"),
            Self::Edges => ("edges", "a test takes this step after that one"),
            Self::EdgeOccurrences => ("edge occurrences", "edges, as often as users take them"),
            Self::Variants => ("variants", "a test has exactly this sequence"),
            Self::Sessions => ("sessions", "variants, counted by sessions"),
            Self::CollapsedSessions => {
                ("collapsed sessions", "sessions, with repeats counted once")
            }
            Self::SimilarSessions => ("similar sessions", "a test is at least 80% similar"),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.words().0)
    }
}

/// So many covered of so many. It is displayed as `9/15`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    /// How many a test covers.
    pub covered: u64,
    /// How many the usage has.
    pub total: u64,
}

impl Ratio {
    /// From 0 to 1, or `None` if the usage has nothing to cover.
    pub fn share(self) -> Option<f64> {
        (self.total > 0).then(|| self.covered as f64 / self.total as f64)
    }

    /// The share as text. Only all is `100%`, and only none is `0%`.
    pub fn percent(self) -> String {
        self.share().map_or("–".into(), percent)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}/{}", self.covered, self.total))
    }
}

pub(crate) fn percent(share: f64) -> String {
    match (100.0 * share).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        rounded => format!("{rounded}%"),
    }
}

/// A ratio for each level. Index it with a [`Level`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "BTreeMap<Level, Ratio>", from = "BTreeMap<Level, Ratio>")]
pub struct Levels([Ratio; Level::ALL.len()]);

impl Levels {
    /// Each level with its ratio.
    pub fn iter(&self) -> impl Iterator<Item = (Level, Ratio)> + use<> {
        Level::ALL.into_iter().zip(self.0)
    }

    pub(crate) fn get_mut(&mut self, level: Level) -> &mut Ratio {
        &mut self.0[level as usize]
    }
}

impl Index<Level> for Levels {
    type Output = Ratio;

    fn index(&self, level: Level) -> &Ratio {
        &self.0[level as usize]
    }
}

impl From<Levels> for BTreeMap<Level, Ratio> {
    fn from(levels: Levels) -> Self {
        levels.iter().collect()
    }
}

impl From<BTreeMap<Level, Ratio>> for Levels {
    fn from(ratios: BTreeMap<Level, Ratio>) -> Self {
        Self(Level::ALL.map(|level| ratios.get(&level).copied().unwrap_or_default()))
    }
}
