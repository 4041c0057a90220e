//! Choosing versions with PubGrub.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use pubgrub::{OfflineDependencyProvider, PubGrubError, Ranges};

use super::{Catalog, Conflict, Dependency, Descriptor, Environment, ResolveError};
use crate::graph::{Graph, GraphBuilder, Kind, Requirement};
use crate::wording::UnknownName;

/// Package 0 has one version, which needs all that the caller wants.
pub(super) const ROOT: usize = 0;

/// Finds one version of each wanted component and of all that they need, such that every
/// requirement is met. Newer versions are preferred, and releases over previews and branches.
pub fn resolve<S: Into<String>>(
    catalog: &dyn Catalog,
    wanted: impl IntoIterator<Item = (S, Requirement)>,
    environment: &Environment,
) -> Result<Graph, ResolveError> {
    let wanted = wanted.into_iter().map(|(name, requirement)| (name.into(), requirement)).collect();
    let universe = Universe::load(catalog, wanted, environment)?;
    match pubgrub::resolve(&universe.provider(), ROOT, 0_u32) {
        Ok(chosen) => Ok(universe.graph(chosen.into_iter().collect())),
        Err(PubGrubError::NoSolution(proof)) => {
            Err(ResolveError::Conflict(Conflict::explain(&proof, &universe, catalog)))
        }
        Err(PubGrubError::ErrorRetrievingDependencies { source, .. })
        | Err(PubGrubError::ErrorChoosingVersion { source, .. })
        | Err(PubGrubError::ErrorInShouldCancel(source)) => match source {},
    }
}

/// All that can be reached from what is wanted. The solver sees only numbers: a package is a
/// place in `packages`, and a version is a place among its descriptors, the preferred one last.
/// That is also how a regular expression becomes a set that the solver can work with.
pub(super) struct Universe<'a> {
    pub(super) packages: Vec<Package<'a>>,
    places: HashMap<String, usize>,
    wanted: Vec<(String, Requirement)>,
    environment: &'a Environment,
}

pub(super) struct Package<'a> {
    pub(super) name: String,
    pub(super) descriptors: Vec<Cow<'a, Descriptor>>,
}

impl<'a> Universe<'a> {
    fn load(
        catalog: &'a dyn Catalog,
        wanted: Vec<(String, Requirement)>,
        environment: &'a Environment,
    ) -> Result<Self, ResolveError> {
        let mut packages = vec![Package { name: String::new(), descriptors: Vec::new() }];
        let mut places = HashMap::default();
        let mut names: Vec<String> = wanted.iter().rev().map(|(name, _)| name.clone()).collect();
        while let Some(name) = names.pop() {
            if places.contains_key(&name) {
                continue;
            }
            let mut descriptors: Vec<_> = match catalog.descriptors(&name) {
                Ok(Cow::Borrowed(all)) => all.iter().map(Cow::Borrowed).collect(),
                Ok(Cow::Owned(all)) => all.into_iter().map(Cow::Owned).collect(),
                Err(source) => return Err(ResolveError::Catalog { name, source }),
            };
            descriptors.iter().try_for_each(|descriptor| descriptor.check(environment))?;
            descriptors.sort_by_cached_key(|it| (it.version().is_release(), it.version().clone()));
            let needs = descriptors.iter().flat_map(|it| it.dependencies(environment));
            names.extend(needs.map(|dependency| dependency.name.to_owned()));
            places.insert(name.clone(), packages.len());
            packages.push(Package { name, descriptors });
        }
        match wanted.iter().find(|(name, _)| packages[places[name]].descriptors.is_empty()) {
            Some((name, _)) => {
                Err(ResolveError::Unknown(UnknownName::among(name, catalog.names())))
            }
            None => Ok(Self { packages, places, wanted, environment }),
        }
    }

    /// What each version of a package needs. The root's one version has no descriptor.
    pub(super) fn versions(
        &self,
        package: usize,
    ) -> Vec<(Option<&Descriptor>, Vec<Dependency<'_>>)> {
        if package == ROOT {
            let wanted = self.wanted.iter();
            let needs = wanted.map(|(name, requirement)| Dependency {
                name,
                kind: Kind::Link,
                requirement,
            });
            return vec![(None, needs.collect())];
        }
        let descriptors = self.packages[package].descriptors.iter();
        descriptors.map(|it| (Some(&**it), it.dependencies(self.environment))).collect()
    }

    fn provider(&self) -> OfflineDependencyProvider<usize, Ranges<u32>> {
        let mut provider = OfflineDependencyProvider::new();
        for package in 0..self.packages.len() {
            for ((_, needs), version) in self.versions(package).into_iter().zip(0_u32..) {
                let mut admitted = BTreeMap::new();
                for dependency in needs {
                    let needed = self.places[dependency.name];
                    let range = admitted.entry(needed).or_insert_with(Ranges::full);
                    *range = range.intersection(&self.admitted(needed, dependency.requirement));
                }
                // PubGrub can pick a version that needs another version of itself.
                if admitted.remove(&package).is_some_and(|own| !own.contains(&version)) {
                    admitted.insert(package, Ranges::empty());
                }
                provider.add_dependencies(package, version, admitted);
            }
        }
        provider
    }

    fn admitted(&self, package: usize, requirement: &Requirement) -> Ranges<u32> {
        let versions = self.packages[package].descriptors.iter().zip(0_u32..);
        let admitted = versions.filter(|(descriptor, _)| requirement.admits(descriptor.version()));
        admitted.fold(Ranges::empty(), |range, (_, n)| range.union(&Ranges::between(n, n + 1)))
    }

    fn graph(&self, chosen: BTreeMap<usize, u32>) -> Graph {
        let descriptor = |(package, version): (usize, u32)| {
            self.packages[package].descriptors.get(version as usize)
        };
        let mut chosen: Vec<&Descriptor> =
            chosen.into_iter().filter_map(descriptor).map(|it| &**it).collect();
        chosen.sort_by_key(|descriptor| descriptor.name());
        let mut builder = GraphBuilder::default();
        let places: Vec<_> = chosen.iter().map(|it| builder.add_once(it.component())).collect();
        for (descriptor, user) in chosen.into_iter().zip(places) {
            for Dependency { name, kind, requirement } in descriptor.dependencies(self.environment)
            {
                let needed = builder.place_or_add(name);
                builder.connect(user, needed, kind, Some(requirement.clone()));
            }
        }
        builder.build()
    }
}
