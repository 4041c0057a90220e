//! Nothing counts as tested unless it was.

use coverage::trace_core::{Input, Log, Reader};
use coverage::{Coverage, Level};
use proptest::prelude::*;
use serde_json::{Value, json};

/// Sessions such as `GET /a 200, POST /b 302 /login`. What follows a status is the `Location` of a
/// redirect, or else the body.
fn log(sessions: &[impl AsRef<str>]) -> Input {
    let steps = sessions.iter().enumerate().flat_map(|(session, steps)| {
        steps.as_ref().split(", ").map(move |step| {
            let [method, url, status, rest] = [0, 1, 2, 3].map(|at| step.splitn(4, ' ').nth(at).unwrap_or(""));
            let session = json!([{"name": "X-Session-Id", "value": format!("s{session}")}]);
            json!({
                "request": {"method": method, "url": url, "headers": session},
                "response": {"status": status.parse::<u16>().unwrap(), "headers": {"Location": rest}, "content": {"text": rest}},
            })
        })
    });
    Input::bytes("log", json!({"log": {"entries": steps.collect::<Value>()}}).to_string())
}

fn read(usage: Input, tests: Input) -> (Log, Log) {
    Reader::default().read_with_tests([usage], [tests]).unwrap()
}

fn covered(usage: Input, tests: Input) -> [u64; 2] {
    let (usage, tests) = read(usage, tests);
    let levels = Coverage::new(usage.variants(), tests.variants()).levels();
    [Level::Activities, Level::Edges].map(|level| levels[level].covered)
}

#[test]
fn a_refused_step_covers_nothing_and_joins_no_neighbours() {
    let usage = ["GET /a 200, GET /b 200, GET /c 200", "GET /a 200, GET /c 200"];
    for answer in [
        "401",
        "503",
        "0",
        "302",
        "302 /users/sign_in",
        r#"200 {"errors":[{"message":"no"}],"data":{"b":null}}"#,
        r#"200 [{"jsonrpc":"2.0","result":1},{"jsonrpc":"2.0","error":{"code":1}}]"#,
        r#"200 {"ok":false}"#,
        r#"200 {"arguments":{},"result":"no such method"}"#,
        "200 <methodResponse><fault></fault></methodResponse>",
        "200 <title>Log in</title><input type=password>",
    ] {
        let test = format!("GET /a 200, GET /b {answer}, GET /c 200");
        assert_eq!(covered(log(&usage), log(&[test])), [2, 0], "{answer}");
    }
    for answer in [
        "204",
        "304",
        r#"200 {"errors":[],"data":1}"#,
        "200 <title>Settings</title><input type=password>",
    ] {
        let test = format!("GET /a 200, GET /b {answer}, GET /c 200");
        assert_eq!(covered(log(&usage), log(&[test])), [3, 2], "{answer}");
    }
}

#[test]
fn a_refusal_counts_where_users_get_it_unless_most_succeed_and_no_test_does() {
    let few = ["GET /a 200", "GET /a 200", "GET /a 401"];
    let handshake = ["POST /a 409, POST /a 409, POST /a 200"];
    let missing = ["GET /a 200", "GET /a 200", "DELETE /a 204, GET /a 404"];
    let cases: [(&[&str], &[&str], _); 12] = [
        (&["GET /a 404"], &["GET /a 404"], [1, 0]),
        (&["GET /a 404"], &["GET /a 401"], [0, 0]),
        (&few, &["GET /a 401"], [0, 0]),
        (&handshake, &["POST /a 409, POST /a 409"], [0, 0]),
        (&handshake, &["POST /a 409, POST /a 200"], [1, 1]),
        (&missing, &["DELETE /a 204, GET /a 404"], [1, 0]),
        (&missing, &["DELETE /a 204, GET /a 404", "GET /a 200"], [2, 1]),
        (&["POST /a 303 /done"], &["POST /a 302 /login"], [0, 0]),
        (&["POST /a 303", "GET /login 200"], &["POST /a 302, GET /login 200"], [1, 0]),
        (&["POST /login 302 /cart"], &["POST /login 302 /login?failed"], [0, 0]),
        (&["POST /login 302"], &["POST /login 302, GET /login 200"], [0, 0]),
        (&["POST /logout 302"], &["POST /logout 302 /login"], [1, 0]),
    ];
    for (usage, tests, expected) in cases {
        assert_eq!(covered(log(usage), log(tests)), expected, "{usage:?} {tests:?}");
    }
}

#[test]
fn a_step_that_a_table_or_newman_shows_as_skipped_covers_nothing() {
    let table = |text: &str| Input::bytes("log", text.to_owned());
    let usage = table("session,activity\ns,open\ns,pay\n");
    assert_eq!(
        covered(usage, table("session,activity,result\nt,open,passed\nt,pay,Skipped\n")),
        [1, 0]
    );

    let item = |id: &str, listen: &str| {
        let script = json!({"id": format!("script-{id}"), "exec": ["pm.execution.skipRequest()"]});
        json!({"id": id, "request": {"method": "GET", "url": {"host": ["h"], "path": [id]}}, "event": [{"listen": listen, "script": script}]})
    };
    let usage = || log(&["GET /a 200, GET /b 200, GET /c 200", "GET /a 200, GET /c 200"]);
    let (passed, failed) = (json!([{"assertion": "a"}]), json!([{"error": {}}]));
    for (listen, assertions, expected) in [
        ("prerequest", None, [2, 0]),
        ("prerequest", Some(&passed), [2, 0]),
        ("test", Some(&failed), [2, 0]),
        ("test", Some(&json!([])), [2, 0]),
        ("test", Some(&passed), [3, 1]),
    ] {
        let items = [item("a", ""), item("b", listen), item("c", "")];
        let sent = |item: &Value| json!({"item": item, "request": item["request"], "response": {"code": 200}});
        let from_script = assertions.map(|assertions| {
            let request = json!({"method": "GET", "url": "/flags"});
            json!({"cursor": {"scriptId": "script-b"}, "item": items[1], "request": request, "response": {"code": 200}, "assertions": assertions})
        });
        let executions: Value = [Some(sent(&items[0])), from_script, Some(sent(&items[2]))]
            .into_iter()
            .flatten()
            .collect();
        let report =
            json!({"collection": {"item": items}, "run": {"stats": {}, "executions": executions}});
        assert_eq!(
            covered(usage(), table(&report.to_string())),
            expected,
            "{listen} {assertions:?}"
        );
    }
}

#[test]
fn the_end_of_one_run_and_the_start_of_the_next_are_no_edge() {
    let table = |text: &str| Input::bytes("log", text.to_owned());
    for tests in [
        "test,build,activity\nt,1,open\nt,1,pay\nt,2,open\nt,2,pay\n",
        "test,time,activity\nt,2026-01-01,open\nt,2026-01-01,pay\nt,2026-01-02,open\n",
    ] {
        assert_eq!(
            covered(table("session,activity\ns,pay\ns,open\n"), table(tests)),
            [2, 0],
            "{tests}"
        );
    }
}

#[test]
fn long_sessions_are_not_similar_by_their_start_alone() {
    let long =
        |last: &str| crate::set([["a"; 10_000].join(",") + &format!(",{last}").repeat(3000)]);
    let similar =
        |tests| Coverage::new(&long("b"), &long(tests)).levels()[Level::SimilarSessions].covered;
    assert_eq!([similar("b"), similar("c")], [1, 0]);
}

#[test]
fn a_journey_means_the_routes_that_users_take_with_any_of_their_operations() {
    let usage = crate::set(["POST /rpc add,POST /pay", "POST /rpc list"]);
    let journey = json!({"journeys": [{"name": "Buy", "steps": ["POST /rpc", "POST /pay"]}]});
    for (test, failures) in [("POST /rpc list,POST /pay", 0), ("POST /rpc add,POST /admin/pay", 1)]
    {
        let tests = crate::set([test]);
        let coverage =
            Coverage::new(&usage, &tests).with_config(crate::config(journey.clone())).unwrap();
        assert_eq!(coverage.failures().len(), failures, "{test}");
    }
}

#[test]
fn the_report_names_what_was_refused_and_blames_no_mismatch() {
    let (usage, tests) = read(log(&["GET /a 200, GET /b 200"]), log(&["GET /a 401, GET /b 401"]));
    let coverage = Coverage::new(usage.variants(), tests.variants());
    assert_eq!(coverage.mismatch(), None);
    let text = coverage::Report::new(&coverage, &coverage.select()).to_string();
    assert!(text.contains("2 such steps") && text.contains("GET /a (status 401)"), "{text}");
}

fn sessions() -> impl Strategy<Value = Vec<String>> {
    let step = ("(GET|POST) /[abc]", prop::sample::select(vec![200, 200, 200, 302, 401, 404]));
    let step = step.prop_map(|(request, status)| format!("{request} {status}"));
    prop::collection::vec(
        prop::collection::vec(step, 1..5).prop_map(|steps| steps.join(", ")),
        1..12,
    )
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn tests_that_do_what_users_do_cover_everything(usage in sessions()) {
        let (usage, tests) = read(log(&usage), log(&usage));
        prop_assert_eq!(usage.variants().variants(), tests.variants().variants());
    }

    #[test]
    fn the_chosen_sessions_cover_what_the_selection_promises(usage in sessions()) {
        let (used, tests) = read(log(&usage), log(&["GET /other 200"]));
        let selection = Coverage::new(used.variants(), tests.variants()).select();
        let examples = used.examples(selection.variants.iter().copied());
        let chosen = used.sessions().zip(&usage).filter(|((id, _), _)| examples.contains(id));
        let chosen: Vec<&String> = chosen.map(|(_, steps)| steps).collect();
        prop_assume!(!chosen.is_empty());
        let promised = [Level::Activities, Level::Edges].map(|level| selection.after()[level].covered);
        prop_assert_eq!(covered(log(&usage), log(&chosen)), promised);
    }
}
