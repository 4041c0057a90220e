//! A template's resources, and its intrinsic functions as text.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::definition::digest;
use crate::{Position, SourceError};

/// A substitution stops once its text is this long.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub(super) struct Stack {
    name: String,
    root: Value,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Resource<'a> {
    pub(super) id: &'a str,
    pub(super) kind: &'a str,
    pub(super) properties: &'a Value,
    /// The whole entry, with what stands beside the properties.
    pub(super) entry: &'a Value,
}

impl<'a> Resource<'a> {
    fn new((id, entry): (&'a String, &'a Value)) -> Self {
        Self {
            id,
            kind: entry["Type"].as_str().unwrap_or(""),
            properties: &entry["Properties"],
            entry,
        }
    }

    pub(super) fn is_function(&self) -> bool {
        ["AWS::Serverless::Function", "AWS::Lambda::Function"].contains(&self.kind)
    }

    /// The properties of a SAM function's events of these types.
    pub(super) fn events(self, kinds: &[&str]) -> impl Iterator<Item = &'a Value> {
        let events = members(&self.properties["Events"]).map(|(_, event)| event);
        events
            .filter(|event| kinds.iter().any(|kind| event["Type"] == *kind))
            .map(|it| &it["Properties"])
    }
}

impl Stack {
    pub(super) fn new(name: &str, root: Value) -> Result<Self, SourceError> {
        if root["Resources"].is_object() {
            Ok(Self { name: name.into(), root })
        } else {
            Err(SourceError::in_input(name, "not a CloudFormation template; it needs `Resources`"))
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn position(&self, id: &str) -> Position {
        Position::new(&self.name, format!("Resources.{id}"))
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        members(&self.root["Resources"]).map(Resource::new)
    }

    pub(super) fn of_kind(&self, kinds: &[&str]) -> impl Iterator<Item = Resource<'_>> {
        self.resources().filter(|resource| kinds.contains(&resource.kind))
    }

    /// What SAM gives every function.
    pub(super) fn globals(&self) -> &Value {
        &self.root["Globals"]["Function"]
    }

    /// The resources that a value refers to.
    pub(super) fn referents(&self, value: &Value) -> Vec<Resource<'_>> {
        let resource =
            |id| self.root["Resources"].as_object()?.get_key_value(id).map(Resource::new);
        references(&self.text(value)).filter_map(resource).collect()
    }

    /// A digest of a value, with the defaults of its parameters and without its description.
    pub(super) fn digest(&self, value: &Value, left_out: &[&str]) -> u64 {
        let counts =
            |key: &str| !key.eq_ignore_ascii_case("description") && !left_out.contains(&key);
        let members = members(value).filter(|(key, _)| counts(key));
        digest(BTreeMap::from_iter(members.map(|(key, it)| (key, (it, self.text(it))))))
    }

    pub(super) fn refers_to(&self, value: &Value, id: &str) -> bool {
        references(&self.text(value)).any(|referent| referent == id)
    }

    /// A value as `Fn::Sub` would spell it: each reference is `${Id}` or `${Id.Attribute}`, and
    /// parameters have their defaults. Lists, and both arms of a condition, are joined by spaces.
    pub(super) fn text(&self, value: &Value) -> String {
        let text = flatten(value);
        let default = |name: &str| self.root["Parameters"][name]["Default"].as_str();
        references(&text).fold(text.clone(), |text, name| match default(name) {
            Some(default) => substitute(text, name, default),
            None => text,
        })
    }
}

pub(super) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The items of a list or the lone value in its place, through both arms of each condition.
pub(super) fn items(value: &Value) -> Vec<&Value> {
    match (value, intrinsic(value)) {
        (Value::Null, _) => Vec::new(),
        (Value::Array(list), _) => list.iter().flat_map(items).collect(),
        (_, Some(("If", arguments))) => {
            [1, 2].into_iter().flat_map(|arm| items(&arguments[arm])).collect()
        }
        _ => vec![value],
    }
}

/// The logical ids in a [`Stack::text`].
pub(super) fn references(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(|rest| rest.split(['}', '.']).next())
}

/// The name and argument of an intrinsic function, in its long or its short form.
fn intrinsic(value: &Value) -> Option<(&str, &Value)> {
    let (key, argument) = value.as_object().filter(|members| members.len() == 1)?.iter().next()?;
    let name =
        key.strip_prefix("Fn::").or(key.strip_prefix('!')).or((key == "Ref").then_some("Ref"))?;
    Some((name, argument))
}

fn flatten(value: &Value) -> String {
    let join = |values: Vec<&Value>, separator: &str| {
        values.into_iter().map(flatten).collect::<Vec<_>>().join(separator)
    };
    match (value, intrinsic(value)) {
        (_, Some(("Ref" | "GetAtt", target))) => format!("${{{}}}", join(items(target), ".")),
        (_, Some(("ImportValue", name))) => flatten(name),
        (_, Some(("FindInMap", keys))) => join(items(keys).into_iter().take(3).collect(), "."),
        (_, Some(("Join", arguments))) => {
            join(items(&arguments[1]), arguments[0].as_str().unwrap_or(""))
        }
        (_, Some(("Sub", arguments @ Value::Array(_)))) => members(&arguments[1])
            .fold(flatten(&arguments[0]), |text, (name, value)| {
                substitute(text, name, &flatten(value))
            }),
        (Value::Array(_), _) | (_, Some(("If", _))) => join(items(value), " "),
        (Value::Object(members), _) => join(members.values().collect(), " "),
        (Value::String(text), _) => text.clone(),
        _ => String::new(),
    }
}

fn substitute(text: String, name: &str, value: &str) -> String {
    let reference = format!("${{{name}}}");
    let is_bounded = text.len() + text.matches(&reference).count() * value.len() < MAX_TEXT_BYTES;
    if is_bounded { text.replace(&reference, value) } else { text }
}
