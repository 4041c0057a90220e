//! newman's JSON report. Each innermost folder is one session in each iteration.
//!
//! Where a script sends requests too, newman lists the item once for each, and every copy shows the
//! last request. The item's own is then taken from the collection.

mod request;

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Continue};

use serde::Deserialize;
use serde_json::Value;

use self::request::Variables;
use super::chunk::lossy;
use super::document::{self, Found};
use super::input::Bytes;
use super::{Ending, Position, Records, Sink};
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

type Row = [Option<String>; FIELDS.len()];

pub(super) fn scan(
    bytes: &Bytes,
    fields: &[String],
    sink: &mut Sink<'_, '_>,
) -> Result<Ending, ReadError> {
    let columns: Vec<_> =
        fields.iter().map(|field| FIELDS.iter().position(|name| name == field)).collect();
    let (mut run, mut records) = (Run::default(), Records::default());
    let (mut number, mut flow, mut failure) = (0, Continue(()), None);
    document::walk(&bytes.name, bytes.text()?, "run.executions", &mut |found, envelope| {
        let read = match found {
            Found::Path => {
                run = Run { variables: Variables::of(envelope), ..Run::default() };
                let collection = envelope.json("collection").unwrap_or("{}");
                serde_json::from_str(collection).map(|root: Item| run.add(&root, &root.info.name))
            }
            Found::Record(text) => serde_json::from_str(text).map(|execution: Execution| {
                number += 1;
                for row in run.rows(execution) {
                    let asked = columns.iter().map(|&column| row[column?].as_deref());
                    records.push(Position::Record(number), asked);
                }
                flow = records.send_if_full(sink);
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
    let failure = (run.hidden > 0).then(|| "requests from scripts, without their URLs".into());
    Ok(Ending { failure, ..Ending::default() })
}

#[derive(Default)]
struct Run {
    variables: Variables,
    /// The places of the requests that have an id. Requests that were copied may share one.
    places: HashMap<String, Vec<Place>>,
    items: usize,
    last_item: usize,
    last_turn: Option<String>,
    /// How many requests the report counts and does not show.
    hidden: i64,
}

/// Where a request stands. Items and folders are numbered together, in their order.
#[derive(Clone, Default)]
struct Place {
    item: usize,
    folder: usize,
    folder_name: String,
}

impl Run {
    fn add(&mut self, folder: &Item, name: &str) {
        let number = self.items;
        for item in folder.item.iter().flatten() {
            self.items += 1;
            if item.item.is_some() {
                self.add(item, &item.name);
            } else {
                let place = Place { item: self.items, folder: number, folder_name: name.into() };
                self.places.entry(item.id.clone()).or_default().push(place);
            }
        }
    }

    /// A request that got no answer has tested nothing.
    fn rows(&mut self, Execution { cursor, item, request, response }: Execution) -> Vec<Row> {
        if cursor.turn.is_some() && cursor.turn == self.last_turn {
            self.hidden += 1;
            return Vec::new();
        }
        self.last_turn = cursor.turn;
        let places = self.places.get(&item.id).map_or(&[][..], Vec::as_slice);
        let next = places.iter().find(|place| place.item > self.last_item);
        let Place { item: number, folder, folder_name } =
            next.or(places.first()).cloned().unwrap_or_default();
        self.last_item = number;

        let start = |request: &Value, url: String| {
            let mut row = Row::default();
            let session = format!("{folder}.{}", cursor.iteration);
            let method = request::method(request).into();
            row[..4].clone_from_slice(&[session, folder_name.clone(), method, url].map(Some));
            row
        };
        let own = cursor
            .script_id
            .is_some()
            .then(|| start(&item.request, self.variables.resolve(&item.request["url"])));
        self.hidden -= i64::from(own.is_some());
        let last = request.zip(response).map(|(request, response)| {
            let mut row = start(&request, request::url(&request["url"]));
            let rest = [
                response.code.to_string(),
                request::headers(&request),
                request::body(&request["body"]),
                response.header.to_string(),
                lossy(&response.stream.data).into(),
            ];
            row[4..].clone_from_slice(&rest.map(Some));
            row
        });
        own.into_iter().chain(last).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    id: String,
    name: String,
    info: Info,
    request: Value,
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
#[serde(default, rename_all = "camelCase")]
struct Cursor {
    iteration: u64,
    /// Names one run of one item, with its scripts.
    #[serde(rename = "ref")]
    turn: Option<String>,
    /// Is there if a script sent the request.
    script_id: Option<String>,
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
