//! Names that look the same, and are spelt differently.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Reduces a name to its letters and digits in lower case, so that `Case ID` equals `case_id`.
pub fn fold(name: &str) -> String {
    name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A name with its accents composed, no full-width forms, and one plain space between its words.
pub fn tidy(name: &str) -> Cow<'_, str> {
    if name
        .split(' ')
        .all(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        return name.into();
    }
    name.split_whitespace().collect::<Vec<_>>().join(" ").nfkc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_the_same_are_the_same() {
        for name in [
            "Größe prüfen",
            "Ｇröße prüfen",
            " Größe\u{a0}prüfen\u{3000}",
            "Gro\u{308}ße \t pru\u{308}fen",
        ] {
            assert_eq!((&*tidy(name), &*fold(name)), ("Größe prüfen", "größeprüfen"));
        }
    }
}
