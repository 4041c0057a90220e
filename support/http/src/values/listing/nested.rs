//! Lists the values inside a value that has a grammar of its own.

use std::sync::LazyLock;

use regex::Regex;

use super::{Lister, MAX_DEPTH};
use crate::json;
use crate::values::{Carrier, Place, Syntax, Value, is_field_name, regex};

/// The values inside a URL, JSON, JSON lines, a query string or a GraphQL document. Their spans are
/// within `text`, and all that lies between them is punctuation or the names of fields.
///
/// Returns `None` for any other text.
pub fn inside(text: &str) -> Option<Vec<Value>> {
    static URL: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?-u)^(?:[a-z][a-z0-9+.-]{0,15}://|/|\?[\w%.\[\]-]+=)[!-~]*$"));
    let (content, mut values) = (text.trim_ascii(), Vec::new());
    let mut lister = Lister::of_request(text, Carrier::Body, &mut values);
    let is_json = |text: &str| text.starts_with(['{', '[']) && json::is_valid(text);
    let lines = || content.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    let is_pair = |pair: &str| {
        pair.split_once('=').is_some_and(|(name, value)| {
            is_field_name(name) && !value.contains(|c: char| c == '=' || c.is_whitespace())
        })
    };
    if is_json(content) {
        lister.json(content, &mut String::new(), MAX_DEPTH);
    } else if !content.is_empty() && lines().all(is_json) {
        lines().for_each(|line| lister.json(line, &mut String::new(), MAX_DEPTH));
    } else if is_graphql(content) {
        lister.graphql();
    } else if URL.is_match(content) {
        lister.url(content);
    } else if content.contains('&') && content.split('&').all(is_pair) {
        lister.pairs(content, Place::Form);
    } else {
        return None;
    }
    Some(values)
}

fn is_graphql(text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?-u)^(?:(?:query|mutation|subscription)\b\s*\w*\s*[({@]|fragment \w+ on |\{\s*\w+\s*[({])",
        )
    });
    text.ends_with('}') && START.is_match(text)
}

impl Lister<'_> {
    fn url(&mut self, url: &str) {
        let (url, fragment) = url.split_once('#').map_or((url, None), |(a, b)| (a, Some(b)));
        let (front, query) = url.split_once('?').unwrap_or((url, ""));
        let mut path = front;
        if let Some((_, rest)) = front.split_once("://").filter(|_| !front.starts_with('/')) {
            // A password may have a slash in it.
            let login = rest.rfind('@').filter(|&at| rest[..at].contains(':'));
            let host = login.map_or(0, |at| at + 1);
            let end = rest[host..].find('/').map_or(rest.len(), |at| host + at);
            if let Some((user, password)) = login.and_then(|at| rest[..at].split_once(':')) {
                self.add(Place::BasicUser, user, Syntax::Percent);
                self.add(Place::BasicPassword, password, Syntax::Percent);
            }
            self.add(Place::Header("host".into()), &rest[host..end], Syntax::Plain);
            path = &rest[end..];
        }
        self.carrier = Carrier::Path;
        self.path(path);
        self.carrier = Carrier::Query;
        self.pairs(query, Place::Query);
        fragment.into_iter().for_each(|fragment| self.add(Place::Body, fragment, Syntax::Plain));
    }

    /// Strings, numbers and comments. Each is named by its field and its argument.
    fn graphql(&mut self) {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r#"(?s)"""(.*?)"""|"((?:[^"\\]|\\.)*)"|#([^\n]*)|([A-Za-z_][A-Za-z0-9_]*)\s*([(:])?|(-?[0-9][0-9.eE+-]*|[^\x00-\x7f]+|".*)"#,
            )
        });
        let (mut field, mut argument) = ("", "");
        for token in TOKEN.captures_iter(self.whole) {
            let group = |index| token.get(index).map(|found| found.as_str());
            match (group(4), group(5)) {
                (Some(name), Some("(")) => field = name,
                (Some(name), Some(_)) => argument = name,
                (Some(_), None) => {}
                (None, _) => {
                    let literal = [1, 2, 3, 6].into_iter().find_map(group).unwrap_or_default();
                    let place = match group(3) {
                        Some(_) => Place::Body,
                        None => Place::Json(format!("/{field}/{argument}")),
                    };
                    self.add(place, literal, Syntax::Plain);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(text: &str) -> Vec<String> {
        let values = inside(text).unwrap();
        values
            .iter()
            .map(|value| format!("{} {}", value.place, &text[value.span.clone()]))
            .collect()
    }

    #[test]
    fn each_grammar_gives_up_all_its_values() {
        assert_eq!(
            listed("amqp://app:p/w@db:5/a%20b?k=v#top"),
            [
                "basic:user app",
                "basic:password p/w",
                "header:host db:5",
                "path:1 a%20b",
                "query:k v",
                "body top"
            ]
        );
        assert_eq!(listed("{\"a\": 1}\n\n[\"x\"]\n"), ["json:/a 1", "json:/0 x"]);
        assert_eq!(listed("name=x&page=2"), ["form:name x", "form:page 2"]);
        assert_eq!(
            listed("mutation M($v: ID) { drop(id: 5, why: \"a \\\"b\") { id2 } # note\n}"),
            ["json:/drop/id 5", "json:/drop/why a \\\"b", "body  note"]
        );
    }

    #[test]
    fn other_text_has_no_inside() {
        for text in ["", "a: b", "key=one two", "{ broken", "YQ==", "/etc is a folder"] {
            assert!(inside(text).is_none(), "{text}");
        }
    }
}
