//! A sequence of requests with their values listed, as the planner works on it.

use std::borrow::Cow;
use std::ops::Range;

use trace_core::http::{Body, Exchange};
use trace_core::values::{self, Carrier, Place, Value};

use crate::plan::{Evidence, Extract};

/// Request headers that the HTTP client, a proxy or a tracer sets.
const TRANSPORT_HEADERS: [&str; 19] = [
    "host",
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "accept-encoding",
    "te",
    "expect",
    "upgrade",
    "priority",
    "forwarded",
    "via",
    "x-real-ip",
    "true-client-ip",
    "postman-token",
    "traceparent",
    "tracestate",
    "sentry-trace",
];
const TRANSPORT_PREFIXES: [&str; 8] =
    [":", "proxy-", "x-forwarded-", "sec-", "cf-", "x-amzn-", "x-b3-", "x-datadog-"];
/// Headers that describe a message, and carry none of the application's data.
const DESCRIPTIVE_PREFIXES: [&str; 18] = [
    "accept",
    "content-type",
    "content-length",
    "content-security",
    "content-encoding",
    "user-agent",
    "cache-control",
    "pragma",
    "date",
    "server",
    "vary",
    "connection",
    "keep-alive",
    "expires",
    "access-control-",
    "x-content-type",
    "x-powered-by",
    "transfer-encoding",
];

#[derive(Clone, Default)]
pub(crate) struct Trace<'a> {
    pub(crate) calls: Vec<Call<'a>>,
    pub(crate) marker: Option<&'a Place>,
    /// Whether the recorder removed the cookies, so that the test must keep its own.
    pub(crate) keeps_cookies: bool,
}

/// One request and its response.
#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) activity: &'a str,
    pub(crate) time: Option<i64>,
    pub(crate) exchange: Cow<'a, Exchange>,
    pub(crate) sent: Vec<Value>,
    /// What the response holds that a later request could use.
    pub(crate) offers: Vec<Offer>,
    /// In the order of `sent`.
    pub(crate) links: Vec<Link>,
    pub(crate) standing: Standing,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Standing {
    #[default]
    Recorded,
    /// Put together from other recordings. Its response is a donor's, and it may answer so.
    Assembled(Vec<u16>),
    SetUp,
}

/// A value of a response, or a part of one.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(crate) place: Place,
    pub(crate) extract: Extract,
    pub(crate) text: String,
    /// For a segment of a URL, the one before it.
    pub(crate) after: String,
    pub(crate) is_string: bool,
}

/// A part of a request that may stand for something else.
#[derive(Clone, PartialEq)]
pub(crate) struct Slot {
    /// Indices into `sent`. Only in the path does a slot take several values.
    pub(crate) values: Range<usize>,
    /// The part of the one value's text, unless it is all.
    pub(crate) inside: Option<Range<usize>>,
}

#[derive(Clone)]
pub(crate) struct Link {
    pub(crate) slot: Slot,
    pub(crate) origin: Origin,
    pub(crate) evidence: Evidence,
}

/// The call that brought a value into being, and where it has the value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) call: usize,
    pub(crate) source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The server issued it: an index into `offers`.
    Issued(usize),
    /// The client chose it: an index into `sent`.
    Chosen(usize),
}

impl<'a> Call<'a> {
    pub(crate) fn new(activity: &'a str, time: Option<i64>, exchange: Cow<'a, Exchange>) -> Self {
        let mut sent = values::of_request(&exchange);
        sent.retain(|value| !matches!(&value.place, Place::Header(name) if is_transport(name) || is_descriptive(name)));
        let mut offers = Vec::new();
        values::of_response(&exchange).into_iter().for_each(|value| add_offers(value, &mut offers));
        Self {
            activity,
            time,
            exchange,
            sent,
            offers,
            links: Vec::new(),
            standing: Standing::Recorded,
        }
    }

    /// Changes what was recorded. The call must have no links yet.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut Exchange)) {
        let mut exchange = std::mem::take(&mut self.exchange);
        change(exchange.to_mut());
        *self = Self::new(self.activity, self.time, exchange);
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.exchange.status.is_none_or(|status| status < 400)
    }

    pub(crate) fn wrote(&self) -> bool {
        self.succeeded() && matches!(&*self.exchange.method, "POST" | "PUT" | "PATCH")
    }

    /// Whether the log has only the request's line, as an access log does.
    pub(crate) fn is_bare(&self) -> bool {
        !self.exchange.has_headers && self.exchange.request.body == Body::Unrecorded
    }

    /// How many of `sent` are the path's segments, which come first.
    pub(crate) fn segments(&self) -> usize {
        self.sent.partition_point(|value| value.carrier == Carrier::Path)
    }

    pub(crate) fn is_parameter(&self, value: usize) -> bool {
        value < self.segments()
            && self.exchange.segments().nth(value).is_some_and(|(_, is_parameter)| is_parameter)
    }

    /// Whether this call's path is the first `segments` of the other's.
    pub(crate) fn is_at(&self, other: &Call<'_>, segments: usize) -> bool {
        self.segments() == segments
            && self.sent.iter().zip(&other.sent).take(segments).all(|(a, b)| a.text == b.text)
    }

    /// The last word of the route before this segment, in the singular.
    pub(crate) fn resource(&self, segment: usize) -> String {
        let words =
            self.exchange.segments().take(segment).filter(|(_, is_parameter)| !is_parameter);
        words.last().map(|(word, _)| noun(word)).unwrap_or_default()
    }

    /// The route before this segment, with each parameter left empty.
    pub(crate) fn route_start(&self, segment: usize) -> String {
        let before = self.exchange.segments().take(segment);
        before
            .flat_map(|(word, is_parameter)| ["/", if is_parameter { "" } else { word }])
            .collect()
    }

    pub(crate) fn links_of(&self, value: usize) -> &[Link] {
        let rest = &self.links[self.links.partition_point(|link| link.slot.values.end <= value)..];
        &rest[..rest.partition_point(|link| link.slot.values.start <= value)]
    }

    pub(crate) fn add_link(&mut self, link: Link) {
        let order = |link: &Link| {
            (link.slot.values.start, link.slot.inside.as_ref().map(|inside| inside.start))
        };
        self.links.insert(self.links.partition_point(|other| order(other) < order(&link)), link);
    }

    /// The recorded text of a value that this call brought into being.
    pub(crate) fn text_of(&self, source: Source) -> &str {
        match source {
            Source::Issued(offer) => &self.offers[offer].text,
            Source::Chosen(value) => &self.sent[value].text,
        }
    }
}

impl Slot {
    pub(crate) fn whole(value: usize) -> Self {
        Self { values: value..value + 1, inside: None }
    }
}

impl Offer {
    pub(crate) fn whole(place: Place, text: String) -> Self {
        Self { place, extract: Extract::Whole, text, after: String::new(), is_string: true }
    }

    /// The JSON pointer, if this is a whole field of the body.
    pub(crate) fn pointer(&self) -> Option<&str> {
        if let (Place::Json(pointer), Extract::Whole) = (&self.place, &self.extract) {
            Some(pointer)
        } else {
            None
        }
    }

    pub(crate) fn is_listed(&self) -> bool {
        matches!(&self.place, Place::Json(pointer) if pointer.split('/').any(is_index))
    }
}

/// The keys of JSON can be data, such as addresses and tokens. If one is, the place as it may be shown.
pub(crate) fn masked(place: &Place) -> Option<Place> {
    let mask = |pointer: &str| {
        let may_be_data = pointer.split('/').any(|key| key.len() >= 14 || key.contains('@'));
        may_be_data.then(|| values::redact(pointer).into_owned()).filter(|shown| shown != pointer)
    };
    match place {
        Place::Json(pointer) => mask(pointer).map(Place::Json),
        Place::Key(pointer) => mask(pointer).map(Place::Key),
        _ => None,
    }
}

pub(crate) fn is_index(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit())
}

/// The last word of a name, in the singular: `line_items` gives `item`.
pub(crate) fn noun(name: &str) -> String {
    values::words(name).last().map(|word| values::singular(word)).unwrap_or_default()
}

pub(crate) fn is_transport(header: &str) -> bool {
    TRANSPORT_HEADERS.contains(&header)
        || TRANSPORT_PREFIXES.iter().any(|prefix| header.starts_with(prefix))
}

fn is_descriptive(header: &str) -> bool {
    DESCRIPTIVE_PREFIXES.iter().any(|prefix| header.starts_with(prefix))
}

fn add_offers(value: Value, offers: &mut Vec<Offer>) {
    let Value { place, text, syntax, .. } = value;
    match &place {
        Place::Header(name) if is_descriptive(name) => return,
        Place::Key(_) => return,
        _ => {}
    }
    let mut parts = Vec::new();
    match &place {
        Place::Header(name) if name == "link" => {
            for (url, attributes) in text.split('<').filter_map(|link| link.split_once('>')) {
                let relation = attributes.split_once("rel=").and_then(|(_, rest)| {
                    rest.trim_start_matches('"').split(['"', ',', ';']).next()
                });
                url_parts(url, relation, &mut parts);
            }
        }
        _ if text.starts_with(['/', '?']) || text.starts_with("http") && text.contains("://") => {
            url_parts(&text, None, &mut parts)
        }
        Place::Header(_) | Place::Cookie(_) if text.ends_with('"') => parts.push((
            Extract::Unquoted,
            text.trim_start_matches("W/").trim_matches('"').into(),
            String::new(),
        )),
        Place::Cookie(_) if text.contains('%') => parts.push((
            Extract::Decoded,
            percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into(),
            String::new(),
        )),
        _ => {}
    }
    let parts: Vec<Offer> = parts
        .into_iter()
        .map(|(extract, text, after)| Offer { extract, after, ..Offer::whole(place.clone(), text) })
        .collect();
    offers.push(Offer {
        is_string: syntax != values::Syntax::JsonLiteral,
        ..Offer::whole(place, text)
    });
    offers.extend(parts);
}

fn url_parts(url: &str, relation: Option<&str>, parts: &mut Vec<(Extract, String, String)>) {
    let found = values::of_url(url);
    let segments = found.partition_point(|value| value.carrier == Carrier::Path);
    for (index, value) in found.iter().enumerate() {
        let (extract, after) = match &value.place {
            Place::Query(name) => (Extract::Parameter(name.clone(), relation.map(Into::into)), ""),
            // Only the last segment may be a word and still name the resource.
            _ if relation.is_some()
                || index + 1 < segments && values::shape(&value.text) == values::Shape::Word =>
            {
                continue;
            }
            _ => (
                Extract::Segment(segments - 1 - index),
                index.checked_sub(1).map_or("", |before| &found[before].text),
            ),
        };
        parts.push((extract, value.text.clone(), after.into()));
    }
}
