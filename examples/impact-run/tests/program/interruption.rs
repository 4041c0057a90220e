use std::process::Command;

use serde_json::json;

use crate::{Place, ids_where, succeed, wait_until};

/// Its second task lasts until there is a file named `go`.
fn held_run() -> (Place, std::process::Child) {
    let place = Place::new();
    place.write(
        "tasks.json",
        json!({"tasks": [
            {"id": "first", "command": "echo first >>ran"},
            {"id": "held", "needs": ["first"],
             "command": "echo $$ >>pids; test -e go || sleep 60; echo held >>ran"},
            {"id": "last", "needs": ["held"], "command": "echo last >>ran"},
        ]}),
    );
    let child = place.spawn("run tasks.json --out runs/one");
    wait_until(|| place.read("pids").ends_with('\n'));
    (place, child)
}

#[test]
#[cfg(target_os = "linux")]
fn after_kill_9_a_run_resumes_without_repeating_or_leaving_anything() {
    let (place, mut child) = held_run();
    assert!(place.text("run tasks.json --out runs/one", 2).contains("another run is using"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(place.json("runs", 0)["runs"][0]["status"], "interrupted");
    assert_eq!(place.json("clean --keep 0", 0)["removed"], json!([]));

    let orphan = format!("/proc/{}/cmdline", place.read("pids").trim());
    assert_ne!(place.read(&orphan), "");
    place.write("go", "");
    let run = place.json("run tasks.json --out runs/one", 0);
    assert_eq!(ids_where(&run, |task| task["kept"] == true), ["first"]);
    assert_eq!(
        (place.read("ran"), place.read(&orphan)),
        ("first\nheld\nlast\n".into(), String::new())
    );
}

#[test]
fn a_signal_cancels_the_run_and_still_leaves_its_reports() {
    let (place, mut child) = held_run();
    succeed(Command::new("sh").args(["-c", &format!("kill {}", child.id())]));
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(place.read("runs/one/report.html").contains("Run stopped"));
    assert_eq!(
        ids_where(&place.json("report runs/one", 1), |task| task["state"] == "cancelled"),
        ["held", "last"]
    );
}
