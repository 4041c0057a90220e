//! CycloneDX bills of materials, as JSON.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind};

#[derive(Deserialize)]
struct Bom<'a> {
    metadata: Option<Metadata>,
    components: Option<Vec<Entry>>,
    services: Option<Vec<Entry>>,
    #[serde(borrow)]
    dependencies: Option<Vec<Needs<'a>>>,
}

#[derive(Deserialize)]
struct Metadata {
    component: Option<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "bom-ref")]
    reference: Option<String>,
    name: String,
    group: Option<String>,
    version: Option<String>,
    purl: Option<String>,
    hashes: Option<Value>,
    #[serde(alias = "services")]
    components: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Needs<'a> {
    #[serde(rename = "ref", borrow)]
    user: Reference<'a>,
    #[serde(rename = "dependsOn", borrow)]
    needed: Option<Vec<Reference<'a>>>,
}

#[derive(Deserialize)]
struct Reference<'a>(#[serde(borrow)] Cow<'a, str>);

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    let bom: Bom<'_> = serde_json::from_str(text)?;
    let mut builder = GraphBuilder::default();
    let subject = bom.metadata.and_then(|metadata| metadata.component);
    let listed = [bom.components, bom.services].into_iter().flatten().flatten();
    subject.into_iter().chain(listed).for_each(|entry| add(entry, &mut builder));

    // Generators refer to components that they do not list, and a change passes through those too.
    for Needs { user, needed } in bom.dependencies.into_iter().flatten() {
        let user = builder.place_or_add(&user.0);
        for needed in needed.into_iter().flatten() {
            let needed = builder.place_or_add(&needed.0);
            builder.connect(user, needed, Kind::Link, None);
        }
    }
    let graph = builder.build();
    if graph.edges.edge_count() == 0 {
        let remedy = "generate the SBOM with a tool that fills in its \"dependencies\"";
        return Err(ImportError::NoDependencies { remedy });
    }
    Ok(graph)
}

/// The depth is bounded by the JSON parser's own limit.
fn add(entry: Entry, builder: &mut GraphBuilder) {
    let Entry { reference, name, group, version, purl, hashes, components } = entry;
    let unreferenced = || format!("{name}@{}", version.as_deref().unwrap_or_default());
    let qualified = |group| [format!("{group}/{name}"), format!("{group}:{name}")];
    builder.add_once(Component {
        id: reference.or(purl.clone()).unwrap_or_else(unreferenced),
        variant: format!("{group:?} {}", hashes.unwrap_or_default()),
        aliases: group.into_iter().flat_map(qualified).chain(purl).collect(),
        version: version.map(Into::into),
        name,
        ..Component::default()
    });
    components.into_iter().flatten().for_each(|part| add(part, builder));
}
