//! Takes some fields from JSON records, and skips the rest.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use sonic_rs::LazyValue;

use super::embedded::adopt;
use super::json;
use crate::short::{equal, starts_with};

type Values<'a> = [Option<Cow<'a, str>>];

/// The fields to take, as a tree of keys. Each batch works on a clone.
#[derive(Clone, Default)]
pub(super) struct Projection {
    slot: Option<usize>,
    children: Vec<(String, Projection)>,
    /// Whether a value here has needed its JSON text: a list, a whole object or a number that is no
    /// small integer. Until then values are decoded as they are met, which is twice as fast.
    needs_text: Cell<bool>,
}

impl Projection {
    pub(super) fn new(fields: &[impl AsRef<str>]) -> Self {
        let mut root = Self::default();
        for (slot, field) in fields.iter().enumerate() {
            field.as_ref().split('.').fold(&mut root, Self::child_mut).slot = Some(slot);
        }
        root
    }

    pub(super) fn read<'a>(
        &self,
        record: &'a str,
        values: &mut Values<'a>,
    ) -> Result<(), &'static str> {
        let again = Cell::new(false);
        loop {
            let mut parser = sonic_rs::Deserializer::from_str(record).utf8_lossy();
            match parser
                .deserialize_map(Taker { node: self, values, again: &again })
                .and_then(|()| parser.end())
            {
                Ok(()) => return Ok(()),
                Err(_) if again.take() => {}
                Err(_) => return Err("is not a JSON object"),
            }
        }
    }

    /// Takes the fields from the JSON text of a container, or of a string that holds an object.
    pub(super) fn descend<'a>(&self, text: &'a str, values: &mut Values<'a>) {
        if text.starts_with("\"{") {
            let (inner, mut found) =
                (json::text(text).unwrap_or_default(), vec![None; values.len()]);
            self.descend(&inner, &mut found);
            adopt(found, values);
        } else {
            json::entries(text, &mut |key, value| {
                self.child(key).into_iter().for_each(|child| child.take(value, values))
            });
        }
    }

    fn take<'a>(&self, text: &'a str, values: &mut Values<'a>) {
        if let Some(slot) = self.slot {
            values[slot] = json::unwrapped(text);
        }
        if !self.children.is_empty() {
            self.descend(text, values);
        }
    }

    fn child_mut(&mut self, key: &str) -> &mut Self {
        let at = self.children.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            self.children.push((key.to_owned(), Self::default()));
            self.children.len() - 1
        });
        &mut self.children[at].1
    }

    /// A key with dots leads several levels down.
    #[inline(always)]
    fn child(&self, key: &str) -> Option<&Self> {
        for (name, child) in &self.children {
            match key.as_bytes().get(name.len()) {
                None if equal(key, name) => return Some(child),
                Some(b'.') if starts_with(key, name) => {
                    return child.deeper(&key[name.len() + 1..]);
                }
                _ => {}
            }
        }
        None
    }

    #[cold]
    fn deeper(&self, key: &str) -> Option<&Self> {
        self.child(key)
    }
}

/// Reads the value that one node of a projection stands for.
struct Taker<'p, 'a> {
    node: &'p Projection,
    values: &'p mut Values<'a>,
    /// Set when the record must be read again, since a node has begun to need its text.
    again: &'p Cell<bool>,
}

impl<'a> Taker<'_, 'a> {
    fn fill<E: de::Error>(self, value: impl FnOnce() -> Cow<'a, str>) -> Result<(), E> {
        if let Some(slot) = self.node.slot {
            self.values[slot] = Some(value());
        }
        Ok(())
    }

    fn ask_for_text<E: de::Error>(self) -> Result<(), E> {
        self.node.needs_text.set(true);
        self.again.set(true);
        Err(E::custom(""))
    }

    #[inline(always)]
    fn string<E: de::Error>(self, text: Cow<'a, str>) -> Result<(), E> {
        if !self.node.children.is_empty() && text.starts_with('{') {
            self.ask_for_text()
        } else {
            self.fill(|| text)
        }
    }
}

impl<'a> DeserializeSeed<'a> for Taker<'_, 'a> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        if !self.node.needs_text.get() {
            return parser.deserialize_any(self);
        }
        match <LazyValue<'a> as de::Deserialize>::deserialize(parser)?.as_raw_cow() {
            Cow::Borrowed(text) => self.node.take(text, self.values),
            Cow::Owned(text) => {
                let mut found = vec![None; self.values.len()];
                self.node.take(&text, &mut found);
                adopt(found, self.values);
            }
        }
        Ok(())
    }
}

impl<'a> Visitor<'a> for Taker<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    #[inline]
    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        if self.node.slot.is_some() {
            return self.ask_for_text();
        }
        while let Some(child) = members.next_key_seed(Key(self.node))? {
            match child {
                Some(node) => members.next_value_seed(Taker {
                    node,
                    values: self.values,
                    again: self.again,
                })?,
                None => members.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: de::SeqAccess<'a>>(self, _: A) -> Result<(), A::Error> {
        self.ask_for_text()
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        self.ask_for_text()
    }

    #[inline]
    fn visit_borrowed_str<E: de::Error>(self, text: &'a str) -> Result<(), E> {
        self.string(text.into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.string(text.to_owned().into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.fill(|| number.to_string().into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.fill(|| number.to_string().into())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<(), E> {
        self.fill(|| flag.to_string().into())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}

/// Reads a key as the node that it leads to.
struct Key<'p>(&'p Projection);

impl<'a, 'p> DeserializeSeed<'a> for Key<'p> {
    type Value = Option<&'p Projection>;

    #[inline]
    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'p> Visitor<'_> for Key<'p> {
    type Value = Option<&'p Projection>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.child(key))
    }
}
