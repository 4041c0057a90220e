//! Resolving a whole index around a change.

use foldhash::HashSet;
use serde::Serialize;

use super::{Catalog, Conflict, Environment, Index, ResolveError, resolve};
use crate::graph::{Component, Graph, Requirement, Version};
use crate::impact::Change;

/// The versions to test together.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stack {
    /// Every component that works with the new versions.
    pub graph: Graph,
    /// The components that do not.
    pub incompatible: Vec<Incompatible>,
    /// The components that do, but only at an older version than they would have otherwise.
    pub held_back: Vec<HeldBack>,
}

impl From<Graph> for Stack {
    fn from(graph: Graph) -> Self {
        Self { graph, incompatible: Vec::new(), held_back: Vec::new() }
    }
}

impl Stack {
    /// What the change has cost, in words.
    pub fn notes(&self) -> Vec<String> {
        let incompatible = self
            .incompatible
            .iter()
            .map(|it| format!("{} cannot take the change, since {}", it.name, it.conflict));
        let held_back = self.held_back.iter().map(|HeldBack { name, usual, chosen }| {
            format!("{name} {usual} does not fit the change, so {chosen} takes its place.")
        });
        incompatible.chain(held_back).collect()
    }
}

/// A component whose usual version cannot be used with a changed component's new version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HeldBack {
    /// The component's name.
    pub name: String,
    /// The version that it has without the change.
    pub usual: Version,
    /// The older version that the stack has.
    pub chosen: Version,
}

/// A component of which no version can be used with a changed component's new version.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Incompatible {
    /// The component's name.
    pub name: String,
    /// The requirements that stand in the way.
    pub conflict: Conflict,
}

impl Index {
    /// Resolves all components together, holding each changed one to its new version.
    ///
    /// A new version that has no descriptor yet is not held;
    /// [`Impact::exclusions`](crate::Impact::exclusions) then tells who would refuse it.
    pub fn stack(
        &self,
        changes: &[Change],
        environment: &Environment,
    ) -> Result<Stack, ResolveError> {
        let held: Vec<_> = changes.iter().filter_map(|change| self.pin(change)).collect();
        let solve = |names: &[String], held: &[(String, Requirement)]| {
            let any = names.iter().map(|name| (name.clone(), Requirement::any()));
            resolve(self, held.iter().cloned().chain(any), environment)
        };
        let mut names = self.names();
        // A conflict that is there without the change, or within it, is no dependant's fault.
        let usual = solve(&names, &[])?;
        if held.is_empty() {
            return Ok(usual.into());
        }
        solve(&[], &held)?;
        let mut incompatible = Vec::new();
        let graph = solve(&names, &held).or_else(|_| {
            // One that fits shows that all its needs do, so those that need most go first.
            let mut fitting = HashSet::default();
            for Component { name, .. } in usual.levels().into_iter().rev().flatten() {
                match (!fitting.contains(name)).then(|| solve(std::slice::from_ref(name), &held)) {
                    Some(Ok(graph)) => {
                        fitting.extend(graph.components().iter().map(|it| it.name.clone()))
                    }
                    Some(Err(ResolveError::Conflict(conflict))) => {
                        incompatible.push(Incompatible { name: name.clone(), conflict });
                    }
                    Some(Err(other)) => return Err(other),
                    None => {}
                }
            }
            incompatible.sort_by(|a, b| a.name.cmp(&b.name));
            names.retain(|name| fitting.contains(name));
            solve(&names, &held)
        })?;
        let is_free = |it: &&Component| held.iter().all(|(name, _)| *name != it.name);
        let held_back = graph.components().iter().filter(is_free).filter_map(|it| {
            let (usual, chosen) = (usual.component(&it.id)?.version.clone()?, it.version.clone()?);
            (chosen < usual).then(|| HeldBack { name: it.name.clone(), usual, chosen })
        });
        Ok(Stack { held_back: held_back.collect(), graph, incompatible })
    }

    pub(crate) fn pin(&self, change: &Change) -> Option<(String, Requirement)> {
        let Change::Version(name, version) = change else { return None };
        let exactly = Requirement::exactly(version);
        let exists = self.versions(name).iter().any(|known| exactly.admits(known.version()));
        exists.then(|| (name.clone(), exactly))
    }
}
