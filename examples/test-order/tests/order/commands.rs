use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::{Project, ids, junit};

#[test]
fn a_run_of_many_files_is_recorded_once() {
    let project = Project::new();
    project.write("reports/a.xml", junit(3, 1));
    project
        .write("reports/b.xml", "<testsuite><testcase name='s'><skipped/></testcase></testsuite>");
    project.write("reports/notes.txt", "not a report");
    let first = project.ask("record reports --history h.db");
    assert_eq!(json!([first["cases"], first["failed"], first["skipped"]]), json!([4, 1, 1]));

    let stored = std::fs::read(project.path("h.db")).unwrap();
    let again = project.ask("record reports/b.xml reports/a.xml --history h.db");
    assert_eq!(json!([first["recorded"], again["recorded"]]), json!([true, false]));
    assert_eq!(std::fs::read(project.path("h.db")).unwrap(), stored);
    assert_eq!(project.ask("record reports --history h.db --run 2")["runs"], 2);
    assert!(
        project.refuse("record reports/a.xml --history h.db --run 2").contains("other results")
    );
}

#[test]
fn one_truncated_report_stores_nothing() {
    let project = Project::new();
    project.write("a.xml", junit(3, 1));
    project.write("b.xml", &junit(3, 1)[..60]);
    let message = project.refuse("record a.xml b.xml --history h.db");
    assert!(message.starts_with("error: cannot read b.xml: line 3, column "), "{message}");
    assert!(!project.path("h.db").exists());
}

#[test]
fn a_budget_is_filled_from_todays_list() {
    let project = Project::new();
    project.write("run.xml", junit(6, 4));
    project.ask("record run.xml --history h.db");
    project.write("today.csv", "Test;Minutes\nt1;\nt2;\nt3;\nt4;\nnew;0,01\nslow;90\n");
    let plan = project.ask("rank --history h.db --tests today.csv --budget 3s --must-run t2");
    assert_eq!(ids(&plan["selected"]), ["new", "t4", "t2"]);
    assert_eq!(ids(&plan["remainder"]).len(), 3);
    assert_eq!(plan["selected"][1]["reason"], "failed its last run");
    assert!(project.refuse("rank --history h.db --must-run t9").contains("no test matches"));
    assert!(project.refuse("rank --history other.db").contains("there is no other.db"));
}

#[test]
fn a_checklist_is_read_back_and_never_overwritten() {
    let project = Project::new();
    project.write("tests.txt", "=1+1\n<b>\nlog in, then out\n");
    let rank = "rank --history h.db --tests tests.txt --count 2 --checklist list.xlsx";
    project.ask(rank);
    assert_eq!(project.ask("record list.xlsx --history h.db")["skipped"], 3);
    project.write("list.xlsx", "filled in");
    assert!(project.refuse(rank).contains("list.xlsx: it was edited"));
    assert!(project.refuse("rank --history h.db --plan ./h.db").contains("also an input"));
    let plan = project.ask("rank --history h.db");
    let mut known = ids(&plan["selected"]);
    known.sort_unstable();
    assert_eq!(known, ["<b>", "=1+1", "log in, then out"]);

    project.write("done.csv", "test,result\n<b>,Nein\n=1+1,Ja\n");
    assert_eq!(
        project.ask("record done.csv --history h.db --passed ja --failed nein")["failed"],
        1
    );
}

#[test]
fn a_table_and_its_import_replay_alike() {
    let project = Project::new();
    let row =
        |n: usize| format!("{},t{},{},{}\n", n / 10, n % 10, n % 10 + 1, u8::from(n % 20 == 7));
    project.write(
        "past.csv",
        format!("cycle,test,duration,failed\n{}", (0..300).map(row).collect::<String>()),
    );
    assert_eq!(project.ask("import past.csv --history h.db")["recorded"], 30);
    assert_eq!(project.ask("import past.csv --history h.db")["recorded"], 0);
    let replay = project.ask("replay past.csv --plot plot.html");
    // Only the runs' names differ, as a history knows a run by its hash.
    let mut imported = project.ask("replay h.db");
    imported["each_run"] = replay["each_run"].clone();
    assert_eq!(replay, imported);
    assert!(replay["by_position"]["quality"]["apfd"].as_f64().unwrap() > 0.88);
    assert!(project.read("plot.html").contains("<svg"));
}

#[test]
fn the_judge_answers_each_request_to_rank() {
    let project = Project::new();
    let mut command = project.command("test-order judge --objective time");
    let mut judge = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let learn = json!({"learn": [["slow", 9.0, false], ["quick", 1.0, false], ["bad", 1.0, true]]});
    let rank = json!({"rank": ["slow", "quick", "bad"]});
    writeln!(judge.stdin.take().unwrap(), "{learn}\n{rank}").unwrap();
    let scores: Vec<f64> =
        serde_json::from_slice(&judge.wait_with_output().unwrap().stdout).unwrap();
    assert!(scores.len() == 3 && scores.is_sorted_by(|a, b| a < b), "{scores:?}");
}

#[test]
fn a_report_that_an_earlier_run_left_behind_counts_once() {
    let project = Project::new();
    let report = |name: &str, body: &str| format!("<testcase name='{name}'>{body}</testcase>");
    project.write("TEST-gone.xml", report("gone", "<failure/>"));
    for run in 1..=3 {
        project.write("TEST-live.xml", report(&format!("live {run}"), ""));
        for is_new in [true, false] {
            let recorded = project.ask("record . --history h.db");
            assert_eq!(recorded["failed"], u8::from(run == 1));
            assert_eq!((&recorded["recorded"], &recorded["runs"]), (&is_new.into(), &run.into()));
        }
    }
}
