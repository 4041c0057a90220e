//! Why no versions suit everyone, in the words of the descriptors.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use foldhash::HashSet;
use pubgrub::{DerivationTree, External, Ranges};
use serde::Serialize;

use super::Catalog;
use super::solve::{ROOT, Universe};
use crate::digraph::sorted;
use crate::graph::{Requirement, Version};
use crate::wording::{UnknownName, abridged};

type Proof = DerivationTree<usize, Ranges<u32>, String>;

/// Requirements that cannot all be met.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Those that take part in the conflict, and no others.
    pub demands: Vec<Demand>,
    /// The versions that exist of each component that is asked for.
    pub available: BTreeMap<String, Vec<Version>>,
    /// The components that are asked for and have no descriptor.
    pub missing: Vec<UnknownName>,
}

/// Who asked for what, and in which file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Demand {
    /// The name and version of the one who asks; `None` for the caller.
    pub by: Option<(String, Version)>,
    /// Their descriptor.
    pub file: Option<PathBuf>,
    /// The name that is asked for.
    pub needs: String,
    /// The requirement as it was written.
    pub requirement: Requirement,
}

impl Conflict {
    pub(super) fn explain(proof: &Proof, universe: &Universe<'_>, catalog: &dyn Catalog) -> Self {
        let mut conflict =
            Self { demands: Vec::new(), available: BTreeMap::new(), missing: Vec::new() };
        let mut asked_for = BTreeSet::new();
        for ((user, needed), range) in premises(proof) {
            let name = &universe.packages[needed].name;
            let versions = universe.versions(user).into_iter().zip(0_u32..);
            for ((descriptor, needs), _) in versions.filter(|(_, version)| range.contains(version))
            {
                conflict.demands.extend(needs.iter().filter(|it| it.name == name).map(|it| {
                    Demand {
                        by: descriptor.map(|by| (by.name().into(), by.version().clone())),
                        file: descriptor.map(|by| by.file().into()),
                        needs: name.clone(),
                        requirement: it.requirement.clone(),
                    }
                }));
            }
            asked_for.insert(needed);
        }
        conflict.demands.dedup();
        for package in
            asked_for.into_iter().filter(|&it| it != ROOT).map(|it| &universe.packages[it])
        {
            let versions = sorted(package.descriptors.iter().map(|it| it.version().clone()));
            if versions.is_empty() {
                conflict.missing.push(UnknownName::among(&package.name, catalog.names()));
            } else {
                conflict.available.insert(package.name.clone(), versions);
            }
        }
        conflict
    }
}

/// The dependencies that a proof rests on: for a user and a needed package, the user's versions.
fn premises(proof: &Proof) -> BTreeMap<(usize, usize), Ranges<u32>> {
    let mut premises = BTreeMap::new();
    let mut seen = HashSet::default();
    let mut steps = vec![proof];
    while let Some(step) = steps.pop() {
        match step {
            Proof::Derived(derived) if derived.shared_id.is_none_or(|id| seen.insert(id)) => {
                steps.extend([&*derived.cause1, &*derived.cause2]);
            }
            Proof::External(External::FromDependencyOf(user, versions, needed, _)) => {
                let range = premises.entry((*user, *needed)).or_insert_with(Ranges::empty);
                *range = range.union(versions);
            }
            _ => {}
        }
    }
    premises
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.by {
            Some((name, version)) => write!(f, "{name} {version} needs")?,
            None => write!(f, "you asked for")?,
        }
        write!(f, " {}", self.needs)?;
        if self.requirement != Requirement::any() {
            write!(f, " {}", self.requirement)?;
        }
        self.file.iter().try_for_each(|file| write!(f, " ({})", file.display()))
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> = self.demands.iter().map(Demand::to_string).collect();
        for (name, versions) in &self.available {
            let is_choosy = |it: &Demand| it.needs == *name && it.requirement != Requirement::any();
            if self.demands.iter().any(is_choosy) {
                lines.push(format!("{name} exists as {}", abridged(versions, ", ")));
            }
        }
        lines.extend(self.missing.iter().map(|name| format!("no descriptor has the name {name}")));
        write!(f, "no versions meet all of these requirements:\n  {}", abridged(&lines, "\n  "))
    }
}
