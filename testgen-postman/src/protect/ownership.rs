//! Tells what a test has created from what was there before it.

use trace_core::values::{self, Carrier, Place};

use super::subject::{self, Identifier, Role};
use crate::plan::Extract;
use crate::trace::{Call, Effect, Label, Offer, Operation, Origin, Source, Trace, is_index};
use crate::vocabulary::WordList;

/// What a call would change that is not the test's own.
pub(super) enum Foreign {
    Things(Vec<Identifier>),
    /// It names nothing, so its address is all that it acts on.
    Address,
}

/// Follows a trace from its first call on.
pub(super) struct Ownership<'t, 'r> {
    trace: &'t Trace<'r>,
    operations: Vec<Operation>,
    /// For each call so far, whether it was addressed to one of the test's own things.
    is_about_own: Vec<bool>,
    has_own_account: bool,
}

impl<'t, 'r> Ownership<'t, 'r> {
    pub(super) fn new(trace: &'t Trace<'r>) -> Self {
        let operations = trace.calls.iter().map(Operation::of).collect();
        let mut own = Self { trace, operations, is_about_own: Vec::new(), has_own_account: false };
        for (number, call) in trace.calls.iter().enumerate() {
            let ids = match subject::in_path(call).pop() {
                Some(last) if last.slot.values.end == call.segments() => vec![vec![last]],
                Some(_) => Vec::new(),
                None => subject::in_fields(call, &own.operations[number], Role::Id),
            };
            own.is_about_own.push(own.owns_some(call, &ids));
        }
        // Every account that it logs in as is one that it made.
        let mut accounts = trace.calls.iter().flat_map(|call| {
            let names = values::account_names(&call.sent).into_iter();
            names.filter_map(|name| call.sent.iter().position(|value| value == name)).map(|value| {
                call.links_of(value)
                    .iter()
                    .any(|link| matches!(link.origin.source, Source::Chosen(_)))
            })
        });
        own.has_own_account = accounts.next().is_some_and(|first| first && accounts.all(|own| own));
        own
    }

    pub(super) fn foreign(&self, number: usize) -> Option<Foreign> {
        let (call, operation) = (&self.trace.calls[number], &self.operations[number]);
        let effect = operation.effect;
        let path = subject::in_path(call);
        if matches!(effect, Effect::Reads | Effect::Signs)
            || path.iter().any(|id| self.owns(call, id))
        {
            return None;
        }
        // Each visitor has a cart of their own, unless the path names one.
        let cart = call.route().position(|(word, _)| call.words.has(WordList::Cart, word));
        if cart.is_some_and(|cart| {
            !call.is_parameter(cart + 1) && !(0..cart).any(|at| call.is_parameter(at))
        }) {
            return None;
        }
        let ends_in_parameter = path.last().is_some_and(|id| id.slot.values.end == call.segments());
        let adds = effect == Effect::Creates
            || effect == Effect::Unknown && operation.is_on_collection && !ends_in_parameter;
        let weakest = match effect {
            _ if adds => Role::Key,
            Effect::Unknown => Role::Reference,
            _ => Role::Name,
        };
        let fields = subject::in_fields(call, operation, weakest);
        // To add to the account that the test logs in as, or to `default`, harms nobody's data.
        let is_open = |id: &Identifier| {
            adds && (self.trace.user.as_ref() == Some(&id.text) || id.text == "default")
        };
        if let Some(last) = path.last().filter(|_| !path.iter().all(is_open)) {
            let ids = subject::in_fields(call, operation, Role::Id);
            let is_only_scope = !adds && !ends_in_parameter && self.owns_some(call, &ids);
            return (!is_only_scope).then(|| Foreign::Things(vec![last.clone()]));
        }
        let is_created = effect == Effect::Creates && call.exchange.status == Some(201);
        if is_created || self.owns_some(call, &fields) {
            return None;
        }
        match fields.into_iter().next() {
            Some(ids) => {
                Some(Foreign::Things(ids.into_iter().filter(|id| !self.owns(call, id)).collect()))
            }
            None if effect != Effect::Changes || self.redeems_own_token(call) => None,
            None if call
                .route()
                .last()
                .is_some_and(|(last, _)| call.words.has(WordList::Signing, last)) =>
            {
                None
            }
            None if self.has_own_account && !operation.is_on_collection => None,
            None => Some(Foreign::Address),
        }
    }

    /// As a request that resets a password does.
    fn redeems_own_token(&self, call: &Call<'_>) -> bool {
        call.links.iter().any(|link| {
            let value = &call.sent[link.slot.values.start];
            value.carrier == Carrier::Body && value.place.name() == "token"
        })
    }

    fn owns_some(&self, call: &Call<'_>, groups: &[Vec<Identifier>]) -> bool {
        groups.iter().any(|ids| ids.iter().all(|id| self.owns(call, id)))
    }

    pub(super) fn owns(&self, call: &Call<'_>, id: &Identifier) -> bool {
        let mut links = id.links(call).peekable();
        links.peek().is_some()
            && links.all(|link| self.is_own(link.origin, call))
            && !id.is_partly_recorded(call)
    }

    /// Whether a value stands for something that the test created. `user` is a call that sends it.
    pub(super) fn is_own(&self, origin: Origin, user: &Call<'_>) -> bool {
        // A name that is new in each run can be nobody else's.
        let Source::Issued(index) = origin.source else { return true };
        let (giver, operation) = (&self.trace.calls[origin.call], &self.operations[origin.call]);
        let offer = &giver.offers[index];
        if giver.lookups.iter().any(|lookup| lookup.offer == index) {
            return true;
        }
        let is_token = values::is_credential_name(offer.place.name()) && !offer.is_listed();
        let is_parent = giver.segments() < user.segments() && giver.is_at(user, giver.segments());
        let is_about_own = self.is_about_own.get(origin.call) == Some(&true);
        giver.wrote() && is_token
            || names_its_subject(giver, operation, offer)
                && (creates(giver, operation, is_parent) && !is_echo(giver, offer)
                    || is_about_own && !offer.is_listed())
    }
}

/// Whether a call brought something into being. `is_parent` says that the thing's path starts with its.
pub(super) fn creates(call: &Call<'_>, operation: &Operation, is_parent: bool) -> bool {
    let is_redirected = matches!(call.exchange.status, Some(302 | 303));
    let ends_in_parameter = call.route().last().is_some_and(|(_, is_parameter)| is_parameter);
    call.wrote()
        && match operation.effect {
            Effect::Creates => true,
            Effect::Unknown => {
                !ends_in_parameter && (operation.is_on_collection || is_parent || is_redirected)
            }
            Effect::Signs => is_parent,
            _ => call.exchange.status == Some(201),
        }
}

/// Whether an answer names here the thing that it is about, and not its owner or its parent.
pub(super) fn names_its_subject(call: &Call<'_>, operation: &Operation, offer: &Offer) -> bool {
    let is_plain = |word: &String| {
        let word = values::singular(word);
        call.words.wraps(&word)
            || call.words.has(WordList::Itself, &word)
            || operation.is_about(&word)
    };
    let is_identity = |word: &str| {
        call.words.identifies(word) || call.words.has(WordList::Address, &values::singular(word))
    };
    let mut words = values::words(offer.place.name());
    let has_identity = words.iter().any(|word| is_identity(word)) || words.iter().all(is_plain);
    words.retain(|word| !is_identity(word));
    let is_only_id = || {
        let is_id =
            |other: &&Offer| other.pointer().is_some() && call.words.is_id(other.place.name());
        call.offers.iter().filter(is_id).all(|id| id.place == offer.place)
            && operation.effect == Effect::Creates
    };
    // The answer to a batch lists what the request listed, and no more.
    let is_in_batch = || {
        let items = |places: &mut dyn Iterator<Item = &Place>| {
            let pointers = places.filter_map(|place| match place {
                Place::Json(pointer) => pointer.split('/').find(|key| is_index(key))?.parse().ok(),
                _ => None::<usize>,
            });
            pointers.max()
        };
        let sent = items(&mut call.sent.iter().map(|value| &value.place));
        sent.is_some() && sent == items(&mut call.offers.iter().map(|offer| &offer.place))
    };
    has_identity
        && !matches!(offer.extract, Extract::Segment(1..))
        && (!offer.is_listed() || is_in_batch())
        && !matches!(offer.place, Place::Link(_))
        && offer.occurrence == 0
        && offer.place.names().skip(1).all(|outer| values::words(outer).iter().all(is_plain))
        && (words.iter().all(is_plain) || is_only_id())
}

/// Whether the call had sent this very id, as a form does that is redirected to its parent.
pub(super) fn is_echo(call: &Call<'_>, offer: &Offer) -> bool {
    let is_same = |value: usize| {
        let is_chosen =
            call.links_of(value).iter().any(|link| matches!(link.origin.source, Source::Chosen(_)));
        call.stem(value) == offer.text
            && !is_chosen
            && (values::is_distinctive(&offer.text)
                || Label::of_value(call, value).identified()
                    == Label::of_offer(call, offer).identified())
    };
    (0..call.sent.len()).any(is_same)
}
