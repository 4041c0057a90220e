//! Learns from all sessions which writes create, and which names the server takes twice.

use foldhash::{HashMap, HashSet};
use trace_core::values::{Carrier, Place};

use crate::trace::{Call, Offer, Trace, noun};

/// What all sessions show of writing the same thing twice.
pub(crate) struct Repeats {
    /// The places at which the server took the same name twice, and so does not mind repeats.
    allowed: HashSet<(String, Place)>,
    /// The places at which a write was answered with a later version than the first.
    counted: HashSet<(String, Place)>,
    /// The writes that were seen to create what was absent, and never to change what was there.
    creating: HashSet<String>,
    /// The segments that more than one session asks for.
    shared: HashSet<String>,
}

impl Repeats {
    pub(crate) fn find(traces: &[Trace<'_>]) -> Self {
        let (mut first_senders, mut repeats, mut conflicts) =
            (HashMap::default(), HashSet::default(), HashSet::default());
        for (number, trace) in traces.iter().enumerate() {
            for call in &trace.calls {
                if call.exchange.status == Some(409) {
                    conflicts.insert(call.activity);
                }
                for value in
                    call.sent.iter().filter(|value| call.wrote() && value.carrier == Carrier::Body)
                {
                    if *first_senders
                        .entry((call.activity, &value.place, &value.text))
                        .or_insert(number)
                        != number
                    {
                        repeats.insert((call.activity, &value.place));
                    }
                }
            }
        }
        let allowed = repeats.into_iter().filter(|(activity, _)| !conflicts.contains(activity));
        let writes = traces.iter().flat_map(|trace| &trace.calls).filter(|call| call.wrote());
        let counted = writes.flat_map(|call| {
            let later = versions(call).filter(|offer| offer.text == "2");
            later.map(|offer| (call.activity.into(), offer.place.clone()))
        });
        Self {
            allowed: allowed.map(|(activity, place)| (activity.into(), place.clone())).collect(),
            counted: counted.collect(),
            creating: creating(traces),
            shared: shared(traces),
        }
    }

    pub(super) fn are_allowed(&self, call: &Call<'_>, place: &Place) -> bool {
        self.allowed.contains(&(call.activity.into(), place.clone()))
    }

    /// Whether a write to a name brought it into being, though the server does not say 201.
    pub(super) fn shows_creation(&self, call: &Call<'_>, name: &str, was_absent: bool) -> bool {
        // Starring or following also fills an absent place, but with the name of what exists.
        let is_own = !call.exchange.request.body.text().is_empty() && !self.shared.contains(name);
        let is_first = |offer: &Offer| {
            offer.text == "1" && self.counted.contains(&(call.activity.into(), offer.place.clone()))
        };
        call.exchange.request.header("if-none-match") == Some("*")
            || versions(call).any(is_first)
            || is_own && (was_absent || self.creating.contains(call.activity))
    }
}

fn shared(traces: &[Trace<'_>]) -> HashSet<String> {
    let (mut first_users, mut shared) = (HashMap::<&str, usize>::default(), HashSet::default());
    for (number, trace) in traces.iter().enumerate() {
        for segment in trace.calls.iter().flat_map(|call| &call.sent[..call.segments()]) {
            if *first_users.entry(&segment.text).or_insert(number) != number {
                shared.insert(segment.text.as_str());
            }
        }
    }
    shared.into_iter().map(Into::into).collect()
}

fn creating(traces: &[Trace<'_>]) -> HashSet<String> {
    let mut only_creates = HashMap::<&str, bool>::default();
    for trace in traces {
        let mut exists = HashMap::<&str, bool>::default();
        for call in
            trace.calls.iter().filter(|call| call.succeeded() || call.exchange.status == Some(404))
        {
            let is_there = call.succeeded() && call.exchange.method != "DELETE";
            if let Some(existed) =
                exists.insert(&call.exchange.path, is_there).filter(|_| call.wrote())
            {
                *only_creates.entry(call.activity).or_insert(true) &= !existed;
            }
        }
    }
    only_creates
        .into_iter()
        .filter(|&(_, only)| only)
        .map(|(activity, _)| activity.into())
        .collect()
}

fn versions<'a>(call: &'a Call<'_>) -> impl Iterator<Item = &'a Offer> {
    call.offers.iter().filter(|offer| {
        matches!(&*offer.text, "1" | "2")
            && !offer.is_listed()
            && matches!(&*noun(offer.place.name()), "version" | "revision" | "generation")
    })
}
