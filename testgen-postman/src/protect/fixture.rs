//! Creates in set-up a thing like the one that a session changed, as some recording shows how.

use foldhash::HashMap;
use trace_core::values::Carrier;

use super::ownership::{creates, is_echo, names_its_subject};
use super::subject::Identifier;
use crate::trace::{Call, Label, Operation, Origin, Source, Trace};

/// Each kind keeps one way to create it for this many users.
const USERS_KEPT: usize = 50;

/// The ways in which a request asks for one kind of thing.
#[derive(PartialEq, Eq, Hash)]
enum Kind {
    /// After this start of a route.
    Below(String),
    /// In a field, by the thing's noun.
    Named(String),
}

/// A call of a recording that creates something, and where it has that thing's identifier.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub(super) trace: usize,
    pub(super) origin: Origin,
}

/// How the recordings create each kind of thing.
pub(crate) struct Fixtures<'a, 'r> {
    pub(super) traces: &'a [Trace<'r>],
    recipes: HashMap<Kind, Vec<Recipe>>,
}

impl<'a, 'r> Fixtures<'a, 'r> {
    pub(crate) fn find(traces: &'a [Trace<'r>]) -> Self {
        let mut fixtures = Self { traces, recipes: HashMap::default() };
        // A later use shows best which of a thing's identifiers a place takes, so those come first.
        for (trace, calls) in traces.iter().map(|trace| &trace.calls).enumerate() {
            for (call, link) in
                calls.iter().flat_map(|call| call.links.iter().map(move |link| (call, link)))
            {
                let (value, giver) = (link.slot.values.start, &calls[link.origin.call]);
                if value < call.segments() && link.slot.values.len() == 1 && giver.wrote() {
                    let is_parent = giver.is_at(call, value);
                    fixtures.add(
                        Kind::Below(call.route_start(value)),
                        Recipe { trace, origin: link.origin },
                        is_parent,
                    );
                }
            }
        }
        for (trace, calls) in traces.iter().map(|trace| &trace.calls).enumerate() {
            for (number, call) in calls.iter().enumerate().filter(|(_, call)| call.wrote()) {
                for (index, offer) in call.offers.iter().enumerate() {
                    let field = offer.place.name();
                    let is_id =
                        call.words.is_id(field) && trace_core::values::words(field).len() == 1;
                    if is_id && !offer.is_listed() {
                        let origin = Origin { call: number, source: Source::Issued(index) };
                        let recipe = Recipe { trace, origin };
                        fixtures.add(Kind::Below(call.route_start(call.segments())), recipe, true);
                        let subject = Operation::of(call).subject;
                        for noun in
                            Label::of_offer(call, offer).identified().into_iter().chain(subject)
                        {
                            fixtures.add(Kind::Named(noun), recipe, false);
                        }
                    }
                }
            }
        }
        fixtures
    }

    fn add(&mut self, kind: Kind, recipe: Recipe, is_parent: bool) {
        let (traces, kept) = (self.traces, self.recipes.entry(kind).or_default());
        let (trace, call) =
            (&traces[recipe.trace], &traces[recipe.trace].calls[recipe.origin.call]);
        if kept.len() == USERS_KEPT
            || kept.iter().any(|other| traces[other.trace].user == trace.user)
        {
            return;
        }
        let operation = Operation::of(call);
        let is_new_thing = match recipe.origin.source {
            Source::Chosen(_) => true,
            Source::Issued(offer) => {
                let offer = &call.offers[offer];
                creates(call, &operation, is_parent)
                    && names_its_subject(call, &operation, offer)
                    && !is_echo(call, offer)
            }
        };
        kept.extend((is_new_thing && !call.is_bare()).then_some(recipe));
    }

    /// A recipe of the same user's if there is one, since another's thing may be closed to them.
    pub(super) fn recipe(
        &self,
        trace: &Trace<'_>,
        call: &Call<'_>,
        id: &Identifier,
    ) -> Option<Recipe> {
        let value = id.slot.values.start;
        let kind = match call.sent[value].carrier {
            Carrier::Path => Kind::Below(call.route_start(value)),
            _ => Kind::Named(id.resource.clone()),
        };
        // The new thing's parents take the place of the recorded ones, or must be the same.
        let has_usable_parents = |recipe: &&Recipe| {
            let creator = self.creator(recipe);
            parents(call, id, creator).all(|parent| {
                !creator.links_of(parent).is_empty() || creator.stem(parent) == call.stem(parent)
            })
        };
        let usable = self.recipes.get(&kind)?.iter().filter(has_usable_parents);
        usable.min_by_key(|recipe| self.traces[recipe.trace].user != trace.user).copied()
    }

    pub(super) fn creator(&self, recipe: &Recipe) -> &'a Call<'r> {
        &self.traces[recipe.trace].calls[recipe.origin.call]
    }
}

/// The parameters before the identifier in the call's path that the creator's path has too.
pub(super) fn parents<'a>(
    call: &'a Call<'_>,
    id: &Identifier,
    creator: &'a Call<'_>,
) -> impl Iterator<Item = usize> + 'a {
    let before = if id.slot.values.start < call.segments() { id.slot.values.start } else { 0 };
    (0..before.min(creator.segments())).filter(|&value| {
        call.is_parameter(value) && creator.route_start(value) == call.route_start(value)
    })
}
