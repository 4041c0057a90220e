//! What each assertion demands of a response.

use std::fmt;

use serde::Serialize;

use super::json::departures;
use super::{Evaluator, Response, Unsendable};
use crate::Check;

/// Of a list's values, a mismatch shows this many.
const SHOWN: usize = 5;

/// A way in which a response is not what its step expects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// What differs.
    pub subject: Subject,
    /// What the step expects, in words or in quotes.
    pub expected: String,
    /// What the response has.
    pub found: String,
}

/// The part of a response that an assertion or a capture is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// The status.
    Status,
    /// The content type.
    ContentType,
    /// The type or the length of the JSON at this pointer.
    Shape(String),
    /// The value at this pointer, as the assertion spells it.
    Field(String),
    /// The place of a capture.
    Capture(String),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = match &self.subject {
            Subject::Status => "status",
            Subject::ContentType => "content type",
            Subject::Shape(pointer) if pointer.is_empty() => "the body",
            Subject::Shape(place) | Subject::Field(place) | Subject::Capture(place) => place,
        };
        write!(f, "{subject}: expected {}, got {}", self.expected, self.found)
    }
}

impl Evaluator<'_> {
    pub(super) fn assert(
        &mut self,
        check: &Check,
        response: &Response<'_>,
        mismatches: &mut Vec<Mismatch>,
    ) -> Result<(), Unsendable> {
        let mut differs =
            |subject, expected, found| mismatches.push(Mismatch { subject, expected, found });
        let mut field = |pointer: &String, expected: &str, is_same: &dyn Fn(&str) -> bool| {
            let found = response.at(pointer);
            if !found.iter().any(|found| is_same(found.text())) {
                let shown = Vec::from_iter(found.iter().take(SHOWN).map(|it| quoted(it.text())));
                let found = if shown.is_empty() { "nothing".into() } else { shown.join(", ") };
                differs(Subject::Field(pointer.clone()), quoted(expected), found);
            }
        };
        match check {
            Check::Status(allowed) => {
                let status = response.status;
                if !allowed.contains(&status) && (!allowed.is_empty() || status >= 400) {
                    let expected = Vec::from_iter(allowed.iter().map(u16::to_string)).join(" or ");
                    let expected = if allowed.is_empty() { "below 400".into() } else { expected };
                    differs(Subject::Status, expected, status.to_string());
                }
            }
            Check::ContentType(expected) => {
                let found = response.message.media_type().unwrap_or_else(|| "none".into());
                if found != *expected {
                    differs(Subject::ContentType, expected.clone(), found);
                }
            }
            Check::Shape(shape) => {
                departures(shape, response.json(), &mut String::new(), mismatches)
            }
            Check::Field(pointer, expected) => {
                let expected = self.text(expected)?;
                field(pointer, &expected, &|found| found == expected);
            }
            Check::Words(pointer, expected) => {
                field(pointer, expected, &|found| sorted_words(found) == sorted_words(expected));
            }
        }
        Ok(())
    }
}

pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn sorted_words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let mut words = Vec::from_iter(words);
    words.sort_unstable();
    words
}
