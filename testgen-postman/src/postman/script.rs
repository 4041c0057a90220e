//! The short scripts around each request. Recorded text enters them only as JSON.

use serde::Serialize;
use serde_json::{Value, json};

use super::request::Fills;
use crate::plan::{
    Capture, Check, Definition, Extract, Landmark, Lookup, Part, Shape, Step, Test, Text,
    TimeFormat,
};

const LOAD_HELPERS: &str = r#"const kit = eval(pm.collectionVariables.get("kit"))(pm);"#;

#[derive(Serialize)]
pub(super) struct Event {
    listen: &'static str,
    script: Script,
}

#[derive(Serialize)]
struct Script {
    exec: Vec<String>,
}

fn event(listen: &'static str, lines: impl IntoIterator<Item = String>) -> Event {
    Event {
        listen,
        script: Script { exec: [LOAD_HELPERS.into()].into_iter().chain(lines).collect() },
    }
}

/// The helpers' source, without its comments.
pub(super) fn helpers() -> String {
    let code = include_str!("helpers.js")
        .lines()
        .filter(|line| !["//", "/*", "*"].iter().any(|mark| line.trim_start().starts_with(mark)));
    code.collect::<Vec<_>>().join("\n")
}

pub(super) fn before(test: &Test, step: usize, fills: &Fills) -> Event {
    let mut lines = Vec::new();
    if step == 0 {
        lines.push(format!("kit.begin({});", json!(test.id)));
        lines.extend(test.keeps_cookies.then(|| "kit.keepCookies();".into()));
        lines.extend(
            test.definitions.iter().map(|(name, value)| {
                format!("kit.define({}, {});", json!(name), definition(value))
            }),
        );
    }
    let recipes: Vec<String> =
        fills.recipes.iter().map(|(name, recipe)| format!("{}: {recipe}", json!(name))).collect();
    lines.push(format!("kit.fill({}, {{{}}});", json!(test.id), recipes.join(", ")));
    event("prerequest", lines)
}

pub(super) fn after(step: &Step) -> Event {
    let checks = step.checks.iter().map(|check| match check {
        Check::Status(statuses) => format!(
            "kit.status({});",
            statuses.iter().map(u16::to_string).collect::<Vec<_>>().join(", ")
        ),
        Check::ContentType(kind) => format!("kit.contentType({});", json!(kind)),
        Check::Words(pointer, text) => format!("kit.words({}, {});", json!(pointer), json!(text)),
        Check::Shape(expected) => format!("kit.shape({});", shape(expected)),
        Check::Field(pointer, text) => format!(
            "kit.field({}, {});",
            json!(pointer),
            text.as_literal().map_or_else(|| parts(text), Into::into)
        ),
    });
    event("test", checks.chain(step.captures.iter().map(capture)))
}

pub(super) fn parts(text: &Text) -> Value {
    text.parts().iter().map(part).collect()
}

/// A literal, or a list of a value's name and its encodings.
pub(super) fn part(part: &Part) -> Value {
    match part {
        Part::Literal(text) => json!(text),
        Part::Value(name, encodings) => [json!(name)]
            .into_iter()
            .chain(encodings.iter().map(|encoding| json!(encoding)))
            .collect(),
    }
}

fn definition(definition: &Definition) -> Value {
    match definition {
        Definition::Variable => json!(["variable"]),
        Definition::Origin => json!(["origin"]),
        Definition::RandomHex(digits) => json!(["random", digits, 16]),
        Definition::RandomNumber(digits) => json!(["random", digits, 10]),
        Definition::RandomUuid => json!(["uuid"]),
        Definition::Basic(user, password) => json!(["basic", parts(user), parts(password)]),
        Definition::Time(offset, TimeFormat::Clock(length)) => {
            json!(["time", offset, "clock", length])
        }
        Definition::Time(offset, format) => json!(["time", offset, format]),
        Definition::Column(otherwise) => json!(["column", parts(otherwise)]),
    }
}

fn shape(expected: &Shape) -> Value {
    match expected {
        Shape::List(item, length) => {
            [shape(item)].into_iter().chain(length.map(Into::into)).collect()
        }
        Shape::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), shape(member))).collect()
        }
        plain => json!(plain),
    }
}

fn capture(Capture { name, place, occurrence, extract, is_optional, lookup }: &Capture) -> String {
    if *is_optional {
        return format!(
            "kit.cookieIfSet({}, {}, {});",
            json!(name),
            json!(place.name()),
            json!(extract)
        );
    }
    let extract = match extract {
        Extract::Whole => String::new(),
        Extract::Segment(from_end) => format!(", \"segment\", {from_end}"),
        Extract::Parameter(parameter, relation) => {
            format!(", \"parameter\", {}, {}", json!(parameter), json!(relation))
        }
        plain => format!(", {}", json!(plain)),
    };
    let place = place.to_string();
    let place = match lookup {
        Some(Lookup { text, landmark: Landmark::Field(field) }) => {
            json!([place, 0, parts(text), field])
        }
        Some(Lookup { text, landmark: Landmark::Tags(tags) }) => {
            json!([place, 0, parts(text), tags])
        }
        None if *occurrence == 0 => json!(place),
        None => json!([place, occurrence]),
    };
    format!("kit.capture({}, {place}{extract});", json!(name))
}
