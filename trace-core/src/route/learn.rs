//! Learns which positions of paths are parameters.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Evidence;
use super::position::{Children, Position, Tail};
use super::table::{MAX_SEGMENTS, Part};
use super::{Routes, format_of_identifier, keyed_list, segments, split_format};
use crate::mask::hidden_segment;
use crate::values::{Shape, shape};

/// What a learned parameter accepts. The narrower it is, the fewer routes that the sample lacks
/// fall into it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Accepts {
    #[default]
    NoWords,
    UncommonWords,
    Anything,
}

impl Evidence {
    /// A template for every route, in order.
    pub(crate) fn learn(mut self, given: &Routes) -> Vec<String> {
        self.declared.extend(given.declared.iter().cloned());
        let paths: Vec<(Vec<&str>, _)> = self
            .paths
            .iter()
            .map(|(path, visitors)| (segments(path).take(MAX_SEGMENTS).collect(), visitors))
            .collect();
        let mut templates = BTreeSet::new();
        let tails = paths.iter().map(|(path, visitors)| (&path[..], &visitors[..])).collect();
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
        for (path, visitors) in tails {
            let Some((&first, rest)) = path.split_first() else { continue };
            let entry =
                keyed_list(first).map_or_else(|| children.entry(first), |list| lists.entry(list));
            entry.or_default().push((rest, visitors));
        }
        let position = Position::new(self, parent, &lists);
        for (list, tails) in lists.iter().filter(|(list, _)| position.is_shown(list)) {
            self.descend(&format!("{template}/{list}({{id}})"), "{id}", tails.clone(), templates);
        }

        let position = Position::new(self, parent, &children);
        let values = position.values();
        let are_files = values.iter().any(|value| self.is_file(value));
        let mut merged = BTreeMap::<&str, (Accepts, Vec<Tail<'_>>)>::new();
        for (&segment, tails) in &children {
            if values.contains(segment) {
                let (value, format) = match format_of_identifier(segment, parent) {
                    None if are_files => (segment, ""),
                    _ => split_format(segment),
                };
                let needed = match shape(value) {
                    Shape::Word if position.is_common(segment) || self.is_issued(value) => {
                        Accepts::Anything
                    }
                    Shape::Word => Accepts::UncommonWords,
                    _ => Accepts::NoWords,
                };
                let (accepts, all) = merged.entry(format).or_default();
                *accepts = needed.max(*accepts);
                all.extend(tails);
            } else if !segment.contains(['{', '}'])
                && matches!(Part::parse(segment), Part::Literal(_))
            {
                let shown = if position.is_shown(segment) {
                    segment.into()
                } else {
                    hidden_segment(segment)
                };
                self.descend(&format!("{template}/{shown}"), segment, tails.clone(), templates);
            }
        }
        for (format, (accepts, tails)) in merged {
            let parameter = match accepts {
                Accepts::NoWords => "{id:opaque}",
                Accepts::UncommonWords => "{id:uncommon}",
                Accepts::Anything => "{id}",
            };
            self.descend(&format!("{template}/{parameter}{format}"), "{id}", tails, templates);
        }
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Visitor;

    /// Each path has a visitor of its own.
    fn learn(paths: impl IntoIterator<Item = impl AsRef<str>>, issued: &[&str]) -> Vec<String> {
        let mut evidence = Evidence::default();
        (1..).zip(paths).for_each(|(user, path)| evidence.add_path(path.as_ref(), Visitor(user)));
        evidence.issued.extend(issued.iter().map(|&id| id.into()));
        let templates = evidence.learn(&Routes::default()).into_iter();
        templates.filter(|template| template.contains('{')).collect()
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
        let files = words(120).zip(["pdf", "docx"].iter().cycle());
        assert_eq!(
            learn(files.map(|(name, end)| format!("/files/{name}.{end}")), &[]),
            ["/files/{id:uncommon}"]
        );
    }

    #[test]
    fn random_ids_that_spell_words_follow_their_neighbours() {
        let ids =
            ["in5t4QZW", "56YFfU8e", "NBiC1FLd", "Jg3zYYcP", "bpqoVbi4", "H86vgken", "abaQuerz"];
        assert_eq!(learn(ids.map(|id| format!("/buckets/{id}")), &[]), ["/buckets/{id:uncommon}"]);
    }

    #[test]
    fn names_that_different_users_ask_for_are_parameters_but_an_apis_first_words_are_not() {
        assert_eq!(
            learn(words(30).map(|name| format!("/users/{name}/posts")), &[]),
            ["/users/{id:uncommon}/posts"]
        );
        assert_eq!(
            learn(words(3).map(|name| format!("/repos/{name}/issues")), &[]),
            ["/repos/{id:uncommon}/issues"]
        );
        for prefix in ["", "/api", "/api/v2"] {
            assert_eq!(learn(words(200).map(|name| format!("{prefix}/{name}.list")), &[]), [""; 0]);
        }
    }
}
