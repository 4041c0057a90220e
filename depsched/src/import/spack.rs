//! `spack.lock`, versions 1 to 8.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    concrete_specs: BTreeMap<String, Value>,
    /// The locks of other environments that this one builds on.
    #[serde(default)]
    include_concrete: BTreeMap<String, Lock>,
}

#[derive(Deserialize)]
struct Spec {
    name: String,
    version: Option<String>,
    hash: Option<String>,
    #[serde(default)]
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    #[serde(alias = "build_hash", alias = "full_hash")]
    hash: String,
    #[serde(default, rename = "type")]
    kinds: Vec<String>,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
struct Parameters {
    #[serde(default)]
    deptypes: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    let mut builder = GraphBuilder::default();
    let mut needs = Vec::new();
    // Version 2 keys a spec by its build hash, but may refer to it by its plain one.
    let mut ids_by_hash: HashMap<String, Vec<String>> = HashMap::default();
    let mut locks: Vec<Lock> = vec![serde_json::from_str(text)?];
    while let Some(lock) = locks.pop() {
        locks.extend(lock.include_concrete.into_values());
        for (id, spec) in lock.concrete_specs {
            let spec = unnested(spec);
            let traits = ["arch", "compiler", "parameters", "package_hash", "external"];
            let variant = traits.map(|key| spec[key].to_string()).join(" ");
            let Spec { name, version, hash, dependencies } = Spec::deserialize(&spec)
                .map_err(|error| ImportError::Malformed(format!("spec {id}: {error}")))?;
            let version = version.map(Into::into);
            builder.add_once(Component {
                id: id.clone(),
                name,
                version,
                variant,
                ..Component::default()
            });
            ids_by_hash.entry(hash.unwrap_or(id.clone())).or_default().push(id.clone());
            needs.push((id, dependencies));
        }
    }
    for (user, dependencies) in needs {
        for dependency in dependencies {
            let ids =
                ids_by_hash.get(&dependency.hash).filter(|ids| !ids.contains(&dependency.hash));
            for needed in ids.map_or(std::slice::from_ref(&dependency.hash), Vec::as_slice) {
                for kind in dependency.kinds() {
                    builder.need(&user, needed, kind, None)?;
                }
            }
        }
    }
    Ok(builder.build())
}

/// Up to version 2, a spec stands under its name and keeps its dependencies in a map.
fn unnested(spec: Value) -> Value {
    let only_entry = spec.as_object().filter(|map| map.len() == 1).and_then(|m| m.iter().next());
    let Some((name, Value::Object(fields))) = only_entry else { return spec };
    let mut fields = fields.clone();
    fields.insert("name".into(), json!(name));
    if let Some(Value::Object(by_name)) = fields.remove("dependencies") {
        fields.insert("dependencies".into(), by_name.into_values().collect());
    }
    fields.into()
}

impl Dependency {
    fn kinds(&self) -> Vec<Kind> {
        let has = |word: &str| {
            self.kinds.iter().chain(&self.parameters.deptypes).any(|kind| kind == word)
        };
        let named = [("build", Kind::Build), ("run", Kind::Run), ("test", Kind::Test)];
        let kinds: Vec<_> = named.iter().filter(|(word, _)| has(word)).map(|&(_, k)| k).collect();
        // Spack marks an ordinary library as both "build" and "link".
        if has("link") || kinds.is_empty() { vec![Kind::Link] } else { kinds }
    }
}
