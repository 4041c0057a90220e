//! Finds the names that the client chose, which would collide in a second run.

use foldhash::{HashMap, HashSet};
use trace_core::values::{self, Carrier, Place, Shape, is_account_name};

use super::slots::{self, Context};
use super::{Repeats, label_of_offer};
use crate::plan::{Evidence, Extract};
use crate::trace::{Call, Link, Offer, Origin, Source, Trace, noun};

const SIGN_IN_WORDS: [&str; 9] =
    ["login", "signin", "token", "session", "auth", "authenticate", "oauth", "password", "search"];
const SIGN_UP_WORDS: [&str; 5] = ["register", "registration", "signup", "user", "account"];
const ONE_TIME_HEADERS: [&str; 4] =
    ["idempotency-key", "x-idempotency-key", "x-request-id", "x-correlation-id"];

/// Links every use of a chosen name, earlier ones too, to the call that created it. A deliberate
/// duplicate therefore stays one.
pub(super) fn link(trace: &mut Trace<'_>, repeats: &Repeats) {
    let names = chosen(&trace.calls, repeats);
    if names.is_empty() {
        return;
    }
    for (number, call) in trace.calls.iter_mut().enumerate() {
        let mut links = Vec::new();
        slots::visit(call, &mut |wanted| {
            let Some((origin, chosen_as)) = names.get(wanted.text) else { return false };
            let place = &call.sent[wanted.slot.values.start].place;
            let is_word = values::shape(wanted.text) != Shape::Identifier;
            let follows = values::is_distinctive(wanted.text)
                || place.name() == chosen_as
                || *origin
                    == (Origin { call: number, source: Source::Chosen(wanted.slot.values.start) })
                || !matches!(wanted.context, Context::Value) && is_word
                || matches!(wanted.context, Context::Path)
                    && call.resource(wanted.slot.values.start) == noun(chosen_as)
                || is_word
                    && (matches!(place, Place::Query(_))
                        || is_identity(place.name())
                        || values::is_identifier_name(place.name())
                        || noun(place.name()) == noun(chosen_as));
            links.extend(follows.then_some(Link {
                slot: wanted.slot,
                origin: *origin,
                evidence: Evidence::Names,
            }));
            follows
        });
        links.into_iter().for_each(|link| call.add_link(link));
    }
}

fn is_identity(name: &str) -> bool {
    is_account_name(name) || matches!(name, "name" | "slug" | "handle")
}

/// Each chosen text, with its origin and what it names.
fn chosen(calls: &[Call<'_>], repeats: &Repeats) -> HashMap<String, (Origin, String)> {
    // For each text that identifies something without a link, its last such use.
    let mut last_use = HashMap::<&str, usize>::default();
    for (number, call) in calls.iter().enumerate() {
        let identifies = |&(index, value): &(usize, &values::Value)| {
            call.links_of(index).is_empty()
                && (call.is_parameter(index)
                    || value.place == Place::BasicUser
                    || is_account_name(value.place.name()) && is_sign_in(call))
        };
        last_use.extend(
            call.sent
                .iter()
                .enumerate()
                .filter(identifies)
                .map(|(_, value)| (value.text.as_str(), number)),
        );
    }
    let (mut names, mut existing) = (HashMap::default(), HashSet::<&str>::default());
    let mut absent = HashSet::<&str>::default();
    for (number, call) in calls.iter().enumerate() {
        for (index, value) in call
            .sent
            .iter()
            .enumerate()
            .filter(|(index, value)| call.links_of(*index).is_empty() && !value.text.is_empty())
        {
            let (name, text) = (value.place.name(), value.text.as_str());
            let is_used_later = last_use.get(text).is_some_and(|&last| last > number);
            let is_chosen = match value.carrier {
                _ if existing.contains(text) || names.contains_key(text) => false,
                Carrier::Header(_) => ONE_TIME_HEADERS.contains(&name),
                Carrier::Path => {
                    index + 1 == call.segments()
                        && repeats.shows_creation(call, absent.contains(&*call.exchange.path))
                }
                Carrier::Body => {
                    let signs_in = is_sign_in(call)
                        && (is_account_name(name) || call.exchange.status != Some(201));
                    call.wrote() && !signs_in && is_new_name(call, index, is_used_later, repeats)
                }
                Carrier::Query => false,
            };
            if is_chosen {
                let chosen_as =
                    if matches!(name, "id" | "") { call.resource(usize::MAX) } else { name.into() };
                names.insert(
                    text.to_owned(),
                    (Origin { call: number, source: Source::Chosen(index) }, chosen_as),
                );
            }
        }
        // What the server already knew by a name was not named here.
        let known = call.sent.iter().enumerate().filter(|(index, value)| {
            call.succeeded()
                && (call.is_parameter(*index)
                    || value.place == Place::BasicUser
                    || is_sign_in(call))
        });
        existing.extend(known.map(|(_, value)| value.text.as_str()));
        absent.extend((call.exchange.status == Some(404)).then_some(&*call.exchange.path));
    }
    names
}

fn is_new_name(call: &Call<'_>, index: usize, is_used_later: bool, repeats: &Repeats) -> bool {
    let value = &call.sent[index];
    let (name, text) = (value.place.name(), value.text.as_str());
    let is_own = value.place.pattern() == value.place && value.place.names().count() <= 3;
    if !is_own
        || matches!(text, "null" | "true" | "false")
        || values::sensitivity(&value.place, text) == Some(values::Sensitivity::Credential)
    {
        return false;
    }
    let is_echoed = || {
        call.offers.iter().any(|offer| {
            offer.text == text
                && (offer.place.name() == name && !offer.is_listed()
                    || offer.extract == Extract::Segment(0))
        })
    };
    let issues_id = || {
        let is_sent = |offer: &Offer| call.sent.iter().any(|value| value.text == offer.text);
        let mut ids = call
            .offers
            .iter()
            .filter(|offer| !offer.is_listed() && noun(offer.place.name()) == "id");
        call.exchange.method == "POST"
            && ids.any(|id| {
                !is_sent(id)
                    && label_of_offer(call, id).1.is_some_and(|kind| is_in_route(call, &kind))
            })
    };
    let is_created = call.exchange.status == Some(201) || is_stored_form(call, value);
    let is_key = matches!(name, "id" | "uuid" | "key" | "code" | "path");
    let is_unique = || !repeats.are_allowed(call, &value.place);
    let names_route = || match &values::words(name)[..] {
        [kind, last] => last == "name" && is_in_route(call, kind),
        _ => false,
    };
    if is_identity(name) || names_route() {
        let is_sign_up = SIGN_UP_WORDS.contains(&call.resource(usize::MAX).as_str());
        is_used_later && (is_sign_up || is_created || is_echoed())
            || is_unique()
                && name != "user"
                && (is_created || is_sign_up || is_echoed() || issues_id())
    } else {
        is_key
            && is_echoed()
            && (is_used_later && (is_created || values::is_distinctive(text))
                || is_created && is_unique())
    }
}

/// A page answers a form that it has stored with a redirect. So does a login, which asks for its password only once.
fn is_stored_form(call: &Call<'_>, field: &values::Value) -> bool {
    let passwords =
        || call.sent.iter().filter(|value| values::is_password_name(value.place.name())).count();
    matches!((&field.place, call.exchange.status), (Place::Form(_), Some(302 | 303)))
        && (!is_account_name(field.place.name()) || passwords() > 1)
}

fn is_in_route(call: &Call<'_>, resource: &str) -> bool {
    call.exchange.segments().any(|(word, _)| noun(word) == resource)
}

pub(crate) fn is_sign_in(call: &Call<'_>) -> bool {
    let last = call.exchange.segments().filter(|(_, is_parameter)| !is_parameter).last();
    last.is_some_and(|(word, _)| {
        SIGN_IN_WORDS.contains(&noun(word).as_str()) || values::words(word).concat() == "signin"
    })
}
