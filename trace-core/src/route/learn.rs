//! Learns which positions of paths are parameters.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;

use super::table::{MAX_SEGMENTS, Part};
use super::{format_of_identifier, is_api_prefix, keyed_list, names, segments, split_format};
use crate::http::Exchange;
use crate::values::{Shape, shape, singular};

/// Words that stand beside identifiers as routes of their own.
const ACTIONS: [&str; 22] = [
    "me", "self", "current", "new", "edit", "create", "search", "count", "all", "list", "latest",
    "batch", "bulk", "export", "import", "login", "logout", "register", "signup", "stats", "index",
    "featured",
];

/// A sample of paths, and of the identifiers that the server issued.
#[derive(Default)]
pub(crate) struct Evidence {
    hits: HashMap<String, u32>,
    issued: HashSet<String>,
    accounts: HashSet<String>,
}

/// What is left of a path, and how often it was requested.
type Tail<'a> = (&'a [&'a str], u32);
type Children<'a> = BTreeMap<&'a str, Vec<Tail<'a>>>;

impl Evidence {
    pub(crate) fn add_path(&mut self, path: &str) {
        match self.hits.get_mut(path) {
            Some(hits) => *hits += 1,
            None => drop(self.hits.insert(path.into(), 1)),
        }
    }

    pub(crate) fn add_exchange(&mut self, exchange: &Exchange) {
        self.issued.extend(names::issued(exchange));
        self.accounts.extend(names::account(exchange));
    }

    /// Notes the account that asked for a path, if it stands there.
    pub(crate) fn add_user(&mut self, user: &str, path: &str) {
        if user.contains(char::is_alphabetic)
            && segments(path).any(|segment| names::holder(segment) == user)
        {
            self.accounts.insert(user.into());
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.hits.into_iter().for_each(|(path, hits)| *self.hits.entry(path).or_default() += hits);
        self.issued.extend(other.issued);
        self.accounts.extend(other.accounts);
    }

    /// A template for every route, in order.
    pub(crate) fn learn(&self) -> Vec<String> {
        let paths: Vec<(Vec<&str>, u32)> = self
            .hits
            .iter()
            .map(|(path, &hits)| (segments(path).take(MAX_SEGMENTS).collect(), hits))
            .collect();
        let mut templates = BTreeSet::new();
        let tails = paths.iter().map(|(path, hits)| (&path[..], *hits)).collect();
        self.descend("", "", tails, &mut templates);
        templates.into_iter().collect()
    }

    fn descend(
        &self,
        template: &str,
        parent: &str,
        tails: Vec<Tail<'_>>,
        templates: &mut BTreeSet<String>,
    ) {
        if !template.is_empty() && tails.iter().any(|(rest, _)| rest.is_empty()) {
            templates.insert(template.into());
        }
        let (mut children, mut lists) = (Children::new(), Children::new());
        for (path, hits) in tails {
            let Some((&first, rest)) = path.split_first() else { continue };
            let entry =
                keyed_list(first).map_or_else(|| children.entry(first), |list| lists.entry(list));
            entry.or_default().push((rest, hits));
        }
        for (list, tails) in lists {
            self.descend(&format!("{template}/{list}({{id}})"), "{id}", tails, templates);
        }
        let values = self.values_among(parent, &children);
        let are_files = values.iter().any(|value| self.is_file(value));
        let mut merged = BTreeMap::<&str, (bool, Vec<Tail<'_>>)>::new();
        for (segment, tails) in children {
            if values.contains(segment) {
                let (value, format) = match format_of_identifier(segment, parent) {
                    None if are_files => (segment, ""),
                    _ => split_format(segment),
                };
                let (takes_words, all) = merged.entry(format).or_default();
                *takes_words |= shape(value) == Shape::Word;
                all.extend(tails);
            } else if !segment.contains(['{', '}'])
                && matches!(Part::parse(segment), Part::Literal(_))
            {
                self.descend(&format!("{template}/{segment}"), segment, tails, templates);
            }
        }
        for (format, (takes_words, tails)) in merged {
            let parameter = if takes_words { "{id}" } else { "{id:opaque}" };
            self.descend(&format!("{template}/{parameter}{format}"), "{id}", tails, templates);
        }
    }

    fn is_issued(&self, name: &str) -> bool {
        self.issued.contains(&*percent_decode_str(name).decode_utf8_lossy())
    }

    /// Whether a segment's ending is a part of its name, and chooses no format.
    fn is_file(&self, segment: &str) -> bool {
        match split_format(segment) {
            (_, "") => segment
                .rsplit_once('.')
                .is_some_and(|(_, ending)| ending.len() <= 5 && shape(ending) == Shape::Word),
            (stem, _) => self.is_issued(segment) && !self.is_issued(stem),
        }
    }

    /// Which of the segments that follow `parent` are values, not names of routes.
    fn values_among<'a>(&self, parent: &str, children: &Children<'a>) -> HashSet<&'a str> {
        let names = || children.keys().copied().filter(|name| !ACTIONS.contains(&stem(name)));
        let select = |keep: &dyn Fn(&str) -> bool| -> HashSet<&'a str> {
            names().filter(|name| keep(name)).collect()
        };
        let mut values = select(&|name| format_of_identifier(name, parent).is_some());
        let (total, lists_routes) = (names().count(), parent.is_empty() || is_api_prefix(parent));

        let issued = select(&|name| {
            (self.is_issued(name) || self.is_issued(stem(name)))
                && !(lists_routes && (shape(name) == Shape::Word || name.len() == 1))
        });
        if 2 * issued.union(&values).count() >= total {
            // Where the server issues words, the few that it did not are most likely of their kind.
            let are_words =
                2 * issued.iter().filter(|name| shape(name) == Shape::Word).count() > issued.len();
            values.extend(if are_words && 3 * issued.len() >= 2 * total {
                names().collect()
            } else {
                issued
            });
        }

        let unclear = select(&|name| shape(name) == Shape::Unclear);
        if unclear.len() >= 4 && 2 * (unclear.len() + values.len()) >= total
            || !lists_routes && values.len() >= unclear.len()
        {
            values.extend(unclear);
        }

        // A random id may spell a word by chance, and an alias leads where the ids lead.
        if 4 * values.len() >= 3 * total {
            let lengths: HashSet<usize> = values.iter().map(|value| value.len()).collect();
            let next = |name: &str| {
                children[name]
                    .iter()
                    .filter_map(|(rest, _)| rest.first().copied())
                    .collect::<Vec<_>>()
            };
            let after_values: HashSet<&str> = values.iter().flat_map(|value| next(value)).collect();
            values.extend(select(&|name| {
                let is_chance = lengths.len() == 1
                    && lengths.contains(&name.len())
                    && name.contains(char::is_uppercase);
                let is_alias = || next(name).iter().any(|segment| after_values.contains(segment));
                if lists_routes {
                    shape(name) == Shape::Unclear && is_alias()
                } else {
                    is_chance || is_alias()
                }
            }));
        }

        let words = select(&|name| !values.contains(name));
        let slugs = words.iter().filter(|name| name.contains('-')).count();
        let rare = words
            .iter()
            .filter(|&&name| children[name].iter().map(|(_, hits)| hits).sum::<u32>() <= 2)
            .count();
        let is_collection =
            singular(parent) != parent && !matches!(parent, "settings" | "actions" | "apis");
        // Members of a collection have the same routes below them.
        let below = |name: &&str| -> BTreeSet<&str> {
            children[name]
                .iter()
                .flat_map(|(rest, _)| rest.iter().copied())
                .filter(|word| shape(word) == Shape::Word)
                .collect()
        };
        let are_alike = || {
            words
                .iter()
                .map(below)
                .reduce(|a, b| &a & &b)
                .is_some_and(|shared| shared.iter().any(|word| !ACTIONS.contains(word)))
        };
        let many = match words.len() {
            3..20 if is_collection && are_alike() => true,
            count @ 8..20 => is_collection && 4 * slugs >= 3 * count,
            count @ 20.. => is_collection || !lists_routes && count >= 100 && 2 * rare >= count,
            _ => false,
        };
        if many {
            values.extend(words);
        }
        values.extend(select(&|name| {
            let holder = names::holder(name);
            self.accounts.contains(holder) && !names::may_be_route(holder, parent)
        }));
        values
    }
}

fn stem(segment: &str) -> &str {
    split_format(segment).0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(paths: impl IntoIterator<Item = impl AsRef<str>>, issued: &[&str]) -> Vec<String> {
        let mut evidence = Evidence::default();
        paths.into_iter().for_each(|path| evidence.add_path(path.as_ref()));
        evidence.issued.extend(issued.iter().map(|&id| id.into()));
        evidence.learn().into_iter().filter(|template| template.contains('{')).collect()
    }

    fn words(count: usize) -> impl Iterator<Item = String> {
        (0..count).map(|n| {
            [n / 100, n / 10 % 10, n % 10]
                .map(|digit| ["ba", "de", "fi", "go", "hu", "ka", "le", "mi", "no", "pu"][digit])
                .concat()
        })
    }

    #[test]
    fn issued_words_are_parameters() {
        let paths = [
            "/shop/products/red-hat",
            "/shop/products/scarf",
            "/shop/products/search",
            "/shop/cart",
        ];
        assert_eq!(learn(paths, &["red-hat", "scarf"]), ["/shop/products/{id}"]);
        assert_eq!(learn(paths, &[]), [""; 0]);
    }

    #[test]
    fn a_format_stays_in_the_route_and_the_ending_of_a_file_does_not() {
        let paths = ["/projects/shop.json", "/projects/blog.json", "/projects/search.json"];
        assert_eq!(learn(paths, &["shop", "blog"]), ["/projects/{id}.json"]);
        assert_eq!(learn(paths, &["shop.json", "blog.json"]), ["/projects/{id}"]);
        let files = words(30).zip(["pdf", "docx"].iter().cycle());
        assert_eq!(
            learn(files.map(|(name, end)| format!("/files/{name}.{end}")), &[]),
            ["/files/{id}"]
        );
    }

    #[test]
    fn random_ids_that_spell_words_follow_their_neighbours() {
        let ids =
            ["in5t4QZW", "56YFfU8e", "NBiC1FLd", "Jg3zYYcP", "bpqoVbi4", "H86vgken", "abaQuerz"];
        assert_eq!(learn(ids.map(|id| format!("/buckets/{id}")), &[]), ["/buckets/{id}"]);
    }

    #[test]
    fn many_members_of_a_collection_are_parameters_but_many_routes_are_not() {
        assert_eq!(
            learn(words(30).map(|name| format!("/users/{name}/posts")), &[]),
            ["/users/{id}/posts"]
        );
        assert_eq!(
            learn(words(3).map(|name| format!("/repos/{name}/issues")), &[]),
            ["/repos/{id}/issues"]
        );
        for prefix in ["", "/api", "/api/v2"] {
            assert_eq!(learn(words(200).map(|name| format!("{prefix}/{name}.list")), &[]), [""; 0]);
        }
    }
}
