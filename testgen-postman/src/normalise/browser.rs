//! Makes up for what a browser's recording hides.
//!
//! Chrome forgets a page once the next one loads, and by default exports neither cookies nor
//! `Authorization`. Any browser asks whether what it cached before the recording still holds.

use foldhash::HashSet;
use trace_core::http::{Body, Exchange};
use trace_core::values::{self, Place, Value};

use crate::plan::Extract;
use crate::trace::{Call, Offer, Trace};

const STRIPPED: &str = "A recording from Chrome has no cookie or Authorization header, as after its default \
    export. The test keeps the cookies that it gets, and sends a login's token as Bearer. If that \
    fails, export the HAR with sensitive data";
const FORGOTTEN: &str = "A recording lacks the JSON that answered a write, so ids in it cannot be \
    linked. Chrome forgets it when the page changes; record with a proxy or Playwright";

const VALIDATORS: [&str; 2] = ["if-none-match", "if-modified-since"];
/// The hidden fields of common frameworks, beside those that have `csrf` or `xsrf` in their name.
const HIDDEN_FIELDS: [&str; 9] = [
    "authenticity_token",
    "_token",
    "_wpnonce",
    "form_token",
    "form_build_id",
    "__RequestVerificationToken",
    "__VIEWSTATE",
    "__EVENTVALIDATION",
    "javax.faces.ViewState",
];
/// Headers that a page's script fills from a cookie.
const COOKIE_HEADERS: [(&str, &str); 3] =
    [("x-xsrf-token", "XSRF-TOKEN"), ("x-csrftoken", "csrftoken"), ("x-xsrftoken", "_xsrf")];
const BEARER_FIELDS: [&str; 4] = ["accesstoken", "token", "jwt", "idtoken"];

pub(super) fn restore(trace: &mut Trace<'_>) {
    let is_from = |product| trace.calls.iter().any(|call| agent(call).contains(product));
    if !is_from("Mozilla/") {
        return;
    }
    let has_login = |call: &Call<'_>| {
        let Exchange { request, response, has_headers, .. } = &*call.exchange;
        let login = request.header("cookie").or(request.header("authorization"));
        !has_headers || login.or(response.header("set-cookie")).is_some()
    };
    trace.keeps_cookies = is_from("Chrome/") && !trace.calls.iter().any(has_login);
    empty_the_cache(&mut trace.calls);
    if trace.keeps_cookies {
        send_bearer_tokens(&mut trace.calls);
    }
    offer_form_tokens(&mut trace.calls, trace.keeps_cookies);
}

/// What a person should know of how the trace was recorded.
pub(crate) fn notes(trace: &Trace<'_>) -> impl Iterator<Item = String> + use<> {
    let is_forgotten = trace.calls.iter().any(|call| call.wrote() && lacks(call, "json"));
    let notes = [(trace.keeps_cookies, STRIPPED), (is_forgotten, FORGOTTEN)];
    notes.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note.into())
}

fn agent<'a>(call: &'a Call<'_>) -> &'a str {
    call.exchange.request.header("user-agent").unwrap_or("")
}

fn has_type(call: &Call<'_>, ending: &str) -> bool {
    call.exchange.response.media_type().is_some_and(|kind| kind.ends_with(ending))
}

fn lacks(call: &Call<'_>, ending: &str) -> bool {
    agent(call).contains("Mozilla/")
        && call.exchange.response.body == Body::Unrecorded
        && has_type(call, ending)
}

/// Turns each "not modified" into the request of a first visit. The recording shows the cached
/// body, and later steps may need what is in it.
fn empty_the_cache(calls: &mut [Call<'_>]) {
    let is_validator = |name: &str| VALIDATORS.iter().any(|one| name.eq_ignore_ascii_case(one));
    for call in calls {
        let Exchange { method, request, .. } = &*call.exchange;
        if method == "GET" && request.headers.iter().any(|(name, _)| is_validator(name)) {
            call.change(|exchange| {
                exchange.request.headers.retain(|(name, _)| !is_validator(name));
                exchange.status = exchange.status.map(|code| if code == 304 { 200 } else { code });
            });
        }
    }
}

/// A token that a login gave, and that no request shows, went in the header that was removed.
fn send_bearer_tokens(calls: &mut [Call<'_>]) {
    let sent: HashSet<String> =
        calls.iter().flat_map(|call| &call.sent).map(|value| value.text.clone()).collect();
    let mut bearer = None::<String>;
    for call in calls {
        let given = BEARER_FIELDS.iter().find_map(|field| {
            let fits = |offer: &&Offer| {
                offer.pointer().is_some()
                    && values::words(offer.place.name()).concat() == *field
                    && values::is_distinctive(&offer.text)
                    && !sent.contains(&offer.text)
            };
            (call.wrote() && call.is_sign_in()).then(|| call.offers.iter().find(fits))?
        });
        match (given, &bearer) {
            (Some(token), _) => bearer = Some(format!("Bearer {}", token.text)),
            (None, Some(value)) if call.exchange.status != Some(401) => call.change(|exchange| {
                exchange.request.headers.push(("Authorization".into(), value.clone()));
            }),
            (None, _) => {}
        }
    }
}

/// A token against forgery that no recorded response holds came from a page or cookie that is missing.
fn offer_form_tokens(calls: &mut [Call<'_>], lacks_cookies: bool) {
    let (mut offered, mut guessed, mut page) =
        (HashSet::<String>::default(), HashSet::default(), None);
    for number in 1..calls.len() {
        let (earlier, [call, ..]) = calls.split_at_mut(number) else { return };
        let previous = &earlier[number - 1];
        offered.extend(previous.offers.iter().map(|offer| offer.text.clone()));
        // A redirect's page is not shown, and a fragment that a script fetched is no page.
        let is_page = has_type(previous, "html")
            && previous.exchange.status.is_none_or(|status| !(300..400).contains(&status))
            && previous
                .exchange
                .request
                .header("accept")
                .is_none_or(|types| types.starts_with("text/html"));
        if is_page {
            page = lacks(previous, "html").then_some(number - 1);
        }
        for value in &call.sent {
            let source = match token_place(value) {
                Some(place @ Place::Cookie(_)) => {
                    lacks_cookies.then_some((number - 1, place, Extract::Decoded))
                }
                Some(place) => page.map(|page| (page, place, Extract::Whole)),
                None => None,
            };
            if let Some((giver, place, extract)) = source
                && !offered.contains(&value.text)
                && guessed.insert((place.clone(), value.text.clone()))
            {
                earlier[giver]
                    .offers
                    .push(Offer { extract, ..Offer::assumed(place, value.text.clone()) });
            }
        }
    }
}

/// Where a page gets this value, if it is a token against forgery.
fn token_place(value: &Value) -> Option<Place> {
    let is_hidden = |name: &str| {
        HIDDEN_FIELDS.contains(&name)
            || ["csrf", "xsrf"].iter().any(|mark| name.to_ascii_lowercase().contains(mark))
    };
    match &value.place {
        Place::Form(name) if is_hidden(name) => Some(Place::Hidden(name.clone())),
        Place::Header(name) if name == "x-csrf-token" => Some(Place::Hidden("csrf-token".into())),
        Place::Header(name) => {
            let (_, cookie) = COOKIE_HEADERS.iter().find(|(header, _)| header == name)?;
            Some(Place::Cookie((*cookie).into()))
        }
        _ => None,
    }
}
