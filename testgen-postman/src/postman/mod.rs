//! Writes a plan as a Postman 2.1 collection, with its environment.

pub(crate) mod merge;
mod request;
mod script;

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::ser::PrettyFormatter;

use crate::Emitter;
use crate::plan::{Need, Plan, Test, Variable};

const BATCH: usize = 128;
const SCHEMA: &str = "https://schema.getpostman.com/json/collection/v2.1.0/collection.json";
const ABOUT: &str = "Generated from recorded sessions. Each innermost folder is one session, and runs by itself. \
    Set `baseUrl` and the credentials in the environment first.";

/// Writes Postman 2.1 collections, which newman runs from version 6.1. The same plan gives the same bytes.
#[derive(Debug, Clone)]
pub struct Postman {
    name: String,
}

impl Default for Postman {
    fn default() -> Self {
        Self::named("Recorded sessions")
    }
}

impl Postman {
    /// Gives the collection and the environment this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }

    /// The collection: a folder for each group, and in it one for each test.
    pub fn collection(&self, plan: &Plan) -> String {
        let mut entries = Vec::new();
        for test in &plan.tests {
            let Some(group) = test.group.as_deref() else {
                entries.push(Entry::Test(test));
                continue;
            };
            match entries
                .iter_mut()
                .find(|entry| matches!(entry, Entry::Group(name, _) if *name == group))
            {
                Some(Entry::Group(_, members)) => members.0.push(Entry::Test(test)),
                _ => entries.push(Entry::Group(group, Entries(vec![Entry::Test(test)]))),
            }
        }
        pretty(&Collection {
            info: json!({"name": self.name, "description": ABOUT, "schema": SCHEMA}),
            // The tests send what was recorded, and nothing that Postman would add or remember.
            protocol_profile_behavior: json!({
                "disableBodyPruning": true,
                "disableCookies": true,
                "disabledSystemHeaders": {"cache-control": true, "content-type": true, "postman-token": true},
                "followRedirects": false,
            }),
            item: Entries(entries),
            variable: json!([{"key": "kit", "value": script::helpers()}]),
        })
    }

    /// The environment, with `baseUrl`, every credential and every target blank.
    pub fn environment(&self, plan: &Plan) -> String {
        self.environment_with(plan, |variable| &variable.default)
    }

    /// The environment with the recorded credentials and private values. Keep it from other readers.
    pub fn secrets(&self, plan: &Plan) -> String {
        self.environment_with(plan, Variable::recorded)
    }

    fn environment_with(&self, plan: &Plan, value: fn(&Variable) -> &str) -> String {
        let entry = |key: &str, value: &str, is_secret| json!({"key": key, "value": value, "type": if is_secret { "secret" } else { "default" }, "enabled": true});
        let variables = plan.variables.iter().map(|variable| {
            entry(&variable.name, value(variable), variable.need == Need::Credential)
        });
        let values: Vec<_> = [entry("baseUrl", "", false)].into_iter().chain(variables).collect();
        pretty(
            &json!({"name": self.name, "values": values, "_postman_variable_scope": "environment"}),
        )
    }
}

impl Emitter for Postman {
    /// `collection.json`, `environment.json`, `todo.md`, and `table.json` if the plan has a table.
    fn emit(&self, plan: &Plan) -> Vec<(String, String)> {
        let table = (!plan.table.is_empty()).then(|| ("table.json", pretty(&plan.table)));
        let files = [
            ("collection.json", self.collection(plan)),
            ("environment.json", self.environment(plan)),
            ("todo.md", plan.todo()),
        ];
        files.into_iter().chain(table).map(|(name, contents)| (name.into(), contents)).collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Collection<'a> {
    info: serde_json::Value,
    protocol_profile_behavior: serde_json::Value,
    item: Entries<'a>,
    variable: serde_json::Value,
}

/// Folders take several times the memory of their text, so only a few exist at a time.
struct Entries<'a>(Vec<Entry<'a>>);

enum Entry<'a> {
    Group(&'a str, Entries<'a>),
    Test(&'a Test),
}

impl Serialize for Entries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let batches = self.0.chunks(BATCH).map(|batch| batch.par_iter().map(Entry::folder));
        serializer.collect_seq(batches.flat_map(ParallelIterator::collect::<Vec<_>>))
    }
}

impl Entry<'_> {
    fn folder(&self) -> Folder<'_> {
        match self {
            Self::Group(name, item) => Folder::Group { name, item },
            Self::Test(test) => folder(test),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Folder<'a> {
    Group { name: &'a str, item: &'a Entries<'a> },
    Test { id: &'a str, name: &'a str, item: Vec<Item<'a>> },
}

#[derive(Serialize)]
struct Item<'a> {
    id: String,
    name: String,
    request: request::Request<'a>,
    event: [script::Event; 2],
}

fn folder(test: &Test) -> Folder<'_> {
    let item = test.steps.iter().enumerate().map(|(index, step)| {
        let (request, fills) = request::write(step);
        Item {
            id: format!("{}.{}", test.id, index + 1),
            name: format!(
                "{}. {}{}",
                index + 1,
                if step.is_set_up { "Set up: " } else { "" },
                step.name
            ),
            request,
            event: [script::before(test, index, &fills), script::after(step)],
        }
    });
    Folder::Test { id: &test.id, name: &test.name, item: item.collect() }
}

/// With tabs, as Postman exports it.
fn pretty(value: &impl Serialize) -> String {
    let mut writer =
        serde_json::Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"\t"));
    value.serialize(&mut writer).expect("plain data with text keys");
    String::from_utf8(writer.into_inner()).expect("JSON is UTF-8") + "\n"
}
