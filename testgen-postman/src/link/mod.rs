//! Links the values of requests to where they came from.

mod assemble;
mod chosen;
mod evidence;
mod naming;
mod repeats;
mod set_up;
mod slots;
mod votes;

pub(crate) use assemble::{Donors, assemble};
pub(crate) use evidence::{is_wrapper, label_of_offer, label_of_value};
use foldhash::{HashMap, HashSet};
pub(crate) use naming::is_sign_in;
use rayon::prelude::*;
use repeats::Repeats;
pub(crate) use set_up::Creations;
use slots::Wanted;
pub(crate) use slots::tokens;
use trace_core::values::{self, Place};
use votes::Votes;

use crate::Config;
use crate::plan::Evidence;
use crate::privacy::Privacy;
use crate::trace::{Call, Link, Offer, Origin, Slot, Source, Trace};

/// Of the offers of one text, only the first few and the latest are weighed. That keeps the time
/// linear in a session's length.
const FIRST_OFFERS: usize = 3;
const LATEST_OFFERS: usize = 12;

/// Decides about links in your own way. See [`Planner::rule`](crate::Planner::rule).
pub trait LinkRule: Send + Sync {
    /// `Some(true)` makes the link, `Some(false)` forbids it, and `None` leaves it to the evidence.
    fn judge(&self, proposal: &Proposal<'_>) -> Option<bool>;
}

impl<F: Fn(&Proposal<'_>) -> Option<bool> + Send + Sync> LinkRule for F {
    fn judge(&self, proposal: &Proposal<'_>) -> Option<bool> {
        self(proposal)
    }
}

/// A response and a later request that hold the same text.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Proposal<'a> {
    /// The activity that answered, and the place in its response.
    pub from: (&'a str, &'a Place),
    /// The activity that asked, and the place in its request.
    pub to: (&'a str, &'a Place),
    /// What speaks for the link. Without evidence it is not made.
    pub evidence: Option<Evidence>,
}

pub(crate) struct Linker<'a> {
    config: &'a Config,
    rules: &'a [Box<dyn LinkRule + 'a>],
    privacy: &'a Privacy,
    votes: Votes,
    repeats: Repeats,
}

impl<'a> Linker<'a> {
    /// Learns from the traces, and links them.
    pub(crate) fn learn(
        config: &'a Config,
        rules: &'a [Box<dyn LinkRule + 'a>],
        privacy: &'a Privacy,
        traces: &mut [Trace<'_>],
    ) -> Self {
        let (votes, repeats) = rayon::join(|| Votes::count(traces), || Repeats::find(traces));
        let mut linker = Self { config, rules, privacy, votes, repeats };
        traces.par_iter_mut().for_each(|trace| linker.link(trace));
        linker.repeats.learn_naming(traces);
        traces.par_iter_mut().for_each(|trace| chosen::link(trace, config, &linker.repeats));
        linker
    }

    pub(crate) fn link(&self, trace: &mut Trace<'_>) {
        self.link_as_configured(trace);
        let (calls, mut index) = (&trace.calls, Index::default());
        let mut links = Vec::new();
        for (number, call) in calls.iter().enumerate() {
            let mut found = Vec::new();
            slots::visit(call, &mut |wanted| {
                let link = self.best(calls, call, &wanted, &index).map(|(origin, evidence)| Link {
                    slot: wanted.slot,
                    origin,
                    evidence,
                });
                found.extend(link.clone());
                link.is_some()
            });
            let whole = found.iter().chain(&call.links).filter(|link| link.slot.inside.is_none());
            index.add(number, call, whole.flat_map(|link| link.slot.values.clone()));
            links.push(found);
        }
        for (call, found) in trace.calls.iter_mut().zip(links) {
            found.into_iter().for_each(|link| call.add_link(link));
        }
        chosen::link(trace, self.config, &self.repeats);
    }

    fn best(
        &self,
        calls: &[Call<'_>],
        call: &Call<'_>,
        wanted: &Wanted<'_>,
        index: &Index<'_>,
    ) -> Option<(Origin, Evidence)> {
        let mut candidates = index.offers(wanted.text).peekable();
        candidates.peek()?;
        let (to, need) = (
            (call.activity, &call.sent[wanted.slot.values.start].place),
            evidence::Need::new(call, wanted),
        );
        let weighed = candidates.filter_map(|(number, offer)| {
            let (giver, offered) = (&calls[number], &calls[number].offers[offer]);

            let (evidence, mut rank) = need.weigh(
                number,
                giver,
                offered,
                self.votes.between(giver, offered, call, wanted),
            );
            let proposal = Proposal { from: (giver.activity, &offered.place), to, evidence };
            let forbidden =
                self.config.forbid.iter().any(|spec| {
                    spec.from.is(giver.activity, &offered.place) && spec.to.is(to.0, to.1)
                });
            let ruling = if forbidden {
                Some(false)
            } else {
                self.rules.iter().find_map(|rule| rule.judge(&proposal))
            };
            rank.by_rule = ruling.is_some();
            let evidence = ruling.map_or(evidence, |wanted| wanted.then_some(Evidence::Rule))?;
            // A capture spells its place out, and a key that is data would differ in a run anyway.
            self.privacy.masked(&offered.place).is_none().then_some((
                rank,
                Origin { call: number, source: Source::Issued(offer) },
                evidence,
            ))
        });
        weighed.min_by(|a, b| b.0.cmp(&a.0)).map(|(_, origin, evidence)| (origin, evidence))
    }

    /// These need neither equal values nor a recorded response.
    pub(crate) fn link_as_configured(&self, trace: &mut Trace<'_>) {
        for spec in &self.config.add {
            let mut latest = None;
            for (number, call) in trace.calls.iter_mut().enumerate() {
                let targets: Vec<usize> = (0..call.sent.len())
                    .filter(|&value| {
                        spec.to.is(call.activity, &call.sent[value].place)
                            && call.links_of(value).is_empty()
                    })
                    .collect();
                for (value, origin) in
                    targets.into_iter().filter_map(|value| Some((value, latest?)))
                {
                    call.add_link(Link {
                        slot: Slot::whole(value),
                        origin,
                        evidence: Evidence::Rule,
                    });
                }
                if call.succeeded() && spec.from.is_in(call.activity) {
                    let offer = call
                        .offers
                        .iter()
                        .position(|offer| spec.from.is(call.activity, &offer.place));
                    let unrecorded =
                        call.exchange.response.body == trace_core::http::Body::Unrecorded;
                    let offer = offer.or_else(|| {
                        unrecorded.then(|| {
                            call.offers.push(Offer::whole(spec.from.place.clone(), String::new()))
                        })?;
                        Some(call.offers.len() - 1)
                    });
                    latest = offer
                        .map(|offer| Origin { call: number, source: Source::Issued(offer) })
                        .or(latest);
                }
            }
        }
    }
}

/// The offers of the calls so far, by their text.
#[derive(Default)]
struct Index<'a> {
    /// Calls and offers: first what writes answered with, and then the rest.
    offers: HashMap<&'a str, [Vec<(usize, usize)>; 2]>,
    /// Long values that the client came up with.
    from_client: HashSet<&'a str>,
}

impl<'a> Index<'a> {
    fn offers(&self, text: &str) -> impl Iterator<Item = (usize, usize)> {
        self.offers.get(text).into_iter().flatten().flat_map(|list| {
            let first = list.len().min(FIRST_OFFERS);
            list[..first]
                .iter()
                .chain(&list[first.max(list.len().saturating_sub(LATEST_OFFERS))..])
                .copied()
        })
    }

    /// A value that the response only echoes was not issued by it.
    fn add(&mut self, number: usize, call: &'a Call<'_>, linked: impl IntoIterator<Item = usize>) {
        let is_linked: HashSet<usize> = linked.into_iter().collect();
        let unlinked = call.sent.iter().enumerate().filter(|(value, _)| !is_linked.contains(value));
        self.from_client.extend(
            unlinked
                .map(|(_, value)| value.text.as_str())
                .filter(|text| values::is_distinctive(text)),
        );
        let asked: HashSet<(&str, &str)> =
            call.sent.iter().map(|value| (value.place.name(), value.text.as_str())).collect();
        for (index, offer) in call.offers.iter().enumerate() {
            let (name, text) = (evidence::name_of(offer), offer.text.as_str());
            // A `milestone` that was sent comes back as `milestone.id`.
            let outer = matches!(name, "id" | "").then(|| offer.place.names().nth(1)).flatten();
            let is_echo = self.from_client.contains(text)
                || outer.is_some_and(|outer| asked.contains(&(outer, text)))
                || !name.is_empty() && asked.contains(&(name, text));
            if !matches!(text, "" | "null" | "true" | "false")
                && (!is_echo || matches!(offer.place, Place::Cookie(_)))
            {
                self.offers.entry(text).or_default()
                    [usize::from(!call.wrote() || offer.is_listed())]
                .push((number, index));
            }
        }
    }
}
