//! Ways to take a value from an event.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Event, Role, Schema};
use crate::source::json;
use crate::{SourceSettings, http};

/// Where in an event a value is. It is written as a field's name, or with a prefix.
///
/// ```
/// use trace_core::Lookup;
///
/// assert_eq!(Lookup::from("cookie:sid"), Lookup::Cookie("sid".into()));
/// assert_eq!(Lookup::from("user.id"), Lookup::Field("user.id".into()));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Lookup {
    /// A field of the record.
    Field(String),
    /// `header:NAME`, in the request or the response, after a scheme word such as `Bearer`.
    Header(String),
    /// `basic:user`, the user in any request header that is Base64 of `user:password`.
    BasicUser,
    /// `password:NAME`, the password or token in the request header of that name and form.
    Password(String),
    /// `cookie:NAME`, sent or set.
    Cookie(String),
    /// `baggage:NAME`, a member of the W3C `baggage` header.
    Baggage(String),
    /// `query:NAME`.
    Query(String),
    /// `body:PATH`, a dotted path in the request's JSON.
    Body(String),
    /// `response:PATH`, a dotted path in the response's JSON.
    Response(String),
    /// `@route`, in an activity: the method, the route and the operation.
    Route,
    /// `@file`, in a session key: the log itself.
    File,
}

impl Lookup {
    pub(crate) fn field(&self) -> Option<&str> {
        if let Self::Field(name) = self { Some(name) } else { None }
    }

    pub(crate) fn ask(&self, schema: &mut Schema, source: &SourceSettings) {
        match self {
            Self::Field(name) => schema.ask(name),
            Self::Header(name) | Self::Password(name) => schema.ask_header(source, name),
            Self::BasicUser => {
                schema.ask_roles(source, &[Role::RequestHeaders]);
                source.headers.keys().for_each(|name| schema.ask_header(source, name));
            }
            Self::Cookie(_) => schema.ask_header(source, "cookie"),
            Self::Baggage(_) => schema.ask_header(source, "baggage"),
            Self::Query(_) => schema.ask_roles(source, &[Role::Url, Role::Request, Role::Query]),
            Self::Body(_) => schema.ask_roles(source, &[Role::RequestBody]),
            Self::Response(_) => schema.ask_roles(source, &[Role::ResponseBody]),
            Self::Route | Self::File => {}
        }
        if matches!(self, Self::Header(_) | Self::Cookie(_)) {
            schema.ask_roles(source, &[Role::ResponseHeaders]);
        }
    }

    /// Visits each value that the event has here, the request's before the response's.
    #[inline(always)]
    pub(crate) fn each(&self, event: &Event<'_>, visit: &mut impl FnMut(&str)) {
        match self {
            Self::Field(name) => event.field(name).into_iter().for_each(visit),
            _ => self.each_in_exchange(event, visit),
        }
    }

    fn each_in_exchange(&self, event: &Event<'_>, visit: &mut dyn FnMut(&str)) {
        let in_json = |role, path| json::get(http::without_json_guard(event.role(role)?), path);
        match self {
            Self::Header(wanted) => each_header(event, wanted, &mut |name, value| {
                if name.eq_ignore_ascii_case(wanted) {
                    visit(http::after_scheme(value));
                }
            }),
            Self::BasicUser => event.request_headers(&mut |_, value| {
                http::basic_login(&value).iter().for_each(|(user, _)| visit(user));
            }),
            Self::Password(name) => {
                let login = event.header(name).and_then(|value| http::basic_login(&value));
                login.iter().for_each(|(_, password)| visit(password));
            }
            Self::Cookie(wanted) | Self::Baggage(wanted) => {
                let part = if matches!(self, Self::Baggage(_)) { "baggage" } else { "cookie" };
                each_header(event, part, &mut |header, value| {
                    if matches!(self, Self::Baggage(_)) == header.eq_ignore_ascii_case("baggage") {
                        let named =
                            http::header_pairs(header, value).filter(|(name, _)| name == wanted);
                        named.for_each(|(_, value)| visit(value.trim_matches('"')));
                    }
                })
            }
            Self::Query(wanted) => {
                let pairs = http::query_pairs(event.url().and_then(|url| url.query).unwrap_or(""));
                pairs.filter(|(name, _)| name == wanted).for_each(|(_, value)| visit(value));
            }
            Self::Body(path) => {
                in_json(Role::RequestBody, path).iter().for_each(|value| visit(value))
            }
            Self::Response(path) => {
                in_json(Role::ResponseBody, path).iter().for_each(|value| visit(value))
            }
            Self::Field(_) | Self::Route => {}
            Self::File => visit("file"),
        }
    }

    /// Appends the first value, and says whether there was one.
    pub(crate) fn append_first(&self, event: &Event<'_>, out: &mut String) -> bool {
        let before = out.len();
        self.each(event, &mut |value| {
            if out.len() == before {
                out.push_str(value.trim());
            }
        });
        out.len() > before
    }
}

fn each_header(event: &Event<'_>, part: &str, visit: &mut dyn FnMut(&str, &str)) {
    event.request_headers_like(part, &mut |name, value| visit(name, &value));
    event.headers_like(Role::ResponseHeaders, part, &mut |name, value| visit(name, &value));
}

impl From<&str> for Lookup {
    fn from(text: &str) -> Self {
        match text.split_once(':') {
            Some(("header", name)) => Self::Header(name.to_ascii_lowercase()),
            Some(("basic", "user")) => Self::BasicUser,
            Some(("password", name)) => Self::Password(name.to_ascii_lowercase()),
            Some(("cookie", name)) => Self::Cookie(name.into()),
            Some(("baggage", name)) => Self::Baggage(name.into()),
            Some(("query", name)) => Self::Query(name.into()),
            Some(("body", path)) => Self::Body(path.into()),
            Some(("response", path)) => Self::Response(path.into()),
            _ if text == "@route" => Self::Route,
            _ if text == "@file" => Self::File,
            _ => Self::Field(text.into()),
        }
    }
}

impl From<String> for Lookup {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Lookup> for String {
    fn from(lookup: Lookup) -> Self {
        lookup.to_string()
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => f.write_str(name),
            Self::Header(name) => write!(f, "header:{name}"),
            Self::BasicUser => f.write_str("basic:user"),
            Self::Password(name) => write!(f, "password:{name}"),
            Self::Cookie(name) => write!(f, "cookie:{name}"),
            Self::Baggage(name) => write!(f, "baggage:{name}"),
            Self::Query(name) => write!(f, "query:{name}"),
            Self::Body(path) => write!(f, "body:{path}"),
            Self::Response(path) => write!(f, "response:{path}"),
            Self::Route => f.write_str("@route"),
            Self::File => f.write_str("@file"),
        }
    }
}
