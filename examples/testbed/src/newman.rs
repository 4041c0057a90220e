//! Runs a collection, and says which of its tests passed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

/// What newman reported.
#[derive(Debug)]
pub struct Run {
    /// Its JSON report, which holds the credentials that it sent.
    pub report: PathBuf,
    /// Each test that ran, by its id, with the messages of its failures.
    pub tests: BTreeMap<String, Vec<String>>,
}

impl Run {
    /// Every failure, after its test's id.
    pub fn failures(&self) -> Vec<String> {
        self.tests
            .iter()
            .flat_map(|(test, messages)| {
                messages.iter().map(move |message| format!("{test}: {message}"))
            })
            .collect()
    }

    /// How many tests had no failure.
    pub fn passed(&self) -> usize {
        self.tests.values().filter(|failures| failures.is_empty()).count()
    }
}

/// Runs `collection.json` with `secrets.json` from `folder`, and writes `newman.json` there.
pub fn newman(folder: &Path, base_url: &str, arguments: &[&str]) -> Result<Run> {
    let report = folder.join("newman.json");
    let _ = std::fs::remove_file(&report);
    let mut command = Command::new("newman");
    command.current_dir(folder).args([
        "run",
        "collection.json",
        "-e",
        "secrets.json",
        "--env-var",
        &format!("baseUrl={base_url}"),
    ]);
    command
        .args(["--timeout-request", "30000", "-r", "json", "--reporter-json-export", "newman.json"])
        .args(arguments);
    let output = command.output().context("cannot run newman; install it from npm")?;
    let bytes = std::fs::read(&report).with_context(|| {
        format!("newman wrote no report: {}", String::from_utf8_lossy(&output.stderr))
    })?;
    let json: Value = serde_json::from_slice(&bytes)?;

    let entries = |list: &str| json["run"][list].as_array().into_iter().flatten();
    let test_of = |item: &Value| {
        item["id"].as_str().and_then(|id| id.split('.').next()).unwrap_or_default().to_owned()
    };
    let mut tests: BTreeMap<String, Vec<String>> =
        entries("executions").map(|execution| (test_of(execution), Vec::new())).collect();
    for failure in entries("failures") {
        let message = format!(
            "{}: {}",
            failure["source"]["name"].as_str().unwrap_or_default(),
            failure["error"]["message"].as_str().unwrap_or_default()
        );
        tests.entry(test_of(&failure["source"])).or_default().push(message);
    }
    Ok(Run { report, tests })
}
