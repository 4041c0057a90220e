//! The cookies that a response sets, and those that a test keeps.

use regkit_http::http::{Message, set_cookies};

/// One `Set-Cookie`.
pub(super) struct NewCookie<'a> {
    pub(super) name: &'a str,
    pub(super) value: &'a str,
    attributes: &'a str,
}

pub(super) fn set_by(message: &Message) -> impl DoubleEndedIterator<Item = NewCookie<'_>> {
    let headers =
        message.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
    let lines: Vec<&str> = headers.flat_map(|(_, value)| set_cookies(value)).collect();
    lines.into_iter().filter_map(|line| {
        let (pair, attributes) = line.split_once(';').unwrap_or((line, ""));
        let (name, value) = pair.split_once('=')?;
        Some(NewCookie { name: name.trim(), value: value.trim(), attributes })
    })
}

/// A cookie's name without what depends on the server's port or address: numbers and long hashes.
pub(super) fn lasting_name(name: &str) -> String {
    let is_hex = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    let runs = name.as_bytes().chunk_by(|a, b| is_hex(a) == is_hex(b));
    let kept = runs.filter(|run| run.len() < 16 || !is_hex(&run[0])).flatten();
    kept.filter(|byte| !byte.is_ascii_digit()).map(|&byte| char::from(byte)).collect()
}

impl NewCookie<'_> {
    fn attribute(&self, wanted: &str) -> Option<&str> {
        let pairs = self.attributes.split(';').filter_map(|attribute| attribute.split_once('='));
        let mut named = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(wanted));
        named.next().map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    fn has_expired(&self, now: i64) -> bool {
        let expiry = |text: &str| jiff::fmt::rfc2822::parse(&text.replace('-', " ")).ok();
        match self.attribute("max-age") {
            Some(age) => age.parse::<i64>().is_ok_and(|age| age <= 0),
            None => self
                .attribute("expires")
                .and_then(expiry)
                .is_some_and(|expiry| expiry.timestamp().as_millisecond() <= now),
        }
    }
}

/// Each cookie's name, value and path. A test has one server, so domains do not matter.
#[derive(Debug, Default)]
pub(super) struct Jar(Vec<[String; 3]>);

impl Jar {
    /// `path` is the request's, and `now` is in milliseconds since 1970.
    pub(super) fn keep(&mut self, response: &Message, path: &str, now: i64) {
        let folder = path.rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty());
        for cookie in set_by(response) {
            let scope = cookie.attribute("path").or(folder).unwrap_or("/");
            self.0.retain(|[name, _, path]| name != cookie.name || path != scope);
            if !cookie.has_expired(now) {
                self.0.push([cookie.name, cookie.value, scope].map(Into::into));
            }
        }
    }

    pub(super) fn get(&self, wanted: &str) -> Option<(&str, &str)> {
        self.0.iter().find(|[name, ..]| name == wanted).map(|[name, value, _]| (&**name, &**value))
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|[_, value, _]| &**value)
    }

    /// The `Cookie` header for a request, which is empty if no cookie fits.
    pub(super) fn header(&self, path: &str) -> String {
        let fits = |scope: &str| {
            let rest = path.strip_prefix(scope.strip_suffix('/').unwrap_or(scope));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let fitting = self.0.iter().filter(|[.., scope]| fits(scope));
        fitting.map(|[name, value, _]| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
    }
}
