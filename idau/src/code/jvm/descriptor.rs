//! Types as class files encode them, and as Java writes them.
//!
//! Sizes are in the JVM's words: two for a `long` or `double`, and one for any other value.

use std::borrow::Cow;

use noak::MStr;
use smallvec::SmallVec;

use super::Defect;

/// The sizes of a method's parameters and result.
#[derive(Default)]
pub(super) struct Signature {
    pub(super) parameter_words: SmallVec<[u8; 16]>,
    pub(super) result_words: usize,
}

impl Signature {
    /// Appends it to `text`, as in `(shop.Item,int):boolean`.
    pub(super) fn parse(encoded: &str, text: &mut String) -> Result<Self, Defect> {
        let (mut signature, mut rest) = (Self::default(), encoded.strip_prefix('(').unwrap_or(""));
        let damaged = || Defect::damaged(format!("{encoded:?} is no method's type"));
        text.push('(');
        while !rest.starts_with(')') {
            text.extend((!signature.parameter_words.is_empty()).then_some(','));
            signature.parameter_words.push(words(rest));
            rest = write_type(text, rest).ok_or_else(damaged)?;
        }
        text.push(')');
        if rest != ")V" {
            text.push(':');
            signature.result_words = words(&rest[1..]).into();
            write_type(text, &rest[1..]).filter(|rest| rest.is_empty()).ok_or_else(damaged)?;
        }
        Ok(signature)
    }
}

/// The size of the type that `encoded` starts with.
pub(super) fn words(encoded: &str) -> u8 {
    1 + u8::from(encoded.starts_with(['J', 'D']))
}

pub(super) fn decode(text: &MStr) -> Cow<'_, str> {
    text.to_str().map_or_else(|| text.chars_lossy().collect(), Cow::Borrowed)
}

/// Appends a class's name with dots.
pub(super) fn write_class(text: &mut String, encoded: &str) {
    let mut start = 0;
    for slash in memchr::memchr_iter(b'/', encoded.as_bytes()) {
        text.push_str(&encoded[start..slash]);
        text.push('.');
        start = slash + 1;
    }
    text.push_str(&encoded[start..]);
}

/// Appends the type that `encoded` starts with, and returns what follows it.
fn write_type<'a>(text: &mut String, encoded: &'a str) -> Option<&'a str> {
    let element = encoded.trim_start_matches('[');
    let (letter, mut rest) = element.split_at_checked(1)?;
    match letter {
        "L" => {
            let end = memchr::memchr(b';', rest.as_bytes())?;
            write_class(text, &rest[..end]);
            rest = &rest[end + 1..];
        }
        "Z" => text.push_str("boolean"),
        "B" => text.push_str("byte"),
        "S" => text.push_str("short"),
        "I" => text.push_str("int"),
        "J" => text.push_str("long"),
        "F" => text.push_str("float"),
        "D" => text.push_str("double"),
        "C" => text.push_str("char"),
        _ => return None,
    }
    text.extend(std::iter::repeat_n("[]", encoded.len() - element.len()));
    Some(rest)
}
