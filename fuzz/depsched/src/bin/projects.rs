//! A project's file and its descriptors, which form feeds separate: versions, requirements and
//! placeholders.
#![no_main]

use std::fs;

use depsched::resolve::Index;
use depsched::template::{Project, Selection};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let names = ["project.toml", "component.toml", "a.component.toml", "b.component.toml"];
    for (name, text) in names.iter().zip(bytes.split(|&byte| byte == 0x0c)) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let Ok(project) = Project::open(&folder) else { return };
    let saved = serde_json::to_string(project.index()).unwrap();
    let loaded: Index = serde_json::from_str(&saved).unwrap();
    assert_eq!(serde_json::to_string(&loaded).unwrap(), saved);

    let changes =
        loaded.iter().map(|it| Selection::changed([&*format!("{}@{}", it.name(), it.version())]));
    for selection in changes.chain([Selection::default()]) {
        let _ = project.tasks(&selection, "out").map_err(|error| error.to_string());
    }
});
