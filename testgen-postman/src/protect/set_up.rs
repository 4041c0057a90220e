//! Adds the steps by which another session created what this one uses.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use trace_core::values;

use crate::plan::{Evidence, Extract};
use crate::trace::{Call, Label, Link, Offer, Origin, Slot, Source, Standing, Trace};
use crate::vocabulary::noun;

const MAX_DEPTH: usize = 3;

/// A long value is known by itself, and a short one together with the resource that it identifies.
type Name<'a> = (&'a str, Option<String>);

/// What the sessions created, and where.
pub(crate) struct Creations<'a, 'r> {
    traces: &'a [Trace<'r>],
    origins: HashMap<Name<'a>, Vec<(usize, Origin)>>,
    /// Those of them that a client chose.
    names: HashMap<&'a str, Vec<(usize, Origin)>>,
}

fn name(text: &str, resource: impl FnOnce() -> Option<String>) -> Option<Name<'_>> {
    if values::is_distinctive(text) { Some((text, None)) } else { Some((text, Some(resource()?))) }
}

/// The offers by which a call names what it created, with their indices.
fn new_things<'a>(call: &'a Call<'_>) -> impl Iterator<Item = (usize, &'a Offer)> {
    let is_new = |offer: &Offer| {
        let field = offer.place.name();
        let is_own_id = call.words.identifies(field) && values::words(field).len() == 1
            || field == "location"
            || values::is_credential_name(field);
        is_own_id
            && call.exchange.method == "POST"
            && !offer.is_listed()
            && offer.place.names().count() <= 2
    };
    // Under parent 1, a new thing may well be 1 too.
    let is_echo = |offer: &Offer| {
        let path = &call.sent[..call.segments()];
        let is_own = matches!(offer.extract, Extract::Whole | Extract::Segment(0));
        path.iter()
            .rev()
            .take(if is_own { 1 } else { path.len() })
            .any(|segment| segment.text == offer.text)
    };
    call.offers.iter().enumerate().filter(move |(_, offer)| is_new(offer) && !is_echo(offer))
}

impl<'a, 'r> Creations<'a, 'r> {
    pub(crate) fn find(traces: &'a [Trace<'r>]) -> Self {
        let mut origins = HashMap::<_, Vec<_>>::default();
        for (number, trace) in traces.iter().enumerate() {
            for (at, call) in trace.calls.iter().enumerate().filter(|(_, call)| call.wrote()) {
                let issued = new_things(call).filter_map(|(index, offer)| {
                    Some((
                        name(&offer.text, || Label::of_offer(call, offer).identified())?,
                        Source::Issued(index),
                    ))
                });
                let chosen = call.links.iter().filter_map(|link| match link.origin {
                    Origin { call: creator, source: source @ Source::Chosen(value) }
                        if creator == at =>
                    {
                        Some((
                            name(call.text_of(source), || {
                                Label::of_value(call, value).identified()
                            })?,
                            source,
                        ))
                    }
                    _ => None,
                });
                issued.chain(chosen).for_each(|(name, source)| {
                    origins.entry(name).or_default().push((number, Origin { call: at, source }))
                });
            }
        }
        let mut names = HashMap::<_, Vec<_>>::default();
        for ((text, _), creations) in
            origins.iter().filter(|((text, _), _)| text.contains(char::is_alphabetic))
        {
            let chosen =
                creations.iter().filter(|(_, origin)| matches!(origin.source, Source::Chosen(_)));
            names.entry(*text).or_default().extend(chosen);
        }
        names.values_mut().for_each(|creations| {
            creations.sort_by_key(|(trace, origin): &(usize, Origin)| (*trace, origin.call))
        });
        Self { traces, origins, names }
    }

    /// Steps that are added may need set-up of their own.
    pub(crate) fn add_set_up(&self, trace: &mut Trace<'r>) {
        for _ in 0..MAX_DEPTH {
            let steps = trace.calls.len();
            self.add_once(trace);
            if trace.calls.len() == steps {
                break;
            }
        }
    }

    fn add_once(&self, trace: &mut Trace<'r>) {
        let mut wanted = Vec::new();
        for (number, call) in trace.calls.iter().enumerate().filter(|(_, call)| {
            call.succeeded() && matches!(call.standing, Standing::Recorded | Standing::SetUp)
        }) {
            wanted.extend((0..call.sent.len()).filter_map(|value| {
                let slots = [Slot::whole(value), call.slot_of_stem(value)];
                let distinct = if slots[0] == slots[1] { 1 } else { 2 };
                slots.into_iter().take(distinct).find_map(|slot| {
                    self.creator(&trace.calls, call, &slot).map(|creator| (number, slot, creator))
                })
            }));
        }
        // What the session made itself needs no set-up, even where no link says so.
        let writes = trace.calls.iter().filter(|call| call.wrote() && !wanted.is_empty());
        let own: HashSet<&str> =
            writes.flat_map(|call| new_things(call).map(|(_, offer)| &*offer.text)).collect();
        wanted.retain(|&(_, _, (donor, origin))| {
            let text = self.traces[donor].calls[origin.call].text_of(origin.source);
            !(values::is_distinctive(text) && own.contains(text))
        });
        let mut needed = BTreeSet::new();
        let mut waiting: Vec<(usize, usize)> =
            wanted.iter().map(|&(_, _, (donor, origin))| (donor, origin.call)).collect();
        while let Some((donor, call)) = waiting.pop() {
            if needed.insert((donor, call)) {
                waiting.extend(
                    self.traces[donor].calls[call]
                        .links
                        .iter()
                        .map(|link| (donor, link.origin.call)),
                );
            }
        }
        let needed: Vec<(usize, usize)> = needed.into_iter().collect();
        let moved = |donor, origin: Origin| Origin {
            call: needed.partition_point(|&one| one < (donor, origin.call)),
            ..origin
        };
        let copies = needed.iter().map(|&(donor, call)| {
            let mut copy =
                Call { standing: Standing::SetUp, ..self.traces[donor].calls[call].clone() };
            copy.links.iter_mut().for_each(|link| link.origin = moved(donor, link.origin));
            copy
        });
        trace.prepend(copies.collect());
        for (number, slot, (donor, origin)) in wanted {
            let link = Link { slot, origin: moved(donor, origin), evidence: Evidence::SetUp };
            // A position in a list that others fill may hold anything, or nothing.
            let old = trace.calls[needed.len() + number].links_of(link.slot.values.start).first();
            let listed = old.map(|old| old.origin);
            for other in trace
                .calls
                .iter_mut()
                .flat_map(|call| &mut call.links)
                .filter(|other| Some(other.origin) == listed)
            {
                (other.origin, other.evidence) = (link.origin, Evidence::SetUp);
            }
            if listed.is_none() {
                trace.calls[needed.len() + number].add_link(link);
            }
        }
    }

    /// The latest creation before this call. Without times, only a long value shows which it was.
    fn creator(&self, calls: &[Call<'_>], call: &Call<'_>, slot: &Slot) -> Option<(usize, Origin)> {
        let value = slot.values.start;
        let text = if slot.inside.is_some() { call.stem(value) } else { &call.sent[value].text };
        let is_listed = |link: &Link| matches!(link.origin.source, Source::Issued(offer) if calls[link.origin.call].offers[offer].is_listed());
        call.links_of(value)
            .iter()
            .all(|link| link.slot == *slot && is_listed(link))
            .then_some(())?;
        let is_literal = value < call.segments() && !call.is_parameter(value);
        let name = name(text, || Label::of_value(call, value).identified()).filter(|_| !is_literal);
        let creator = |&(donor, origin): &(usize, Origin)| &self.traces[donor].calls[origin.call];
        // A chosen name is known at the end of a path, and in a field that is called like its kind.
        let fits = |creation: &&(usize, Origin)| {
            value + 1 == call.segments() && !call.exchange.route.ends_with(&format!("/{text}"))
                || is_literal
                    && value + 1 == call.segments()
                    && creator(creation).is_at(call, value)
                || noun(call.sent[value].place.name()) == creator(creation).subject()
        };
        let by_name = self.names.get(text).into_iter().flatten().filter(fits);
        let is_earlier = |creation: &&(usize, Origin)| {
            let (creator, is_long) = (creator(creation), values::is_distinctive(text));
            let is_own =
                |own: &Call<'_>| own.time == creator.time && own.exchange == creator.exchange;
            creator.time.zip(call.time).map_or(is_long, |(then, now)| then < now)
                && !calls.iter().any(is_own)
        };
        let by_id = name.as_ref().and_then(|name| self.origins.get(name)).into_iter().flatten();
        by_id
            .chain(by_name)
            .filter(is_earlier)
            .max_by_key(|creation| creator(creation).time)
            .copied()
    }
}
