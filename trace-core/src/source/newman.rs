//! newman's JSON report. Each innermost folder is one session in each iteration.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Continue};

use serde::Deserialize;
use serde_json::Value;

use super::chunk::lossy;
use super::document::{self, Found};
use super::input::Bytes;
use super::{Position, Records, Sink};
use crate::{Problem, ReadError};

pub(super) const FIELDS: [&str; 9] = [
    "session",
    "test_name",
    "method",
    "url",
    "status",
    "request_headers",
    "request_body",
    "response_headers",
    "response_body",
];

pub(super) fn scan(
    bytes: &Bytes,
    fields: &[String],
    sink: &mut Sink<'_, '_>,
) -> Result<(), ReadError> {
    let columns: Vec<_> =
        fields.iter().map(|field| FIELDS.iter().position(|name| name == field)).collect();
    let (mut folders, mut records) = (Folders::default(), Records::default());
    let (mut number, mut flow, mut failure) = (0, Continue(()), None);
    document::walk(&bytes.name, bytes.text()?, "run.executions", &mut |found, envelope| {
        let read = match found {
            Found::Path => {
                let collection = envelope.json("collection").unwrap_or("{}");
                serde_json::from_str(collection)
                    .map(|root: Item| folders.add(&root, &root.info.name))
            }
            Found::Record(text) => serde_json::from_str(text).map(|execution: Execution| {
                number += 1;
                if let Some(values) = execution.values(&folders) {
                    let asked = columns.iter().map(|&column| Some(values[column?].as_str()));
                    records.push(Position::Record(number), asked);
                    flow = records.send_if_full(sink);
                }
            }),
            Found::EndOfDocument => Ok(()),
        };
        failure = read.err();
        if failure.is_some() { ControlFlow::Break(()) } else { flow }
    })?;
    if failure.is_some() {
        let problem = Problem::Damaged("this is not how newman reports a request".into());
        return Err(bytes.error(problem).at(Position::Record(number + 1)));
    }
    let _ = flow.map_continue(|()| records.send(sink));
    Ok(())
}

/// The number and name of the folder that holds each request, by the request's id.
#[derive(Default)]
struct Folders {
    of_request: HashMap<String, (usize, String)>,
    count: usize,
}

impl Folders {
    fn add(&mut self, folder: &Item, name: &str) {
        self.count += 1;
        let number = self.count;
        for item in folder.item.iter().flatten() {
            match item.item {
                Some(_) => self.add(item, &item.name),
                None => drop(self.of_request.insert(item.id.clone(), (number, name.into()))),
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    id: String,
    name: String,
    info: Info,
    item: Option<Vec<Item>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    name: String,
}

#[derive(Deserialize)]
struct Execution {
    #[serde(default)]
    cursor: Cursor,
    item: Item,
    request: Option<Value>,
    response: Option<Response>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cursor {
    iteration: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    code: u16,
    header: Value,
    stream: Stream,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    data: Vec<u8>,
}

impl Execution {
    /// The values of [`FIELDS`]. A request that got no answer has tested nothing.
    fn values(&self, folders: &Folders) -> Option<[String; FIELDS.len()]> {
        let (request, response) = (self.request.as_ref()?, self.response.as_ref()?);
        let (folder, name) = folders.of_request.get(&self.item.id).cloned().unwrap_or_default();
        let body = &request["body"];
        let headers = enabled(&request["header"]).collect::<Vec<_>>();
        Some([
            format!("{folder}.{}", self.cursor.iteration),
            name,
            text(&request["method"]).into(),
            url(&request["url"]),
            response.code.to_string(),
            serde_json::to_string(&headers).ok()?,
            match text(&body["mode"]) {
                "urlencoded" => pairs(&body["urlencoded"]),
                _ => text(&body["raw"]).into(),
            },
            response.header.to_string(),
            lossy(&response.stream.data).into(),
        ])
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn enabled(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().filter(|entry| entry["disabled"] != true)
}

fn pairs(list: &Value) -> String {
    let pair = |entry: &Value| match entry["value"].as_str() {
        Some(value) => format!("{}={value}", text(&entry["key"])),
        None => text(&entry["key"]).into(),
    };
    enabled(list).map(pair).collect::<Vec<_>>().join("&")
}

fn url(url: &Value) -> String {
    let joined = |part: &str, mark| enabled(&url[part]).map(text).collect::<Vec<_>>().join(mark);
    let marked =
        |mark, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
    let (port, query) = (marked(':', text(&url["port"])), marked('?', &pairs(&url["query"])));
    let scheme = url["protocol"].as_str().unwrap_or("http");
    let built =
        || format!("{scheme}://{}{port}/{}{query}", joined("host", "."), joined("path", "/"));
    url.as_str().map_or_else(built, Into::into)
}
