//! What must not pass, in a run and in a pipeline alike.

use serde_json::json;

use crate::Place;
use crate::gitlab::play;

fn failed_jobs(place: &Place, arguments: &str) -> Vec<String> {
    let jobs = serde_json::from_str(&place.text(&format!("gitlab {arguments}"), 0)).unwrap();
    play(&jobs, &place.path(""))
}

#[test]
fn a_failing_line_or_report_fails_a_run_and_a_pipeline() {
    let report = |kind: &str, text: &str| json!({"command": "printf %s \"$TEXT\" >new", "env": {"TEXT": text}, "reports": {kind: ["new"]}});
    let sarif = r#"{"runs": [{"invocations": [{"executionSuccessful": false}], "results": []}]}"#;
    for (mut task, passes) in [
        (json!({"command": "false\necho done"}), false),
        (json!({"command": "false | tee log\necho done"}), false),
        (json!({"command": "cd nowhere && true\necho done"}), false),
        (json!({"command": "yes | head -1\nfalse || true"}), true),
        (report("tests", "<testcase name='t'/>"), true),
        (report("tests", "<testcase name='t'><failure/></testcase>"), false),
        (report("tests", "<testsuite><error/><testcase name='t'/></testsuite>"), false),
        (report("findings", sarif), false),
        (json!({"command": "true", "reports": {"tests": ["old"]}}), false),
        (json!({"command": "true", "baselines": [{"output": "old", "expected": "same"}]}), false),
    ] {
        task["id"] = "t".into();
        let [here, there] = [Place::new(), Place::new()].map(|place| {
            ["old", "same"].iter().for_each(|name| place.write(name, "<testcase name='t'/>"));
            place.write("tasks.json", json!({"tasks": [task]}));
            place
        });
        here.text("run tasks.json", i32::from(!passes));
        assert_eq!(failed_jobs(&there, "tasks.json").is_empty(), passes, "{task}");
    }
}

#[test]
fn what_has_no_commands_gives_neither_a_run_nor_a_pipeline() {
    let place = Place::new();
    place.write("graph.dot", "digraph \"s\" {\n\"node0\" [ label = \"lib\", shape = egg ];\n}");
    place.write("none.json", json!({"tasks": [{"id": "a"}, {"id": "b", "needs": ["a"]}]}));
    place.write("blank.json", json!({"tasks": [{"id": "a", "command": " \n# later"}]}));
    for (project, stages) in [
        ("bare", ""),
        ("set-up", "[stages.environment]\ncommand = 'export A=1'\n[stages.build]"),
        ("empty", "[stages.build]\ncommand = 'true'\n[stages.test]\ncommand = ''"),
    ] {
        place.write(&format!("{project}/component.toml"), "name = 'lib'\nversion = '1'");
        place.write(&format!("{project}/project.toml"), stages);
    }
    place.text("index bare --out index.json", 0);
    for input in ["graph.dot", "index.json", "none.json", "blank.json", "bare", "set-up", "empty"] {
        for command in ["run", "gitlab"] {
            let text = place.text(&format!("{command} {input}"), 2);
            assert!(text.contains("command"), "{text}");
        }
    }
}

#[test]
fn each_dependant_that_could_not_be_tested_is_skipped_in_junit_xml() {
    let place = Place::new();
    place.write(
        "p/project.toml",
        "stages.test = { command = 'true', for_each = 'cases' }\nparameters.cases = [1]",
    );
    for (name, version, rest) in [
        ("lib", 1, ""),
        ("lib", 2, ""),
        ("app", 1, "dependencies.lib = '<2'"),
        ("above", 1, "dependencies.app = '*'"),
        ("held", 1, "dependencies.lib = '*'"),
        ("held", 2, "dependencies.lib = '<2'"),
        ("idle", 1, "dependencies.lib = '*'\nparameters.cases = []"),
    ] {
        let text = format!("name = '{name}'\nversion = '{version}'\n{rest}");
        place.write(&format!("p/{name}/{version}.component.toml"), text);
    }
    place.text("run p --changed lib@2 --out out", 0);
    let first = place.read("out/junit.xml");
    place.text("report out", 0);
    assert_eq!(failed_jobs(&place, "p --changed lib@2"), [""; 0]);
    for xml in [first, place.read("out/junit.xml"), place.read("untested.xml")] {
        let skipped = xml.lines().filter(|line| line.contains("<skipped"));
        let classes: Vec<_> = skipped.filter_map(|line| line.split('"').nth(1)).collect();
        assert_eq!(classes, ["default.above", "default.app", "default.held", "default.idle"]);
    }
}
