//! What users do and no test does.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};
use trace_core::VariantId;
use trace_core::values::redact;

use crate::Coverage;

/// What a gap is about. It is written as `pay`, `checkout -> pay`, or `variant` and an id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub enum Subject {
    /// An activity.
    Activity(String),
    /// One activity directly after another.
    Edge(String, String),
    /// A whole sequence.
    Variant(VariantId),
}

impl From<&str> for Subject {
    fn from(text: &str) -> Self {
        let variant = text.strip_prefix("variant ").and_then(|id| id.parse().ok());
        match text.split_once(" -> ").or_else(|| text.split_once(" → ")) {
            Some((from, to)) => Self::Edge(from.trim().into(), to.trim().into()),
            None => variant.map_or_else(|| Self::Activity(text.trim().into()), Self::Variant),
        }
    }
}

impl From<String> for Subject {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Subject> for String {
    fn from(subject: Subject) -> Self {
        subject.to_string()
    }
}

/// Anything secret or personal in a name is masked.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Activity(name) => f.write_str(&redact(name)),
            Self::Edge(from, to) => write!(f, "{} -> {}", redact(from), redact(to)),
            Self::Variant(id) => write!(f, "variant {id}"),
        }
    }
}

/// Something that users do and no test does.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// What it is.
    pub subject: Subject,
    /// How many sessions have it.
    pub sessions: u64,
    /// Their share of all sessions.
    pub share: f64,
    /// Of the variants that have it, the one that is nearest to a test. See [`Coverage::differences`].
    pub example: usize,
    /// Whether the team has accepted it.
    pub accepted: bool,
}

/// The sessions that have an activity or an edge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    pub(crate) sessions: u64,
    example: usize,
    /// One more than the last variant that was counted.
    counted: usize,
}

impl Coverage<'_> {
    /// The activities and edges that no test has, by how many sessions they affect.
    pub fn gaps(&self) -> Vec<Gap> {
        let (names, all) = (self.usage().activities(), self.usage().sessions() as f64);
        let gap = |subject, Reach { sessions, example, .. }, accepted| Gap {
            subject,
            sessions,
            share: sessions as f64 / all,
            example,
            accepted,
        };
        let (of_activities, of_edges) = self.reach();
        let mut gaps = Vec::new();
        for (activity, reach) in of_activities
            .into_iter()
            .enumerate()
            .filter(|&(activity, _)| !self.tally.covered.activities[activity])
        {
            gaps.push(gap(
                Subject::Activity(names[activity].clone()),
                reach,
                self.accepted.activities[activity],
            ));
        }
        for (edge, reach) in
            of_edges.into_iter().enumerate().filter(|&(edge, _)| !self.tally.covered.edges[edge])
        {
            let ((from, to), _) = self.usage.edges[edge];
            gaps.push(gap(
                Subject::Edge(names[from as usize].clone(), names[to as usize].clone()),
                reach,
                self.accepted.edges[edge],
            ));
        }
        gaps.sort_by_key(|gap| Reverse(gap.sessions));
        gaps
    }

    /// The variants that no test has exactly, most sessions first.
    pub fn missing_variants(&self) -> impl Iterator<Item = Gap> + '_ {
        let all = self.usage().sessions() as f64;
        let missing = self
            .usage()
            .variants()
            .iter()
            .enumerate()
            .filter(|&(number, _)| !self.tally.covered.variants[number]);
        missing.map(move |(example, variant)| Gap {
            subject: Subject::Variant(self.usage().id(variant)),
            sessions: variant.sessions,
            share: variant.sessions as f64 / all,
            example,
            accepted: self.accepted.variants[example],
        })
    }

    /// For each activity, and for each edge.
    pub(crate) fn reach(&self) -> (Vec<Reach>, Vec<Reach>) {
        let mut activities = vec![Reach::default(); self.usage().activities().len()];
        let mut edges = vec![Reach::default(); self.usage.edges.len()];
        let distance = |variant: usize| self.tally.nearest[variant].0;
        for (number, variant) in self.usage().variants().iter().enumerate() {
            let count = |reach: &mut Reach| {
                if reach.sessions == 0 || distance(number) < distance(reach.example) {
                    reach.example = number;
                }
                if std::mem::replace(&mut reach.counted, number + 1) != number + 1 {
                    reach.sessions += variant.sessions;
                }
            };
            variant.steps.iter().for_each(|&step| count(&mut activities[step as usize]));
            self.usage.edges_of(&variant.steps).for_each(|edge| count(&mut edges[edge]));
        }
        (activities, edges)
    }
}
