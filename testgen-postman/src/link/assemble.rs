//! Completes requests of which only the line is known: those of an access log, and sequences that
//! nobody recorded. Each borrows headers, body and links from a recording of the same route.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use trace_core::http::{Body, Exchange, Message};
use trace_core::values::{Carrier, Place};

use super::donors::{Donor, Donors, is_login_header};
use crate::plan::Evidence;
use crate::trace::{Call, Link, Origin, Slot, Source, Standing, Trace};

/// A step's prerequisites may have their own, this many deep.
const MAX_DEPTH: usize = 8;
/// What a server answers for a resource that is gone.
const GONE: [u16; 3] = [403, 404, 410];
/// An origin is looked for among this many of the latest calls of its activity.
const LATEST_CALLS: usize = 50;
/// Stands for the number of the call that is being put together.
const ITSELF: usize = usize::MAX;

/// Returns the completed trace, and what a person should know about it.
pub(crate) fn assemble<'r>(bare: Trace<'r>, donors: &Donors<'_, 'r>) -> (Trace<'r>, Vec<String>) {
    let (by_activity, bound, taken, deleted, tried, notes) = Default::default();
    let keeps_cookies = bare.keeps_cookies || donors.keep_cookies;
    let trace = Trace { calls: Vec::new(), marker: bare.marker, keeps_cookies };
    let mut assembly = Assembly {
        donors,
        trace,
        by_activity,
        bound,
        taken,
        deleted,
        tried,
        account: None,
        last_login: None,
        notes,
    };
    bare.calls.iter().for_each(|call| assembly.add(call, 0));
    (assembly.trace, assembly.notes)
}

struct Assembly<'d, 'a, 'r> {
    donors: &'d Donors<'a, 'r>,
    trace: Trace<'r>,
    /// The successful calls so far, by their donor's activity.
    by_activity: HashMap<&'r str, Vec<usize>>,
    /// The origin of each logged path, up to one of its parameters.
    bound: HashMap<String, Origin>,
    taken: HashSet<Origin>,
    deleted: HashSet<Origin>,
    /// Prerequisites that are being added, or were added in vain. A step may need its own kind.
    tried: HashSet<(Donor, Source)>,
    /// The donor whose `Authorization` every request uses, so that all are one user's.
    account: Option<Donor>,
    last_login: Option<Donor>,
    notes: Vec<String>,
}

impl<'r> Assembly<'_, '_, 'r> {
    /// A `depth` above 0 marks a prerequisite, which is a donor's call rather than the log's.
    fn add(&mut self, wanted: &Call<'r>, depth: usize) {
        let donors = self.donors;
        let donor = self.choose(wanted);
        let login = donor
            .filter(|&donor| donors.get(donor).exchange.has_headers)
            .or(self.last_login)
            .or_else(|| donors.logged_in());
        let (exchange, mut expected) = self.complete(wanted, donor, login, depth > 0);
        let mut call = Call::new(wanted.activity, wanted.time, Cow::Owned(exchange));
        let mut lenders: Vec<Donor> = [self.account, donor, login].into_iter().flatten().collect();
        lenders.dedup();
        let created_path = self.link_path(&mut call, donor, depth);
        lenders
            .into_iter()
            .for_each(|lender| self.borrow_links(&mut call, lender, Some(lender) == donor, depth));

        let in_path = || call.links.iter().filter(|link| link.slot.values.start < call.segments());
        if wanted.exchange.status.is_none()
            && in_path().any(|link| self.deleted.contains(&link.origin))
        {
            expected = GONE.into();
        } else if call.exchange.method == "DELETE" {
            self.deleted.extend(
                in_path()
                    .filter(|link| link.slot.values.end == call.segments())
                    .map(|link| link.origin),
            );
        }
        if call.succeeded() && expected != GONE {
            let activity = donor.map_or(call.activity, |donor| donors.get(donor).activity);
            self.by_activity.entry(activity).or_default().push(self.trace.calls.len());
            self.last_login = login
                .filter(|_| {
                    call.exchange.request.headers.iter().any(|(name, _)| is_login_header(name))
                })
                .or(self.last_login);
        }
        self.trace.marker =
            self.trace.marker.or(login.and_then(|login| donors.trace(login).marker));
        // Prerequisites went in meanwhile, so only now is this call's own number known.
        let own = self.trace.calls.len();
        call.links
            .iter_mut()
            .filter(|link| link.origin.call == ITSELF)
            .for_each(|link| link.origin.call = own);
        if let Some((path, source)) = created_path {
            self.taken.insert(Origin { call: own, source });
            self.bound.insert(path, Origin { call: own, source });
        }
        self.trace.calls.push(Call {
            standing: if depth > 0 { Standing::SetUp } else { Standing::Assembled(expected) },
            ..call
        });
    }

    /// The donor that answered alike, asks alike, and needs least that has not happened yet.
    fn choose(&self, wanted: &Call<'_>) -> Option<Donor> {
        let status = wanted.exchange.status;
        let fit = |&donor: &Donor| {
            let (call, trace) = (self.donors.get(donor), self.donors.trace(donor));
            let lacking = call.links.iter().filter(|link| {
                link.origin.call != donor.call
                    && !self.by_activity.contains_key(trace.calls[link.origin.call].activity)
            });
            let same_status = status.is_some() && call.exchange.status == status;
            (
                Reverse(same_status),
                query_names(call) != query_names(wanted),
                lacking.count(),
                Some(donor.trace) != self.last_login.map(|login| login.trace),
            )
        };
        let is_usable = |donor: &Donor| {
            let answered = self.donors.get(*donor).exchange.status;
            answered == status || answered.is_none_or(|answered| answered < 400 && answered != 304)
        };
        self.donors.of(wanted.activity).iter().copied().filter(is_usable).min_by_key(fit)
    }

    /// The request to send, and the statuses to expect.
    fn complete(
        &mut self,
        wanted: &Call<'_>,
        donor: Option<Donor>,
        login: Option<Donor>,
        is_prerequisite: bool,
    ) -> (Exchange, Vec<u16>) {
        let mut exchange = Exchange::clone(&wanted.exchange);
        let lent = donor.map(|donor| self.donors.get(donor));
        let headers_of = |donor: Donor| self.donors.get(donor).exchange.request.headers.iter();
        (exchange.request, exchange.response) = match lent {
            Some(lent) => (lent.exchange.request.clone(), lent.exchange.response.clone()),
            None => (
                Message {
                    headers: Vec::new(),
                    body: if matches!(&*exchange.method, "POST" | "PUT" | "PATCH") {
                        Body::Unrecorded
                    } else {
                        Body::Text(String::new())
                    },
                },
                Message::default(),
            ),
        };
        if let Some(login) = login.filter(|&login| Some(login) != donor) {
            let is_marker = |name: &str| matches!(self.donors.trace(login).marker, Some(Place::Header(marker)) if marker.eq_ignore_ascii_case(name));
            exchange.request.headers.extend(
                headers_of(login)
                    .filter(|(name, _)| is_login_header(name) || is_marker(name))
                    .cloned(),
            );
        }
        if let Some(lent) = lent.filter(|lent| {
            is_prerequisite
                || is_template(wanted)
                || query_names(lent) == query_names(wanted) && has_query_link(lent)
        }) {
            exchange.query.clone_from(&lent.exchange.query);
        }

        let is_authorization = |name: &str| name.eq_ignore_ascii_case("authorization");
        let lent_status = lent.and_then(|lent| lent.exchange.status);
        let is_conditional = exchange.request.header("if-match").is_some();
        match exchange.status {
            Some(401) if lent_status != Some(401) => {
                exchange.request.headers.retain(|(name, _)| !is_login_header(name))
            }
            Some(401 | 403) if lent_status == exchange.status => {}
            _ => {
                self.account = self.account.or(login
                    .filter(|&login| headers_of(login).any(|(name, _)| is_authorization(name))));
                let own = self.account.and_then(|account| {
                    headers_of(account).find(|(name, _)| is_authorization(name))
                });
                if let (Some((_, value)), Some((_, own))) = (
                    exchange.request.headers.iter_mut().find(|(name, _)| is_authorization(name)),
                    own,
                ) {
                    value.clone_from(own);
                }
            }
        }
        match (exchange.status, lent_status) {
            (None, _) => exchange.status = lent_status,
            // These follow from the server's state, whatever the donor was told.
            (Some(401 | 404 | 410), _) => {}
            (Some(412), _) if is_conditional => {}
            (Some(logged @ 300..), Some(other)) if logged != other => {
                self.notes.push(format!("{} answered {logged} in the log, but no donor did, so the test expects {other}", wanted.activity));
                exchange.status = lent_status;
            }
            _ => {}
        }
        let expected = exchange.status.into_iter().collect();
        (exchange, expected)
    }

    /// Gives each distinct value in the log's paths an origin of its own. Returns the path that the
    /// call itself names and creates, if it does.
    fn link_path(
        &mut self,
        call: &mut Call<'r>,
        donor: Option<Donor>,
        depth: usize,
    ) -> Option<(String, Source)> {
        let mut created = None;
        let (mut start, is_logged) = (0, depth == 0 && !is_template(call));
        while start < call.segments() {
            let longest =
                (start..call.segments()).take_while(|&segment| call.is_parameter(segment)).count();
            let found = (start + 1..=start + longest).rev().find_map(|end| {
                let path: String = (0..end).flat_map(|value| ["/", call.stem(value)]).collect();
                if let Some(&origin) = self.bound.get(&path).filter(|_| is_logged) {
                    return Some((end, origin));
                }
                let (giver, source) = self.donors.origin_of(call, start..end)?;
                let creates = matches!(source, Source::Chosen(_))
                    && donor.is_some_and(|donor| {
                        self.donors.get(donor).activity == self.donors.get(giver).activity
                    });
                let origin = match call.exchange.status {
                    _ if creates && call.exchange.status == Some(201) => {
                        created = Some((path, Source::Chosen(start)));
                        return Some((end, Origin { call: ITSELF, source: Source::Chosen(start) }));
                    }
                    Some(404) if is_logged => self.existing(giver, source, true)?,
                    _ => self
                        .existing(giver, source, is_logged)
                        .or_else(|| self.prerequisite(giver, source, depth))?,
                };
                self.taken.insert(origin);
                self.bound.insert(path, origin);
                Some((end, origin))
            });
            if let Some((end, origin)) = found {
                let brings_ending = self.trace.calls.get(origin.call).is_some_and(|giver| {
                    giver.text_of(origin.source).ends_with(call.exchange.ending())
                });
                let slot = if end > start + 1 || brings_ending {
                    Slot { values: start..end, inside: None }
                } else {
                    call.slot_of_stem(start)
                };
                call.add_link(Link { slot, origin, evidence: Evidence::Borrowed });
            }
            start = found.map_or(start + 1, |(end, _)| end);
        }
        created
    }

    /// Repeats a donor's links, outside the path, wherever the call has the same value at the same place.
    fn borrow_links(&mut self, call: &mut Call<'r>, lender: Donor, is_donor: bool, depth: usize) {
        let lent = self.donors.get(lender);
        let free: Vec<usize> = (call.segments()..call.sent.len())
            .filter(|&value| call.links_of(value).is_empty())
            .collect();
        for link in &lent.links {
            let original = &lent.sent[link.slot.values.start];
            let Some(&value) = free.iter().find(|&&value| {
                call.sent[value].place == original.place && call.sent[value].text == original.text
            }) else {
                continue;
            };
            let (giver, source) = (Donor { call: link.origin.call, ..lender }, link.origin.source);
            let origin = match source {
                Source::Chosen(chosen) if is_donor && giver == lender => {
                    same_source(lent, Source::Chosen(chosen), call)
                        .map(|source| Origin { call: ITSELF, source })
                }
                _ => self
                    .fresh_validator(call, giver, source)
                    .or_else(|| self.existing(giver, source, false))
                    .or_else(|| self.prerequisite(giver, source, depth)),
            };
            let slot = Slot { values: value..value + 1, inside: link.slot.inside.clone() };
            origin.into_iter().for_each(|origin| {
                call.add_link(Link { slot: slot.clone(), origin, evidence: Evidence::Borrowed })
            });
        }
    }

    /// Unless the log shows a stale ETag, the latest one of the same resource is meant.
    fn fresh_validator(&self, call: &Call<'_>, giver: Donor, source: Source) -> Option<Origin> {
        let giver = self.donors.get(giver);
        matches!(source, Source::Issued(offer) if giver.offers[offer].place.name() == "etag" && call.exchange.status != Some(412)).then_some(())?;
        let latest = self
            .trace
            .calls
            .iter()
            .enumerate()
            .rev()
            .take(LATEST_CALLS)
            .filter(|(_, other)| other.succeeded() && other.is_at(call, call.segments()));
        latest.into_iter().find_map(|(number, other)| {
            Some(Origin { call: number, source: same_source(giver, source, other)? })
        })
    }

    /// The latest call that did what `giver` did. With `untaken`, one that no other logged value stands for.
    fn existing(&self, giver: Donor, source: Source, untaken: bool) -> Option<Origin> {
        let giver = self.donors.get(giver);
        let latest = self.by_activity.get(giver.activity)?.iter().rev().take(LATEST_CALLS);
        let mut origins = latest.filter_map(|&call| {
            Some(Origin { call, source: same_source(giver, source, &self.trace.calls[call])? })
        });
        origins.find(|origin| !(untaken && giver.wrote() && self.taken.contains(origin)))
    }

    fn prerequisite(&mut self, giver: Donor, source: Source, depth: usize) -> Option<Origin> {
        let is_due = depth < MAX_DEPTH && self.tried.insert((giver, source));
        is_due.then(|| self.add(self.donors.get(giver), depth + 1))?;
        self.existing(giver, source, false).inspect(|_| _ = self.tried.remove(&(giver, source)))
    }
}

/// Where `call` has what `like` has at `source`.
fn same_source(like: &Call<'_>, source: Source, call: &Call<'_>) -> Option<Source> {
    match source {
        Source::Issued(index) => {
            let offer = &like.offers[index];
            call.offers
                .iter()
                .position(|other| {
                    (&other.place, other.occurrence, &other.extract)
                        == (&offer.place, offer.occurrence, &offer.extract)
                })
                .map(Source::Issued)
        }
        Source::Chosen(index) => call
            .sent
            .iter()
            .position(|value| value.place == like.sent[index].place)
            .map(Source::Chosen),
    }
}

fn is_template(call: &Call<'_>) -> bool {
    call.exchange.status.is_none() && call.exchange.path == call.exchange.route
}

fn query_names<'a>(call: &'a Call<'_>) -> Vec<&'a Place> {
    call.sent
        .iter()
        .filter(|value| value.carrier == Carrier::Query)
        .map(|value| &value.place)
        .collect()
}

fn has_query_link(call: &Call<'_>) -> bool {
    call.links.iter().any(|link| call.sent[link.slot.values.start].carrier == Carrier::Query)
}
