//! `spack.lock`, versions 1 to 8.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::Value;

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    concrete_specs: BTreeMap<String, Spec>,
    /// The locks of other environments that this one builds on.
    #[serde(default)]
    include_concrete: BTreeMap<String, Lock>,
}

/// What is kept of a spec. Its JSON takes many times the room, and is dropped at once.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Spec {
    component: Component,
    hash: Option<String>,
    needs: Vec<(String, Kind)>,
}

#[derive(Deserialize)]
struct Fields<'v> {
    name: String,
    version: Option<String>,
    hash: Option<String>,
    #[serde(default, borrow)]
    dependencies: Vec<Dependency<'v>>,
}

#[derive(Deserialize)]
struct Dependency<'v> {
    #[serde(alias = "build_hash", alias = "full_hash")]
    hash: &'v str,
    #[serde(default, rename = "type", borrow)]
    kinds: Vec<&'v str>,
    #[serde(default, borrow)]
    parameters: Parameters<'v>,
}

#[derive(Default, Deserialize)]
struct Parameters<'v> {
    #[serde(default, borrow)]
    deptypes: Vec<&'v str>,
}

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    let mut builder = GraphBuilder::default();
    let mut users = Vec::new();
    // Version 2 keys a spec by its build hash, but may refer to it by its plain one.
    let mut ids_by_hash: HashMap<String, Vec<String>> = HashMap::default();
    let mut locks: Vec<Lock> = vec![serde_json::from_str(text)?];
    while let Some(lock) = locks.pop() {
        locks.extend(lock.include_concrete.into_values());
        for (id, Spec { component, hash, needs }) in lock.concrete_specs {
            builder.add_once(Component { id: id.clone(), ..component });
            if let Some(hash) = hash {
                ids_by_hash.entry(hash).or_default().push(id.clone());
            }
            users.push((id, needs));
        }
    }
    for (user, needs) in users {
        for (hash, kind) in needs {
            let ids = ids_by_hash.get(&hash).filter(|ids| !ids.contains(&hash));
            for needed in ids.map_or(std::slice::from_ref(&hash), Vec::as_slice) {
                builder.need(&user, needed, kind, None)?;
            }
        }
    }
    Ok(builder.build())
}

impl TryFrom<Value> for Spec {
    type Error = serde_json::Error;

    fn try_from(spec: Value) -> Result<Self, Self::Error> {
        let spec = unnested(spec);
        let Fields { name, version, hash, dependencies } = Fields::deserialize(&spec)?;
        let traits = ["namespace", "arch", "compiler", "parameters", "package_hash", "external"];
        let variant = traits.map(|key| spec[key].to_string()).join(" ");
        let version = version.map(Into::into);
        let needs = dependencies
            .iter()
            .flat_map(|it| it.kinds().into_iter().map(|kind| (it.hash.into(), kind)));
        let component = Component { name, version, variant, ..Component::default() };
        Ok(Self { component, hash, needs: needs.collect() })
    }
}

/// Up to version 2, a spec stands under its name and keeps its dependencies in a map.
fn unnested(spec: Value) -> Value {
    let only_entry = spec.as_object().filter(|map| map.len() == 1).and_then(|m| m.iter().next());
    let Some((name, Value::Object(fields))) = only_entry else { return spec };
    let mut fields = fields.clone();
    fields.insert("name".into(), name.as_str().into());
    if let Some(Value::Object(by_name)) = fields.remove("dependencies") {
        fields.insert("dependencies".into(), by_name.into_values().collect());
    }
    fields.into()
}

impl Dependency<'_> {
    fn kinds(&self) -> Vec<Kind> {
        let has =
            |word: &str| self.kinds.contains(&word) || self.parameters.deptypes.contains(&word);
        let named = [("build", Kind::Build), ("run", Kind::Run), ("test", Kind::Test)];
        let kinds: Vec<_> = named.iter().filter(|(word, _)| has(word)).map(|&(_, k)| k).collect();
        // Spack marks an ordinary library as both "build" and "link".
        if has("link") || kinds.is_empty() { vec![Kind::Link] } else { kinds }
    }
}
