//! Judges the segments that follow one prefix: which are values, and which may be shown.
//!
//! Segments that merge into a parameter count as one route, so a test of one covers all. They
//! therefore merge only on evidence, and their number is none. Without it they stay apart, under a
//! mask if they are not shown to be harmless.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::evidence::{Evidence, account_in};
use super::{
    format_of_identifier, is_action, is_api_prefix, is_harmless_after, names, split_format,
};
use crate::Visitor;
use crate::mask::{SEVERAL, is_tame};
use crate::values::{Shape, shape, singular};

/// What is left of a path, and who requested it.
pub(super) type Tail<'a> = (&'a [&'a str], &'a [Visitor]);
pub(super) type Children<'a> = BTreeMap<&'a str, Vec<Tail<'a>>>;
type Names<'a> = HashSet<&'a str>;

/// What is known of a segment that is no identifier by its shape.
struct Facts {
    shape: Shape,
    /// It is made of common words, or the server's or the user's templates have it.
    is_common: bool,
    is_account: bool,
    users: BTreeSet<Visitor>,
}

impl Facts {
    fn is_shared(&self) -> bool {
        self.users.len() >= SEVERAL
    }

    /// Neither its spelling nor its users speak for a fixed route.
    fn is_private(&self) -> bool {
        !self.is_common && (!self.is_shared() || self.is_account)
    }
}

pub(super) struct Position<'a, 'b> {
    evidence: &'b Evidence,
    parent: &'b str,
    children: &'b Children<'a>,
    facts: HashMap<&'a str, Facts>,
    /// Whether an API's or a site's first words stand here.
    lists_routes: bool,
}

impl<'a, 'b> Position<'a, 'b> {
    pub(super) fn new(evidence: &'b Evidence, parent: &'b str, children: &'b Children<'a>) -> Self {
        let words =
            children.iter().filter(|(name, _)| format_of_identifier(name, parent).is_none());
        let facts = words.map(|(&name, tails)| {
            let facts = Facts {
                shape: shape(name),
                is_common: is_harmless_after(parent, name) || evidence.declared.contains(name),
                is_account: evidence.accounts.contains(&account_in(name)),
                users: evidence.users(tails.iter().flat_map(|&(_, visitors)| visitors)),
            };
            (name, facts)
        });
        let lists_routes = parent.is_empty() || is_api_prefix(parent);
        Self { evidence, parent, children, facts: facts.collect(), lists_routes }
    }

    /// Whether a segment that is no value may be shown.
    pub(super) fn is_shown(&self, name: &str) -> bool {
        let Some(facts) = self.facts.get(name) else { return false };
        let holder = account_in(name);
        if self.evidence.declared.contains(name) || is_action(name) {
            true
        } else if facts.is_account || self.evidence.passwords.contains(&holder) {
            // A common word says nothing of an account where it stands as a route.
            let is_for_others =
                facts.users.iter().any(|&user| user != holder && self.is_account(user));
            facts.is_common
                && !names::is_for_people(self.parent)
                && (is_api_prefix(self.parent)
                    || names::is_role(name)
                    || is_for_others
                    || facts.is_shared())
        } else {
            facts.is_common || facts.is_shared() && is_tame(name)
        }
    }

    pub(super) fn is_common(&self, name: &str) -> bool {
        self.facts.get(name).is_some_and(|facts| facts.is_common)
    }

    /// The segments that are values, not names of routes.
    pub(super) fn values(&self) -> Names<'a> {
        if self.facts.is_empty() {
            return self.children.keys().copied().collect();
        }
        let mut values: Names<'a> =
            self.children.keys().copied().filter(|name| !self.facts.contains_key(name)).collect();
        let total = values.len() + self.select(&values, |_, _| true).len();
        values.extend(self.issued(&values, total));
        values.extend(self.generated(&values, total));
        values.extend(self.own_accounts(&values));
        values.extend(self.open_ended(&values));
        values.extend(self.aliases(&values, total));
        values
    }

    /// Among the segments that are still undecided.
    fn select(&self, values: &Names<'a>, keep: impl Fn(&'a str, &Facts) -> bool) -> Names<'a> {
        let open =
            self.facts.iter().filter(|(name, _)| !values.contains(*name) && !is_action(name));
        open.filter(|(name, facts)| keep(name, facts)).map(|(&name, _)| name).collect()
    }

    fn is_account(&self, user: Visitor) -> bool {
        self.evidence.accounts.contains(&user)
    }

    /// What responses gave as identifiers, and the uncommon names that clients gave to things.
    fn issued(&self, values: &Names<'a>, total: usize) -> Names<'a> {
        let is_issued = |name: &str| {
            self.evidence.is_issued(name) || self.evidence.is_issued(split_format(name).0)
        };
        let mut issued = self.select(values, |name, facts| {
            let may_be_route = self.lists_routes && (facts.shape == Shape::Word || name.len() == 1)
                || facts.is_account && facts.is_common && !names::is_for_people(self.parent);
            is_issued(name) && !may_be_route
        });
        if 2 * (issued.len() + values.len()) < total {
            issued.retain(|name| self.facts[name].is_private() && !self.lists_routes);
        }
        issued.extend(self.select(values, |name, facts| {
            facts.is_private()
                && !facts.is_account
                && !self.lists_routes
                && self.evidence.is_chosen(name)
        }));
        // Where the server issues words, the odd ones that it did not are most likely of their kind.
        let count = issued.len() + values.iter().filter(|name| is_issued(name)).count();
        let words = issued.iter().filter(|&name| self.facts[name].shape == Shape::Word).count();
        if 2 * words > count && 3 * count >= 2 * total {
            issued.extend(self.select(values, |_, facts| {
                !facts.is_common || facts.users == [Visitor::TESTS].into()
            }));
        }
        issued
    }

    /// Mixtures of letters and digits, where they stand among identifiers or are made alike.
    fn generated(&self, values: &Names<'a>, total: usize) -> Names<'a> {
        let unclear = self.select(values, |_, facts| facts.shape == Shape::Unclear);
        let rare = self.select(values, |name, facts| {
            unclear.contains(name) && !(facts.is_shared() && is_tame(name))
        });
        let mut found = match self.is_spread(&rare, 2) {
            true => rare,
            false => rare.into_iter().filter(|name| !self.facts[name].is_common).collect(),
        };
        if self.lists_routes || values.len() < unclear.len() {
            let mut kinds = HashMap::<Kind<'_>, usize>::default();
            found
                .iter()
                .flat_map(|name| Kind::of(name))
                .for_each(|kind| *kinds.entry(kind).or_default() += 1);
            let alike =
                found.iter().filter(|name| Kind::of(name).any(|kind| kinds[&kind] >= 4)).count();
            let random = found.iter().filter(|name| is_random(name)).count();
            if alike.max(random) < 4 || 2 * (unclear.len() + values.len()) < total {
                return Names::default();
            }
            found.retain(|name| is_random(name) || Kind::of(name).any(|kind| kinds[&kind] >= 4));
        }
        let stems: HashSet<&str> =
            found.iter().chain(values).filter_map(|name| stem(name)).collect();
        found.extend(
            unclear.iter().filter(|name| stem(name).is_some_and(|stem| stems.contains(stem))),
        );
        found
    }

    /// The names of accounts, where users ask for their own.
    fn own_accounts(&self, values: &Names<'a>) -> Names<'a> {
        let for_people = names::is_for_people(self.parent);
        self.select(values, |name, facts| {
            let holder = account_in(name);
            let others = || facts.users.iter().filter(|&&user| user != holder);
            let is_own =
                || others().count() < SEVERAL && !others().any(|&user| self.is_account(user));
            facts.is_account
                && match self.parent {
                    _ if names::holder(name) != split_format(name).0 => true,
                    _ if facts.is_common => for_people && self.is_collection() && is_own(),
                    "" => is_own() && self.next(name).next().is_some(),
                    parent => for_people || !is_api_prefix(parent) && is_own(),
                }
        })
    }

    /// Names and slugs. Few users ask for each, and different users for different ones, whereas a
    /// fixed set of routes is shared or is one user's round.
    fn open_ended(&self, values: &Names<'a>) -> Names<'a> {
        let open = self.select(values, |_, _| true);
        let hyphens = |name: &str| name.matches('-').count();
        let private = self.select(values, |_, facts| facts.is_private());
        let mut rare = private.clone();
        let slugs = self.select(values, |name, facts| hyphens(name) > 0 && !facts.is_shared());
        rare.extend(slugs.iter().filter(|_| slugs.len() >= 100));
        let are_most = |fits: &dyn Fn(&str) -> bool| {
            2 * rare.iter().filter(|name| fits(name)).count() > rare.len()
        };
        let are_titles = are_most(&|name| hyphens(name) > 2);
        let least = match (are_titles, self.is_collection()) {
            _ if self.lists_routes => usize::MAX,
            (true, true) => 8,
            (true, false) => 20,
            (false, _) => 100,
        };
        // Where most names have one user, the next user will bring yet another.
        let is_growing =
            2 * rare.len() >= open.len() && are_most(&|name| self.facts[name].users.len() == 1);
        if rare.len() >= least
            && is_growing
            && self.is_spread(&rare, if are_titles { 2 } else { 4 })
        {
            let are_slugs = are_most(&|name| hyphens(name) > 0);
            let is_kin =
                |name: &&str| !self.facts[name].is_common || are_slugs && hyphens(name) > 0;
            return open.into_iter().filter(is_kin).chain(rare).collect();
        }
        // Members of a collection have the same routes below them.
        let below = |name: &&str| -> BTreeSet<&str> {
            let segments = self.children[name].iter().flat_map(|(rest, _)| rest.iter().copied());
            segments.filter(|word| shape(word) == Shape::Word && !is_action(word)).collect()
        };
        let are_alike = || {
            private
                .iter()
                .map(below)
                .reduce(|a, b| &a & &b)
                .is_some_and(|shared| !shared.is_empty())
        };
        let are_members =
            self.is_spread(&private, 2) && (names::is_for_people(self.parent) || are_alike());
        if are_members { private } else { Names::default() }
    }

    /// A random id may spell a word by chance, and an alias leads where the values lead.
    fn aliases(&self, values: &Names<'a>, total: usize) -> Names<'a> {
        if values.is_empty() || values.len() == total {
            return Names::default();
        }
        let are_most = 4 * values.len() >= 3 * total;
        let has_names = values
            .iter()
            .any(|name| self.facts.get(name).is_some_and(|facts| facts.shape == Shape::Word));
        let accounts = values
            .iter()
            .filter(|&name| self.facts.get(name).is_some_and(|facts| facts.is_account));
        let has_accounts = accounts.count() >= SEVERAL;
        let lengths: HashSet<usize> = values.iter().map(|value| value.len()).collect();
        let after_values: HashSet<&str> =
            values.iter().flat_map(|value| self.next(value)).collect();
        self.select(values, |name, facts| {
            let is_alias = || self.next(name).any(|segment| after_values.contains(segment));
            let is_chance = lengths.len() == 1
                && lengths.contains(&name.len())
                && name.contains(char::is_uppercase)
                && !facts.is_common;
            // Tests bring names of their own, which no user asks for.
            let is_kin = facts.is_account && has_accounts
                || !self.lists_routes && facts.users == [Visitor::TESTS].into();
            match self.lists_routes {
                _ if has_names && facts.is_private() => {
                    is_alias() || is_kin || are_most && is_chance
                }
                true => are_most && facts.shape == Shape::Unclear && is_alias(),
                false => are_most && (is_chance || is_alias()),
            }
        })
    }

    /// Whether several users ask for these, and none of them for more than one of so many `parts`.
    fn is_spread(&self, names: &Names<'a>, parts: usize) -> bool {
        let mut counts = HashMap::<Visitor, usize>::default();
        let users = names.iter().flat_map(|name| &self.facts[name].users);
        users
            .filter(|&&user| user != Visitor::TESTS)
            .for_each(|&user| *counts.entry(user).or_default() += 1);
        counts.len() >= SEVERAL && counts.values().all(|count| parts * count <= names.len())
    }

    fn is_collection(&self) -> bool {
        singular(self.parent) != self.parent
            && !matches!(self.parent, "settings" | "actions" | "apis")
    }

    fn next(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.children[name].iter().filter_map(|(rest, _)| rest.first().copied())
    }
}

/// What generated names have in common.
#[derive(PartialEq, Eq, Hash)]
enum Kind<'a> {
    Stem(&'a str),
    Length(usize),
}

impl<'a> Kind<'a> {
    fn of(name: &'a str) -> impl Iterator<Item = Self> {
        stem(name).into_iter().flat_map(|stem| [Self::Stem(stem), Self::Length(name.len())])
    }
}

/// What stands before a name's first digit. Percent signs encode letters.
fn stem(name: &str) -> Option<&str> {
    name.find(|c: char| c.is_ascii_digit() || c == '%')
        .filter(|&at| !name[at..].starts_with('%'))
        .map(|at| &name[..at])
}

fn is_random(name: &str) -> bool {
    !name.contains('%') && name.is_ascii() && !is_tame(name)
}
