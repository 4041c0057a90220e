//! What a team expects of its tests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trace_core::{VariantId, VariantSet};

use crate::{Level, Strategy, Subject};

/// What a team expects of its tests, and how to choose new ones.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// How to choose the sessions that become tests.
    pub select: Strategy,
    /// A selection stops at this many tests.
    pub max_tests: usize,
    /// The least share, from 0 to 1, that a level must reach.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub thresholds: BTreeMap<Level, f64>,
    /// Gaps that count against no threshold, and for which no test is chosen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Accepted>,
    /// Sequences that some test must pass through.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub journeys: Vec<Journey>,
    /// Orders that usage should keep.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<OrderRule>,
}

impl Default for Config {
    fn default() -> Self {
        let (select, thresholds, accepted, journeys, rules) = Default::default();
        Self { select, max_tests: 50, thresholds, accepted, journeys, rules }
    }
}

/// A gap that the team has decided to live with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    /// Accepting an activity also accepts its edges, and either accepts the variants that have it.
    pub gap: Subject,
    /// Why, such as "rare" or "low risk".
    pub reason: String,
}

/// Steps in order, with anything between them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Journey {
    /// What the team calls it.
    pub name: String,
    /// Activities. The names of route parameters, and a base path, do not matter.
    pub steps: Vec<String>,
}

/// "Pay only after checkout."
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OrderRule {
    /// The activity that must wait.
    pub step: String,
    /// The activity that must come earlier in the session.
    pub only_after: String,
}

/// Why a configuration cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A threshold or target is not a share.
    #[error("{share} is not a share of {level}; give one from 0 to 1, such as 0.8")]
    NotAShare {
        /// The level that it is for.
        level: Level,
        /// As it was given.
        share: f64,
    },
    /// An accepted gap lacks its reason.
    #[error("the accepted gap \"{0}\" has no reason; say why it needs no test")]
    NoReason(Subject),
    /// A journey has no steps.
    #[error("the journey {0:?} has no steps; list its activities in order")]
    EmptyJourney(String),
    /// A picked variant is not in the usage.
    #[error("no session of this usage has the variant {0}; pick again from a report on these logs")]
    UnknownVariant(VariantId),
}

impl Config {
    pub(crate) fn check(&self, usage: &VariantSet) -> Result<(), ConfigError> {
        let target = if let Strategy::Target { level, share } = &self.select {
            Some((level, share))
        } else {
            None
        };
        if let Some((&level, &share)) =
            self.thresholds.iter().chain(target).find(|(_, share)| !(0.0..=1.0).contains(*share))
        {
            return Err(ConfigError::NotAShare { level, share });
        }
        if let Some(accepted) =
            self.accepted.iter().find(|accepted| accepted.reason.trim().is_empty())
        {
            return Err(ConfigError::NoReason(accepted.gap.clone()));
        }
        if let Some(journey) = self.journeys.iter().find(|journey| journey.steps.is_empty()) {
            return Err(ConfigError::EmptyJourney(journey.name.clone()));
        }
        let Strategy::Picked(ids) = &self.select else { return Ok(()) };
        let unknown =
            ids.iter().zip(crate::select::find(usage, ids)).find(|(_, found)| found.is_none());
        unknown.map_or(Ok(()), |(&id, _)| Err(ConfigError::UnknownVariant(id)))
    }
}
