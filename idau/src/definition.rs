//! Digests of what a source has read, by which an edit shows although no cell has changed.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Compare it only with others of this process.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A digest for each task or store that has a definition, by its number.
#[derive(Debug, Clone, Default)]
pub(crate) struct Definitions(BTreeMap<usize, u64>);

impl Definitions {
    /// The parts of one definition add up in any order.
    pub(crate) fn add(&mut self, number: usize, part: impl Hash) {
        let sum = self.0.entry(number).or_default();
        *sum = sum.wrapping_add(digest(part));
    }

    /// A version without any definitions, such as a table of cells, shows no edit.
    pub(crate) fn differ(&self, number: usize, old: &Self, old_number: Option<usize>) -> bool {
        let before = old_number.and_then(|number| old.0.get(&number));
        !self.0.is_empty() && !old.0.is_empty() && self.0.get(&number) != before
    }
}
