//! Walks JSON without parsing its values, so that each keeps its place and its spelling.

use std::borrow::Cow;

use sonic_rs::LazyValue;

/// The JSON text of a value.
#[inline]
pub fn raw<'a>(value: &LazyValue<'a>) -> &'a str {
    match value.as_raw_cow() {
        Cow::Borrowed(text) => text,
        Cow::Owned(_) => unreachable!("values parsed from a string borrow from it"),
    }
}

/// An object's keys with their JSON texts, up to the first syntax error.
#[inline]
pub fn members(json: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    sonic_rs::to_object_iter(json).map_while(Result::ok).map(|(key, value)| (key, raw(&value)))
}

/// An array's JSON texts, up to the first syntax error.
#[inline]
pub fn elements(json: &str) -> impl Iterator<Item = &str> {
    sonic_rs::to_array_iter(json).map_while(Result::ok).map(|value| raw(&value))
}

/// Whether the text is one whole JSON value.
#[inline]
pub fn is_valid(json: &str) -> bool {
    sonic_rs::from_str::<serde::de::IgnoredAny>(json).is_ok()
}

/// A string's content, or any other value as it is spelt, so that no number is rounded.
#[inline]
pub fn text(json: &str) -> Option<Cow<'_, str>> {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(content) if memchr::memchr(b'\\', content.as_bytes()).is_none() => {
            Some(content.into())
        }
        Some(_) => {
            sonic_rs::Deserializer::from_str(json).utf8_lossy().deserialize().ok().map(Cow::Owned)
        }
        None => (json != "null").then(|| json.into()),
    }
}
