//! Putting parameters in place of `{{placeholders}}`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::shell::ends_unexpanded;
use crate::wording::UnknownName;

/// Where the values of placeholders come from.
pub(super) trait Lookup {
    fn value(&self, name: &str) -> Option<Cow<'_, Value>>;

    /// What to suggest in place of an unknown name.
    fn names(&self) -> Vec<String>;
}

impl Lookup for Table {
    fn value(&self, name: &str) -> Option<Cow<'_, Value>> {
        self.get(name).map(Cow::Borrowed)
    }

    fn names(&self) -> Vec<String> {
        self.keys().cloned().collect()
    }
}

/// Fills in texts, and collects what is wrong with them.
pub(super) struct Filler<'p> {
    parameters: &'p dyn Lookup,
    pub(super) problems: Vec<String>,
}

impl<'p> Filler<'p> {
    pub(super) fn new(parameters: &'p dyn Lookup) -> Self {
        Self { parameters, problems: Vec::new() }
    }

    /// A parameter as texts: one, or as many as its list has.
    pub(super) fn words(&mut self, name: &str) -> Vec<String> {
        let Some(value) = self.parameters.value(name) else {
            let unknown = UnknownName::among(name, self.parameters.names());
            self.problems.push(format!("there is no parameter {unknown}"));
            return Vec::new();
        };
        let items = value.as_array().map_or(std::slice::from_ref(&*value), Vec::as_slice);
        items.iter().map(scalar).collect::<Option<_>>().unwrap_or_else(|| {
            self.problems.push(format!("{name:?} must be a text, a number, or a list of those"));
            Vec::new()
        })
    }

    /// For a text that no shell reads.
    pub(super) fn text(&mut self, template: &str) -> String {
        replace(template, |_, name| self.words(name).join(" "))
    }

    /// Fills in every text of a value. A text that is only a placeholder takes the parameter's
    /// own type, and in a list it may stand for several items.
    pub(super) fn value(&mut self, template: &Value) -> Value {
        match template {
            Value::String(text) => {
                let name = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
                let whole = name.and_then(|name| self.parameters.value(name.trim()));
                whole.map_or_else(|| self.text(text).into(), Cow::into_owned)
            }
            Value::Array(items) => {
                let spliced = items.iter().flat_map(|item| match self.value(item) {
                    Value::Array(several) => several,
                    one => vec![one],
                });
                Value::Array(spliced.collect())
            }
            Value::Table(table) => {
                Value::Table(table.iter().map(|(key, it)| (key.clone(), self.value(it))).collect())
            }
            other => other.clone(),
        }
    }

    /// For a shell. Each value goes into a variable of `env`, and the script only refers to that,
    /// so no value is ever parsed as code.
    pub(super) fn script(&mut self, template: &str, env: &mut BTreeMap<String, String>) -> String {
        let mut numbers = BTreeMap::new();
        replace(template, |before, name| {
            if ends_unexpanded(before) {
                let place = "is inside single quotes or a quoted here-document";
                let remedy = "where a shell would not expand it; leave those quotes out";
                self.problems.push(format!("{{{{{name}}}}} {place}, {remedy}"));
            }
            let next = numbers.len() + 1;
            let number = *numbers.entry(name.to_owned()).or_insert(next);
            let stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let references = self.words(name).into_iter().zip(1..).map(|(word, item)| {
                let variable = format!("P{number}_{stem}_{item}");
                env.insert(variable.clone(), word);
                // This form is one word both inside and outside double quotes.
                format!("${{{variable}+\"${variable}\"}}")
            });
            references.collect::<Vec<_>>().join(" ")
        })
    }
}

pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Table(_) => None,
        other => Some(other.to_string()),
    }
}

/// `fill` gets the template up to a placeholder, and its name. Braces around anything but a
/// name, as in an awk program, stay as they are.
fn replace(template: &str, mut fill: impl FnMut(&str, &str) -> String) -> String {
    let (mut filled, mut done) = (String::new(), 0);
    for (close, _) in template.match_indices("}}") {
        let Some(open) = template[done..close].rfind("{{").map(|at| done + at) else { continue };
        let name = template[open + 2..close].trim();
        let is_name = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-.+".contains(c));
        if is_name {
            filled += &template[done..open];
            filled += &fill(&template[..open], name);
            done = close + 2;
        }
    }
    filled + &template[done..]
}
