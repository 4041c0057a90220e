//! The output of `cmake --graphviz`, which has one statement a line.

use foldhash::HashMap;

use super::ImportError;
use crate::graph::{Component, Graph, GraphBuilder, Kind};

pub(super) fn read(text: &str) -> Result<Graph, ImportError> {
    let lines = || text.lines().map(str::trim).zip(1..);

    let mut builder = GraphBuilder::default();
    let mut places: HashMap<&str, Option<u32>> = HashMap::default();
    for (id, label) in lines().filter_map(|(line, _)| node(line)) {
        places.insert(id, target(label).map(|target| builder.add_once(target)));
    }
    if places.is_empty() || !text.contains("digraph") {
        return Err(ImportError::UnknownFormat);
    }
    if !text.trim_end().ends_with('}') {
        return Err(ImportError::Malformed("the graph is cut short: its } is missing".into()));
    }
    // The legend's nodes are the only ones whose ids are not quoted.
    let is_edge = |line: &str| {
        line.contains("->") && !line.starts_with("legendNode") && !line.starts_with("//")
    };
    for (line, number) in lines().filter(|(line, _)| is_edge(line) && node(line).is_none()) {
        let foreign = || ImportError::Malformed(format!("line {number} is not as CMake writes it"));
        let ends = edge(line).ok_or_else(foreign)?;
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

/// Reads `"node0" [ label = "mesh", ...`.
fn node(line: &str) -> Option<(&str, &str)> {
    let (id, rest) = quoted(line)?;
    let rest =
        ["[", "label", "="].iter().try_fold(rest, |it, word| it.trim_start().strip_prefix(word))?;
    Some((id, quoted(rest)?.0))
}

/// Reads `"node1" -> "node0" ... // a comment`, unless another edge follows.
fn edge(line: &str) -> Option<[&str; 2]> {
    let (user, rest) = quoted(line)?;
    let (needed, rest) = quoted(rest.trim_start().strip_prefix("->")?)?;
    (!rest.split("//").next()?.contains("->")).then_some([user, needed])
}

/// The text between the quotes with which this begins, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.trim_start().strip_prefix('"')?.split_once(|letter| {
        let is_end = letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_end
    })
}

/// A label is `name\n(alias)\n(alias)`. A linker flag is no target, unless it names a library.
fn target(label: &str) -> Option<Component> {
    let mut names = label.split(r"\n");
    let name = names.next().filter(|name| !name.starts_with('-') || name.starts_with("-l"))?;
    let aliases = names.map(|alias| alias.trim_matches(['(', ')']).to_owned()).collect();
    Some(Component { aliases, ..Component::new(name) })
}
