//! Every credential that the recordings send, so that it is recognised under any name.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use foldhash::HashMap;
use rayon::prelude::*;
use trace_core::http::Exchange;
use trace_core::values::{self, Place, Sensitivity, Shape, Value, is_account_name};

use crate::link::tokens;

/// Secrets of these lengths are searched for anywhere. Longer ones are found as whole tokens.
const SEARCHED: Range<usize> = 4..65;

#[derive(Default)]
pub(crate) struct Secrets {
    known: HashMap<String, Known>,
    searcher: Option<AhoCorasick>,
}

#[derive(Clone)]
struct Known {
    name: String,
    is_account: bool,
    /// Whether any request with it was answered other than 401.
    worked: bool,
}

impl Secrets {
    pub(crate) fn find(exchanges: &[&Exchange]) -> Self {
        let of_one = |exchange: &&Exchange| {
            let sent = values::of_request(exchange);
            let has_password =
                sent.iter().any(|value| values::is_password_name(value.place.name()));
            let accounts: Vec<Place> =
                values::account_names(&sent).into_iter().map(|value| value.place.clone()).collect();
            let (worked, registers) = (exchange.status != Some(401), exchange.status == Some(201));
            // As in `POST /login/{name}`.
            let segments: Vec<_> = exchange.segments().collect();
            let named_user = matches!(segments[..], [.., ("login" | "signin", _), (_, true)])
                .then(|| Place::Segment(segments.len() - 1));
            sent.into_iter().flat_map(move |Value { place, text, .. }| {
                let place = if has_password && Some(&place) == named_user.as_ref() {
                    Place::BasicUser
                } else {
                    place
                };
                let is_account =
                    place == Place::BasicUser || !registers && accounts.contains(&place);
                if !text.is_empty()
                    && (is_account
                        || values::sensitivity(&place, &text) == Some(Sensitivity::Credential))
                {
                    let name =
                        values::words(place.name()).join("_").trim_start_matches("x_").into();
                    return vec![(text, Known { name, is_account, worked })];
                }
                let inside = values::find_sensitive(&text)
                    .into_iter()
                    .filter(|(_, kind)| *kind == Sensitivity::Credential);
                inside
                    .map(|(range, _)| {
                        (
                            text[range].into(),
                            Known { name: "secret".into(), is_account: false, worked: true },
                        )
                    })
                    .collect()
            })
        };
        let mut known = HashMap::<String, Known>::default();
        for (text, one) in exchanges.par_iter().flat_map_iter(of_one).collect::<Vec<_>>() {
            known.entry(text).and_modify(|first| first.worked |= one.worked).or_insert(one);
        }
        let searched = known.keys().filter(|text| SEARCHED.contains(&text.len()));
        Self {
            searcher: AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(searched)
                .ok(),
            known,
        }
    }

    /// What the field was called that first held this secret.
    pub(crate) fn name(&self, text: &str) -> Option<&str> {
        self.known.get(text).map(|known| known.name.as_str())
    }

    pub(crate) fn is_account(&self, text: &str) -> bool {
        self.known.get(text).is_some_and(|known| known.is_account)
    }

    /// A password that never let anyone in can be replaced by any other wrong one.
    pub(crate) fn is_wrong_password(&self, text: &str) -> bool {
        self.known
            .get(text)
            .is_some_and(|known| !known.worked && values::is_password_name(&known.name))
    }

    /// Where the text holds secrets, in order. A short word such as `admin` counts only as a whole
    /// account's name, where `names_account` says that one is expected or a prefix such as `user:` or `@` does.
    pub(crate) fn within(&self, text: &str, names_account: bool) -> Vec<Range<usize>> {
        let is_bounded = |range: &Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        let counts = |range: &Range<usize>| {
            let secret = &text[range.clone()];
            let is_common = secret.len() < 6
                || values::shape(secret) == Shape::Word
                    && (secret.len() < 9 || self.known[secret].is_account);
            let is_expected = names_account && range.len() == text.len()
                || text[..range.start].ends_with([':', '@', '~']);
            if is_common {
                self.known[secret].is_account && is_expected && is_bounded(range)
            } else {
                secret.len() >= 10 || is_bounded(range)
            }
        };
        if self.known.contains_key(text) && counts(&(0..text.len())) {
            return std::iter::once(0..text.len()).collect();
        }
        let long = tokens(text).filter(|range| {
            range.len() >= SEARCHED.end && self.known.contains_key(&text[range.clone()])
        });
        let mut found: Vec<Range<usize>> = self
            .searcher
            .iter()
            .flat_map(|searcher| searcher.find_iter(text))
            .map(|found| found.range())
            .filter(counts)
            .collect();
        if text.len() > SEARCHED.end {
            found.extend(long);
            found.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        }
        found
    }

    /// Whether a secret shows once the text, or a token of it, is decoded.
    pub(crate) fn is_encoded_in(&self, text: &str) -> bool {
        const LENIENT: GeneralPurposeConfig =
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        const BASE64: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);
        let holds_secret = |bytes: &[u8]| {
            let decoded = String::from_utf8_lossy(bytes);
            !self.within(&decoded, false).is_empty()
                || values::find_sensitive(&decoded).iter().any(|(range, _)| range.len() >= 6)
        };
        let hex = |word: &str| -> Option<Vec<u8>> {
            (0..word.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(word.get(at..at + 2)?, 16).ok())
                .collect()
        };
        let mut words = text
            .split(|c: char| !c.is_ascii_alphanumeric() && !"+/-_".contains(c))
            .filter(|word| word.len() >= 8);
        words.any(|word| {
            let decoded =
                hex(word).or_else(|| BASE64.decode(word.replace('-', "+").replace('_', "/")).ok());
            decoded.is_some_and(|bytes| str::from_utf8(&bytes).is_ok() && holds_secret(&bytes))
        }) || text.contains('%') && {
            let decoded: Vec<u8> = percent_encoding::percent_decode_str(text).collect();
            let plain = self.within(text, false).len();
            self.within(&String::from_utf8_lossy(&decoded), false).len() > plain
        }
    }

    /// Whether a text has nothing secret or personal in it, so that a test may expect it.
    pub(crate) fn is_harmless(&self, place: &Place, text: &str) -> bool {
        values::sensitivity(place, text).is_none()
            && !is_account_name(place.name())
            && self.within(text, true).is_empty()
            && values::find_sensitive(text).is_empty()
            && !self.is_encoded_in(text)
    }
}
