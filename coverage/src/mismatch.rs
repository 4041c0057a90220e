//! Notices when usage and tests do not speak of the same things.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use trace_core::{VariantSet, split_refusal};

use crate::Coverage;

const MAX_BASE_SEGMENTS: usize = 4;

/// The likely reason why usage and tests share almost no activity.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mismatch {
    /// The routes agree once these prefixes, one of which may be empty, are dropped.
    BasePath {
        /// Before the usage's paths.
        usage: String,
        /// Before the tests' paths.
        tests: String,
    },
    /// The names agree but for letter case.
    LetterCase,
    /// One log's activities are requests, and the other's are not.
    Naming,
    /// None was found. The tests may really be about something else.
    Unknown,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("usage and tests share almost no activity: ")?;
        match self {
            Self::BasePath { usage, tests } => {
                let sides = [("the usage's", usage), ("the tests'", tests)].into_iter().filter(|(_, base)| !base.is_empty());
                let starts: Vec<String> = sides.map(|(side, base)| format!("{side} paths start with {base}")).collect();
                write!(f, "{}; give that as a base path", starts.join(", and "))
            }
            Self::LetterCase => f.write_str("their names differ in letter case; log them alike"),
            Self::Naming => f.write_str("one log has requests and the other has not; name both logs' activities by the same thing"),
            Self::Unknown => f.write_str("check that both logs are of the same system, with the same base path and activity field"),
        }
    }
}

impl Coverage<'_> {
    /// The likely cause, if usage and tests share less than a fifth of either's activities.
    pub fn mismatch(&self) -> Option<Mismatch> {
        let (usage, tests) = (self.usage(), self.tests);
        let tried = tried_by(tests);
        let enough = usage.activities().len().min(tried.len()).div_ceil(5);
        let shared = tried.iter().filter(|name| usage.activity(name).is_some()).count();
        if shared >= enough {
            return None;
        }
        let lower = |set: &VariantSet| {
            tried_by(set).iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>()
        };
        let has_requests =
            |set: &VariantSet| set.activities().iter().any(|name| name.contains(" /"));
        Some(if lower(usage).intersection(&lower(tests)).count() >= enough {
            Mismatch::LetterCase
        } else if has_requests(usage) != has_requests(tests) {
            Mismatch::Naming
        } else {
            let most = 2 * enough.max(shared).max(1);
            base_paths(usage, tests)
                .filter(|&(agreeing, _)| agreeing >= most.min(tried.len()))
                .map_or(Mismatch::Unknown, |(_, found)| found)
        })
    }
}

/// The activities, whether or not they were refused.
fn tried_by(set: &VariantSet) -> BTreeSet<&str> {
    let names = set.activities().iter();
    names.map(|name| split_refusal(name).map_or(name.as_str(), |(tried, _)| tried)).collect()
}

/// The shortest pair of prefixes that makes most routes agree, and how many then do.
fn base_paths(usage: &VariantSet, tests: &VariantSet) -> Option<(usize, Mismatch)> {
    let mut usage_bases = BTreeMap::<_, Vec<&str>>::new();
    splits(usage)
        .for_each(|(base, operation)| usage_bases.entry(operation).or_default().push(base));
    let mut votes = BTreeMap::<(&str, &str), usize>::new();
    for (base, operation) in splits(tests) {
        usage_bases
            .get(&operation)
            .into_iter()
            .flatten()
            .take(50)
            .for_each(|&other| *votes.entry((other, base)).or_default() += 1);
    }
    let (&(usage, tests), &agreeing) = votes
        .iter()
        .max_by_key(|((a, b), agreeing)| (**agreeing, std::cmp::Reverse(a.len() + b.len())))?;
    Some((agreeing, Mismatch::BasePath { usage: usage.into(), tests: tests.into() }))
}

/// Each way to cut a request's name into a prefix, and a method with a path that starts with a word.
fn splits(set: &VariantSet) -> impl Iterator<Item = (&str, (&str, &str))> {
    let requests = tried_by(set).into_iter().filter_map(|name| name.split_once(' '));
    requests.flat_map(|(method, path)| {
        let cuts = path
            .match_indices('/')
            .take(MAX_BASE_SEGMENTS + 1)
            .map(move |(at, _)| (&path[..at], (method, &path[at..])));
        cuts.filter(|(base, (_, rest))| !base.contains('{') && !rest.starts_with("/{"))
    })
}
