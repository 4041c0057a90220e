//! Finds the operation in a GraphQL document.

use std::collections::BTreeSet;

use crate::values::words;

/// The name of the operation that a request runs, or else its kind and its root fields. `None` if
/// the text is not GraphQL.
pub(super) fn operation(document: &str, chosen: Option<&str>) -> Option<String> {
    let mut tokens = Tokens(document).peekable();
    loop {
        let kind = match *tokens.peek()? {
            "{" => "query",
            "query" | "mutation" | "subscription" | "fragment" => tokens.next()?,
            _ => return None,
        };
        let name = tokens.next_if(|token| is_name(token));
        tokens.peek().filter(|&&next| matches!(next, "{" | "(" | "@" | "on"))?;
        let fields = root_fields(&mut tokens)?;
        if kind != "fragment" && chosen.is_none_or(|chosen| name == Some(chosen)) {
            let by_fields = || format!("{kind} {}", Vec::from_iter(fields).join(","));
            return Some(
                name.filter(|name| !is_placeholder(name)).map_or_else(by_fields, Into::into),
            );
        }
    }
}

/// Editors give every new operation the same name, such as `MyQuery`.
fn is_placeholder(name: &str) -> bool {
    let is_filler = |word: &String| {
        matches!(&**word, "my" | "example" | "query" | "mutation" | "subscription" | "operation")
    };
    name.len() == 1 || words(name).iter().all(is_filler)
}

/// Reads to the end of a definition.
fn root_fields<'a>(tokens: impl Iterator<Item = &'a str>) -> Option<BTreeSet<&'a str>> {
    let (mut fields, mut previous) = (Vec::new(), "");
    let (mut braces, mut brackets) = (0_usize, 0_usize);
    // The braces of `... on Type { }` hold root fields too, and so are not counted.
    let (mut in_spread, mut open_spreads) = (false, 0);
    for token in tokens {
        match token {
            "(" => brackets += 1,
            ")" => brackets = brackets.checked_sub(1)?,
            _ if brackets > 0 => {}
            "{" if braces == 1 && (in_spread || previous == ".") => {
                (in_spread, open_spreads) = (false, open_spreads + 1);
            }
            "{" => braces += 1,
            "}" if braces == 1 && open_spreads > 0 => open_spreads -= 1,
            "}" if braces == 1 => {
                return (!fields.is_empty()).then(|| fields.into_iter().collect());
            }
            "}" => braces = braces.checked_sub(1)?,
            _ if braces != 1 || in_spread || previous == "@" => {}
            "on" if previous == "." => in_spread = true,
            // What stands before a colon is an alias.
            ":" => drop(fields.pop()?),
            _ if is_name(token) => fields.push(token),
            "." | "@" => {}
            _ => return None,
        }
        previous = token;
    }
    None
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// Names, numbers, strings and single marks, without comments.
struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let is_blank = |c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}');
        let mut text = self.0.trim_start_matches(is_blank);
        while text.starts_with('#') {
            text = text.split_once('\n')?.1.trim_start_matches(is_blank);
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let length = match text.chars().next()? {
            '"' if text.starts_with(r#"""""#) => text[3..].find(r#"""""#)? + 6,
            '"' => {
                let mut escaped = false;
                let is_end = |c: char| {
                    let is_plain = !escaped;
                    escaped = is_plain && c == '\\';
                    is_plain && c == '"'
                };
                text[1..].find(is_end)? + 2
            }
            first if is_word(first) => text.find(|c| !is_word(c)).unwrap_or(text.len()),
            first => first.len_utf8(),
        };
        let token;
        (token, self.0) = text.split_at(length);
        Some(token)
    }
}
