//! The merged parts equal a single run.

use std::fs;
use std::path::Path;
use std::process::Command;

use trace_core::{Input, Reader, Settings, VariantSet};

fn assert_equals_one_run(folder: &Path, program: &mut Command) {
    let (log, out) = (folder.join("log.jsonl"), folder.join("out"));
    traces_benches::write_log(
        "jsonl",
        20_000,
        9,
        &mut std::io::BufWriter::new(fs::File::create(&log).unwrap()),
    )
    .unwrap();
    let output = program
        .arg(&log)
        .args(["--session", "session", "--parts", "4", "--out"])
        .arg(&out)
        .output()
        .unwrap();
    assert!(output.stdout.starts_with(b"4 parts: 20000 events"), "{output:?}");

    let mut settings = Settings::default();
    settings.session.keys = vec!["session".into()];
    let merged: VariantSet =
        serde_json::from_slice(&fs::read(out.join("variants.json")).unwrap()).unwrap();
    assert_eq!(
        &merged,
        Reader::new(settings).read([Input::path(log).unwrap()]).unwrap().variants()
    );
}

#[test]
fn as_local_processes() {
    assert_equals_one_run(
        tempfile::tempdir().unwrap().path(),
        Command::new(env!("CARGO_BIN_EXE_split-log")).arg("--local"),
    );
}

#[test]
#[ignore = "needs Slurm"]
fn as_jobs_on_a_two_node_cluster() {
    let cluster = testbed::Cluster::start().unwrap();
    assert_equals_one_run(
        cluster.folder(),
        Command::new(env!("CARGO_BIN_EXE_split-log")).env("SLURM_CONF", cluster.config()),
    );
}
