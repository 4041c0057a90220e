//! A request with its response.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Url, form_pair};
use crate::route::Routes;
use crate::source::json;
use crate::{Event, Role};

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

    fn from_base64(text: &str) -> Self {
        BASE64_STANDARD.decode(text).map_or(Self::Lost, Self::from_bytes)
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
        Self::to(method, Url::split(url), None, &Routes::default())
    }

    fn to(method: &str, url: Url<'_>, logged_route: Option<&str>, routes: &Routes) -> Self {
        let (base_path, path) = routes.split_base(url.path);
        let mut route = String::new();
        routes.append_template(url.path, logged_route, &mut route);
        Self {
            method: method.to_ascii_uppercase(),
            origin: url.origin(),
            base_path: base_path.into(),
            path: path.into(),
            route,
            query: url.query.map(Into::into),
            ..Self::default()
        }
    }

    pub(crate) fn of(event: &Event<'_>, routes: &Routes) -> Option<Self> {
        let url = event.url().filter(|url| url.path.starts_with('/'))?;
        let is_word =
            |method: &&str| method.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
        let method = Some(event.method().filter(|method| !method.is_empty()).unwrap_or("GET"))
            .filter(is_word)?;
        let mut exchange = Self::to(method, url, event.role(Role::Route), routes);
        let (request, response) = (&mut exchange.request, &mut exchange.response);
        event.request_headers(&mut |name, value| request.headers.push((name.into(), value.into())));
        event.headers(Role::ResponseHeaders, &mut |name, value| {
            response.headers.push((name.into(), value.into()))
        });
        request.body = request_body(event, request);
        response.body = match (event.role(Role::ResponseBody), event.role(Role::ResponseEncoding)) {
            (Some(text), Some("base64")) => Body::from_base64(text),
            (Some(text), _) => Body::Text(text.into()),
            (None, _) => Body::Unrecorded,
        };
        let host = event.role(Role::Host).filter(|host| host.contains('.'));
        exchange.origin = exchange.origin.or_else(|| Some(format!("https://{}", host?)));
        Some(Self {
            has_headers: event.role(Role::RequestHeaders).is_some(),
            status: event.status(),
            ..exchange
        })
    }

    /// The path's segments, each with whether the route has a parameter there.
    pub fn segments(&self) -> impl Iterator<Item = (&str, bool)> {
        let mut template = crate::route::segments(&self.route);
        let mut in_rest = false;
        crate::route::segments(&self.path).map(move |segment| {
            let part = template.next().unwrap_or("");
            in_rest |= part.starts_with("{*");
            (segment, in_rest || part.contains('{'))
        })
    }

    /// What the route fixes at the end of the last segment, such as `.json` in `/issues/12.json`
    /// and in `/issues.json`, or nothing.
    pub fn ending(&self) -> &str {
        let last = self.route.rsplit('/').next().unwrap_or("");
        let ending =
            last.rsplit_once('}').map_or(crate::route::split_format(last).1, |(_, end)| end);
        if ending.starts_with(['.', ':']) && self.path.ends_with(ending) { ending } else { "" }
    }
}

fn request_body(event: &Event<'_>, request: &Message) -> Body {
    // Browsers give the size of what they kept, and only the header that of what they sent.
    let sizes = [request.header("content-length"), event.role(Role::RequestSize)];
    let size = sizes.into_iter().find_map(|size| size?.parse::<usize>().ok());
    let kind = request.media_type().unwrap_or_default();
    let text = event.role(Role::RequestBody).unwrap_or("");
    if !text.is_empty() && event.role(Role::RequestEncoding) == Some("base64") {
        return Body::from_base64(text);
    }
    // Some logs keep a form as its fields.
    let fields = event.role(Role::RequestForm).filter(|_| text.is_empty()).unwrap_or(text);
    let has_fields = fields.starts_with(['{', '[']) && fields.contains(':');
    if kind.ends_with("urlencoded") && has_fields && size != Some(fields.len()) {
        return Body::Text(form_of(fields, size));
    }
    match size {
        _ if text.is_empty() && (has_fields || size > Some(0)) => Body::Lost,
        // Recorders write bytes that they cannot decode as Latin-1, and only the size shows it.
        Some(size) if size != text.len() && size == text.chars().count() => {
            let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
            bytes.map_or_else(|_| Body::Text(text.into()), Body::from_bytes)
        }
        // A browser may keep an upload's fields without its files.
        Some(size) if size > text.len() && kind.starts_with("multipart/") => Body::Lost,
        Some(size) if request.header("content-encoding").is_none() && is_cut(text, size) => {
            Body::Lost
        }
        _ if event.has(Role::RequestBody) => Body::Text(text.into()),
        _ => Body::Unrecorded,
    }
}

/// A form from its fields, which some recorders decode and others do not. Its size shows which, or
/// else their spelling.
fn form_of(fields: &str, size: Option<usize>) -> String {
    let (mut as_logged, mut encoded, mut may_be_encoded) = (Vec::new(), Vec::new(), true);
    json::entries(fields, &mut |name, value| {
        let value = json::text(value).unwrap_or_default();
        may_be_encoded &= is_encoded(name) && is_encoded(&value);
        as_logged.push(format!("{name}={value}"));
        encoded.push(form_pair(name, &value));
    });
    let as_logged = as_logged.join("&");
    let size = size.filter(|&size| size > 0);
    let fits = size.map_or(as_logged.contains('%'), |size| size == as_logged.len());
    if may_be_encoded && fits { as_logged } else { encoded.join("&") }
}

fn is_encoded(text: &str) -> bool {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'&')
        && text.split('%').skip(1).all(is_escape)
}

/// Whether a text is only the start of a body of this size. One in which somebody blanked a
/// password is shorter too, but it is whole JSON, or it is small and lacks little.
fn is_cut(text: &str, size: usize) -> bool {
    const SMALLEST_LIMIT: usize = 1000;
    match text.trim_ascii_start().starts_with(['{', '[']) {
        _ if size <= text.len() => false,
        true => !json::is_valid(text),
        false => text.len() >= SMALLEST_LIMIT || size >= text.len() + SMALLEST_LIMIT,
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
