//! A request in Postman's format, as it goes on the wire.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::http::form_pair;
use crate::session::STEP_HEADER;
use crate::source::document::Envelope;
use crate::values::regex;

/// The values that variables had at the end of the run.
#[derive(Default)]
pub(super) struct Variables(HashMap<String, String>);

impl Variables {
    pub(super) fn of(report: &Envelope) -> Self {
        let mut variables = Self::default();
        // A later scope hides an earlier one.
        for list in ["globals.values", "collection.variable", "environment.values"] {
            let list: Value =
                report.get(list).and_then(|list| list.parse().ok()).unwrap_or_default();
            variables.0.extend(
                enabled(&list)
                    .map(|entry| (text(&entry["key"]).into(), text(&entry["value"]).into())),
            );
        }
        variables
    }

    /// A URL as the collection has it. Only the server's address is looked up, since other
    /// variables change during a run, and may be secret. They become a number that stands for any id.
    pub(super) fn resolve(&self, written: &Value) -> String {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{([^{}]*)\}\}|/:[^/?]+"));
        let (host, path) = (joined(&written["host"], "."), joined(&written["path"], "/"));
        let host = VARIABLE.replace_all(&host, |found: &Captures<'_>| {
            let value = found.get(1).and_then(|name| self.0.get(name.as_str()));
            value.map_or("", |value| value.trim_end_matches('/'))
        });
        let base = host.split_once("://").map_or(&*host, |(_, rest)| rest);
        let path = format!("{}/{path}", base.find('/').map_or("", |at| &base[at..]));
        let any_id = |found: &Captures<'_>| if found.get(1).is_some() { "0" } else { "/0" };
        VARIABLE.replace_all(&path, any_id).into()
    }
}

pub(super) fn method(request: &Value) -> &str {
    text(&request["method"])
}

pub(super) fn url(url: &Value) -> String {
    let marked =
        |mark, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
    let query = pairs(&url["query"], |name, value| format!("{name}={value}"));
    let (port, query) = (marked(':', text(&url["port"])), marked('?', &query));
    let (host, path) = (joined(&url["host"], "."), joined(&url["path"], "/"));
    let scheme = url["protocol"].as_str().unwrap_or("http");
    url.as_str().map_or_else(|| format!("{scheme}://{host}{port}/{path}{query}"), Into::into)
}

pub(super) fn headers(request: &Value) -> String {
    enabled(&request["header"]).cloned().collect::<Value>().to_string()
}

/// Of a request as it is written, the one header that needs no variable: that of an added step.
pub(super) fn step_header(request: &Value) -> Option<String> {
    let is_it = |header: &&Value| text(&header["key"]).eq_ignore_ascii_case(STEP_HEADER);
    enabled(&request["header"]).find(is_it).map(|header| json!([header]).to_string())
}

/// The report does not hold files, or the boundaries of a multipart body.
pub(super) fn body(body: &Value) -> String {
    match text(&body["mode"]) {
        "urlencoded" => pairs(&body["urlencoded"], form_pair),
        "graphql" => graphql(&body["graphql"]),
        "raw" => text(&body["raw"]).into(),
        _ => String::new(),
    }
}

fn graphql(written: &Value) -> String {
    let variables = text(&written["variables"]).parse::<Value>().ok();
    json!({"query": written["query"], "operationName": written["operationName"], "variables": variables})
        .to_string()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn enabled(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().filter(|entry| entry["disabled"] != true)
}

fn joined(parts: &Value, mark: &str) -> String {
    enabled(parts).map(text).collect::<Vec<_>>().join(mark)
}

fn pairs(list: &Value, write: fn(&str, &str) -> String) -> String {
    let pair = |entry: &Value| {
        let name = text(&entry["key"]);
        entry["value"].as_str().map_or_else(|| name.into(), |value| write(name, value))
    };
    enabled(list).map(pair).collect::<Vec<_>>().join("&")
}
