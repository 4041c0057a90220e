//! Every credential that the recordings send, so that it is recognised under any name.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use trace_core::http::Exchange;
use trace_core::values::{self, Place, Sensitivity, Shape, Value, is_account_name};

use crate::trace::slots::tokens;

/// Secrets of these lengths are searched for anywhere. Longer ones are found as whole tokens.
const SEARCHED: Range<usize> = 4..65;

#[derive(Default)]
pub(crate) struct Secrets {
    known: HashMap<String, Known>,
    searcher: Option<AhoCorasick>,
    /// The words of the requests' values that no dictionary has.
    pub(super) uncommon_words: HashSet<String>,
    typed: HashSet<String>,
}

#[derive(Clone)]
struct Known {
    name: String,
    is_account: bool,
    /// Whether any request with it was answered other than 401.
    worked: bool,
}

/// What one request adds to the secrets.
#[derive(Default)]
struct Found {
    credentials: Vec<(String, Known)>,
    uncommon_words: Vec<String>,
    typed: Vec<String>,
}

impl Found {
    fn of(exchange: &Exchange) -> Self {
        let mut sent = values::of_request(exchange);
        let nested: Vec<Value> =
            sent.iter().filter_map(|value| values::inside(&value.text)).flatten().collect();
        sent.extend(nested);
        let accounts: Vec<Place> =
            values::account_names(&sent).into_iter().map(|value| value.place.clone()).collect();
        let (worked, registers) = (exchange.status != Some(401), exchange.status == Some(201));
        let has_password = sent.iter().any(|value| values::is_password_name(value.place.name()));
        // As in `POST /login/{name}`.
        let segments: Vec<_> = exchange.segments().collect();
        let named_user = matches!(segments[..], [.., ("login" | "signin", _), (_, true)])
            .then(|| Place::Segment(segments.len() - 1))
            .filter(|_| has_password);
        // The arguments of a remote `login` may have no names.
        let calls_login = sent.iter().any(|value| {
            let is_login = |word: &String| matches!(&**word, "login" | "authenticate" | "auth");
            value.place.name().starts_with("method")
                && values::words(&value.text).iter().any(is_login)
        });

        let mut found = Self::default();
        for (index, Value { place, text, .. }) in sent.iter().enumerate() {
            let place = if Some(place) == named_user.as_ref() { &Place::BasicUser } else { place };
            let is_account = *place == Place::BasicUser || !registers && accounts.contains(place);
            // As in `{"name": "DB_PASSWORD", "value": "..."}`, in either order.
            let label = [index.wrapping_sub(1), index + 1]
                .into_iter()
                .filter(|_| place.name().eq_ignore_ascii_case("value"))
                .filter_map(|beside| sent.get(beside))
                .filter(|label| label.place.names().skip(1).eq(place.names().skip(1)))
                .find(|label| {
                    values::is_field_name(&label.text) && values::is_credential_name(&label.text)
                });
            let is_argument =
                calls_login && (place.pattern() != *place || place.name() == "string");
            let is_credential = is_account
                || label.is_some()
                || is_argument
                || values::sensitivity(place, text) == Some(Sensitivity::Credential);
            if is_credential && !text.is_empty() {
                let name = values::words(label.map_or(place.name(), |label| &label.text)).join("_");
                let name = name.trim_start_matches("x_").into();
                found.credentials.push((text.clone(), Known { name, is_account, worked }));
            } else {
                let inside = values::find_sensitive(text).into_iter();
                for (range, _) in inside.filter(|(_, kind)| *kind == Sensitivity::Credential) {
                    let known = Known { name: "secret".into(), is_account: false, worked: true };
                    found.credentials.push((text[range].into(), known));
                }
            }
            if !matches!(place, Place::Header(_)) {
                found.uncommon_words.extend(uncommon_words(text));
                found.typed.extend(text.contains(' ').then(|| text.clone()));
            }
        }
        found
    }
}

/// The words of a short text that may be a name, in lower case and also in the singular.
pub(super) fn uncommon_words(text: &str) -> Vec<String> {
    if text.len() > 60 || values::is_harmless(text) || !text.contains(char::is_alphabetic) {
        return Vec::new();
    }
    let is_uncommon = |word: &String| {
        word.len() > 2 && word.chars().all(char::is_alphabetic) && !values::is_common_word(word)
    };
    let words = values::words(text).into_iter().filter(is_uncommon);
    words.flat_map(|word| [values::singular(&word), word]).collect()
}

impl Secrets {
    pub(crate) fn find(exchanges: &[&Exchange]) -> Self {
        let mut secrets = Self::default();
        let found: Vec<Found> = exchanges.par_iter().map(|exchange| Found::of(exchange)).collect();
        for found in found {
            for (text, one) in found.credentials {
                let merge = |first: &mut Known| {
                    first.worked |= one.worked;
                    first.is_account |= one.is_account;
                };
                secrets.known.entry(text).and_modify(merge).or_insert(one);
            }
            secrets.uncommon_words.extend(found.uncommon_words);
            secrets.typed.extend(found.typed);
        }
        let searched = secrets.known.keys().filter(|text| SEARCHED.contains(&text.len()));
        secrets.searcher =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(searched).ok();
        secrets
    }

    /// Whether some request sent this text of several words.
    pub(super) fn was_typed(&self, text: &str) -> bool {
        self.typed.contains(text)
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
