//! Settles a log's session keys: the user's, those of an earlier log, or ones that a census finds.

use foldhash::HashSet;

use super::census::Census;
use super::sample::Sample;
use super::{Part, fields};
use crate::event::{Event, Schema, Sieve};
use crate::source::{Format, xes};
use crate::{Key, Lookup, Problem, ReadError, Role, SessionSettings};

const RECORDS_TO_FIND: usize = 10_000;
const RECORDS_TO_CHECK: usize = 2_000;

pub(super) fn settle(
    part: &Part,
    given: &SessionSettings,
    earlier: &[SessionSettings],
) -> Result<SessionSettings, ReadError> {
    let (log, source) = (part.source.as_ref(), &part.settings.source);
    let names = log.fields()?;
    let is_recording = source.is_recording();
    let with = |keys: Vec<Key>| SessionSettings { keys, ..given.clone() };
    let in_file = |field: &str| Key::all_of([Lookup::File, Lookup::Field(field.into())]);
    let mut session = given.clone();
    for key in session.keys.iter_mut().chain(&mut session.fallback) {
        *key = key.try_map(|lookup| resolve(part, &names, lookup))?;
    }
    match source.format {
        _ if !session.keys.is_empty() => return Ok(session),
        Some(Format::Xes) => return Ok(with(vec![in_file(xes::TRACE)])),
        Some(Format::Newman) => return Ok(with(vec![in_file("session")])),
        _ => {}
    }

    let own_fields: Vec<&String> = names
        .iter()
        .filter(|name| {
            !is_recording && !fields::is_in_container(name, source) && Key::can_name(name)
        })
        .collect();
    let mut schema = Schema::full(source);
    own_fields.iter().for_each(|name| schema.ask(name));
    let mut sieve = Sieve::new(&part.settings.filter, source, false, &mut schema)?;
    let sample = Sample::take(log, schema, RECORDS_TO_FIND)?;
    let mut events: Vec<Event<'_>> = sample
        .events()
        .filter(|event| {
            let url = event.url();
            (url.is_some() || !source.activity.is_empty())
                && sieve.rejects(event, url.as_ref()).is_none()
        })
        .collect();
    if events.is_empty() {
        events = sample.events().collect();
    }

    let address = source.field(Role::Client).map(|client| {
        Key::all_of(
            [client]
                .into_iter()
                .chain(source.field(Role::Agent))
                .map(|field| Lookup::Field(field.into())),
        )
    });
    let mut census = Census::default();
    events.iter().for_each(|event| census.add(event, &own_fields, part));
    let is_carried = |earlier: &&SessionSettings| {
        let carried =
            events.iter().filter(|event| earlier.keys.iter().any(|key| key.is_in(event))).count();
        let is_address =
            |key: &Key| source.field(Role::Client).is_some_and(|client| key.reads(client));
        // Many tests log in as one user.
        let is_user = |key: &Key| *key.first() == Lookup::BasicUser;
        2 * carried > events.len()
            && !earlier.keys.iter().any(|key| key.is_per_file() || is_address(key) || is_user(key))
    };
    let keys = earlier
        .iter()
        .find(is_carried)
        .map(|earlier| earlier.keys.clone())
        .or_else(|| census.choose(source.field(Role::User)));
    let keys = keys.filter(|keys| !(is_recording && census.is_one_visitor(keys)));
    let clients: HashSet<&str> =
        events.iter().filter_map(|event| event.role(Role::Client)).collect();
    // Behind a proxy everyone has one address.
    let address = address.filter(|_| clients.len() > 1 || events.len() < 10);
    match (keys, address) {
        (Some(keys), address) => {
            let requests = sample.schema.of_requests();
            let sends_none =
                |event: &Event<'_>| !keys.iter().any(|key| key.is_in(&event.seen_as(&requests)));
            let adopt_keyless = session.adopt_keyless
                || (is_recording || census.has_logins) && events.iter().any(sends_none);
            let fallback = session.fallback.or(address);
            Ok(SessionSettings { keys, fallback, adopt_keyless, ..session })
        }
        (None, Some(address)) => Ok(with(vec![address])),
        (None, None) if is_recording || given.gap_seconds.is_some() => {
            Ok(with(vec![Key::all_of([Lookup::File])]))
        }
        (None, None) => {
            let known = own_fields.into_iter().cloned().collect();
            Err(ReadError::new(log.name(), Problem::NoSessionKey { known }).at(sample.start))
        }
    }
}

/// A bare name may also mean a header, a cookie, a parameter or a role.
fn resolve(part: &Part, names: &[String], lookup: &Lookup) -> Result<Lookup, ReadError> {
    let (log, source) = (part.source.as_ref(), &part.settings.source);
    let is_there = |lookup: &Lookup| -> Result<bool, ReadError> {
        let mut schema = Schema::new();
        lookup.ask(&mut schema, source);
        let key = Key::all_of([lookup.clone()]);
        Ok(!schema.fields.is_empty()
            && Sample::take(log, schema, RECORDS_TO_CHECK)?.events().any(|event| key.is_in(&event)))
    };
    let Some(name) = lookup.field() else {
        let unknown = Problem::UnknownField { name: lookup.to_string(), known: names.to_vec() };
        return if *lookup == Lookup::File || is_there(lookup)? {
            Ok(lookup.clone())
        } else {
            Err(ReadError::new(log.name(), unknown))
        };
    };
    if names.iter().any(|known| known == name) {
        return Ok(lookup.clone());
    }
    for prefix in ["header", "cookie", "baggage", "query"] {
        let lookup = Lookup::from(format!("{prefix}:{name}"));
        if is_there(&lookup)? {
            return Ok(lookup);
        }
    }
    let role = [("client", Role::Client), ("user", Role::User), ("agent", Role::Agent)]
        .into_iter()
        .find(|(word, _)| *word == name);
    let by_role = role.and_then(|(_, role)| source.field(role)).map(String::from);
    fields::resolve(log, names, name).or_else(|error| by_role.ok_or(error)).map(Lookup::Field)
}
