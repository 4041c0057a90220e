//! A digest of what an operation promises, with all that it refers to and without its prose.

use foldhash::{HashMap, HashSet};
use regkit_openapi::{Document, Operation};
use serde_json::Value;

use crate::definition::digest;

const PROSE: [&str; 7] =
    ["description", "example", "examples", "externalDocs", "summary", "tags", "title"];
/// The keys below these are the author's own names, even if they read `title`.
const NAMING: [&str; 4] = ["default", "enum", "headers", "properties"];

pub(super) struct Contracts<'a> {
    document: &'a Document,
    /// The number of each reference that has been met.
    numbers: HashMap<&'a str, usize>,
    /// What each refers to, and its outline once that has been needed.
    targets: Vec<(&'a Value, Option<Outline>)>,
}

/// A value's own digest, and the references in it.
type Outline = (u64, Vec<usize>);

impl<'a> Contracts<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, numbers: HashMap::default(), targets: Vec::new() }
    }

    pub(super) fn of(&mut self, operation: &Operation<'a>) -> u64 {
        let root = self.document.root();
        let security = operation.spec.get("security").unwrap_or(&root["security"]);
        let mut pending = Vec::new();
        let parts = [operation.spec, &operation.path_item["parameters"], security];
        let mut sum = digest(parts.map(|part| self.walk(part, false, &mut pending)));
        let mut seen = HashSet::default();
        while let Some(number) = pending.pop() {
            if !seen.insert(number) {
                continue;
            }
            let (own, references) = self.targets[number].1.take().unwrap_or_else(|| {
                let mut references = Vec::new();
                (self.walk(self.targets[number].0, false, &mut references), references)
            });
            sum = sum.wrapping_add(own);
            pending.extend(&references);
            self.targets[number].1 = Some((own, references));
        }
        sum
    }

    fn walk(&mut self, value: &'a Value, has_names: bool, references: &mut Vec<usize>) -> u64 {
        match value {
            Value::Array(items) => {
                digest(Vec::from_iter(items.iter().map(|it| self.walk(it, has_names, references))))
            }
            Value::Object(members) => {
                if let Some(reference) = value["$ref"].as_str() {
                    references.push(*self.numbers.entry(reference).or_insert_with(|| {
                        let target = self.document.resolve(value).unwrap_or(&Value::Null);
                        self.targets.push((target, None));
                        self.targets.len() - 1
                    }));
                }
                let members = members.iter().map(|(key, member)| (key.as_str(), member));
                let counted = members.filter(|(key, _)| has_names || !PROSE.contains(key));
                counted.fold(0, |sum: u64, (key, member)| {
                    let member = self.walk(member, !has_names && NAMING.contains(&key), references);
                    sum.wrapping_add(digest((key, member)))
                })
            }
            scalar => digest(scalar),
        }
    }
}
