//! Compares a result with an earlier one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use trace_core::values::redact;

use crate::{Coverage, Gap, Levels, Subject};

const VERSION: u32 = 1;
/// Usage has moved if an activity's share of the sessions changed by this much.
const MOVED: f64 = 0.02;

/// What to keep of a result, to compare a later one with it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    levels: Levels,
    /// Each activity's share of the sessions.
    usage: BTreeMap<String, f64>,
    /// Each gap's number of sessions.
    gaps: BTreeMap<Subject, u64>,
}

fn known_version<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<u32, D::Error> {
    match u32::deserialize(stored)? {
        VERSION => Ok(VERSION),
        other => Err(serde::de::Error::custom(format!(
            "this is format version {other}, and only {VERSION} can be read; upgrade coverage"
        ))),
    }
}

/// What has changed since a [`Snapshot`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The levels as they were.
    pub earlier: Levels,
    /// Gaps that were none: users started doing it, or a test stopped.
    pub newly_uncovered: Vec<Gap>,
    /// Gaps that are none now: a test covers it, or users stopped.
    pub closed: Vec<Subject>,
    /// Activities whose share of the sessions changed by two points or more, the largest change first.
    pub moved: Vec<Movement>,
}

/// An activity's share of the sessions, then and now.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Movement {
    /// The activity.
    pub activity: String,
    /// From 0 to 1.
    pub earlier: f64,
    /// From 0 to 1.
    pub now: f64,
}

impl Coverage<'_> {
    /// The part of this result that a later one is compared with.
    pub fn snapshot(&self) -> Snapshot {
        let all = self.usage().sessions() as f64;
        let usage = self
            .usage()
            .activities()
            .iter()
            .zip(self.reach().0)
            .map(|(name, reach)| (redact(name).into(), reach.sessions as f64 / all));
        let gaps = self.gaps().into_iter().map(|gap| (as_stored(&gap.subject), gap.sessions));
        Snapshot {
            version: VERSION,
            levels: self.levels(),
            usage: usage.collect(),
            gaps: gaps.collect(),
        }
    }

    /// What is newly uncovered, and how usage moved.
    pub fn changes_since(&self, earlier: &Snapshot) -> Changes {
        let now = self.snapshot();
        let share = |snapshot: &Snapshot, activity: &str| {
            snapshot.usage.get(activity).copied().unwrap_or(0.0)
        };
        let activities: BTreeSet<&String> = earlier.usage.keys().chain(now.usage.keys()).collect();
        let movements = activities.into_iter().map(|name| Movement {
            activity: name.clone(),
            earlier: share(earlier, name),
            now: share(&now, name),
        });
        let size = |movement: &Movement| (movement.now - movement.earlier).abs();
        let mut moved: Vec<Movement> =
            movements.filter(|movement| size(movement) >= MOVED).collect();
        moved.sort_by(|a, b| size(b).total_cmp(&size(a)));
        Changes {
            earlier: earlier.levels,
            newly_uncovered: self
                .gaps()
                .into_iter()
                .filter(|gap| !earlier.gaps.contains_key(&as_stored(&gap.subject)))
                .collect(),
            closed: earlier
                .gaps
                .keys()
                .filter(|subject| !now.gaps.contains_key(subject))
                .cloned()
                .collect(),
            moved,
        }
    }
}

/// With its names masked, as a saved snapshot has them.
fn as_stored(subject: &Subject) -> Subject {
    subject.to_string().into()
}
