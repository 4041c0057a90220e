//! What a response holds that a later request could use.

use foldhash::HashMap;
use trace_core::http::Exchange;
use trace_core::values::{self, Carrier, Place, Value};

use super::{is_descriptive, is_index};
use crate::plan::Extract;

/// A value of a response, or a part of one.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(crate) place: Place,
    /// As in [`Capture`](crate::plan::Capture).
    pub(crate) occurrence: usize,
    pub(crate) extract: Extract,
    pub(crate) text: String,
    /// For a segment of a URL, the one before it.
    pub(crate) after: String,
    pub(crate) is_string: bool,
}

impl Offer {
    pub(crate) fn whole(place: Place, text: String) -> Self {
        Self {
            place,
            occurrence: 0,
            extract: Extract::Whole,
            text,
            after: String::new(),
            is_string: true,
        }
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
        match &self.place {
            Place::Json(pointer) => pointer.split('/').any(is_index),
            place => matches!(place, Place::Link(_)),
        }
    }
}

pub(super) fn offers_of(exchange: &Exchange) -> Vec<Offer> {
    let (mut offers, mut counts) = (Vec::new(), HashMap::default());
    for value in values::of_response(exchange) {
        let occurrence = match value.place {
            Place::Element(_) | Place::Hidden(_) | Place::Script(_) | Place::Link(_) => {
                *counts.entry(value.place.clone()).and_modify(|count| *count += 1).or_insert(0)
            }
            _ => 0,
        };
        let start = offers.len();
        add_offers(value, &mut offers);
        offers[start..].iter_mut().for_each(|offer| offer.occurrence = occurrence);
    }
    offers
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
