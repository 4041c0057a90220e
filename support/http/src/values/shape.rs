//! Tells words from generated values by their spelling.

/// What a text looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// A name that a programmer would write: `orders`, `findByStatus`, `hello.world`, `v2`.
    Word,
    /// Either: `oauth2`, `user-12`, `bpqoVbi4`.
    Unclear,
    /// A number, date, address or random string.
    Identifier,
}

/// Judges a text by its spelling alone.
pub fn shape(text: &str) -> Shape {
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    // Most identifiers are numbers, hashes or UUIDs.
    let first_part =
        &text.as_bytes()[..crate::scan::find([b'-'], text.as_bytes(), 0).unwrap_or(text.len())];
    if !text.is_empty() && is_number(text) || is_hex(first_part) {
        return Shape::Identifier;
    }
    if is_version(text) {
        return Shape::Word;
    }
    let parts = || {
        text.split(|c: char| c.is_ascii_punctuation() && c != '%').filter(|part| !part.is_empty())
    };
    let is_address = text
        .find('@')
        .or_else(|| text.find("%40"))
        .is_some_and(|at| at > 0 && text[at..].contains('.'));
    if is_address || parts().next().is_some() && parts().all(is_number) {
        return Shape::Identifier;
    }
    parts().map(part_shape).max().unwrap_or(Shape::Word)
}

/// Whether two equal values of this kind are unlikely to be equal by chance.
pub fn is_distinctive(text: &str) -> bool {
    match shape(text) {
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte)) => {
            text.len() >= 7
        }
        Shape::Identifier => text.len() >= 6,
        Shape::Unclear => text.len() >= 8,
        Shape::Word => text.len() >= 20,
    }
}

/// `v2`, `v1.1`, `v1beta1` or `2.0`.
#[inline]
pub fn is_version(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9', b'.', b'0'..=b'9'] => true,
        [b'v' | b'V', b'0'..=b'9', ..] => {
            let numbers = text[1..].replace("alpha", ".").replace("beta", ".");
            numbers
                .split('.')
                .all(|number| number.len() <= 2 && number.bytes().all(|byte| byte.is_ascii_digit()))
        }
        _ => false,
    }
}

fn is_hex(part: &[u8]) -> bool {
    // Without a branch for each byte, since random digits cannot be predicted.
    part.iter().fold(true, |all, byte| all & byte.is_ascii_hexdigit())
        && (part.len() >= 12 || part.len() >= 6 && part.iter().any(u8::is_ascii_digit))
}

fn part_shape(part: &str) -> Shape {
    let bytes = part.as_bytes();
    if !bytes.iter().all(u8::is_ascii_alphanumeric) {
        return Shape::Unclear;
    }
    // A piece is a run of digits, or letters up to the next capital that follows a small one.
    let same_piece = |a: &u8, b: &u8| {
        a.is_ascii_digit() == b.is_ascii_digit()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let pieces = bytes.chunk_by(same_piece);
    let count = pieces.clone().count();
    let is_word = |piece: &[u8]| {
        let vowels = piece.iter().filter(|byte| b"aeiouyAEIOUY".contains(byte)).count();
        let acronym = piece.len() <= 5 && (count == 1 || piece.iter().all(u8::is_ascii_uppercase));
        piece[0].is_ascii_alphabetic()
            && (count == 1 || piece.len() > 1)
            && (acronym || 7 * vowels >= piece.len())
            && piece.len() <= 30
    };
    let is_hex = is_hex(bytes);
    if !is_hex && pieces.clone().all(is_word) {
        Shape::Word
    } else if is_hex
        || count >= 4 && bytes.len() < 4 * count
        || bytes.len() > 30
        || pieces.clone().any(|piece| piece[0].is_ascii_digit() && piece.len() >= 4)
    {
        Shape::Identifier
    } else {
        Shape::Unclear
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programmers_names_are_never_identifiers() {
        for text in [
            "hello.world",
            "v2",
            "v1beta1",
            "2.0",
            "findByStatus",
            "getHTML",
            "A_PARTLYSUBMITTED",
            "$metadata",
            "css",
            "add_item",
        ] {
            assert_eq!(shape(text), Shape::Word, "{text}");
        }
        for text in ["oauth2", "s3bucket", "i18n", "sha256", "2fa", "oauth2callback", "caf%C3%A9"] {
            assert_eq!(shape(text), Shape::Unclear, "{text}");
        }
    }

    #[test]
    fn generated_values_are_identifiers() {
        for text in [
            "7",
            "2026-01-31",
            "in5t4QZW",
            "R123456789",
            "user-1a2579",
            "a%40b.example",
            "05b8e739-e003-4e49-a651-045582a20332",
            "01ARZ3NDEKTSV4RRFFQ69G5FAV",
        ] {
            assert_eq!(shape(text), Shape::Identifier, "{text}");
        }
    }
}
