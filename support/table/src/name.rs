//! Names that look the same, and are spelt differently.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// They show nothing, and come along when text is pasted.
const INVISIBLE: [char; 6] = ['\u{ad}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{feff}'];

/// Reduces a name to its letters and digits in lower case, so that `Case ID` equals `case_id`.
pub fn fold(name: &str) -> String {
    name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A name with its accents composed, no full-width or invisible forms, and one plain space between its words.
pub fn tidy(name: &str) -> Cow<'_, str> {
    if name
        .split(' ')
        .all(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        return name.into();
    }
    let visible: String = name.chars().filter(|c| !INVISIBLE.contains(c)).nfkc().collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_the_same_are_the_same() {
        for name in [
            "Größe prüfen",
            "Ｇrö\u{ad}ße prüfen",
            " Größe\u{a0}prüfen\u{3000}",
            "Gro\u{308}ße \t pru\u{308}fen",
        ] {
            assert_eq!((&*tidy(name), &*fold(name)), ("Größe prüfen", "größeprüfen"));
        }
    }
}
