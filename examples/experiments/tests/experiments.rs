//! Each experiment runs in small, and its table says what it must.

use std::fs;
use std::process::Command;

const USAGE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../usage-coverage/recordings/kinto.har.gz");
const TESTS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../usage-coverage/recordings/kinto-tests.har.gz");

/// The rows below the header, from the second column on.
fn table(program: &str, name: &str, arguments: &[&str]) -> Vec<Vec<f64>> {
    let out = tempfile::tempdir().unwrap();
    let output =
        Command::new(program).args(arguments).arg("--out").arg(out.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(
        fs::read_to_string(out.path().join(format!("{name}.svg"))).unwrap().contains("<polyline")
    );
    let numbers = |row: csv::StringRecord| {
        row.iter().skip(1).map(|cell| cell.trim_end_matches('%').parse().unwrap()).collect()
    };
    csv::Reader::from_path(out.path().join(format!("{name}.csv")))
        .unwrap()
        .into_records()
        .map(|row| numbers(row.unwrap()))
        .collect()
}

#[test]
fn a_learner_comes_to_beat_always_passing() {
    let rows =
        table(env!("CARGO_BIN_EXE_learners"), "learners", &["--tests", "20", "--runs", "15"]);
    assert!(rows[2][..4].iter().any(|&accuracy| accuracy > rows[2][4]), "{rows:?}");
}

#[test]
fn the_fewest_for_every_edge_beat_random_ones() {
    let rows = table(
        env!("CARGO_BIN_EXE_selectors"),
        "selectors",
        &["--usage", USAGE, "--tests", TESTS, "--level", "edges", "--added", "10"],
    );
    assert!(rows[10][1] == 100.0 && rows[10][5] < 100.0, "{rows:?}");
}

#[test]
fn the_default_plan_lies_between_the_level_method_and_the_bound() {
    let rows = table(
        env!("CARGO_BIN_EXE_schedules"),
        "schedules",
        &["--components", "8", "--graphs", "1"],
    );
    assert!(rows.len() == 3 && rows.iter().all(|row| row[1..].is_sorted()), "{rows:?}");
}

#[test]
#[cfg(not(feature = "transformer"))]
fn every_markov_model_predicts_better_than_chance() {
    let rows = table(env!("CARGO_BIN_EXE_models"), "models", &[USAGE]);
    assert!(rows.len() == 2 && rows.iter().all(|row| row[0] < 13_f64.ln() / 2.0), "{rows:?}");
}
