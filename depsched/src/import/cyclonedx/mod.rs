//! CycloneDX bills of materials. Both forms give the same graph.

mod xml;

use std::borrow::Cow;

use serde::Deserialize;

use super::ImportError;
use crate::digraph::sorted;
use crate::graph::{Component, Graph, GraphBuilder, Kind};

#[derive(Default, Deserialize)]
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

#[derive(Default, Deserialize)]
struct Entry {
    #[serde(rename = "bom-ref")]
    reference: Option<String>,
    name: String,
    group: Option<String>,
    version: Option<String>,
    purl: Option<String>,
    hashes: Option<Vec<Hash>>,
    #[serde(alias = "services")]
    components: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Hash {
    #[serde(default)]
    content: String,
}

#[derive(Deserialize)]
struct Needs<'a> {
    #[serde(rename = "ref", borrow)]
    user: Reference<'a>,
    #[serde(rename = "dependsOn", borrow)]
    needed: Option<Vec<Reference<'a>>>,
    /// The specifications that it implements. Their users rest on it.
    #[serde(borrow)]
    provides: Option<Vec<Reference<'a>>>,
}

#[derive(Deserialize)]
struct Reference<'a>(#[serde(borrow)] Cow<'a, str>);

pub(super) fn read_json(text: &str) -> Result<Graph, ImportError> {
    graph(serde_json::from_str(text)?)
}

pub(super) fn read_xml(text: &str) -> Result<Graph, ImportError> {
    graph(xml::read(text)?)
}

fn graph(bom: Bom<'_>) -> Result<Graph, ImportError> {
    let mut builder = GraphBuilder::default();
    let subject = bom.metadata.and_then(|metadata| metadata.component);
    let listed = [bom.components, bom.services].into_iter().flatten().flatten();
    subject.into_iter().chain(listed).for_each(|entry| add(entry, &mut builder));

    // Generators refer to components that they do not list, and a change passes through those too.
    for Needs { user, needed, provides } in bom.dependencies.into_iter().flatten() {
        let user = builder.place_or_add(&user.0);
        for needed in needed.into_iter().flatten() {
            let needed = builder.place_or_add(&needed.0);
            builder.connect(user, needed, Kind::Link, None);
        }
        for provided in provides.into_iter().flatten() {
            let provided = builder.place_or_add(&provided.0);
            builder.connect(provided, user, Kind::Link, None);
        }
    }
    let graph = builder.build();
    if graph.edges.edge_count() == 0 {
        let remedy = "generate the SBOM with a tool that fills in its \"dependencies\"";
        return Err(ImportError::NoDependencies { remedy });
    }
    Ok(graph)
}

/// The depth is bounded by the JSON parser's own limit; XML's entries come as a flat list.
fn add(entry: Entry, builder: &mut GraphBuilder) {
    let Entry { reference, name, group, version, purl, hashes, components } = entry;
    let group = group.filter(|group| !group.is_empty());
    let unreferenced = || format!("{name}@{}", version.as_deref().unwrap_or_default());
    let qualified = |group| [format!("{group}/{name}"), format!("{group}:{name}")];
    let hashes = sorted(hashes.into_iter().flatten().map(|hash| hash.content));
    builder.add_once(Component {
        id: reference.or_else(|| purl.clone()).unwrap_or_else(unreferenced),
        variant: format!("{} {}", group.as_deref().unwrap_or_default(), hashes.join(" ")),
        aliases: group.into_iter().flat_map(qualified).chain(purl).collect(),
        version: version.map(Into::into),
        name,
        ..Component::default()
    });
    components.into_iter().flatten().for_each(|part| add(part, builder));
}
