//! Telling apart the tasks of one name in different files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Script;

/// Each script's task. Where several files have a task of one name, as `users/create.sql` and
/// `orders/create.sql` do, as much of the path goes before it as tells them apart.
pub(super) fn distinct(scripts: &[&Script]) -> Vec<String> {
    let mut inputs = BTreeMap::<&str, BTreeSet<&str>>::new();
    for script in scripts {
        inputs.entry(&script.task).or_default().insert(&script.input);
    }
    let mut names = BTreeMap::new();
    for (task, inputs) in inputs.into_iter().filter(|(_, inputs)| inputs.len() > 1) {
        let paths: Vec<_> = inputs.iter().map(|input| parts(input, task)).collect();
        let with =
            |depth| paths.iter().map(move |it| it[it.len().saturating_sub(depth)..].join("/"));
        let deepest = paths.iter().map(Vec::len).max().unwrap_or(0);
        let depth =
            (1..deepest).find(|&depth| BTreeSet::from_iter(with(depth)).len() == paths.len());
        names.extend(inputs.iter().map(|&input| (task, input)).zip(with(depth.unwrap_or(deepest))));
    }
    let named = scripts.iter().map(|it| names.get(&(&*it.task, &*it.input)).unwrap_or(&it.task));
    named.cloned().collect()
}

/// The folders, the file's stem unless the task repeats it, and the task.
fn parts<'a>(input: &'a str, task: &'a str) -> Vec<&'a str> {
    let path = Path::new(input);
    let stem = path.file_stem().and_then(|it| it.to_str()).filter(|&it| !task.starts_with(it));
    let folders = path.parent().into_iter().flatten().filter_map(|folder| folder.to_str());
    folders.chain(stem).chain([task]).collect()
}
