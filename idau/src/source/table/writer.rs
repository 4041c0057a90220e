//! Adding a table's cells to a matrix, under the names that it already has.

use foldhash::HashMap;

use super::cell::normalise;
use crate::{Evidence, Matrix, Position};

/// People vary the case, width and spacing of a name; the first spelling stands for the rest.
#[derive(Debug)]
pub(super) struct Writer<'a> {
    matrix: &'a mut Matrix,
    tasks: Spellings,
    stores: Spellings,
}

impl<'a> Writer<'a> {
    pub(super) fn new(matrix: &'a mut Matrix) -> Self {
        Self {
            tasks: Spellings::of(matrix.tasks()),
            stores: Spellings::of(matrix.stores()),
            matrix,
        }
    }

    pub(super) fn add(&mut self, task: &str, store: &str, evidence: Evidence) {
        let task = self.matrix.find_task(task).unwrap_or(task);
        self.matrix.add(&self.tasks.first(task), &self.stores.first(store), evidence);
    }

    pub(super) fn add_task(&mut self, task: &str) {
        if self.matrix.find_task(task).is_none() {
            self.matrix.add_task(&self.tasks.first(task));
        }
    }

    pub(super) fn describe_task(&mut self, task: &str, description: &str) {
        let task = self.matrix.find_task(task).map_or_else(|| self.tasks.first(task), Into::into);
        self.matrix.define_task(&task, Vec::from_iter(description.split_whitespace()));
    }

    pub(super) fn add_store(&mut self, store: &str) {
        self.matrix.add_store(&self.stores.first(store));
    }

    pub(super) fn add_unclassified(&mut self, subject: &str, reason: &str, at: Position) {
        self.matrix.add_unclassified(subject, reason, at);
    }
}

#[derive(Debug, Default)]
struct Spellings {
    exact: HashMap<String, String>,
    loose: HashMap<String, String>,
}

impl Spellings {
    /// Names that another source keeps apart stay apart.
    fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut spellings = Self::default();
        for name in names {
            spellings.first(name);
            spellings.exact.insert(name.into(), name.into());
        }
        spellings
    }

    fn first(&mut self, name: &str) -> String {
        if let Some(known) = self.exact.get(name) {
            return known.clone();
        }
        let tidy = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let first = self.loose.entry(normalise(&tidy)).or_insert(tidy).clone();
        self.exact.insert(name.into(), first.clone());
        first
    }
}
