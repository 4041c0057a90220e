//! Judges whether a field of a write gives something a new name, or only refers to one.
//!
//! A reference that is made unique fails in every run, and a new name that is not fails only in the
//! second. So in doubt it is a reference.

use trace_core::values::{self, Place, Sensitivity, Value, is_account_name};

use super::{Repeats, label_of_offer};
use crate::plan::Extract;
use crate::trace::{Call, Offer, is_index, noun};

const SIGN_IN_WORDS: [&str; 9] =
    ["login", "signin", "token", "session", "auth", "authenticate", "oauth", "password", "search"];
const SIGN_UP_WORDS: [&str; 5] = ["register", "registration", "signup", "user", "account"];

/// What the rest of the session does with a text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Later {
    Unused,
    /// It stands in a path, or logs in.
    Used,
    /// It follows the very path that it was written to.
    UsedBelow,
}

/// Takes a field's words, joined by `_`.
pub(super) fn is_identity(field: &str) -> bool {
    matches!(field, "name" | "slug" | "handle" | "alias" | "alias_name") || is_account_name(field)
}

pub(super) fn is_new_name(call: &Call<'_>, value: &Value, later: Later, repeats: &Repeats) -> bool {
    let (place, text) = (&value.place, value.text.as_str());
    let mut written = values::words(place.name()).join("_");
    if matches!(place, Place::Json(pointer) if pointer.rsplit('/').next().is_some_and(is_index)) {
        written = values::singular(&written);
    }
    // `project_slug` names a project that is being created, and `new_name` renames.
    let (prefix, field) = match written.split_once('_') {
        Some((prefix, rest))
            if is_identity(rest) && (prefix == "new" || is_about(call, prefix)) =>
        {
            (prefix, rest)
        }
        _ => ("", &*written),
    };
    let is_key = matches!(field, "id" | "uid" | "uuid" | "key" | "code" | "path");
    let is_account = is_account_name(place.name()) || is_account_name(field);
    if !is_key && !is_identity(field)
        || matches!(text, "null" | "true" | "false")
        || call.route().any(|segment| segment == (text, true))
        || is_sign_in(call) && (is_account || call.exchange.status != Some(201))
        || values::sensitivity(place, text) == Some(Sensitivity::Credential)
    {
        return false;
    }
    let is_post = call.exchange.method == "POST";
    let is_sign_up = SIGN_UP_WORDS.contains(&call.resource(usize::MAX).as_str());
    // Members, products and coupons are added to a list in the same way, and exist already.
    let may_be_member = matches!(field, "id" | "uuid" | "code")
        || is_account && (!is_sign_up || call.route().any(|(_, is_parameter)| is_parameter));
    if is_post && !may_be_member && later == Later::UsedBelow && !repeats.is_shared(text)
        || is_post && !(is_account && may_be_member) && repeats.is_naming(call, place)
    {
        return true;
    } else if place.pattern() != *place || place.names().count() > 3 {
        return false;
    }
    let is_created = call.exchange.status == Some(201) || is_stored_form(call, value);
    let (is_used, is_unique) = (later != Later::Unused, !repeats.are_allowed(call, place));
    if is_key {
        return is_echoed(call, value)
            && (is_used && (is_created || values::is_distinctive(text))
                || is_created && is_unique);
    }
    let is_stored = is_created || is_sign_up || prefix == "new" || is_echoed(call, value);
    is_used && is_stored
        || is_unique && field != "user" && (is_stored || is_post && issues_id(call))
}

fn is_echoed(call: &Call<'_>, value: &Value) -> bool {
    call.offers.iter().any(|offer| {
        offer.text == value.text
            && (offer.place.name().eq_ignore_ascii_case(value.place.name()) && !offer.is_listed()
                || offer.extract == Extract::Segment(0))
    })
}

/// Whether the answer has a new id of the route's own kind.
fn issues_id(call: &Call<'_>) -> bool {
    let is_sent = |offer: &Offer| call.sent.iter().any(|value| value.text == offer.text);
    let mut ids =
        call.offers.iter().filter(|offer| !offer.is_listed() && noun(offer.place.name()) == "id");
    ids.any(|id| {
        !is_sent(id) && label_of_offer(call, id).1.is_some_and(|kind| is_about(call, &kind))
    })
}

/// A page answers a form that it has stored with a redirect. So does a login, which has one password.
fn is_stored_form(call: &Call<'_>, field: &Value) -> bool {
    let passwords =
        || call.sent.iter().filter(|value| values::is_password_name(value.place.name())).count();
    matches!((&field.place, call.exchange.status), (Place::Form(_), Some(302 | 303)))
        && (!is_account_name(field.place.name()) || passwords() != 1)
}

fn is_about(call: &Call<'_>, resource: &str) -> bool {
    call.route().any(|(word, _)| noun(word) == resource)
}

pub(crate) fn is_sign_in(call: &Call<'_>) -> bool {
    let last = call.route().filter(|(_, is_parameter)| !is_parameter).last();
    last.is_some_and(|(word, _)| {
        SIGN_IN_WORDS.contains(&noun(word).as_str()) || values::words(word).concat() == "signin"
    })
}
