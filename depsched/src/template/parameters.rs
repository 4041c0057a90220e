//! What the placeholders of one stage of one component can name.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use toml::{Table, Value};

use super::fill::Lookup;
use super::layout::{Entry, Layout, Purpose, identity};

/// These list every indirect dependency, so they are only worked out for a stage that names one.
const LISTS: [&str; 3] = ["libraries", "prefix_path", "prefixes"];
/// Before a dependency's name, this stands for its install folder.
const PREFIX_OF: &str = "prefix.";

pub(super) struct Parameters<'p> {
    layout: &'p Layout<'p>,
    entry: &'p Entry<'p>,
    purpose: Purpose,
    /// The user's tables; a later one wins.
    given: Vec<&'p Table>,
    built_in: Table,
    needed: OnceCell<Vec<&'p Entry<'p>>>,
}

impl<'p> Parameters<'p> {
    pub(super) fn new(
        layout: &'p Layout<'p>,
        entry: &'p Entry<'p>,
        purpose: Purpose,
        environment: &str,
        given: Vec<&'p Table>,
    ) -> Self {
        let built_in = identity(entry.component, environment);
        let parameters = Self { layout, entry, purpose, given, built_in, needed: OnceCell::new() };
        parameters.with_path("work", &entry.work).with_path("prefix", &entry.prefix)
    }

    pub(super) fn with_path(mut self, name: &str, path: &Path) -> Self {
        self.set(name, &path.to_string_lossy());
        self
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.built_in.insert(name.into(), value.into());
    }

    /// The user's names that are also built in.
    pub(super) fn clashes(&self) -> impl Iterator<Item = &String> {
        self.given.iter().flat_map(|table| table.keys()).filter(|&name| {
            self.built_in.contains_key(name)
                || LISTS.contains(&&**name)
                || name.starts_with(PREFIX_OF)
        })
    }

    fn needed(&self) -> impl Iterator<Item = &Entry<'p>> {
        let find = || self.layout.needed(self.entry.component, self.purpose);
        self.needed.get_or_init(find).iter().copied()
    }
}

impl Lookup for Parameters<'_> {
    fn value(&self, name: &str) -> Option<Cow<'_, Value>> {
        let prefix = |entry: &Entry<'_>| entry.prefix.to_string_lossy().into_owned();
        let prefixes = || self.needed().map(prefix).collect::<Vec<_>>();
        Some(Cow::Owned(match name {
            "prefixes" => prefixes().into(),
            "prefix_path" => prefixes().join(":").into(),
            "libraries" => {
                let linked = self.layout.needed(self.entry.component, Purpose::Linking);
                Value::Array(linked.iter().map(|it| it.component.name.as_str().into()).collect())
            }
            _ if let Some(wanted) = name.strip_prefix(PREFIX_OF) => {
                prefix(self.needed().find(|it| it.component.name == wanted)?).into()
            }
            _ => {
                let mut tables =
                    [&self.built_in].into_iter().chain(self.given.iter().rev().copied());
                return tables.find_map(|table| table.get(name)).map(Cow::Borrowed);
            }
        }))
    }

    fn names(&self) -> Vec<String> {
        let tables = self.given.iter().copied().chain([&self.built_in]).flat_map(Lookup::names);
        let prefixes = self.needed().map(|it| format!("{PREFIX_OF}{}", it.component.name));
        tables.chain(LISTS.map(String::from)).chain(prefixes).collect()
    }
}
