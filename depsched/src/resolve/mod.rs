//! From descriptors to a graph in which each component has one version that suits everyone.
//!
//! ```
//! use depsched::resolve::{Descriptor, Environment, Index, resolve};
//!
//! let mut index = Index::default();
//! for (file, text) in [
//!     ("mesh-1.toml", "name = 'mesh'\nversion = '1.4'"),
//!     ("mesh-2.toml", "name = 'mesh'\nversion = '2.0'"),
//!     ("solver.toml", "name = 'solver'\nversion = '3'\ndependencies.mesh = '>=1.2, <2'"),
//! ] {
//!     index.add(Descriptor::from_toml(text, file)?)?;
//! }
//! let graph = resolve(&index, [("solver", "*".parse()?)], &Environment::new())?;
//! assert_eq!(graph.component("mesh").unwrap().to_string(), "mesh 1.4");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conflict;
mod descriptor;
mod index;
mod solve;
mod stack;

use std::borrow::Cow;
use std::path::PathBuf;

pub use self::conflict::{Conflict, Demand};
pub use self::descriptor::{Dependency, Descriptor, Environment};
pub use self::index::{Index, IndexError};
pub use self::solve::resolve;
pub use self::stack::{HeldBack, Incompatible, Stack};
use crate::wording::UnknownName;

/// An error of a caller's own [`Catalog`].
pub type CatalogError = Box<dyn std::error::Error + Send + Sync>;

/// Where descriptors come from. [`Index`] is one; a registry or a database could be another.
pub trait Catalog {
    /// Every known version of a component, in any order. None, if the name is unknown.
    fn descriptors(&self, name: &str) -> Result<Cow<'_, [Descriptor]>, CatalogError>;

    /// The names to suggest in place of an unknown one.
    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Why no graph came out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// A wanted component has no descriptor.
    #[error("no component is named {0}")]
    Unknown(UnknownName),
    /// A condition asks about a property that the environment does not have.
    #[error(
        "{}: a condition asks about the unknown property {property}\n  \
         If the name is right, give it a value in the environment, or an empty one.",
        file.display()
    )]
    UnknownProperty {
        /// The descriptor.
        file: PathBuf,
        /// The key of its `when.environment`.
        property: UnknownName,
    },
    /// The requirements cannot all be met.
    #[error("{0}")]
    Conflict(Conflict),
    /// The catalog failed.
    #[error("cannot look up {name:?}")]
    Catalog {
        /// The component that was asked for.
        name: String,
        /// The catalog's own error.
        source: CatalogError,
    },
}
