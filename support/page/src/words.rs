//! Wording that summaries share, for a terminal or for Markdown.

use std::fmt::Display;

/// A number with its noun.
///
/// ```
/// use regkit_page::counted;
///
/// assert_eq!([counted(1, "test"), counted(0, "class"), counted(2, "activity")], ["1 test", "0 classes", "2 activities"]);
/// ```
pub fn counted(number: impl Display, noun: &str) -> String {
    match (number.to_string(), noun.strip_suffix("ty")) {
        (number, _) if number == "1" => format!("1 {noun}"),
        (number, Some(stem)) => format!("{number} {stem}ties"),
        (number, None) if noun.ends_with('s') => format!("{number} {noun}es"),
        (number, None) => format!("{number} {noun}s"),
    }
}

/// The text with a space for each line break or other control character.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A Markdown code span, in which markup, links and mentions stay text.
pub fn code_span(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}
