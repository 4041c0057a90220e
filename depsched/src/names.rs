//! Names that are safe in a path, whatever text they come from.

const LONGEST: usize = 80;

/// The text with what is not plain replaced. Two texts may share a likeness.
pub(crate) fn likeness(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    let letters = text.trim_start_matches(['.', '-']).chars();
    letters.map(|c| if is_plain(c) { c } else { '_' }).take(LONGEST).collect()
}

/// The text itself if it is plain, or else its likeness with a hash that keeps it distinct.
#[cfg(any(feature = "template", feature = "gitlab"))]
pub(crate) fn distinct(text: &str) -> String {
    match likeness(text) {
        plain if plain == text && !text.is_empty() => plain,
        _ => hashed(text),
    }
}

#[cfg(any(feature = "template", feature = "gitlab"))]
pub(crate) fn hashed(text: &str) -> String {
    format!("{}_{:016x}", likeness(text), xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}
