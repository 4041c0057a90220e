//! A request with its response.

use std::fmt;

use super::Url;
use super::path::{append_by_shape, segments, split_format, without_parameters};

/// A recorded request and its response. `Debug` shows no value.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exchange {
    /// In upper case.
    pub method: String,
    /// Such as `https://shop.example`, if the log shows it.
    pub origin: Option<String>,
    /// The base path that the settings took off the path.
    pub base_path: String,
    /// As it was sent, still encoded.
    pub path: String,
    /// The path's template, such as `/orders/{id}`.
    pub route: String,
    /// As it was sent, without the `?`.
    pub query: Option<String>,
    /// The request's headers and body.
    pub request: Message,
    /// Whether the log holds all of the request's headers. An access log does not.
    pub has_headers: bool,
    /// The response's status.
    pub status: Option<u16>,
    /// The response's headers and body.
    pub response: Message,
}

/// Headers and a body.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Message {
    /// Names and values, in their order.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Body,
}

/// The body of a request or response.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Body {
    /// The log does not say.
    #[default]
    Unrecorded,
    /// There was one, and the recorder dropped it.
    Lost,
    /// UTF-8 text, which is empty if there was no body.
    Text(String),
    /// Other bytes, each as the character of that number, so that text among them can be found.
    Binary(String),
}

impl Body {
    /// The content, or an empty text if it is not known.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Binary(text) => text,
            Self::Unrecorded | Self::Lost => "",
        }
    }

    /// Text if the bytes are UTF-8, else binary.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        let binary = |bytes: Vec<u8>| Self::Binary(bytes.into_iter().map(char::from).collect());
        String::from_utf8(bytes).map_or_else(|error| binary(error.into_bytes()), Self::Text)
    }
}

impl Message {
    /// The first header of this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// The content type in lower case, without parameters.
    pub fn media_type(&self) -> Option<String> {
        Some(self.header("content-type")?.split(';').next()?.trim().to_ascii_lowercase())
    }
}

impl Exchange {
    /// A request of which nothing more is known yet. Its route is judged by the path's shape.
    pub fn new(method: &str, url: &str) -> Self {
        let (url, mut route) = (Url::split(url), String::new());
        let literal = |_: &str, segment: &str, route: &mut String| route.push_str(segment);
        append_by_shape("", without_parameters(url.path), &mut route, literal);
        Self {
            method: method.to_ascii_uppercase(),
            origin: url.origin(),
            path: url.path.into(),
            route: if route.is_empty() { "/".into() } else { route },
            query: url.query.map(Into::into),
            ..Self::default()
        }
    }

    /// The path's segments, each with whether the route has a parameter there.
    pub fn segments(&self) -> impl Iterator<Item = (&str, bool)> {
        let mut template = segments(&self.route);
        let mut in_rest = false;
        segments(&self.path).map(move |segment| {
            let part = template.next().unwrap_or("");
            in_rest |= part.starts_with("{*");
            (segment, in_rest || part.contains('{'))
        })
    }

    /// What the route fixes at the end of the last segment, such as `.json` in `/issues/12.json`
    /// and in `/issues.json`, or nothing.
    pub fn ending(&self) -> &str {
        let last = self.route.rsplit('/').next().unwrap_or("");
        let ending = last.rsplit_once('}').map_or(split_format(last).1, |(_, end)| end);
        if ending.starts_with(['.', ':']) && self.path.ends_with(ending) { ending } else { "" }
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} -> {:?}", self.method, crate::values::redact(&self.route), self.status)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&String> = self.headers.iter().map(|(name, _)| name).collect();
        f.debug_struct("Message").field("headers", &names).field("body", &self.body).finish()
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unrecorded => f.write_str("Unrecorded"),
            Self::Lost => f.write_str("Lost"),
            Self::Text(text) | Self::Binary(text) => {
                write!(f, "{} characters", text.chars().count())
            }
        }
    }
}
