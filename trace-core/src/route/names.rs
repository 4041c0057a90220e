//! What one exchange shows of the names that stand in paths.

use crate::http::Exchange;
use crate::values::{
    Carrier, Place, Value, account_names, is_identifier_name, of_request, of_response, of_url,
};

/// Accounts for testing are often named after a role, and so are the routes for that role.
const ROLES: &str = "admin administrator agent anonymous api app author buyer client customer demo dev editor \
    employee guest manager member merchant moderator operator owner partner public root sales seller shop \
    staff student support system teacher test user vendor viewer";

/// Words that people's names follow, in the singular.
const PEOPLE: [&str; 17] = [
    "account", "author", "by", "contact", "customer", "employee", "friend", "member", "owner",
    "patient", "people", "person", "profile", "staff", "student", "u", "user",
];

/// The texts by which a response names resources, and which may therefore stand in later paths.
/// Each comes with whether it is an account's name.
pub(super) fn issued(exchange: &Exchange) -> impl Iterator<Item = (String, bool)> {
    let creates = exchange.method != "GET" && exchange.status.is_none_or(|status| status < 300);
    // In other answers, a path of several segments may well be a route.
    let is_own = |path: &str| {
        let is_given = || {
            exchange.status == Some(201)
                || exchange.request.body.text().contains(path)
                || exchange.method == "PUT"
        };
        !path.contains('/') || !path.starts_with('/') && is_given()
    };
    of_response(exchange).into_iter().flat_map(move |value| {
        let name = value.place.name();
        match &value.place {
            Place::Header(_) if name == "location" => {
                let last =
                    of_url(&value.text).into_iter().rfind(|part| part.carrier == Carrier::Path);
                let is_new =
                    |text: &String| exchange.status == Some(201) || was_typed(exchange, text);
                last.map(|last| last.text)
                    .filter(is_new)
                    .map(|text| (text, false))
                    .into_iter()
                    .collect()
            }
            // A listing's names are often those of routes, so only a new resource's own name counts.
            Place::Json(pointer)
                if is_identifier_name(name)
                    || matches!(name, "login" | "username")
                    || creates
                        && matches!(name, "name" | "path")
                        && pointer.matches('/').count() <= 2
                        && is_own(&value.text) =>
            {
                let is_account = matches!(name, "login" | "username");
                value.text.split('/').map(|text| (text.into(), is_account)).collect()
            }
            _ => Vec::new(),
        }
    })
}

/// The ids and names in a request that the server accepted.
pub(super) fn chosen<'a>(exchange: &Exchange, sent: &'a [Value]) -> impl Iterator<Item = &'a str> {
    let is_accepted = exchange.status.is_some_and(|status| status < 400);
    let is_name = move |value: &&Value| {
        let name = value.place.name();
        is_accepted
            && value.carrier == Carrier::Body
            && value.place.names().count() <= 2
            && (name == "name" || is_identifier_name(name))
    };
    sent.iter().filter(is_name).map(|value| value.text.as_str())
}

/// A form that creates something redirects to it, by the name that it was given.
fn was_typed(exchange: &Exchange, text: &str) -> bool {
    exchange.method == "POST"
        && of_request(exchange).iter().any(|value| {
            let is_name = ["name", "slug"].iter().any(|end| value.place.name().ends_with(end));
            value.carrier == Carrier::Body && is_name && value.text == text
        })
}

/// The account that a segment would name: `ann` in `ann.json`, `~ann` and `@ann:chat.example`.
pub(super) fn holder(segment: &str) -> &str {
    match ["@", "%40", "~"].iter().find_map(|mark| segment.strip_prefix(mark)) {
        Some(marked) => marked.split([':', '%', '@']).next().unwrap_or(marked),
        None => super::split_format(segment).0,
    }
}

pub(super) fn is_role(account: &str) -> bool {
    ROLES.split(' ').any(|role| account.eq_ignore_ascii_case(role))
}

/// Whether people's names are likely to follow this segment.
pub(super) fn is_for_people(parent: &str) -> bool {
    let word = parent.strip_suffix('s').unwrap_or(parent);
    PEOPLE.iter().any(|noun| word.eq_ignore_ascii_case(noun))
}

/// The account that a request logs in to.
pub(super) fn account<'a>(exchange: &Exchange, sent: &'a [Value]) -> Option<&'a str> {
    let is_page = || exchange.response.media_type().is_some_and(|kind| kind.ends_with("html"));
    let is_accepted = match (&*exchange.method, exchange.status?) {
        // A page answers a wrong password with 200 and the same form.
        ("POST", 200..300) => !is_page(),
        ("POST", 302 | 303) => true,
        _ => false,
    };
    if !is_accepted {
        return None;
    }
    Some(&account_names(sent).first()?.text)
}
