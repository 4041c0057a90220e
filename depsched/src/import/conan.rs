//! The output of Conan 2's `graph info --format=json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind, Requirement};

#[derive(Deserialize)]
struct File {
    graph: Nodes,
}

#[derive(Deserialize)]
struct Nodes {
    nodes: BTreeMap<u32, Node>,
}

#[derive(Deserialize)]
struct Node {
    /// `name/version@user/channel#revision`, or `conanfile` for the consumer.
    #[serde(rename = "ref")]
    reference: Option<String>,
    name: Option<String>,
    version: Option<String>,
    #[serde(default)]
    settings: Value,
    #[serde(default)]
    options: Value,
    #[serde(default)]
    dependencies: BTreeMap<u32, Edge>,
}

#[derive(Deserialize)]
struct Edge {
    /// Conan also lists what a node gets through others.
    direct: Flag,
    #[serde(default)]
    build: Flag,
    #[serde(default)]
    test: Flag,
    require: Option<String>,
}

/// Early releases of Conan 2 write `"True"` and `"False"`.
#[derive(Default, Deserialize)]
struct Flag(Value);

impl Flag {
    fn is_set(&self) -> bool {
        self.0 == true || self.0 == "True"
    }
}

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    let nodes = serde_json::from_str::<File>(text)?.graph.nodes;
    let mut builder = GraphBuilder::default();
    for (id, node) in &nodes {
        let reference =
            node.reference.as_deref().filter(|it| !it.is_empty()).unwrap_or("conanfile");
        let mut words = reference.split(['/', '@', '#']);
        let (name, version) = (words.next().unwrap_or(reference), words.next());
        builder.add(Component {
            id: id.to_string(),
            name: node.name.as_deref().unwrap_or(name).into(),
            version: node.version.as_deref().or(version).map(Into::into),
            variant: format!("{reference} {} {}", node.settings, node.options),
            ..Component::default()
        })?;
    }
    for (user, node) in &nodes {
        for (needed, edge) in node.dependencies.iter().filter(|(_, edge)| edge.direct.is_set()) {
            let kind = match (edge.build.is_set(), edge.test.is_set()) {
                (true, _) => Kind::Build,
                (_, true) => Kind::Test,
                _ => Kind::Link,
            };
            let requirement = edge.require.as_deref().and_then(requirement);
            builder.need(&user.to_string(), &needed.to_string(), kind, requirement)?;
        }
    }
    Ok(builder.build())
}

/// Reads `zlib/1.3` or `zlib/[>=1.2 <2, include_prerelease]`.
fn requirement(require: &str) -> Option<Requirement> {
    let (_, versions) = require.split_once('/')?;
    versions.trim_start_matches('[').split([',', ']', '@', '#']).next()?.parse().ok()
}
