//! The output of `cmake --graphviz`, which has one statement a line.

use foldhash::HashMap;
use regex_lite::Regex;

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind};

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    // The legend's nodes are the only ones whose ids are not quoted.
    let pattern = |source| Regex::new(source).expect("the pattern is valid");
    let node = pattern(r#"^"([^"]+)"\s*\[\s*label\s*=\s*"((?:[^"\\]|\\.)*)""#);
    let edge = pattern(r#"^"([^"]+)"\s*->\s*"([^"]+)""#);
    let lines = || text.lines().map(str::trim).zip(1..);

    let mut builder = GraphBuilder::default();
    let mut places: HashMap<&str, Option<u32>> = HashMap::default();
    for found in lines().filter_map(|(line, _)| node.captures(line)) {
        let (_, [id, label]) = found.extract();
        places.insert(id, target(label).map(|target| builder.add_once(target)));
    }
    if places.is_empty() || !text.contains("digraph") {
        return Err(ImportError::UnknownFormat);
    }
    if !text.trim_end().ends_with('}') {
        return Err(ImportError::Malformed("the graph is cut short: its } is missing".into()));
    }
    for (line, number) in lines() {
        let Some((_, ends)) = edge.captures(line).map(|found| found.extract()) else { continue };
        let [user, needed] = ends.map(|id| {
            let unknown = || ImportError::Malformed(format!("line {number}: {id:?} has no label"));
            places.get(id).copied().ok_or_else(unknown)
        });
        if let (Some(user), Some(needed)) = (user?, needed?) {
            builder.connect(user, needed, Kind::Link, None);
        }
    }
    Ok(builder.build())
}

/// A label is `name\n(alias)\n(alias)`. A linker flag is no target, unless it names a library.
fn target(label: &str) -> Option<Component> {
    let mut names = label.split(r"\n");
    let name = names.next().filter(|name| !name.starts_with('-') || name.starts_with("-l"))?;
    let aliases = names.map(|alias| alias.trim_matches(['(', ')']).to_owned()).collect();
    Some(Component { aliases, ..Component::new(name) })
}
