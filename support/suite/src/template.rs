//! Text with values in it, and its spelling with `{{name}}`.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

/// Stands for `{{` itself.
const BRACES: &str = r#"{{"{{"}}"#;
const FILTERS: [(&str, Encoding); 5] = [
    ("url", Encoding::Url),
    ("path", Encoding::Path),
    ("json_string", Encoding::JsonString),
    ("json_literal", Encoding::JsonLiteral),
    ("xml", Encoding::Xml),
];

/// Text in which some parts are filled in when the test runs. `Display` writes each as `{{name}}`.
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

/// What a template is a part of. It decides how a value without a filter is encoded.
#[derive(Clone, Copy)]
pub(crate) enum Context {
    Plain,
    Url,
    Json { in_string: bool },
}

impl Context {
    pub(crate) const JSON: Self = Self::Json { in_string: false };

    fn encodings(self) -> &'static [Encoding] {
        match self {
            Self::Plain => &[],
            Self::Url => &[Encoding::Url],
            Self::Json { in_string: true } => &[Encoding::JsonString],
            Self::Json { in_string: false } => &[Encoding::JsonLiteral],
        }
    }

    fn pass(&mut self, literal: &str) {
        let (Self::Json { in_string }, mut bytes) = (self, literal.bytes()) else { return };
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => _ = bytes.next(),
                b'"' => *in_string = !*in_string,
                _ => {}
            }
        }
    }
}

impl Text {
    /// The test's value of this name, as it is.
    pub fn value(name: impl Into<String>) -> Self {
        Self(vec![Part::Value(name.into(), Vec::new())])
    }

    /// The parts. No two literals are adjacent, and none is empty.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub(crate) fn parts_mut(&mut self) -> &mut [Part] {
        &mut self.0
    }

    /// The whole text, if it holds no value.
    pub fn as_literal(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// Appends characters that stand for themselves.
    pub fn push_str(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Part::Literal(text.into())),
        }
    }

    /// Appends another text.
    pub fn append(&mut self, other: Self) {
        self.extend(other.0);
    }

    /// Encodes the literals now, and has the values encoded when they are known.
    #[must_use]
    pub fn encoded(mut self, encoding: Encoding) -> Self {
        for part in &mut self.0 {
            match part {
                Part::Literal(text) => *text = encoding.apply(text).into(),
                Part::Value(_, encodings) => encodings.push(encoding),
            }
        }
        self
    }

    /// An error says what to write instead.
    pub(crate) fn parse(mut template: &str, mut context: Context) -> Result<Self, String> {
        let mut text = Self::default();
        while let Some(mut open) = template.find("{{") {
            // In a run of braces, the last two open the value.
            open += template[open + 2..].bytes().take_while(|&byte| byte == b'{').count();
            let (literal, rest) = template.split_at(open);
            context.pass(literal);
            text.push_str(literal);
            if let Some(rest) = rest.strip_prefix(BRACES) {
                text.push_str("{{");
                template = rest;
                continue;
            }
            let unclosed =
                || format!("`{{{{` is not closed; for the braces themselves, write {BRACES}");
            let (inside, rest) = rest[2..].split_once("}}").ok_or_else(unclosed)?;
            let (name, filters) =
                inside.split_once('|').map_or((inside, None), |(a, b)| (a, Some(b)));
            if !is_name(name.trim()) {
                return Err(format!(
                    "`{{{{{inside}}}}}` is no value's name; use letters, digits and `_`, or {BRACES} for the braces themselves"
                ));
            }
            let encodings =
                filters.map_or_else(|| Ok(context.encodings().into()), parse_filters)?;
            text.0.push(Part::Value(name.trim().into(), encodings));
            template = rest;
        }
        text.push_str(template);
        Ok(text)
    }

    pub(crate) fn spell(&self, mut context: Context) -> String {
        let mut template = String::new();
        for part in &self.0 {
            match part {
                Part::Literal(text) => {
                    context.pass(text);
                    template += &text.replace("{{", BRACES);
                }
                Part::Value(name, encodings) => {
                    template.extend(["{{", name]);
                    if encodings != context.encodings() {
                        let names = encodings.iter().flat_map(|encoding| {
                            FILTERS.iter().filter(move |(_, known)| known == encoding)
                        });
                        template.extend(names.flat_map(|(name, _)| [" | ", name]));
                        template.extend(encodings.is_empty().then_some(" | raw"));
                    }
                    template += "}}";
                }
            }
        }
        template
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn parse_filters(filters: &str) -> Result<Vec<Encoding>, String> {
    let parse = |filter: &str| {
        let known = FILTERS.iter().find(|(name, _)| *name == filter);
        known.map(|&(_, encoding)| encoding).ok_or_else(|| {
            format!("`{filter}` is no filter; use raw, url, path, json_string, json_literal or xml")
        })
    };
    filters.split('|').map(str::trim).filter(|filter| *filter != "raw").map(parse).collect()
}

impl From<&str> for Text {
    fn from(literal: &str) -> Self {
        let mut text = Self::default();
        text.push_str(literal);
        text
    }
}

impl Extend<Part> for Text {
    fn extend<I: IntoIterator<Item = Part>>(&mut self, parts: I) {
        for part in parts {
            match part {
                Part::Literal(text) => self.push_str(&text),
                value => self.0.push(value),
            }
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Literal(text) => f.write_str(text),
            Part::Value(name, _) => write!(f, "{{{{{name}}}}}"),
        })
    }
}

impl Encoding {
    /// The text as it is written in this encoding.
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        const COMPONENT: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
        let is_literal = || {
            matches!(text, "true" | "false" | "null")
                || text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                    && text.ends_with(|c: char| c.is_ascii_digit())
                    && serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok()
        };
        let quoted = || serde_json::Value::from(text).to_string();
        match self {
            Self::Url => utf8_percent_encode(text, COMPONENT).into(),
            Self::Path => utf8_percent_encode(text, const { &COMPONENT.remove(b'/') }).into(),
            Self::JsonString => {
                let quoted = quoted();
                quoted[1..quoted.len() - 1].to_owned().into()
            }
            Self::JsonLiteral if is_literal() => text.into(),
            Self::JsonLiteral => quoted().into(),
            Self::Xml => text
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('"', "&quot;")
                .replace('\'', "&apos;")
                .into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_back_as_it_was_written(
            parts in prop::collection::vec((r#"[{}"\\|a ]{0,6}"#, prop::collection::vec(0..5_usize, 0..3)), 0..4),
        ) {
            let mut text = Text::default();
            for (literal, filters) in parts {
                let encodings = filters.into_iter().map(|filter| FILTERS[filter].1).collect();
                text.extend([Part::Literal(literal.clone()), Part::Value("a".into(), encodings), Part::Literal(literal)]);
            }
            for context in [Context::Plain, Context::Url, Context::JSON] {
                prop_assert_eq!(&Text::parse(&text.spell(context), context).unwrap(), &text);
            }
        }
    }
}
