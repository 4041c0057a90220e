//! Which results a second run in the same folder takes over.

use serde_json::json;

use crate::{Place, ids_where};

/// A file that `check.sh` may be run through.
const CALLERS: [(&str, &str); 3] = [
    ("ci/outer.sh", ". \"$(dirname \"$0\")/inner.sh\""),
    ("ci/inner.sh", "sh 'my tests/check.sh'"),
    ("ci/unseen.sh", "sh my?tests/*.sh"),
];

#[test]
fn a_task_runs_again_however_it_reaches_its_edited_script() {
    for command in [
        "sh 'my tests/check.sh'",
        "cd \"my tests\" && sh check.sh",
        "sh \"$DIR\"/check.sh",
        "sh -c 'sh ci/outer.sh'",
        "sh <ci/inner.sh",
        "sh ci/unseen.sh",
    ] {
        for (other, status) in [("true", 0), ("false", 1)] {
            let place = Place::new();
            CALLERS.iter().for_each(|(name, text)| place.write(name, text));
            place.write("my tests/check.sh", "exit 0");
            let task = json!({"id": "t", "command": command, "env": {"DIR": "my tests"}});
            place.write("tasks.json", json!({"tasks": [task, {"id": "u", "command": other}]}));
            let run = |status| place.json("run tasks.json --out out", status);
            run(status);
            assert_eq!(run(status)["tasks"][0]["kept"], true, "{command}");
            place.write("my tests/check.sh", "exit 1");
            assert_eq!(run(1)["tasks"][0]["state"], "failed", "{command}");
        }
    }
}

#[test]
fn mending_one_task_keeps_the_results_of_the_others() {
    let place = Place::new();
    let tasks = |last: &str| {
        json!({"tasks": [
            {"id": "a", "command": "sh a.sh; cp a.sh copy.txt"},
            {"id": "b", "command": "sh b.sh"},
            {"id": "c", "command": last},
        ]})
    };
    place.write("a.sh", "echo a >>count");
    place.write("b.sh", "exit 1");
    place.write("copy.txt", "from last night");
    place.write("tasks.json", tasks("false"));
    place.text("run tasks.json --out .", 1);
    place.write("b.sh", "echo b >>count");
    place.write("tasks.json", tasks("true"));
    let run = place.json("run tasks.json --out .", 0);
    assert_eq!(ids_where(&run, |task| task["kept"] == true), ["a"]);
}

#[test]
fn a_stage_runs_again_after_an_edit_to_the_projects_or_its_components_files() {
    for edited in ["p/check.sh", "p/tools/found.sh", "p/lib/.ci/check.sh"] {
        let place = Place::new();
        let command = "sh {{project}}/check.sh; cd {{project}}; sh too*/*; sh {{source}}/.c*/*";
        place.write("p/project.toml", format!("stages.test.command = '{command}'"));
        place.write("p/lib/component.toml", "name = 'lib'\nversion = '1'");
        ["p/check.sh", "p/tools/found.sh", "p/lib/.ci/check.sh"]
            .iter()
            .for_each(|it| place.write(it, "exit 0"));
        place.text("run p --out out", 0);
        place.write("beside the project", "text");
        assert!(place.text("run p --out out", 0).contains("3 tasks were taken over"));
        place.write(edited, "exit 1");
        place.text("run p --out out", 1);
    }
}

#[test]
fn an_edited_report_is_neither_replaced_nor_cleaned_away() {
    let place = Place::new();
    place.write("tasks.json", json!({"tasks": [{"id": "a", "command": "true"}]}));
    place.text("run tasks.json --out runs/one", 0);
    place.write("runs/one/report.html", "with my notes");
    for command in ["run tasks.json --out runs/one", "report runs/one", "clean --keep 0"] {
        assert!(place.text(command, 2).contains("was edited"));
    }
    assert_eq!(place.read("runs/one/report.html"), "with my notes");
}

#[test]
fn a_pass_does_not_outlast_a_deleted_file_or_what_cannot_be_watched() {
    for command in ["cat f?und", "test \"$MODE\" = old", "echo https://example.test/repo.git"] {
        let mut place = Place::new();
        place.write("found", "text");
        place.write("tasks.json", json!({"tasks": [{"id": "a", "command": command}]}));
        place.variables = vec![("MODE", "old".into())];
        place.text("run tasks.json --out out", 0);
        if command.starts_with("cat") {
            std::fs::remove_file(place.path("found")).unwrap();
        }
        let run = place.command("run tasks.json --out out").output().unwrap();
        assert!(!String::from_utf8_lossy(&run.stdout).contains("taken over"), "{command}");
    }
}
