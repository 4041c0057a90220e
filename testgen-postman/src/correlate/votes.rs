//! Counts, over all sessions, how often a place in requests repeats a place in responses.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Index;
use crate::trace::slots::{self, Context, Wanted};
use crate::trace::{Call, Offer, Trace};

/// No vote needs more distinct values than this.
const ENOUGH_VALUES: usize = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Vote {
    /// Requests that have a value at the place.
    pub(super) requests: u32,
    /// Those in which the earlier response had the same.
    pub(super) equal: u32,
    /// How many different values that happened with.
    pub(super) distinct: usize,
}

/// Places are kept as hashes.
#[derive(Default)]
pub(crate) struct Votes {
    requests: HashMap<u64, u32>,
    pairs: HashMap<(u64, u64), (u32, Vec<u64>)>,
}

impl Votes {
    pub(crate) fn count(traces: &[Trace<'_>]) -> Self {
        let mut votes = Self::default();
        for (to, origins, text) in traces.par_iter().flat_map_iter(ballots).collect::<Vec<_>>() {
            *votes.requests.entry(to).or_default() += 1;
            for from in origins {
                let (equal, texts) = votes.pairs.entry((from, to)).or_default();
                *equal += 1;
                if texts.len() < ENOUGH_VALUES && !texts.contains(&text) {
                    texts.push(text);
                }
            }
        }
        votes
    }

    pub(super) fn between(
        &self,
        giver: &Call<'_>,
        offer: &Offer,
        call: &Call<'_>,
        wanted: &Wanted<'_>,
    ) -> Vote {
        let to = destination(call, wanted);
        let pair = self.pairs.get(&(origin(giver, offer), to));
        pair.map_or_else(Vote::default, |(equal, texts)| Vote {
            requests: self.requests[&to],
            equal: *equal,
            distinct: texts.len(),
        })
    }
}

/// For each part of each request: its place, the places that had offered its text, and that text.
fn ballots(trace: &Trace<'_>) -> Vec<(u64, HashSet<u64>, u64)> {
    let (mut index, mut ballots) = (Index::default(), Vec::new());
    for (number, call) in trace.calls.iter().enumerate().filter(|(_, call)| !call.is_bare()) {
        let mut repeated = Vec::new();
        slots::visit(call, &mut |wanted| {
            let origins: HashSet<u64> = index
                .offers(wanted.text)
                .map(|(giver, offer)| {
                    origin(&trace.calls[giver], &trace.calls[giver].offers[offer])
                })
                .collect();
            if !origins.is_empty() && wanted.slot.inside.is_none() {
                repeated.extend(wanted.slot.values.clone());
            }
            if !origins.is_empty() || wanted.slot.values.len() == 1 {
                ballots.push((destination(call, &wanted), origins, hash(wanted.text)));
            }
            false
        });
        index.add(number, call, repeated);
    }
    ballots
}

fn origin(call: &Call<'_>, offer: &Offer) -> u64 {
    hash((call.activity, offer.place.pattern(), &offer.extract))
}

/// A segment is the same place under every route that starts alike.
fn destination(call: &Call<'_>, wanted: &Wanted<'_>) -> u64 {
    let (value, is_part) = (wanted.slot.values.start, wanted.slot.inside.is_some());
    match wanted.context {
        Context::Path => hash((call.route_start(value), wanted.slot.values.len(), is_part)),
        Context::Value => hash((call.activity, call.sent[value].place.pattern(), is_part)),
        Context::After(name) | Context::Parameter(name) => {
            hash((call.activity, call.sent[value].place.pattern(), name))
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
