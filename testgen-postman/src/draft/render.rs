//! Writes a draft's requests out, with names for their values.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use trace_core::http::Body;
use trace_core::values::{self, Carrier, Place, Sensitivity, Shape, Syntax, is_account_name};

use super::names::Names;
use super::{Draft, Piece, Registry, Symbol};
use crate::End;
use crate::check::Checker;
use crate::link::{label_of_offer, label_of_value};
use crate::plan::{
    BodyKind, Capture, Definition, Encoding, Extract, Link, Lookup, Request, Step, Text,
};
use crate::privacy::{Privacy, products, stand_in_name};
use crate::trace::{Call, Origin, Source, Standing, is_transport};

/// Cookies that scripts in the page set for analytics. No server needs them.
const TRACKING_COOKIES: [&str; 11] =
    ["_ga", "_gid", "_gat", "_gcl", "_fbp", "_fbc", "__utm", "_hj", "ajs_", "_pk_", "_uet"];

/// The steps of a test, and the definitions of their values.
pub(crate) fn render(
    draft: &Draft<'_>,
    registry: &Registry,
    privacy: &Privacy,
    mut checker: Checker<'_>,
) -> (Vec<Step>, BTreeMap<String, Definition>) {
    let calls = &draft.trace.calls;
    let mut writer = Writer {
        calls,
        registry,
        privacy,
        names: Names::default(),
        texts: HashMap::default(),
        definitions: BTreeMap::new(),
        captures: vec![Vec::new(); calls.len()],
        logins: HashMap::default(),
        used_outside_cookies: calls.iter().flat_map(origins_outside_cookies).collect(),
    };
    for piece in draft.pieces.iter().flatten().flatten() {
        if let Piece::Symbol(Symbol::Variable(need, text, name), _) = piece {
            writer.names.reserve(registry.variable(*need, text, name));
        }
    }
    let mut steps = Vec::new();
    for (number, call) in calls.iter().enumerate() {
        let sent: Vec<Option<Text>> = draft.pieces[number]
            .iter()
            .map(|pieces| (!pieces.is_empty()).then(|| writer.text(pieces)))
            .collect();
        let mut request = writer.request(call, &sent);
        if let Some(symbol) = &draft.missing_bodies[number] {
            request.body = Some((BodyKind::Text, writer.symbol(symbol)));
        }
        if let Some(symbol) = &draft.root_targets[number] {
            request.path = writer.symbol(symbol);
        }
        let is_fixed = |value: usize| draft.pieces[number][value].iter().all(Piece::is_fixed);
        let (name, is_set_up) =
            (values::redact(call.activity).into(), call.standing == Standing::SetUp);
        steps.push(Step {
            name,
            is_set_up,
            request,
            links: links(calls, call, privacy),
            checks: checker.checks(number, &sent, is_fixed),
            captures: Vec::new(),
        });
    }
    steps.iter_mut().zip(writer.captures).for_each(|(step, captures)| step.captures = captures);
    (steps, writer.definitions)
}

fn origins_outside_cookies<'a>(call: &'a Call<'_>) -> impl Iterator<Item = Origin> + 'a {
    let links = call
        .links
        .iter()
        .filter(|link| !matches!(call.sent[link.slot.values.start].place, Place::Cookie(_)));
    links.map(|link| link.origin)
}

fn links(calls: &[Call<'_>], call: &Call<'_>, privacy: &Privacy) -> Vec<Link> {
    let link = |link: &crate::trace::Link| {
        let (giver, Source::Issued(offer)) = (&calls[link.origin.call], link.origin.source) else {
            return None;
        };
        let from = End {
            activity: values::redact(giver.activity).into(),
            place: giver.offers[offer].place.clone(),
        };
        let to = &call.sent[link.slot.values.start].place;
        Some(Link {
            step: link.origin.call,
            from,
            to: privacy.masked(to).unwrap_or_else(|| to.clone()),
            evidence: link.evidence,
        })
    };
    call.links.iter().filter_map(link).collect()
}

struct Writer<'a> {
    calls: &'a [Call<'a>],
    registry: &'a Registry,
    privacy: &'a Privacy,
    names: Names,
    texts: HashMap<Symbol, Text>,
    logins: HashMap<(Text, Text), Text>,
    definitions: BTreeMap<String, Definition>,
    captures: Vec<Vec<Capture>>,
    used_outside_cookies: HashSet<Origin>,
}

impl Writer<'_> {
    /// `sent` has the text of each value that is not sent as recorded.
    fn request(&mut self, call: &Call<'_>, sent: &[Option<Text>]) -> Request {
        let (exchange, message) = (&call.exchange, &call.exchange.request);
        let mut headers = Vec::new();
        for (index, (name, recorded)) in message
            .headers
            .iter()
            .enumerate()
            .filter(|(_, (name, _))| !is_transport(&name.to_ascii_lowercase()))
        {
            let text = match name.eq_ignore_ascii_case("cookie") {
                true => Some(self.cookies(call, sent, Carrier::Header(index)))
                    .filter(|cookies| !cookies.parts().is_empty()),
                false if name.eq_ignore_ascii_case("user-agent") => {
                    Some(products(recorded).as_str().into())
                }
                false => Some(self.carrier(call, sent, Carrier::Header(index), recorded)),
            };
            match headers.iter_mut().find(|(other, _): &&mut (String, Text)| {
                name.eq_ignore_ascii_case("cookie") && other == name
            }) {
                // HTTP/2 sends each cookie in a header of its own.
                Some((_, earlier)) => text
                    .into_iter()
                    .flat_map(|text| [Text::from("; "), text])
                    .for_each(|text| earlier.append(text)),
                None => headers.extend(text.map(|text| (name.clone(), text))),
            }
        }
        let kind =
            match (&message.body, call.sent.iter().find(|value| value.carrier == Carrier::Body)) {
                (Body::Binary(_), _) => BodyKind::Binary,
                (_, Some(value)) if matches!(value.place, Place::Json(_) | Place::Key(_)) => {
                    BodyKind::Json
                }
                (body, None) if body.text().starts_with(['{', '[']) => BodyKind::Json,
                (_, Some(value)) if value.syntax == Syntax::Percent => BodyKind::Form,
                _ => BodyKind::Text,
            };
        let body = Some(message.body.text())
            .filter(|text| !text.is_empty())
            .map(|text| (kind, self.carrier(call, sent, Carrier::Body, text)));
        if !exchange.has_headers && message.header("content-type").is_none() {
            let implied = match body {
                Some((BodyKind::Form, _)) => Some("application/x-www-form-urlencoded"),
                Some((BodyKind::Json, _)) => Some("application/json"),
                _ => (message.body == Body::Unrecorded && exchange.method.starts_with('P'))
                    .then_some("application/json"),
            };
            headers.extend(implied.map(|kind| ("Content-Type".into(), kind.into())));
        }
        let path = self.carrier(call, sent, Carrier::Path, &exchange.path);
        let query =
            exchange.query.as_ref().map(|query| self.carrier(call, sent, Carrier::Query, query));
        Request { method: exchange.method.clone(), path, query, headers, body }
    }

    /// The recorded text, with each changed value spliced in.
    fn carrier(
        &mut self,
        call: &Call<'_>,
        sent: &[Option<Text>],
        carrier: Carrier,
        recorded: &str,
    ) -> Text {
        let (mut text, mut at) = (Text::default(), 0);
        for (index, value) in
            call.sent.iter().enumerate().filter(|(_, value)| value.carrier == carrier)
        {
            let or_recorded = |index: usize| {
                sent[index].clone().unwrap_or_else(|| call.sent[index].text.as_str().into())
            };
            let last = call.links_of(index).first().map_or(index, |link| link.slot.values.end - 1);
            let replacement = match (value.syntax, &sent[index]) {
                _ if value.span.start < at => continue,
                (Syntax::Basic, _) => self.basic(or_recorded(index), or_recorded(index + 1)),
                (_, None) => continue,
                (Syntax::Plain, Some(own)) => own.clone(),
                (Syntax::Percent, Some(own)) => {
                    let encoding = if last > index { Encoding::Path } else { Encoding::Url };
                    own.clone().encoded(encoding).with_marks_of(&recorded[value.span.clone()])
                }
                (Syntax::JsonString, Some(own)) => own.clone().encoded(Encoding::JsonString),
                (Syntax::JsonLiteral, Some(own)) if own.parts().len() > 1 => own.clone(),
                (Syntax::JsonLiteral, Some(own)) => own.clone().encoded(Encoding::JsonLiteral),
                (Syntax::Xml, Some(own)) => own.clone().encoded(Encoding::Xml),
            };
            text.push_str(&recorded[at..value.span.start]);
            text.append(replacement);
            at = call.sent[last].span.end;
        }
        text.push_str(&recorded[at..]);
        text
    }

    fn cookies(&mut self, call: &Call<'_>, sent: &[Option<Text>], carrier: Carrier) -> Text {
        let mut text = Text::default();
        for (index, value) in
            call.sent.iter().enumerate().filter(|(_, value)| value.carrier == carrier)
        {
            let (name, origin) =
                (value.place.name(), call.links_of(index).first().map(|link| link.origin));
            if origin.is_none() && TRACKING_COOKIES.iter().any(|prefix| name.starts_with(prefix)) {
                continue;
            }
            text.push_str(if text.parts().is_empty() { "" } else { "; " });
            let is_set = |origin: &Origin| matches!(origin.source, Source::Issued(offer) if self.calls[origin.call].offers[offer].place == value.place);
            match origin
                .filter(|origin| name.contains(|c: char| c.is_ascii_digit()) && is_set(origin))
            {
                Some(origin) => text.append(self.symbol(&Symbol::CookieName(origin))),
                None => text.push_str(name),
            }
            text.push_str("=");
            text.append(sent[index].clone().unwrap_or_else(|| value.text.as_str().into()));
        }
        text
    }

    fn basic(&mut self, user: Text, password: Text) -> Text {
        let login = (user, password);
        self.logins.get(&login).cloned().unwrap_or_else(|| {
            let text =
                self.define("basic_login", Definition::Basic(login.0.clone(), login.1.clone()));
            self.logins.insert(login, text.clone());
            text
        })
    }

    fn text(&mut self, pieces: &[Piece]) -> Text {
        let mut text = Text::default();
        for piece in pieces {
            match piece {
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Symbol(symbol, encoding) => {
                    text.append(encoding.iter().copied().fold(self.symbol(symbol), Text::encoded))
                }
            }
        }
        text
    }

    fn symbol(&mut self, symbol: &Symbol) -> Text {
        if let Some(text) = self.texts.get(symbol) {
            return text.clone();
        }
        let text = match *symbol {
            Symbol::Linked(Origin { call, source: Source::Issued(offer) }) => {
                self.capture(call, offer, None)
            }
            Symbol::CookieName(Origin { call, source: Source::Issued(offer) }) => {
                self.capture(call, offer, Some(Extract::Name))
            }
            Symbol::Linked(Origin { call, source: Source::Chosen(value) })
            | Symbol::CookieName(Origin { call, source: Source::Chosen(value) }) => {
                self.unique(call, value)
            }
            Symbol::Variable(need, ref text, ref name) => self
                .define_as(self.registry.variable(need, text, name).into(), Definition::Variable),
            Symbol::Column(ref name, ref text) => {
                self.define_as(name.clone(), Definition::Column(text.as_str().into()))
            }
            Symbol::StandIn(ref text, _) => self.registry.stand_in(text).into(),
            Symbol::Marker(ref recorded) => self
                .define("session_id", random_like(recorded).unwrap_or(Definition::RandomHex(16))),
            Symbol::Origin => self.define("origin", Definition::Origin),
            Symbol::Time(offset, format) => self.define("time", Definition::Time(offset, format)),
        };
        self.texts.insert(symbol.clone(), text.clone());
        text
    }

    fn define(&mut self, wish: &str, definition: Definition) -> Text {
        let name = self.names.fresh(&self.privacy.safe_name(wish));
        self.define_as(name, definition)
    }

    fn define_as(&mut self, name: String, definition: Definition) -> Text {
        self.definitions.entry(name.clone()).or_insert(definition);
        Text::value(name, Vec::new())
    }

    fn capture(&mut self, call: usize, offer: usize, extract: Option<Extract>) -> Text {
        let is_handed_back =
            !self.used_outside_cookies.contains(&Origin { call, source: Source::Issued(offer) });
        let lookup = self.calls[call].lookups.iter().find(|lookup| lookup.offer == offer);
        let lookup = lookup.map(|lookup| Lookup {
            text: self.symbol(&Symbol::Linked(lookup.origin)),
            landmark: lookup.landmark.clone(),
        });
        let offer = &self.calls[call].offers[offer];
        let is_optional = is_handed_back
            && offer.extract == Extract::Whole
            && matches!(&offer.place, Place::Cookie(name) if !values::is_credential_name(name));
        let label = self.privacy.safe_name(&label_of_offer(&self.calls[call], offer).0);
        let name = self.names.fresh(&if extract.is_some() { label + "_name" } else { label });
        self.captures[call].push(Capture {
            name: name.clone(),
            place: if lookup.is_some() { offer.place.pattern() } else { offer.place.clone() },
            occurrence: if lookup.is_some() { 0 } else { offer.occurrence },
            lookup,
            extract: extract.unwrap_or_else(|| offer.extract.clone()),
            is_optional,
        });
        Text::value(name, Vec::new())
    }

    /// A name that the client chose, made different in each run and of the same kind.
    fn unique(&mut self, call: usize, index: usize) -> Text {
        let call = &self.calls[call];
        let (place, name) = (&call.sent[index].place, call.stem(index));
        if let Some(random) = random_like(name) {
            return self.define(&label_of_value(call, index).0, random);
        }
        let (stem, ending) =
            match name.rfind('.').filter(|&at| at > 0 && values::is_common_word(&name[at + 1..])) {
                _ if values::sensitivity(place, name) == Some(Sensitivity::Email) => {
                    ("person", "@example.com")
                }
                _ if is_account_name(place.name()) || self.privacy.secrets.name(name).is_some() => {
                    ("user", "")
                }
                _ if !self.privacy.secrets.is_harmless(place, name)
                    || matches!(&*call.resource(usize::MAX), "user" | "customer" | "contact") =>
                {
                    ("name", "")
                }
                at => name.split_at(at.unwrap_or(name.len())),
            };
        let is_public = !name.starts_with(stem) || self.privacy.is_public(stem);
        let mut text =
            Text::from(&*if is_public { stem.into() } else { stand_in_name(stem, index) });
        text.append(self.define("unique", Definition::RandomNumber(7)));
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
