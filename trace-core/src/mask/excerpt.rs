//! What messages show of a log's text.

use crate::http::is_method;
use crate::survey::is_known_name;
use crate::values;

const LENGTH: usize = 80;

/// The start of a text, reduced to its shape: `x` and `X` for letters, and `0` for digits.
///
/// Nothing says what a word of a broken line is, and a common one may be a password. So only methods
/// and the common names of fields are left.
pub(crate) fn excerpt(text: &str) -> String {
    let (start, cut) =
        text.split_at(text.char_indices().nth(LENGTH).map_or(text.len(), |(at, _)| at));
    let (mut shown, mut rest) = (String::new(), start);
    while let Some(first) = rest.chars().next() {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let (word, after) = rest.split_at(length);
        let is_key = after.starts_with("\":") && shown.ends_with('"')
            || after.starts_with('=') && shown.ends_with(['?', '&', ' ']);
        let is_protocol = word == "HTTP" || is_method(word) && !word.contains(char::is_lowercase);
        if is_key && super::is_plain(word) || is_protocol {
            shown.push_str(word);
        } else {
            shown.extend(word.chars().map(shape));
        }
        rest = after;
    }
    if cut.is_empty() { shown } else { shown + "…" }
}

fn shape(c: char) -> char {
    match c {
        _ if c.is_ascii_punctuation() => c,
        _ if c.is_whitespace() || c.is_control() => ' ',
        _ if c.is_numeric() => '0',
        _ if c.is_uppercase() => 'X',
        _ => 'x',
    }
}

/// A log's fields, to choose from. The keys of a map and the first row of a table may be data.
pub(crate) fn field_names(names: &[String]) -> impl Iterator<Item = String> {
    let has_header = names.iter().any(|name| is_known_name(name));
    names.iter().map(move |name| {
        let part = |(depth, part): (usize, &str)| {
            let is_shown = is_known_name(part)
                || part.parse::<u8>().is_ok()
                || super::is_plain(part)
                || has_header
                    && (values::is_field_name(part) || depth == 0 && super::is_tame(part));
            if is_shown {
                values::excerpt(part)
            } else {
                part.chars().take(LENGTH).map(shape).collect()
            }
        };
        match name.rfind('@') {
            Some(1..) if !name.contains(".@") => name.chars().take(LENGTH).map(shape).collect(),
            _ => name.split('.').enumerate().map(part).collect::<Vec<String>>().join("."),
        }
    })
}
