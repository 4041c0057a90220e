//! Makes an exchange of a record, whatever its recorder did to the bodies.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Event, Role};
use crate::http::{Body, Exchange, Message, form_pair};
use crate::route::Routes;
use crate::source::json;

impl Event<'_> {
    /// The request and its response, if the record has one.
    pub(crate) fn exchange(&self, routes: &Routes) -> Option<Exchange> {
        let url = self.url().filter(|url| url.path.starts_with('/'))?;
        let is_word =
            |method: &&str| method.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
        let method = Some(self.method().filter(|method| !method.is_empty()).unwrap_or("GET"))
            .filter(is_word)?;
        let (mut exchange, (base_path, path)) = (Exchange::default(), routes.split_base(url.path));
        exchange.method = method.to_ascii_uppercase();
        (exchange.base_path, exchange.path) = (base_path.into(), path.into());
        routes.append_template(url.path, self.role(Role::Route), &mut exchange.route);
        exchange.query = url.query.map(Into::into);
        let (request, response) = (&mut exchange.request, &mut exchange.response);
        self.request_headers(&mut |name, value| request.headers.push((name.into(), value.into())));
        self.headers(Role::ResponseHeaders, &mut |name, value| {
            response.headers.push((name.into(), value.into()))
        });
        request.body = request_body(self, request);
        response.body = match (self.role(Role::ResponseBody), self.role(Role::ResponseEncoding)) {
            (Some(text), Some("base64")) => from_base64(text),
            (Some(text), _) => Body::Text(text.into()),
            (None, _) => Body::Unrecorded,
        };
        let host = self.role(Role::Host).filter(|host| host.contains('.'));
        exchange.origin = url.origin().or_else(|| Some(format!("https://{}", host?)));
        exchange.has_headers = self.role(Role::RequestHeaders).is_some();
        exchange.status = self.status();
        Some(exchange)
    }
}

fn from_base64(text: &str) -> Body {
    BASE64_STANDARD.decode(text).map_or(Body::Lost, Body::from_bytes)
}

fn request_body(event: &Event<'_>, request: &Message) -> Body {
    // Browsers give the size of what they kept, and only the header that of what they sent.
    let sizes = [request.header("content-length"), event.role(Role::RequestSize)];
    let size = sizes.into_iter().find_map(|size| size?.parse::<usize>().ok());
    let kind = request.media_type().unwrap_or_default();
    let text = event.role(Role::RequestBody).unwrap_or("");
    if !text.is_empty() && event.role(Role::RequestEncoding) == Some("base64") {
        return from_base64(text);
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
