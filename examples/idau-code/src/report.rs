//! What the program prints: a summary, or one JSON object.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

/// A longer list is refused, since the object is built in memory.
const MAX_JSON_ITEMS: usize = 1_000_000;

pub(crate) struct Report {
    json: bool,
    top: usize,
    lines: Vec<String>,
    /// As text, which takes a tenth of the memory of a tree.
    object: BTreeMap<String, Box<RawValue>>,
}

impl Report {
    pub(crate) fn new(json: bool, top: usize) -> Self {
        Self { json, top, lines: Vec::new(), object: BTreeMap::new() }
    }

    /// Adds to the summary.
    pub(crate) fn line(&mut self, line: impl Display) {
        self.lines.push(line.to_string());
    }

    /// Adds to the object.
    pub(crate) fn value(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.object.insert(key.into(), to_raw_value(&value)?);
        Ok(())
    }

    /// Adds each field of a struct to the object.
    pub(crate) fn merge(&mut self, fields: impl Serialize) -> Result<()> {
        self.object.append(&mut serde_json::from_str(&serde_json::to_string(&fields)?)?);
        Ok(())
    }

    /// Adds a whole list to the object, or its length and first items to the summary.
    pub(crate) fn list<T: Serialize + Display>(
        &mut self,
        key: &str,
        heading: &str,
        mut items: impl Iterator<Item = T>,
    ) -> Result<()> {
        if self.json {
            let listed: Vec<_> = items.by_ref().take(MAX_JSON_ITEMS).collect();
            ensure!(
                items.next().is_none(),
                "{key} has more than {MAX_JSON_ITEMS} items; lower --depth, or name fewer changes"
            );
            return self.value(key, listed);
        }
        let shown: Vec<_> = items.by_ref().take(self.top).map(|item| format!("  {item}")).collect();
        let hidden = items.count();
        self.line(format!("\n{heading}: {}", shown.len() + hidden));
        self.lines.extend(shown);
        self.lines.extend((hidden > 0).then(|| format!("  and {hidden} more")));
        Ok(())
    }

    /// A list that the summary leaves out when it is empty.
    pub(crate) fn list_if_any(
        &mut self,
        key: &str,
        heading: &str,
        items: &[impl Serialize + Display],
    ) -> Result<()> {
        if items.is_empty() {
            self.value(key, items)
        } else {
            self.list(key, heading, items.iter())
        }
    }

    pub(crate) fn print(self) -> std::io::Result<()> {
        if self.json {
            common::print_json(&self.object)
        } else {
            common::print(self.lines.join("\n"))
        }
    }
}
