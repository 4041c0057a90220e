//! Several processes on one history, and processes that die.

use std::process::{Child, Stdio};
use std::time::Instant;

use crate::{Project, junit};

fn start_recording(project: &Project, run: u32) -> Child {
    let line = format!("test-order record run.xml --history h.db --run {run}");
    project.command(&line).stdout(Stdio::null()).spawn().unwrap()
}

#[test]
fn jobs_can_record_at_once_into_a_new_history() {
    let project = Project::new();
    project.write("run.xml", junit(50, 7));
    // Each run is recorded by two jobs.
    let jobs: Vec<_> = (0..12).map(|job| start_recording(&project, job / 2)).collect();
    assert!(jobs.into_iter().all(|mut job| job.wait().unwrap().success()));
    let plan = project.ask("rank --history h.db");
    assert_eq!(plan["runs"], 6);
    assert_eq!(plan["selected"][0]["reason"], "failed its last 6 runs");
}

#[test]
fn a_killed_job_loses_no_finished_run_and_leaves_no_half_one() {
    let project = Project::new();
    project.write("run.xml", junit(1000, 7));
    let start = Instant::now();
    assert!(start_recording(&project, 0).wait().unwrap().success());
    let usual = start.elapsed();
    for run in 1..=12 {
        let mut job = start_recording(&project, run);
        std::thread::sleep(usual * run / 12);
        job.kill().unwrap();
        let had_finished = job.wait().unwrap().success();
        // A half-written run would conflict with this one, and a lost one would lower the count.
        let again = project.ask(&format!("record run.xml --history h.db --run {run}"));
        assert_eq!(again["runs"], run + 1);
        assert!(!(had_finished && again["recorded"] == true));
    }
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_at_any_point_records_the_run_or_says_that_it_did_not() {
    let project = Project::new();
    project.write("run.xml", junit(300, 7));
    let outcomes = (32..=256).step_by(32).map(|blocks| {
        let program = env!("CARGO_BIN_EXE_test-order");
        let record = format!("record run.xml --history {blocks}.db");
        project.write("full.sh", format!("trap '' XFSZ; ulimit -f {blocks}; '{program}' {record}"));
        let had_room = project.run("sh full.sh").status.success();
        let again = project.ask(&record);
        assert_eq!((&again["recorded"], &again["runs"]), (&(!had_room).into(), &1.into()));
        had_room
    });
    assert_eq!(outcomes.collect::<std::collections::BTreeSet<_>>().len(), 2);
}
