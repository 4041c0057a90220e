//! Tells apart the operations that share one address.

mod graphql;
mod xml;

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::{Event, Role, Schema};
use crate::SourceSettings;
use crate::http::{Url, is_method, query_pairs};
use crate::short::find;
use crate::source::json;
use crate::values::{Shape, shape};

const METHOD_HEADERS: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];
const OPERATION_HEADERS: [&str; 2] = ["soapaction", "x-amz-target"];

/// The parts of a request, beside its URL, that may name its operation.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    headers: bool,
    body: bool,
}

impl Parts {
    /// What some of these logs hold. A test is named by no more than its usage shows, or it would
    /// match nothing.
    pub(crate) fn logged<'a>(
        mut sources: impl Iterator<Item = &'a SourceSettings> + Clone,
    ) -> Self {
        let has = |source: &SourceSettings, role| source.field(role).is_some();
        Self {
            headers: sources.clone().any(|source| {
                has(source, Role::RequestHeaders)
                    || header_names().any(|name| source.headers.contains_key(name))
            }),
            body: sources
                .any(|source| has(source, Role::RequestBody) || has(source, Role::RequestForm)),
        }
    }

    pub(super) fn ask(self, schema: &mut Schema, source: &SourceSettings) {
        schema.ask_roles(source, &[Role::Query]);
        if self.headers {
            header_names().for_each(|name| schema.ask_header(source, name));
        }
        if self.body {
            schema.ask_roles(source, &[Role::RequestBody, Role::RequestForm]);
        }
    }

    /// The operation that a request asks for, if its method and path do not say it all.
    #[inline(always)]
    pub(super) fn operation(self, event: &Event<'_>, url: &Url<'_>) -> Option<Box<Operation>> {
        // Most queries hold no such parameter, and are passed over before anything is decoded.
        let has_selector = |query: &str| {
            let (query, mut start) = (query.as_bytes(), 0);
            while let Some(sign) = find([b'=', b'&'], query, start) {
                if Slot::of(&query[start..sign]).is_some() {
                    return true;
                }
                start = find([b'&'], query, sign).map_or(query.len(), |end| end + 1);
            }
            false
        };
        let has_content = || (self.headers || self.body) && event.method() != Some("GET");
        (url.query.is_some_and(has_selector) || has_content()).then(|| self.read(event, url))?
    }

    #[inline(never)]
    fn read(self, event: &Event<'_>, url: &Url<'_>) -> Option<Box<Operation>> {
        let (mut fields, mut name) = (Fields::default(), None);
        fields.add_pairs(url.query.unwrap_or(""));
        if self.body {
            let text = |role| event.role(role).map(str::trim_ascii).filter(|text| !text.is_empty());
            match (text(Role::RequestBody), text(Role::RequestForm)) {
                (Some(body), _) => name = fields.add_body(body, url.path),
                (None, Some(form)) => json::entries(form, &mut |key, value| {
                    fields.add(key, || json::text(value));
                }),
                (None, None) => {}
            }
        }
        let header = |names: &[&str]| {
            names.iter().filter(|_| self.headers).find_map(|name| event.header(name))
        };
        fields.add("_method", || header(&METHOD_HEADERS));
        let in_header = || {
            let value = header(&OPERATION_HEADERS)?;
            let last = value.trim_matches(['"', ' ']).rsplit(['/', '#', ':']).next();
            last.filter(|last| !last.is_empty()).map(String::from)
        };
        let mut name = name
            .or_else(|| fields.call(url.path))
            .or_else(in_header)
            .or_else(|| fields.action(url.path));
        let mut method = fields.get(Slot::Override).filter(|word| is_method(word));
        // Servers honour an override in a POST. Whether they do in another request is unknown.
        if !event.method().is_some_and(|sent| sent.eq_ignore_ascii_case("POST")) {
            name = name.or(method.take().map(str::to_ascii_lowercase));
            method = None;
        }
        (method.is_some() || name.is_some())
            .then(|| Box::new(Operation { method: method.map(String::from), name }))
    }
}

fn header_names() -> impl Iterator<Item = &'static str> {
    METHOD_HEADERS.into_iter().chain(OPERATION_HEADERS)
}

/// What a request says of its operation.
pub(crate) struct Operation {
    /// The method that the server is asked to assume.
    pub(super) method: Option<String>,
    pub(super) name: Option<String>,
}

/// A parameter that can select an operation.
#[derive(Clone, Copy)]
enum Slot {
    Override,
    Document,
    OperationName,
    /// The id of a persisted GraphQL document.
    DocumentId,
    Extensions,
    /// The `operations` of a GraphQL upload.
    Upload,
    Method,
    /// A script's page or controller.
    Page,
    Action,
    /// A second word for an action, as in `action=edit&op=delete`.
    Command,
}

impl Slot {
    #[inline]
    fn of(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"_method" | b"_METHOD" | b"_HttpMethod" => Self::Override,
            b"query" => Self::Document,
            b"operationName" => Self::OperationName,
            b"documentId" | b"doc_id" | b"queryId" | b"query_id" | b"query_hash" => {
                Self::DocumentId
            }
            b"extensions" => Self::Extensions,
            b"operations" => Self::Upload,
            b"method" => Self::Method,
            b"route" | b"controller" | b"module" | b"task" | b"do" => Self::Page,
            b"action" | b"Action" | b"_action" => Self::Action,
            b"op" | b"operation" | b"cmd" | b"command" => Self::Command,
            _ => return None,
        })
    }
}

/// The selecting parameters of one request, or of one call in a batch.
#[derive(Default)]
struct Fields<'a> {
    values: [Option<Cow<'a, str>>; Slot::Command as usize + 1],
    /// Whether a JSON body has a member that marks it as a call, or only such members as calls have.
    is_call: bool,
}

impl<'a> Fields<'a> {
    fn get(&self, slot: Slot) -> Option<&str> {
        self.values[slot as usize].as_deref().filter(|value| !value.is_empty())
    }

    fn add(&mut self, name: &str, value: impl FnOnce() -> Option<Cow<'a, str>>) {
        if let Some(slot) = Slot::of(name.as_bytes()) {
            let known = &mut self.values[slot as usize];
            *known = value().or(known.take());
        }
    }

    fn add_pairs(&mut self, text: &str) {
        for (name, value) in query_pairs(text) {
            self.add(name, || {
                let spaced = value.replace('+', " ");
                Some(percent_decode_str(&spaced).decode_utf8_lossy().into_owned().into())
            });
        }
    }

    fn add_object(&mut self, object: &'a str) {
        let (mut is_marked, mut has_data, mut id, mut has_variables) = (false, false, None, false);
        for (key, value) in json::members(object) {
            match &*key {
                "jsonrpc" | "params" | "arguments" | "args" => is_marked = true,
                "id" => id = Some(value),
                "variables" => has_variables = true,
                "method" | "tag" | "version" => {}
                _ => has_data = true,
            }
            self.add(&key, || json::text(value));
        }
        self.is_call = is_marked || !has_data;
        // Relay sends a persisted document as `id` and `variables` alone.
        if has_variables && !has_data {
            self.add("documentId", || json::text(id?));
        }
    }

    /// Takes a body's parameters, or returns the name of a call that has none.
    fn add_body(&mut self, body: &'a str, path: &str) -> Option<String> {
        match body.as_bytes() {
            [b'[', ..] => return batch(json::elements(body).map(|call| Self::of_call(call, path))),
            [b'<', ..] => return xml::call(body),
            [b'{', rest @ ..] if rest.trim_ascii_start().starts_with(b"\"") => {
                self.add_object(body)
            }
            [b'-', b'-', ..] => {
                for part in body.split(body.lines().next()?) {
                    if let Some((head, content)) = part.split_once("\r\n\r\n")
                        && let Some((_, name)) = head.split_once(" name=\"")
                    {
                        self.add(name.split('"').next()?, || Some(content.trim_ascii().into()));
                    }
                }
            }
            _ => match graphql::operation(body, None) {
                None => self.add_pairs(body),
                name => return name,
            },
        }
        None
    }

    fn of_call(object: &str, path: &str) -> Option<String> {
        let mut fields = Fields::default();
        fields.add_object(object);
        fields.call(path)
    }

    /// The name of a GraphQL or RPC call.
    fn call(&self, path: &str) -> Option<String> {
        let named = self.get(Slot::OperationName);
        let persisted = || {
            let hash = self
                .get(Slot::Extensions)
                .and_then(|extensions| json::get(extensions, "persistedQuery.sha256Hash"));
            // Elsewhere a `doc_id` is the id of a document.
            let is_graphql = path.contains("graphql") || path.contains("gql") || self.is_call;
            let id = hash.or(self.get(Slot::DocumentId).filter(|_| is_graphql).map(Into::into))?;
            Some(format!("persisted {id}"))
        };
        let upload = || match self.get(Slot::Upload)? {
            calls if calls.starts_with('[') => {
                batch(json::elements(calls).map(|call| Self::of_call(call, path)))
            }
            call => Self::of_call(call, path),
        };
        // A payment has a `method` too.
        let procedure = || {
            let method = self.get(Slot::Method).filter(|method| is_name(method))?;
            (self.is_call || path.contains("rpc") || is_script(path) || method.contains('.'))
                .then(|| method.into())
        };
        (self.get(Slot::Document).and_then(|document| graphql::operation(document, named)))
            .or_else(|| named.map(String::from))
            .or_else(persisted)
            .or_else(upload)
            .or_else(procedure)
    }

    /// The name in a parameter such as `action`.
    fn action(&self, path: &str) -> Option<String> {
        let page = self.get(Slot::Page).filter(|_| is_script(path));
        let words = [page, self.get(Slot::Action), self.get(Slot::Command)].into_iter().flatten();
        let words: Vec<&str> = words.filter(|word| is_name(word)).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }
}

/// The distinct calls of a batch, in no order of their own. A list of anything else is no batch.
fn batch(calls: impl Iterator<Item = Option<String>>) -> Option<String> {
    let mut calls: Vec<String> = calls.collect::<Option<_>>()?;
    calls.sort_unstable();
    calls.dedup();
    (!calls.is_empty()).then(|| calls.join(" + "))
}

/// Whether one program is likely to answer all requests to this path.
fn is_script(path: &str) -> bool {
    [".php", ".cgi", ".pl", ".do", ".action", ".aspx", ".ashx", ".jsp", "/api", "/ajax"]
        .iter()
        .any(|ending| path.trim_end_matches('/').ends_with(ending))
        || path == "/"
}

/// Whether a value could name an operation, as `torrent-add` and `Save draft` do.
fn is_name(value: &str) -> bool {
    let is_label =
        value.split(' ').count() <= 3 && value.chars().all(|c| c == ' ' || c.is_alphabetic());
    let is_symbol = value.chars().all(|c| c.is_alphanumeric() || "_-./:$".contains(c))
        && shape(value) != Shape::Identifier;
    value.len() <= 100 && (is_label || is_symbol)
}
