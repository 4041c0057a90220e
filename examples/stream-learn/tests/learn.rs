//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn run(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stream-learn"));
    command.args(arguments.split(' ')).arg("--json").current_dir(folder).output().unwrap()
}

fn ask(folder: &Path, arguments: &str) -> Value {
    let output = run(folder, arguments);
    assert!(output.status.success(), "{arguments}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn write_stream(path: &Path, rows: std::ops::Range<usize>) {
    let row =
        |n: usize| format!("{},{}\n", n * 7 % 10, ["red,stop", "green,go", "amber,stop"][n % 3]);
    fs::write(path, format!("size,light,class\n{}", rows.map(row).collect::<String>())).unwrap();
}

#[test]
fn every_learner_learns() {
    let folder = tempfile::tempdir().unwrap();
    write_stream(&folder.path().join("a.csv"), 0..200);
    for learner in ["tree", "adaptive-tree", "forest", "svm", "knn", "network"] {
        let summary = ask(folder.path(), &format!("a.csv --window 100 --learner {learner}"));
        assert!(summary["windows"][1]["accuracy"].as_f64().unwrap() > 0.9, "{learner}: {summary}");
    }
}

#[test]
fn two_files_with_a_saved_model_between_give_the_tree_of_one() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (name, rows) in [("all.csv", 0..900), ("first.csv", 0..301), ("second.csv", 301..900)] {
        write_stream(&folder.join(name), rows);
    }
    ask(folder, "all.csv --rules all.txt");
    ask(folder, "first.csv --save model.json");
    ask(folder, "second.csv --load model.json --rules both.txt --dot tree.dot");
    let read = |name| fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(read("both.txt"), read("all.txt"));
    assert!(read("tree.dot").contains("light"));

    for refused in [
        "all.csv --load model.json --gini",
        "all.csv --delta 2",
        "all.csv --load all.txt",
        "none.csv",
    ] {
        assert_eq!(run(folder, refused).status.code(), Some(2), "{refused}");
    }
}
