//! Resolving a whole index around a change.

use std::fmt;

use serde::Serialize;

use super::{Catalog, Conflict, Environment, Index, ResolveError, resolve};
use crate::graph::{Graph, Requirement};
use crate::impact::Change;

/// The versions to test together.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stack {
    /// Every component that works with the new versions.
    pub graph: Graph,
    /// The components that do not.
    pub incompatible: Vec<Incompatible>,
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

impl fmt::Display for Incompatible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} cannot take the change, since {}", self.name, self.conflict)
    }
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
        match solve(&names, &held) {
            Err(ResolveError::Conflict(_)) if !held.is_empty() => {}
            settled => return settled.map(|graph| Stack { graph, incompatible: Vec::new() }),
        }
        // A conflict that is there without the change, or within it, is no dependant's fault.
        solve(&names, &[])?;
        solve(&[], &held)?;
        let mut incompatible = Vec::new();
        names.retain(|name| match solve(std::slice::from_ref(name), &held) {
            Err(ResolveError::Conflict(conflict)) => {
                incompatible.push(Incompatible { name: name.clone(), conflict });
                false
            }
            _ => true,
        });
        Ok(Stack { graph: solve(&names, &held)?, incompatible })
    }

    pub(crate) fn pin(&self, change: &Change) -> Option<(String, Requirement)> {
        let Change::Version(name, version) = change else { return None };
        let exactly = Requirement::exactly(version);
        let exists = self.versions(name).iter().any(|known| exactly.admits(known.version()));
        exists.then(|| (name.clone(), exactly))
    }
}
