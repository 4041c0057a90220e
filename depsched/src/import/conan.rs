//! The output of Conan 2's `graph info --format=json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind, Requirement, Version};

#[derive(Deserialize)]
struct File {
    graph: Nodes,
}

#[derive(Deserialize)]
struct Nodes {
    nodes: BTreeMap<u32, Node>,
    /// After a conflict, Conan writes the part of the graph that it had reached.
    error: Option<Value>,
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
    dependencies: Option<BTreeMap<u32, Edge>>,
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

impl Node {
    fn reference(&self) -> &str {
        self.reference.as_deref().filter(|it| !it.is_empty()).unwrap_or("conanfile")
    }

    fn version(&self) -> Option<Version> {
        self.version.as_deref().or(self.reference().split(['/', '@', '#']).nth(1)).map(Into::into)
    }
}

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    let Nodes { nodes, error } = serde_json::from_str::<File>(text)?.graph;
    if let Some(error) = error {
        let kind = error["type"].as_str().unwrap_or("unknown");
        let problem = format!("Conan could not finish this graph (error: {kind}); mend that first");
        return Err(ImportError::Malformed(problem));
    }
    if nodes.values().all(|node| node.dependencies.is_none()) {
        let remedy = "run `conan graph info` without --filter";
        return Err(ImportError::NoDependencies { remedy });
    }
    let mut builder = GraphBuilder::default();
    for (id, node) in &nodes {
        let reference = node.reference();
        let name = reference.split(['/', '@', '#']).next().unwrap_or(reference);
        builder.add(Component {
            id: id.to_string(),
            name: node.name.as_deref().unwrap_or(name).into(),
            version: node.version(),
            variant: format!("{reference} {} {}", node.settings, node.options),
            ..Component::default()
        })?;
    }
    for (user, node) in &nodes {
        for (needed, edge) in
            node.dependencies.iter().flatten().filter(|(_, edge)| edge.direct.is_set())
        {
            let kind = match (edge.build.is_set(), edge.test.is_set()) {
                (true, _) => Kind::Build,
                (_, true) => Kind::Test,
                _ => Kind::Link,
            };
            // A requirement that was overridden says nothing of the next version either.
            let version = nodes.get(needed).and_then(Node::version);
            let requirement = edge.require.as_deref().and_then(requirement);
            let requirement = requirement.filter(|it| version.is_some_and(|now| it.admits(&now)));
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
