//! All descriptors in one place.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Catalog, CatalogError, Dependency, Descriptor, Environment, ResolveError};
use crate::sources;
use crate::wording::UnknownName;

const VERSION: u32 = 1;

/// The descriptors of every version of every component. Serialise it to save it; a saved index
/// of a newer format is refused.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored<toml::Value>", into = "Stored<Descriptor>")]
pub struct Index {
    /// Each list is by rising version.
    by_name: BTreeMap<String, Vec<Descriptor>>,
}

/// Why descriptors cannot be read or put together.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IndexError {
    /// A file or folder cannot be read.
    #[error("cannot read {}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// A descriptor is not valid.
    #[error("{}: {}", file.display(), problem.trim_end())]
    Malformed {
        /// The descriptor's file.
        file: PathBuf,
        /// What is wrong, and on which line.
        problem: String,
    },
    /// Two files describe the same version.
    #[error("{} and {} both describe {component}; remove one, or change its version", files[0].display(), files[1].display())]
    Duplicate {
        /// The name and version.
        component: String,
        /// The two files.
        files: [PathBuf; 2],
    },
    /// A folder holds no descriptor.
    #[error("there is no component.toml in or below {}", .0.display())]
    Empty(PathBuf),
    /// A saved index is of a later format.
    #[error("this index has format {0}, and only {VERSION} is known; upgrade, or gather it again")]
    Newer(u32),
}

impl Index {
    /// Reads each `component.toml` and `*.component.toml` below a folder. Hidden folders and the
    /// folders of runs are passed over.
    pub fn gather(root: impl AsRef<Path>) -> Result<Self, IndexError> {
        let root = root.as_ref();
        let failure = |path: &Path| {
            let path = path.to_owned();
            move |source| IndexError::Io { path, source }
        };
        let mut index = Self::default();
        for path in sources::files(root) {
            let path = path.map_err(failure(root))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            if name == "component.toml" || name.ends_with(".component.toml") {
                let bytes = fs::read(&path).map_err(failure(&path))?;
                let file = path.strip_prefix(root).unwrap_or(&path);
                index.add(Descriptor::from_toml(&regkit_table::decode(&bytes), file)?)?;
            }
        }
        if index.by_name.is_empty() { Err(IndexError::Empty(root.into())) } else { Ok(index) }
    }

    /// Adds a version that the index does not have yet.
    pub fn add(&mut self, descriptor: Descriptor) -> Result<(), IndexError> {
        let versions = self.by_name.entry(descriptor.name().into()).or_default();
        match versions.binary_search_by_key(&descriptor.version(), Descriptor::version) {
            Ok(place) => Err(IndexError::Duplicate {
                component: descriptor.component().to_string(),
                files: [versions[place].file().into(), descriptor.file().into()],
            }),
            Err(place) => {
                versions.insert(place, descriptor);
                Ok(())
            }
        }
    }

    /// Every descriptor, by name and rising version.
    pub fn iter(&self) -> impl Iterator<Item = &Descriptor> {
        self.by_name.values().flatten()
    }

    /// A component's descriptors, by rising version.
    pub fn versions(&self, name: &str) -> &[Descriptor] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Who asks for a component directly in an environment, and for what.
    pub fn dependants(
        &self,
        name: &str,
        environment: &Environment,
    ) -> Result<Vec<(&Descriptor, Dependency<'_>)>, ResolveError> {
        self.iter().try_for_each(|descriptor| descriptor.check(environment))?;
        let all = self.iter().flat_map(|user| {
            user.dependencies(environment).into_iter().map(move |dependency| (user, dependency))
        });
        let found: Vec<_> = all.filter(|(_, dependency)| dependency.name == name).collect();
        if found.is_empty() && !self.by_name.contains_key(name) {
            return Err(ResolveError::Unknown(UnknownName::among(name, self.by_name.keys())));
        }
        Ok(found)
    }
}

impl Catalog for Index {
    fn descriptors(&self, name: &str) -> Result<Cow<'_, [Descriptor]>, CatalogError> {
        Ok(self.versions(name).into())
    }

    fn names(&self) -> Vec<String> {
        self.by_name.keys().cloned().collect()
    }
}

/// On reading, the descriptors stay plain values until the version is known to fit.
#[derive(Serialize, Deserialize)]
struct Stored<D> {
    format: String,
    version: u32,
    descriptors: Vec<D>,
}

impl From<Index> for Stored<Descriptor> {
    fn from(index: Index) -> Self {
        let descriptors = index.by_name.into_values().flatten().collect();
        Self { format: "depsched-index".into(), version: VERSION, descriptors }
    }
}

impl TryFrom<Stored<toml::Value>> for Index {
    type Error = IndexError;

    fn try_from(stored: Stored<toml::Value>) -> Result<Self, IndexError> {
        if stored.version > VERSION {
            return Err(IndexError::Newer(stored.version));
        }
        let mut index = Self::default();
        for descriptor in stored.descriptors {
            index.add(descriptor.try_into().map_err(|error: toml::de::Error| {
                IndexError::Malformed { file: "the index".into(), problem: error.to_string() }
            })?)?;
        }
        Ok(index)
    }
}
