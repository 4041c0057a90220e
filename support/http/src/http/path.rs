//! The segments of a path, and the route that their shapes suggest.

use std::ops::Range;

use crate::scan::find;
use crate::values::{self, Shape};

/// Endings that choose a response's format, and so stay part of the route.
const FORMATS: [&str; 5] = [".json", ".xml", ".csv", ".html", ".pdf"];

/// The parts of a path between slashes, without empty ones.
#[inline]
pub fn segments(path: &str) -> impl Iterator<Item = &str> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        let Range { start, end } = next_segment(path, at)?;
        at = end;
        path.get(start..end)
    })
}

/// Where the first segment from `start` on stands.
#[inline]
pub fn next_segment(path: &str, mut start: usize) -> Option<Range<usize>> {
    while *path.as_bytes().get(start)? == b'/' {
        start += 1;
    }
    Some(start..find([b'/'], path.as_bytes(), start).unwrap_or(path.len()))
}

/// The path without `;jsessionid=…`.
#[inline]
pub fn without_parameters(path: &str) -> &str {
    let parameters = find([b';'], path.as_bytes(), 0).filter(|&at| !path[at..].contains('/'));
    &path[..parameters.unwrap_or(path.len())]
}

/// Appends a path with `{id}` for each segment that is shaped like an identifier. `previous` is the
/// segment before the path, and `literal` appends any other segment, given the one before it.
#[inline]
pub fn append_by_shape<'a>(
    mut previous: &'a str,
    path: &'a str,
    out: &mut String,
    literal: impl Fn(&str, &str, &mut String),
) {
    for segment in segments(path) {
        out.push('/');
        if let Some(list) = keyed_list(segment) {
            literal(previous, list, out);
            out.push_str("({id})");
        } else if let Some(format) = format_of_identifier(segment, previous) {
            out.extend(["{id}", format]);
        } else {
            literal(previous, segment, out);
        }
        previous = segment;
    }
}

/// If a segment is an identifier by its shape, its format ending, which may be empty.
#[inline]
pub fn format_of_identifier(segment: &str, previous: &str) -> Option<&'static str> {
    if segment.len() < 12 && segment.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let (stem, format) = split_format(segment);
    let is_version = previous == "api" && segment.len() == 1;
    (!is_version && values::shape(stem) == Shape::Identifier).then_some(format)
}

/// The `Orders` of OData's `Orders(12)`.
#[inline]
pub fn keyed_list(segment: &str) -> Option<&str> {
    let (list, key) = segment.strip_suffix(')')?.split_once('(')?;
    let is_name = list.ends_with(char::is_alphanumeric)
        && list.chars().all(|c| c.is_alphanumeric() || "._".contains(c))
        && values::shape(list) != Shape::Identifier;
    (is_name && !key.is_empty()).then_some(list)
}

/// `12.json` gives `12` and `.json`. The format may be empty.
#[inline]
pub fn split_format(segment: &str) -> (&str, &'static str) {
    let split =
        FORMATS.into_iter().find_map(|format| Some((segment.strip_suffix(format)?, format)));
    split.filter(|(stem, _)| !stem.is_empty()).unwrap_or((segment, ""))
}
