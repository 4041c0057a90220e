//! Searching and comparing texts of a few bytes, where a call to `memchr` or `memcmp` would cost
//! more than the work.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
pub(crate) use regkit_http::internal::find;

#[inline(always)]
pub(crate) fn starts_with(text: &str, start: &str) -> bool {
    text.as_bytes().get(..start.len()).is_some_and(|head| same_bytes(head, start.as_bytes()))
}

#[inline(always)]
pub(crate) fn equal(one: &str, other: &str) -> bool {
    one.len() == other.len() && same_bytes(one.as_bytes(), other.as_bytes())
}

/// Compares slices of one length by their two ends, which overlap or meet.
#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match a.len() {
        0..2 => a.first() == b.first(),
        2..4 => ends::<2>(a, b),
        4..8 => ends::<4>(a, b),
        8..=16 => ends::<8>(a, b),
        _ => a == b,
    }
}

/// A map from texts.
#[derive(Clone)]
pub(crate) struct TextMap<V> {
    entries: HashTable<(Box<str>, V)>,
    hasher: RandomState,
}

impl<V> Default for TextMap<V> {
    fn default() -> Self {
        Self { entries: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<V> TextMap<V> {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(crate) fn get(&self, text: &str) -> Option<&V> {
        let is_it = |(key, _): &(Box<str>, V)| equal(key, text);
        let entry = match self.entries.len() {
            0..=2 => self.entries.iter().find(|entry| is_it(entry)),
            _ => self.entries.find(self.hasher.hash_one(text), is_it),
        };
        entry.map(|(_, value)| value)
    }

    #[inline(always)]
    pub(crate) fn get_or_insert_with(&mut self, text: &str, value: impl FnOnce() -> V) -> &mut V {
        let hash = |text: &str| self.hasher.hash_one(text);
        let entry =
            self.entries.entry(hash(text), |(key, _)| equal(key, text), |(key, _)| hash(key));
        &mut entry.or_insert_with(|| (text.into(), value())).into_mut().1
    }

    pub(crate) fn into_entries(self) -> impl Iterator<Item = (Box<str>, V)> {
        self.entries.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_place_agrees_with_the_standard_library() {
        for length in 0..40 {
            let plain = "a".repeat(length);
            assert!(equal(&plain, &plain.clone()) && find([b'/'], plain.as_bytes(), 0).is_none());
            for place in 0..length {
                let marked = format!("{}/{}", &plain[..place], &plain[place + 1..]);
                assert!(!equal(&plain, &marked) && starts_with(&marked, &plain[..place]));
                assert!((0..=length).all(|from| find([b'/'], marked.as_bytes(), from)
                    == (from <= place).then_some(place)));
            }
        }
    }
}
