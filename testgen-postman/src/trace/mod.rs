//! A sequence of requests with their values listed, as the planner works on it.

mod header;
mod offer;

use std::borrow::Cow;
use std::ops::Range;

use header::is_descriptive;
pub(crate) use header::is_transport;
pub(crate) use offer::Offer;
use trace_core::http::{Body, Exchange};
use trace_core::values::{self, Carrier, Place, Value};

use crate::plan::Evidence;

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
    /// Kept because stems are compared very often, and few routes have an ending.
    pub(crate) has_ending: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Standing {
    #[default]
    Recorded,
    /// Put together from other recordings. Its response is a donor's, and it may answer so.
    Assembled(Vec<u16>),
    SetUp,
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
        let offers = offer::offers_of(&exchange);
        Self {
            activity,
            time,
            has_ending: !exchange.ending().is_empty(),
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
        let method = &*self.exchange.method;
        self.succeeded() && matches!(method, "POST" | "PUT" | "PATCH" | "MKCOL" | "MKCALENDAR")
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

    /// A value without the ending that the route has there: `12` of `/issues/12.json`.
    pub(crate) fn stem(&self, value: usize) -> &str {
        let text = self.sent[value].text.as_str();
        if self.has_ending && value + 1 == self.segments() {
            text.strip_suffix(self.exchange.ending()).unwrap_or(text)
        } else {
            text
        }
    }

    pub(crate) fn slot_of_stem(&self, value: usize) -> Slot {
        let length = self.stem(value).len();
        Slot {
            inside: (length < self.sent[value].text.len()).then_some(0..length),
            ..Slot::whole(value)
        }
    }

    /// The stem of each segment, with whether the route has a parameter there.
    pub(crate) fn route(&self) -> impl Iterator<Item = (&str, bool)> {
        let segments = self.exchange.segments().enumerate();
        segments.map(|(value, (_, is_parameter))| (self.stem(value), is_parameter))
    }

    /// Whether this call's path is the first `segments` of the other's.
    pub(crate) fn is_at(&self, other: &Call<'_>, segments: usize) -> bool {
        self.segments() == segments
            && (0..segments.min(other.segments()))
                .all(|value| self.stem(value) == other.stem(value))
    }

    /// The last word of the route before this segment, in the singular.
    pub(crate) fn resource(&self, segment: usize) -> String {
        let words = self.route().take(segment).filter(|(_, is_parameter)| !is_parameter);
        words.last().map(|(word, _)| noun(word)).unwrap_or_default()
    }

    /// The route up to the parameter in this segment, with each earlier one left empty.
    pub(crate) fn route_start(&self, segment: usize) -> String {
        let parts = self.exchange.route.split('/').filter(|part| !part.is_empty());
        let before_parameter = parts.map(|part| part.split('{').next().unwrap_or(part));
        before_parameter
            .chain(std::iter::repeat(""))
            .take(segment + 1)
            .flat_map(|part| ["/", part])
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
            Source::Chosen(value) => self.stem(value),
        }
    }
}

impl Slot {
    pub(crate) fn whole(value: usize) -> Self {
        Self { values: value..value + 1, inside: None }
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
