//! JSON or YAML as one kind of tree, within limits.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_json::{Map, Value};

use crate::Error;

/// What a YAML document may expand to. A value costs [`VALUE_BYTES`], and text its length too.
const MAX_BYTES: usize = 256 << 20;
const VALUE_BYTES: usize = MAX_BYTES / 5_000_000;
/// The YAML scanner takes time by the square of the nesting, and checks its own limit only
/// afterwards. This leaves room for the stray brackets in a document's prose.
const MAX_OPEN_BRACKETS: usize = 2_000;

/// Parses JSON or YAML in any encoding.
///
/// A YAML tag becomes an object of one member, so `!Ref Table` is `{"!Ref": "Table"}`. Merge keys
/// are applied, and keys that are not strings are written out.
pub fn parse_tree(bytes: &[u8]) -> Result<Value, Error> {
    let text = regkit_table::decode(bytes);
    let syntax = |error: &dyn fmt::Display| Error::Syntax(error.to_string());
    if text.trim_start().starts_with(['{', '[']) {
        return serde_json::from_str(&text).map_err(|error| syntax(&error));
    }
    let open = text.bytes().try_fold(0_usize, |open, byte| match byte {
        b'[' | b'{' => (open < MAX_OPEN_BRACKETS).then_some(open + 1),
        b']' | b'}' => Some(open.saturating_sub(1)),
        _ => Some(open),
    });
    open.ok_or_else(|| {
        syntax(&format_args!("over {MAX_OPEN_BRACKETS} brackets are open at once"))
    })?;
    Bounded(&Cell::new(MAX_BYTES))
        .deserialize(serde_norway::Deserializer::from_str(&text))
        .map_err(|error| syntax(&error))
}

/// Builds values until the bytes that are left run out.
#[derive(Clone, Copy)]
struct Bounded<'a>(&'a Cell<usize>);

impl Bounded<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        self.0.set(
            self.0
                .get()
                .checked_sub(bytes)
                .ok_or_else(|| E::custom("aliases expand without bound"))?,
        );
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.spend(VALUE_BYTES)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! plain_values {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E>(self, value: $kind) -> Result<Value, E> {
            Ok(serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()))
        })*
    };
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    plain_values!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.spend(text.len()).map(|()| text.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (mut object, mut merged) = (Map::new(), Vec::new());
        while let Some(entry) = entries.next_entry_seed(self, self)? {
            match entry {
                (key, Value::Array(objects)) if key == "<<" => merged.extend(objects),
                (key, other) if key == "<<" => merged.push(other),
                (Value::String(key), value) => drop(object.insert(key, value)),
                (key, value) => drop(object.insert(key.to_string(), value)),
            }
        }
        for inherited in merged {
            let Value::Object(members) = inherited else { continue };
            members.into_iter().for_each(|(key, value)| _ = object.entry(key).or_insert(value));
        }
        Ok(object.into())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        let (tag, content): (String, _) = tagged.variant()?;
        Ok(Value::from_iter([(format!("!{tag}"), content.newtype_variant_seed(self)?)]))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tags_merges_and_numeric_keys_survive() {
        let tree = parse_tree(b"a: &a {x: 1, y: 2}\nb: {<<: *a, y: !Ref T}\n200: ~").unwrap();
        assert_eq!(
            tree,
            json!({"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": {"!Ref": "T"}}, "200": null})
        );
    }

    #[test]
    fn deep_nesting_is_refused_before_it_is_scanned() {
        let error = parse_tree(format!("a: {}", "[{a: ".repeat(100_000)).as_bytes()).unwrap_err();
        assert!(error.to_string().ends_with("brackets are open at once"), "{error}");
    }

    #[test]
    fn aliases_cannot_expand_without_bound() {
        let mut yaml = format!("a0: &a0 {}\n", "x".repeat(100_000));
        for level in 1..12 {
            yaml += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
        }
        assert!(matches!(parse_tree(yaml.as_bytes()), Err(Error::Syntax(_))));
    }
}
