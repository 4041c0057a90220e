//! What a test expects of each response: status, content type, shape, and the values that it can
//! know. Those are echoes of what it sent, values that every session saw, and values that stayed
//! the same in a calibration run.

mod responses;
mod shape;

use foldhash::{HashMap, HashSet};
pub(crate) use responses::Responses;
use trace_core::Recording;
use trace_core::values::{self, Carrier, Place, Shape, is_account_name};

use crate::WordList;
use crate::decision::{Choice, Ruling};
use crate::plan::{Check, Evidence, Text};
use crate::privacy::Privacy;
use crate::trace::slots::tokens;
use crate::trace::{Call, Offer, Source, Standing};

const MAX_FIELDS: usize = 200;

/// Works through one test's calls in order.
pub(crate) struct Asserter<'a> {
    calls: &'a [Call<'a>],
    responses: &'a Responses,
    privacy: &'a Privacy,
    /// Runs of this very test.
    runs: Vec<&'a Recording>,
    depth: Depth,
    /// What successful calls have sent so far: by recorded text, the field's name and what is sent now.
    sent: HashMap<&'a str, Vec<Sent<'a>>>,
    /// Texts that this test stored or had issued, by which it knows its own things in a list.
    own: HashSet<&'a str>,
    /// Those that it had issued.
    issued: HashSet<&'a str>,
    /// Recorded texts that are different in a run.
    changing: HashSet<&'a str>,
    /// The recorded names of the accounts that the test logs in as, and what it sends for each.
    accounts: HashMap<&'a str, Text>,
    pub(crate) rulings: Vec<Ruling>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Status,
    /// With other values sent, only the shape and the echoes are known.
    Echoes,
    Values,
}

struct Sent<'a> {
    call: usize,
    name: &'a str,
    now: Text,
    /// Whether every run sends the same.
    is_fixed: bool,
}

impl<'a> Asserter<'a> {
    pub(crate) fn new(
        calls: &'a [Call<'a>],
        responses: &'a Responses,
        privacy: &'a Privacy,
        mut runs: Vec<&'a Recording>,
        depth: Depth,
    ) -> Self {
        runs.retain(|run| run.steps.len() == calls.len());
        let origins = calls.iter().flat_map(|call| &call.links).map(|link| link.origin);
        let changing = origins.map(|origin| calls[origin.call].text_of(origin.source)).collect();
        Self {
            calls,
            responses,
            privacy,
            runs,
            depth,
            sent: HashMap::default(),
            own: HashSet::default(),
            issued: HashSet::default(),
            changing,
            accounts: HashMap::default(),
            rulings: Vec::new(),
        }
    }

    /// `now` has the text of each value that is not sent as recorded.
    pub(crate) fn checks(
        &mut self,
        number: usize,
        now: &[Option<Text>],
        is_fixed: impl Fn(usize) -> bool,
    ) -> Vec<Check> {
        let call = &self.calls[number];
        self.remember(number, now, is_fixed);
        // What set-up made has other values than the recorded thing.
        let has_fixture = call.links.iter().any(|link| link.evidence == Evidence::Fixture);
        let knows_values = self.depth == Depth::Values && !has_fixture;
        let statuses = match &call.standing {
            Standing::Assembled(expected) => return vec![Check::Status(expected.clone())],
            _ => Check::Status(call.exchange.status.into_iter().collect()),
        };
        let (mut checks, response) = (vec![statuses], &call.exchange.response);
        if self.depth == Depth::Status
            || call.standing == Standing::SetUp
            || response.body.text().is_empty()
        {
            return checks;
        }
        checks.extend(response.media_type().map(Check::ContentType));
        let is_scoped = call.links.iter().any(|link| {
            let is_id = call.sent[link.slot.values.start].carrier == Carrier::Path || call.words.identifies(call.sent[link.slot.values.start].place.name());
            let giver = &self.calls[link.origin.call];
            is_id && giver.wrote() && link.evidence != Evidence::Fixture && !matches!(link.origin.source, Source::Issued(offer) if giver.offers[offer].is_listed())
        });
        let judge = shape::Judge {
            call,
            responses: self.responses,
            privacy: self.privacy,
            own: &self.own,
            issued: &self.issued,
            changing: &self.changing,
            is_scoped,
            counts: knows_values,
        };
        let Some((shape, shared_lists)) = judge.shape() else { return checks };
        checks.push(Check::Shape(shape));

        let runs: Vec<HashMap<String, String>> =
            self.runs.iter().filter_map(|run| fields_of(run, number, call)).collect();
        let mut seen = HashSet::default();
        let fields = call.offers.iter().filter_map(|offer| {
            let (pointer, Place::Json(pattern)) = (offer.pointer()?, offer.place.pattern()) else {
                return None;
            };
            let ends = pattern.match_indices('/').map(|(at, _)| at).chain([pattern.len()]);
            let is_shared = ends.into_iter().any(|end| shared_lists.contains(&pattern[..end]));
            let stayed = (!runs.is_empty())
                .then(|| runs.iter().all(|run| run.get(pointer) == Some(&offer.text)));
            // A run shows that a list in the test's own resource does not depend on others.
            if is_shared && !(stayed == Some(true) && (is_scoped || call.wrote()))
                || self.privacy.masked(&offer.place).is_some()
                || !self.privacy.secrets.is_harmless(&Place::Body, pointer)
            {
                return None;
            }
            let is_known = || {
                knows_values && stayed.unwrap_or_else(|| self.responses.is_constant(call, &pattern))
            };
            let is_set = offer.text.contains(',') || offer.place.name().starts_with("scope");
            let echo = self.echo(number, offer, is_scoped);
            let rule = if echo.is_some() { "echo-of-the-request" } else { "same-in-every-session" };
            let check = match echo {
                Some(sent) => Check::Field(pattern, sent),
                None if !is_known() => return None,
                None if !self.is_lasting(call, offer, is_scoped) => {
                    Check::Field(pattern, self.own_account(&offer.text)?)
                }
                None if is_set => Check::Words(pattern, offer.text.clone()),
                None => Check::Field(pattern, offer.text.as_str().into()),
            };
            seen.insert(check.clone()).then_some((check, offer, rule))
        });
        for (check, offer, rule) in fields.take(MAX_FIELDS).collect::<Vec<_>>() {
            let subject = self.privacy.end(call, &offer.place.pattern());
            self.rulings.push(Ruling {
                step: number,
                subject,
                choice: Choice::Assert,
                rule,
                alternatives: vec![Choice::Ignore],
            });
            checks.push(check);
        }
        checks
    }

    fn remember(&mut self, number: usize, now: &[Option<Text>], is_fixed: impl Fn(usize) -> bool) {
        let call = &self.calls[number];
        for (index, value) in call.sent.iter().enumerate() {
            if let Some(now) = &now[index] {
                self.changing.insert(&value.text);
                if is_account_name(value.place.name()) {
                    self.accounts.insert(&value.text, now.clone());
                }
            }
            let is_data = matches!(value.carrier, Carrier::Body | Carrier::Query)
                || call.is_parameter(index)
                    && call.links_of(index).iter().all(|link| link.slot.values.len() == 1);
            let is_secret = || {
                values::sensitivity(&value.place, &value.text)
                    == Some(values::Sensitivity::Credential)
                    || !self.privacy.secrets.within(&value.text, true).is_empty()
            };
            // A server may overwrite a time of its own that it gets back, within the same second.
            let is_servers_time = || {
                !call.links_of(index).is_empty()
                    && value.text.contains(':')
                    && regkit_table::parse_time(&value.text, None).is_ok()
            };
            if call.succeeded() && is_data && !is_secret() && !is_servers_time() {
                let uses = self.sent.entry(&value.text).or_default();
                uses.retain(|earlier| earlier.name != value.place.name());
                uses.push(Sent {
                    call: number,
                    is_fixed: is_fixed(index),
                    name: value.place.name(),
                    now: now[index].clone().unwrap_or_else(|| value.text.as_str().into()),
                });
            }
        }
        if call.wrote() {
            let issued = call
                .offers
                .iter()
                .filter(|offer| !offer.is_listed() && call.words.identifies(offer.place.name()));
            let issued = issued.map(|offer| offer.text.as_str());
            let stored = call.sent.iter().filter(|value| value.carrier == Carrier::Body);
            self.issued.extend(issued.clone());
            self.own.extend(issued.chain(stored.map(|value| value.text.as_str())));
        }
    }

    /// What the test sent, where the response repeats it.
    fn echo(&self, number: usize, offer: &Offer, is_scoped: bool) -> Option<Text> {
        let (name, is_distinctive) = (offer.place.name(), values::is_distinctive(&offer.text));
        let is_id = self.calls[number].words.identifies(name);
        let fits = |sent: &&Sent<'_>| {
            let (is_now, is_fixed) = (sent.call == number, sent.is_fixed);
            match sent.name {
                _ if is_distinctive && (is_id || is_now && sent.name != name && !is_fixed) => true,
                // A short id in the path comes back where it was issued.
                "" => {
                    is_now
                        && self.calls[number].links.iter().any(|link| match link.origin.source {
                            Source::Issued(index) => {
                                let issued = &self.calls[link.origin.call].offers[index];
                                link.slot.values.end == self.calls[number].segments()
                                    && issued.place == offer.place
                                    && issued.text == offer.text
                            }
                            Source::Chosen(_) => false,
                        })
                }
                _ => {
                    sent.name == name
                        && (is_now || is_scoped && (is_fixed && !is_id || is_distinctive))
                }
            }
        };
        self.sent.get(offer.text.as_str())?.iter().rfind(fits).map(|sent| sent.now.clone())
    }

    /// A text such as `account:ann`, with the variable in place of the name.
    fn own_account(&self, recorded: &str) -> Option<Text> {
        let (kind, name) = recorded.split_at(recorded.find(':').map_or(0, |at| at + 1));
        let mut text = Text::from(kind);
        text.append(
            self.accounts
                .get(name)
                .filter(|_| self.privacy.may_expect(&Place::Body, kind))?
                .clone(),
        );
        Some(text)
    }

    /// Whether a recorded value can be expected of another server at another time.
    fn is_lasting(&self, call: &Call<'_>, offer: &Offer, is_scoped: bool) -> bool {
        let (name, text) = (offer.place.name(), offer.text.as_str());
        let is_volatile = values::words(name).iter().any(|word| {
            call.words.has(WordList::Moment, word)
                || call.words.has(WordList::Count, word) && !(is_scoped && text.len() < 4)
        });
        let is_generated = |word: &str| {
            values::shape(word) == Shape::Identifier
                && (offer.is_string || word.len() > 6)
                && word.len() > 3
        };
        let mut words = tokens(text).map(|range| &text[range]);
        let has_digit = text.contains(|c: char| c.is_ascii_digit());
        text.len() <= 300
            && !is_volatile
            && !(call.words.identifies(name) && has_digit)
            && !(self.changing.contains(text) && (offer.is_string || values::is_distinctive(text)))
            && !words
                .any(|word| is_generated(word) || offer.is_string && self.changing.contains(word))
            && !text.split('/').any(|part| offer.is_string && self.changing.contains(part))
            && regkit_table::parse_time(text, None).ok().is_none_or(|_| !offer.is_string)
            && !call.exchange.origin.as_ref().is_some_and(|origin| {
                origin.split(['/', ':']).any(|host| host.len() > 5 && text.contains(host))
            })
            && self.privacy.may_expect(&offer.place, text)
    }
}

/// The JSON fields of a run's response, if that step went as recorded.
fn fields_of(run: &Recording, number: usize, call: &Call<'_>) -> Option<HashMap<String, String>> {
    let exchange = run.steps[number]
        .exchange
        .as_ref()
        .filter(|exchange| exchange.status == call.exchange.status)?;
    let fields = values::of_response(exchange).into_iter().filter_map(|value| {
        if let Place::Json(pointer) = value.place { Some((pointer, value.text)) } else { None }
    });
    Some(fields.collect())
}
