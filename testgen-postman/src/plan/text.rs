//! Text with values in it.

use serde::Serialize;

/// Text in which some parts are filled in when the test runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Text(Vec<Part>);

/// A part of a [`Text`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Part {
    /// These characters, whatever they are.
    Literal(String),
    /// The test's value of this name, encoded in each of these ways in turn.
    Value(String, Vec<Encoding>),
}

/// How a value is written into a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// With percent signs, as one segment or parameter.
    Url,
    /// With percent signs, keeping its slashes.
    Path,
    /// As the inside of a JSON string.
    JsonString,
    /// As a JSON number, `true`, `false` or `null` if it is one, and else as a string.
    JsonLiteral,
    /// With XML's entities.
    Xml,
}

impl Text {
    /// The parts. No two literals are adjacent, and none is empty.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The whole text, if it holds no value.
    pub fn as_literal(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub(crate) fn value(name: String, encodings: Vec<Encoding>) -> Self {
        Self(vec![Part::Value(name, encodings)])
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Part::Literal(text.into())),
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        for part in other.0 {
            match part {
                Part::Literal(text) => self.push_str(&text),
                value => self.0.push(value),
            }
        }
    }

    /// Encodes the literals now, and has the values encoded when they are known.
    pub(crate) fn encoded(mut self, encoding: Encoding) -> Self {
        for part in &mut self.0 {
            match part {
                Part::Literal(text) => *text = encoding.apply(text),
                Part::Value(_, encodings) => encodings.push(encoding),
            }
        }
        self
    }

    /// Leaves those marks unescaped that a recorded part of a URL has so, since a server may tell
    /// `12:cancel` from `12%3Acancel`.
    pub(crate) fn with_marks_of(mut self, recorded: &str) -> Self {
        for mark in
            [":", ",", "@", "!", "(", ")", "'"].into_iter().filter(|mark| recorded.contains(mark))
        {
            for part in &mut self.0 {
                if let Part::Literal(text) = part {
                    *text = text.replace(&Encoding::Url.apply(mark), mark);
                }
            }
        }
        self
    }
}

impl From<&str> for Text {
    fn from(literal: &str) -> Self {
        let mut text = Self::default();
        text.push_str(literal);
        text
    }
}

impl Encoding {
    pub(crate) fn apply(self, text: &str) -> String {
        use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
        const COMPONENT: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
        match self {
            Self::Url => utf8_percent_encode(text, COMPONENT).to_string(),
            Self::Path => utf8_percent_encode(text, const { &COMPONENT.remove(b'/') }).to_string(),
            Self::JsonString => {
                let quoted = serde_json::Value::from(text).to_string();
                quoted[1..quoted.len() - 1].into()
            }
            Self::JsonLiteral if text.parse::<serde_json::Number>().is_ok() => text.into(),
            Self::JsonLiteral => serde_json::Value::from(text).to_string(),
            Self::Xml => text
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('"', "&quot;")
                .replace('\'', "&apos;"),
        }
    }
}
