//! regkit-suite, through its public interface.

use std::fs;
use std::path::Path;

use regkit_suite::{Changes, Folder, Suite};

fn mistakes(step: &str) -> String {
    let source = format!(
        "version = 1\n\n[[step]]\nrequest = \"GET /\"\ncapture.order_id = \"json:/id\"\n\n[[step]]\n{step}\n"
    );
    Suite::from_files([("a.toml", source)]).unwrap_err().to_string()
}

#[test]
fn a_mistake_gets_its_file_its_line_and_a_remedy() {
    for (step, expected) in [
        (
            r#"request = "GET /{{orderid}}""#,
            "a.toml:8: `orderid` has no value here; did you mean `order_id`?",
        ),
        (
            r#"request = "GET /{{cart}}""#,
            "a.toml:8: `cart` has no value here; capture it in an earlier step",
        ),
        (r#"request = "GET https://h/""#, "a.toml:8: write the request as a method and a path"),
        (r#"request = "GET /{{order_id""#, "a.toml:8: `{{` is not closed"),
        (r#"request = "GET /{{order_id | up}}""#, "a.toml:8: `up` is no filter; use raw, url"),
        (
            "request = 'GET /'\nstatsu = 200",
            "a.toml:9: unknown field `statsu`, expected one of `request`",
        ),
        ("request = 'GET /'\nstatus = 'OK'", "a.toml:9: write the status as 200"),
        (
            "request = 'GET /'\nexpect.id = 1",
            "a.toml:9: `id` is no JSON pointer; write it in quotes, as \"/id\"",
        ),
        (
            "request = 'GET /'\nshape = { id = 'int' }",
            "a.toml:9: unknown variant `int`, expected one of `any`",
        ),
        (
            "request = 'GET /'\ncapture.a = '/id'",
            "a.toml:9: capture from a place such as \"json:/id\"",
        ),
        ("request = 'GET /{{a}}'\ncapture.a = 'json:/id'", "a.toml:8: `a` has no value here"),
        ("request = GET", "a.toml:8: "),
    ] {
        assert!(mistakes(step).starts_with(expected), "{}", mistakes(step));
    }
}

#[test]
fn all_mistakes_come_together_and_a_newer_version_is_refused() {
    let files = [
        ("a.toml", "version = 2\nnovelty = 1"),
        ("b.toml", "[[step]]\nrequest = 'GET /'"),
        ("c.toml", "version = 1"),
    ];
    assert_eq!(
        Suite::from_files(files).unwrap_err().to_string(),
        "a.toml:1: this release reads version 1, not 2; upgrade Regression Kit\n\
         b.toml:1: the version is missing; start the file with `version = 1`\n\
         c.toml:1: the test has no step; add [[step]] with a `request`"
    );
}

/// Each test logs in with one variable, and expects a status.
fn generated(tests: &[(&str, &str, u16)]) -> Suite {
    let variable =
        |(_, name, _): &(&str, &str, u16)| format!("{name} = {{ first_use = 'GET / query:p' }}\n");
    let shared =
        format!("version = 1\n[variables]\n{}", String::from_iter(tests.iter().map(variable)));
    let files = tests.iter().map(|(id, name, status)| {
        (
            format!("{id}.toml"),
            format!("version = 1\n[[step]]\nrequest = 'GET /?p={{{{{name}}}}}'\nstatus = {status}"),
        )
    });
    Suite::from_files(files.chain([("suite.toml".into(), shared)])).unwrap()
}

fn update(folder: &Path, suite: Suite, prune: bool) -> Changes {
    let update = Folder::open(folder).unwrap().update(suite, prune).unwrap();
    update.write().unwrap();
    let mut merged = update.suite;
    merged.tests.sort_by(|a, b| a.id.cmp(&b.id));
    assert_eq!(Suite::read(folder).unwrap(), merged);
    update.changes
}

#[test]
fn generating_again_keeps_edits_and_own_tests_and_says_what_happened() {
    let folder = tempfile::tempdir().unwrap();
    let file = |id: &str| folder.path().join(format!("{id}.toml"));
    let first =
        [("changed", "a", 200), ("edited", "b", 200), ("same", "c", 200), ("unused", "d", 200)];
    assert_eq!(update(folder.path(), generated(&first), false).to_string(), "4 added");
    assert_eq!(update(folder.path(), generated(&first), false).to_string(), "unchanged");

    let edited = fs::read_to_string(file("edited")).unwrap() + "# Only a comment\n";
    fs::write(file("edited"), &edited).unwrap();
    fs::write(file("own"), "version = 1\n[[step]]\nrequest = 'GET /{{d}}'").unwrap();
    fs::write(file("same"), fs::read_to_string(file("same")).unwrap().replace('\n', "\r\n"))
        .unwrap();
    let second =
        [("added", "e", 200), ("changed", "a", 201), ("edited", "b", 201), ("same", "c", 200)];
    let changes = update(folder.path(), generated(&second), false);
    assert_eq!(
        changes.to_string(),
        "1 added, 1 changed, 2 kept as you wrote them, 1 no longer used"
    );
    assert_eq!((changes.outdated, changes.unused), (vec!["edited".into()], vec!["unused".into()]));

    assert_eq!(
        update(folder.path(), generated(&[]), true).removed,
        ["added", "changed", "same", "unused"]
    );
    assert_eq!(fs::read_to_string(file("edited")).unwrap(), edited);
    assert_eq!(Suite::read(folder.path()).unwrap().tests.len(), 2);
}

#[test]
fn a_variable_keeps_its_meaning_when_sessions_come_and_go() {
    let folder = tempfile::tempdir().unwrap();
    update(
        folder.path(),
        generated(&[("first", "password", 200), ("second", "password_2", 200)]),
        false,
    );
    let changes = update(
        folder.path(),
        generated(&[("second", "password", 200), ("third", "password_2", 200)]),
        true,
    );
    assert_eq!(changes.to_string(), "1 added, 1 removed");
    let suite = Suite::read(folder.path()).unwrap();
    assert_eq!(
        Vec::from_iter(suite.tests.iter().flat_map(|test| test.variables())),
        ["password_2", "password_3"]
    );
}
