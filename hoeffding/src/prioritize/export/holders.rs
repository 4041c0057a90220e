//! Plans for the runners that order only files, classes or packages.

use indexmap::IndexMap;
use regkit_results::split_id;

use super::{ExportError, line};
use crate::prioritize::{Plan, Ranked};

/// Jest and Vitest both ask a sequencer to `sort` the files, and run those that it returns.
const SEQUENCER: &str = r#"class {
  sort(files) {
    const place = (file) => {
      const parts = (file.path ?? file.moduleId).split(/[\\/]/);
      const endings = parts.map((_, first) => parts.slice(first).join("/"));
      return places.get(endings.find((ending) => places.has(ending))) ?? 0;
    };
    return files.filter((file) => place(file) >= 0).sort((a, b) => place(a) - place(b));
  }
  shard() {
    throw new Error("give --shard to test-order rank, and not to the runner");
  }
  cacheResults() {}
};
"#;

/// Each holder at the place of its first test, and whether any of its tests is selected.
fn holders(plan: &Plan) -> IndexMap<&str, bool> {
    let mut holders = IndexMap::new();
    plan.tests()
        .for_each(|(it, is_selected)| _ = holders.entry(it.test.holder()).or_insert(is_selected));
    holders
}

pub(super) fn sequencer(plan: &Plan, export: &str) -> Result<String, ExportError> {
    let mut script = String::from(
        "// Each file's place. -1 leaves it out, and an unknown file runs first.\nconst places = new Map([\n",
    );
    for (place, (file, is_selected)) in (1..).zip(holders(plan)) {
        if !file.contains('.') {
            return Err(ExportError::NoFile { test: file.into() });
        }
        let file = serde_json::Value::from(file.replace('\\', "/"));
        script += &format!("  [{file}, {}],\n", if is_selected { place } else { -1 });
    }
    Ok(format!("{script}]);\n\n{export} {SEQUENCER}"))
}

pub(super) fn junit_lines(plan: &Plan) -> Result<String, ExportError> {
    let lines = holders(plan).into_iter();
    lines
        .map(|(class, is_selected)| line(if is_selected { "run " } else { "skip " }, class))
        .collect()
}

pub(super) fn go_arguments(plan: &Plan) -> Result<String, ExportError> {
    let mut packages = IndexMap::<&str, indexmap::IndexSet<&str>>::new();
    for Ranked { test, .. } in &plan.selected {
        // A subtest runs with its parent. Neither name may be syntax to xargs or to `-run`.
        let (package, name) = split_id(&test.id);
        let name = name.split('/').next().unwrap_or(name);
        let is_plain = |text: &str, signs: &str| {
            text.starts_with(char::is_alphanumeric)
                && text.chars().all(|c| c.is_alphanumeric() || signs.contains(c))
        };
        let package = package.filter(|package| is_plain(package, "_-./~+") && is_plain(name, "_"));
        let package = package.ok_or_else(|| ExportError::NoPackage { test: test.id.clone() })?;
        packages.entry(package).or_default().insert(name);
    }
    let line =
        |(package, names)| format!("{package} -run ^({})$\n", Vec::from_iter(names).join("|"));
    Ok(packages.into_iter().map(line).collect())
}
