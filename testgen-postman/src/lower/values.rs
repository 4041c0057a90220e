//! Names a test's values, and defines or captures each.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use trace_core::values::{self, Place, Sensitivity, Shape, is_account_name};

use super::Variables;
use super::names::Names;
use crate::parameterise::{Draft, Piece, Symbol};
use crate::plan::{Capture, Definition, Extract, Lookup, Text};
use crate::privacy::{Privacy, stand_in, stand_in_name};
use crate::trace::{Call, Label, Origin, Source};
use crate::{Learned, Remedy, WordList};

const UNIQUE_DIGITS: usize = 7;

pub(super) struct Definer<'a> {
    pub(super) calls: &'a [Call<'a>],
    pub(super) definitions: BTreeMap<String, Definition>,
    /// For each call.
    pub(super) captures: Vec<Vec<Capture>>,
    /// The recorded text of each private value, by its name.
    pub(super) private: Vec<(String, String)>,
    variables: &'a Variables,
    privacy: &'a Privacy,
    learned: &'a Learned,
    names: Names,
    texts: HashMap<Symbol, Text>,
    logins: HashMap<(Text, Text), Text>,
    /// Each recorded text has one stand-in. They are numbered from `seed`.
    stand_ins: HashMap<String, String>,
    seed: usize,
    used_outside_cookies: HashSet<Origin>,
}

impl<'a> Definer<'a> {
    pub(super) fn new(
        draft: &'a Draft<'a>,
        variables: &'a Variables,
        privacy: &'a Privacy,
        learned: &'a Learned,
        seed: usize,
    ) -> Self {
        let (calls, mut names) = (&draft.trace.calls, Names::default());
        draft.variables().for_each(|(.., wanted)| names.reserve(variables.name(wanted)));
        let outside_cookies = calls.iter().flat_map(|call| {
            let is_cookie = |value: usize| matches!(call.sent[value].place, Place::Cookie(_));
            call.links.iter().filter(move |link| !is_cookie(link.slot.values.start))
        });
        Self {
            calls,
            definitions: BTreeMap::new(),
            captures: vec![Vec::new(); calls.len()],
            private: Vec::new(),
            variables,
            privacy,
            learned,
            names,
            texts: HashMap::default(),
            logins: HashMap::default(),
            stand_ins: HashMap::default(),
            seed,
            used_outside_cookies: outside_cookies.map(|link| link.origin).collect(),
        }
    }

    pub(super) fn text(&mut self, pieces: &[Piece]) -> Text {
        let mut text = Text::default();
        for piece in pieces {
            match piece {
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Symbol(symbol, encoding) => {
                    text.append(encoding.iter().copied().fold(self.symbol(symbol), Text::encoded));
                }
            }
        }
        text
    }

    pub(super) fn basic(&mut self, user: Text, password: Text) -> Text {
        let login = (user, password);
        self.logins.get(&login).cloned().unwrap_or_else(|| {
            let text =
                self.define("basic_login", Definition::Basic(login.0.clone(), login.1.clone()));
            self.logins.insert(login, text.clone());
            text
        })
    }

    pub(super) fn symbol(&mut self, symbol: &Symbol) -> Text {
        if let Some(text) = self.texts.get(symbol) {
            return text.clone();
        }
        let text = match symbol {
            &Symbol::Linked(Origin { call, source })
            | &Symbol::CookieName(Origin { call, source }) => match source {
                Source::Issued(offer) => {
                    self.capture(call, offer, matches!(symbol, Symbol::CookieName(_)))
                }
                Source::Chosen(value) => self.unique(call, value),
            },
            Symbol::Variable(wanted) => {
                let name = self.variables.name(wanted);
                self.definitions.insert(name.into(), Definition::Variable);
                Text::value(name)
            }
            Symbol::Private(text, name) => {
                let (stand_in, name) = (self.stand_in(text, name), self.name(name));
                self.definitions.insert(name.clone(), Definition::Private(stand_in));
                self.private.push((name.clone(), text.clone()));
                Text::value(name)
            }
            Symbol::Column(column, text) => {
                let field = column.rsplit([':', '/']).next().unwrap_or("column");
                self.define(field, Definition::Column(column.clone(), text.as_str().into()))
            }
            Symbol::StandIn(text, name) => self.stand_in(text, name).as_str().into(),
            Symbol::Marker(recorded) => self
                .define("session_id", random_like(recorded).unwrap_or(Definition::RandomHex(16))),
            &Symbol::Successor(origin) => {
                let number = self.symbol(&Symbol::Linked(origin));
                self.define("next", Definition::Next(number))
            }
            Symbol::Origin => self.define("origin", Definition::Origin),
            &Symbol::Time(offset, format) => self.define("time", Definition::Time(offset, format)),
        };
        self.texts.insert(symbol.clone(), text.clone());
        text
    }

    fn stand_in(&mut self, text: &str, field: &str) -> String {
        let number = self.seed + self.stand_ins.len();
        let new = || stand_in(text, &field.to_lowercase(), number);
        self.stand_ins.entry(text.into()).or_insert_with(new).clone()
    }

    fn name(&mut self, wish: &str) -> String {
        self.names.fresh(&self.privacy.safe_name(wish))
    }

    fn define(&mut self, wish: &str, definition: Definition) -> Text {
        let name = self.name(wish);
        self.definitions.insert(name.clone(), definition);
        Text::value(name)
    }

    fn capture(&mut self, number: usize, index: usize, is_cookie_name: bool) -> Text {
        let call = &self.calls[number];
        let (offer, lookup) =
            (&call.offers[index], call.lookups.iter().find(|lookup| lookup.offer == index));
        let lookup = lookup.map(|lookup| Lookup {
            text: self.symbol(&Symbol::Linked(lookup.origin)),
            landmark: lookup.landmark.clone(),
        });
        let label = Label::of_offer(call, offer).joined();
        let name = self.name(&if is_cookie_name { label + "_name" } else { label });
        let mut capture = Capture::new(&name, offer.query(lookup));
        // The recording may have passed a load balancer that a run does not.
        capture.is_optional = offer.extract == Extract::Whole
            && !self
                .used_outside_cookies
                .contains(&Origin { call: number, source: Source::Issued(index) })
            && matches!(&offer.place, Place::Cookie(name) if !values::is_credential_name(name));
        if is_cookie_name {
            capture.query.extract = Extract::Name;
        }
        self.captures[number].push(capture);
        Text::value(name)
    }

    /// A name that the client chose, made different in each run and of the same kind.
    fn unique(&mut self, call: usize, index: usize) -> Text {
        let (call, secrets) = (&self.calls[call], &self.privacy.secrets);
        let (place, name) = (&call.sent[index].place, call.stem(index));
        if let Some(random) = random_like(name) {
            return self.define(&Label::of_value(call, index).joined(), random);
        }
        let ending =
            name.rfind('.').filter(|&at| at > 0 && values::is_common_word(&name[at + 1..]));
        let (stem, ending) = match name.split_at(ending.unwrap_or(name.len())) {
            _ if values::sensitivity(place, name) == Some(Sensitivity::Email) => {
                ("person".into(), "@example.com")
            }
            _ if is_account_name(place.name()) || secrets.name(name).is_some() => {
                ("user".into(), "")
            }
            _ if !secrets.is_harmless(place, name)
                || call.words.has(WordList::People, &call.subject()) =>
            {
                ("name".into(), "")
            }
            (stem, ending) if self.privacy.is_public(stem) => (stem.into(), ending),
            (stem, ending) => (stand_in_name(stem, self.seed + index), ending),
        };
        let (mut stem, mut digits): (String, _) = (stem, UNIQUE_DIGITS);
        if self.learned.has_at(Remedy::SameLength, call.activity, place) {
            let room = name.chars().count().saturating_sub(ending.len()).max(2);
            digits = digits.min(room - 1);
            stem = stem.chars().cycle().take(room - digits).collect();
        }
        let mut text = Text::from(stem.as_str());
        text.append(self.define("unique", Definition::RandomNumber(digits)));
        text.push_str(ending);
        text
    }
}

/// How to generate a value like this one, if it is itself generated.
fn random_like(text: &str) -> Option<Definition> {
    let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    match text.len() {
        length @ 1.. if text.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(Definition::RandomNumber(length.clamp(8, 64)))
        }
        36 if text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex) => {
            Some(Definition::RandomUuid)
        }
        length @ 8..=64 if is_hex(text) && values::shape(text) == Shape::Identifier => {
            Some(Definition::RandomHex(length))
        }
        _ => None,
    }
}
