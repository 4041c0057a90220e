//! Keeps recorded values out of names and messages, unless they are shown to be harmless.

mod activities;
mod excerpt;

use std::borrow::Cow;

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::activities::{mask_activities, reveal_shared};
pub(crate) use self::excerpt::{excerpt, field_names};
use crate::route::split_format;
use crate::values::{self, is_plain_prose, is_version, words};

/// What this many users send points to none of them.
pub(crate) const SEVERAL: usize = 3;
/// More common words than this are a sentence or a passphrase.
const MAX_WORDS: usize = 3;
const OPENING: &str = "(hidden-";
const DIGEST_LETTERS: usize = 5;

/// Stands for a text that must not be shown. It keeps different texts apart, and is the same in
/// every run. The digest has 22 bits, so that many texts fit it.
pub(crate) fn hidden(text: &str) -> String {
    // Without vowels it spells no word.
    const LETTERS: &[u8; 20] = b"bcdfghjklmnpqrstvwxz";
    let digits = std::iter::successors(Some(xxh3_64(text.as_bytes())), |rest| Some(rest / 20));
    let digest = digits.take(DIGEST_LETTERS).map(|rest| char::from(LETTERS[(rest % 20) as usize]));
    OPENING.chars().chain(digest).chain([')']).collect()
}

/// The same for a segment of a path, which keeps its format.
pub(crate) fn hidden_segment(segment: &str) -> String {
    let (stem, format) = split_format(segment);
    hidden(stem) + format
}

pub(crate) fn has_hidden(text: &str) -> bool {
    text.contains(OPENING)
}

/// Whether a segment or a word is a programmer's by its spelling alone: a few common words, as in
/// `findByStatus`, `step2` and `Index.aspx`.
pub(crate) fn is_plain(text: &str) -> bool {
    if text.len() > 80 {
        return false;
    }
    let text = percent_decode_str(split_format(text).0).decode_utf8_lossy();
    let is_symbol = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+$:{}()<>*".contains(&byte);
    let is_common = |text: &str| {
        let words = words(text);
        let long = words.iter().filter(|word| word.len() > 2);
        words.iter().all(|word| values::is_common_word(word))
            && long.count() <= MAX_WORDS
            && (words.len() < 2
                || !words.iter().all(|word| word.len() == 1 || is_persons_name(word)))
    };
    is_version(&text)
        || text.bytes().all(is_symbol)
            && text.bytes().filter(u8::is_ascii_digit).count() <= 1
            && is_common(&text.replace(|c: char| c.is_ascii_digit(), "-"))
}

/// Whether a common word in lower case is also a person's name, as `mark` is.
pub(crate) fn is_persons_name(word: &str) -> bool {
    values::is_common_word(word) && !is_plain_prose(&word.to_ascii_uppercase())
}

/// Whether a text is harmless once several users send it: it is no key, address or long number.
pub(crate) fn is_tame(text: &str) -> bool {
    let text = percent_decode_str(text).decode_utf8_lossy();
    // `route53` and `i18n` have one short number, and random letters have capitals among them.
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    let is_numbered = numbers.map(|number| number.len().div_ceil(4)).sum::<usize>() == 1
        && !text.chars().skip(1).any(char::is_uppercase);
    let letters: Cow<'_, str> =
        if is_numbered { text.replace(|c: char| c.is_ascii_digit(), "-").into() } else { text };
    !values::looks_random(&letters) && values::find_sensitive(&letters).is_empty()
}

/// Puts back those hidden texts of `name` that are among the `known`, by what stands for each.
fn reveal<'a>(name: &'a str, known: &HashMap<String, &str>) -> Cow<'a, str> {
    let mut revealed = Cow::Borrowed(name);
    for (at, _) in name.match_indices(OPENING) {
        let mask = name.get(at..at + OPENING.len() + DIGEST_LETTERS + 1);
        if let Some((mask, text)) = mask.and_then(|mask| known.get_key_value(mask)) {
            revealed = revealed.replace(mask, text).into();
        }
    }
    revealed
}

/// `name` with what `spelt` shows of its hidden texts, so that a person can write the real ones.
pub(crate) fn reveal_by<'a>(name: &'a str, spelt: &str) -> Cow<'a, str> {
    if !has_hidden(name) {
        return name.into();
    }
    let segments = spelt.split(['/', ' ']).map(|segment| split_format(segment).0);
    let texts = segments.chain(spelt.split(|c: char| !c.is_alphanumeric()));
    reveal(name, &texts.map(|text| (hidden(text), text)).collect())
}
