//! The main job, through the program.

mod kinto;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const USAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recordings/kinto.har.gz");
const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recordings/kinto-tests.har.gz");

/// Runs the program in `folder`, which is also where it writes.
fn run(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_usage-coverage"))
        .current_dir(folder)
        .args(["--out", "."])
        .args(arguments)
        .output()
        .unwrap()
}

fn ask(folder: &Path, arguments: &[&str]) -> Value {
    let output = run(folder, &[arguments, &["--json", "--secrets", "secrets.json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn files(folder: &Path) -> Vec<(String, String)> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut found = Vec::new();
    for entry in entries {
        let name = entry.file_name().into_string().unwrap();
        match entry.path() {
            path if path.is_dir() => {
                found.extend(
                    files(&path).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)),
                );
            }
            path => found.push((name, fs::read_to_string(path).unwrap())),
        }
    }
    found.sort();
    found
}

#[test]
fn the_recordings_give_a_report_and_a_collection_without_credentials() {
    let folder = tempfile::tempdir().unwrap();
    let result = ask(folder.path(), &["--usage", USAGE, "--tests", TESTS]);
    assert_eq!(result["levels"]["edges"], serde_json::json!({"covered": 15, "total": 31}));
    assert_eq!(
        (&result["levels_after"]["edges"]["covered"], &result["plan"]["tests"]),
        (&31.into(), &10.into())
    );
    for (name, contents) in files(folder.path()) {
        let holds_secrets = [testbed::KINTO_PASSWORD, "alice", "Ym9iOmZp"]
            .iter()
            .any(|secret| contents.contains(secret));
        assert_eq!(holds_secrets, name == "secrets.json", "{name}");
    }
}

#[test]
fn bad_input_exits_with_2_and_leaves_earlier_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let keyless = "{\"method\": \"GET\", \"path\": \"/a\"}\n".repeat(3);
    let staged = "session,method,path\ns,GET,/staging/a\ns,GET,/staging/b\n";
    for (name, contents) in [
        ("empty", ""),
        ("words", "no log"),
        ("keyless", &keyless),
        ("staged", staged),
        ("good", &staged.replace("/staging", "")),
    ] {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    ask(folder.path(), &["--usage", "good", "--tests", "good"]);
    let before = files(folder.path());
    for (log, message) in [
        ("missing", "missing: No such file"),
        ("empty", "empty: holds no records"),
        ("words", "--pattern"),
        ("keyless", "--session"),
        ("staged", "--base-path"),
    ] {
        for sides in [["--usage", log, "--tests", "good"], ["--usage", "good", "--tests", log]] {
            let output = run(folder.path(), &sides);
            assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
            assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        }
    }
    assert_eq!(files(folder.path()), before);
}

#[test]
fn a_log_without_requests_gets_the_report_alone_and_saved_settings_keep_the_gate() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("usage"), "1,open\n1,pay\n2,open\n2,help\n").unwrap();
    fs::write(folder.path().join("tests"), "1,open\n1,pay\n").unwrap();
    let logs = ["--usage", "usage", "--tests", "tests"];
    let status = |flags: &[&str]| run(folder.path(), &[&logs, flags].concat()).status.code();
    assert_eq!(
        status(&[
            "--session",
            "1",
            "--activity",
            "2",
            "--fail-under",
            "edges=80%",
            "--save-settings",
            "kit.toml"
        ]),
        Some(1)
    );
    assert!(
        folder.path().join("report.html").exists()
            && !folder.path().join("collection.json").exists()
    );
    assert_eq!(status(&["--settings", "kit.toml"]), Some(1));

    let saved = fs::read_to_string(folder.path().join("kit.toml")).unwrap();
    fs::write(
        folder.path().join("kit.toml"),
        saved + "\n[[coverage.accepted]]\ngap = 'help'\nreason = 'rare'\n",
    )
    .unwrap();
    assert_eq!(status(&["--settings", "kit.toml", "--since", "coverage.json"]), Some(0));
}
