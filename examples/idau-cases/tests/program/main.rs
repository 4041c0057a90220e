//! Runs the program as a user does.

mod tomcat;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/shop.csv");

fn run(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_idau-cases"))
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

fn json(folder: &Path, arguments: &[&str]) -> Value {
    let output = run(folder, &[arguments, &["--json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_changed_report_is_tested_after_each_writer() {
    let folder = tempfile::tempdir().unwrap();
    let output = run(folder.path(), &[SHOP, "--changed", "sales report", "--out", "out"]);
    let summary = String::from_utf8(output.stdout).unwrap();
    assert!(
        summary.contains("it only reads") && summary.contains("Changed task second: 4"),
        "{summary}"
    );

    // What it wrote can be edited and given back.
    let again =
        json(folder.path(), &["out/matrix.csv", "--before", SHOP, "--wording", "out/wording.toml"]);
    assert_eq!(again["why_empty"], "nothing_changed");
    assert!(
        fs::read_to_string(folder.path().join("out/report.html")).unwrap().contains("cancel order")
    );
}

#[test]
fn inputs_of_several_kinds_combine() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("queries")).unwrap();
    for (name, text) in [
        ("fix.txt", "task,store,operations\nPOST /carts,Carts,CU"),
        ("api.yaml", "openapi: 3.1.0\npaths: {/carts: {post: {}}}"),
        ("queries/expire.sql", "DELETE FROM carts"),
        ("tests.csv", "POST /v1/carts,expire"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let arguments =
        ["fix.txt", "api.yaml", "queries", "--changed", "expire", "--tests", "tests.csv"];
    let report = json(folder.path(), &arguments);
    assert_eq!(report["matrix"][0]["operations"], "CU");
    assert_eq!(report["cases"][0]["tested"], false);
    assert_eq!(report["incoming"][0]["tested"], true);
}

#[test]
fn bad_input_exits_with_2_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let output = run(folder.path(), &[SHOP, "--changed", "checkout", "--out", "out"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("did you mean \"check out\""));
    assert!(!folder.path().join("out").exists());
}
