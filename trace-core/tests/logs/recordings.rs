//! What browsers, proxies and newman really write.

use std::process::Command;

use serde_json::{Value, json};
use trace_core::http::Body;
use trace_core::{LeftOut, Log};

use crate::{read, read_with, sessions};

fn har(entries: impl IntoIterator<Item = Value>) -> String {
    json!({"log": {"entries": entries.into_iter().collect::<Value>()}}).to_string()
}

fn bodies(log: &Log, session: usize) -> Vec<Body> {
    let recording = log.recordings(&[log.sessions().nth(session).unwrap().0]).unwrap().remove(0);
    recording.steps.into_iter().map(|step| step.exchange.unwrap().request.body).collect()
}

#[test]
fn a_body_that_the_recorder_dropped_or_cut_is_never_taken_for_the_real_one() {
    let (multipart, fields) =
        ("multipart/form-data; boundary=b", json!([{"name": "a", "value": "x&y"}]));
    let form = "application/x-www-form-urlencoded";
    let field = |value: &str| json!({"params": [{"name": "a", "value": value}]});
    for (kind, sent, kept, data, expected) in [
        ("text/plain", Some(9), 0, json!(null), Body::Lost),
        (multipart, Some(99), 3, json!({"text": "--b"}), Body::Lost),
        (multipart, None, -1, json!({"params": fields}), Body::Lost),
        ("image/png", Some(2), 3, json!({"text": "ÿA"}), Body::Binary("ÿA".into())),
        (
            "application/x-www-form-urlencoded",
            None,
            -1,
            json!({"params": fields}),
            Body::Text("a=x%26y".into()),
        ),
        ("application/json", Some(99), -1, json!({"text": "{\"a\": \"cut"}), Body::Lost),
        ("text/plain", Some(1030), -1, json!({"text": "a".repeat(1024)}), Body::Lost),
        (form, Some(9000), -1, json!({"text": "a=cut"}), Body::Lost),
        // Somebody blanked a password.
        ("application/json", Some(9000), -1, json!({"text": "{}"}), Body::Text("{}".into())),
        (form, Some(20), -1, json!({"text": "pin=x"}), Body::Text("pin=x".into())),
        // Fields may be decoded or not.
        (form, None, 7, field("5%25+"), Body::Text("a=5%25+".into())),
        (form, None, -1, field("5%25+"), Body::Text("a=5%25+".into())),
        (form, Some(8), -1, field("5%25"), Body::Text("a=5%2525".into())),
        (form, None, -1, field("5%"), Body::Text("a=5%25".into())),
        (form, Some(5), -1, field("x y"), Body::Text("a=x%20y".into())),
        ("text/plain", Some(0), 0, json!({"params": []}), Body::Text(String::new())),
    ] {
        let headers = json!([{"name": "Content-Type", "value": kind}, {"name": "Content-Length", "value": sent.map(|size| size.to_string())}]);
        let request = json!({"method": "POST", "url": "/a", "headers": headers, "bodySize": kept, "postData": data});
        assert_eq!(bodies(&read(har([json!({"request": request})])), 0), [expected], "{request}");
    }
}

#[test]
fn requests_without_an_answer_are_counted_and_left_out() {
    let entry = |status: i32| json!({"request": {"method": "GET", "url": "/a"}, "response": {"status": status}});
    let log = read(har([200, 0, -1].map(entry)));
    assert_eq!((log.variants().events(), log.summary().left_out[&LeftOut::Unanswered]), (1, 2));
}

#[test]
fn a_collection_or_the_apps_summary_is_refused_with_what_to_give() {
    let info =
        json!({"schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"});
    let items = json!([{"name": "a", "url": "/a", "session": "s"}]);
    for file in [json!({"info": info, "item": items}), json!({"totalPass": 1, "results": items})] {
        let error = read_with("", format!("{file:#}")).unwrap_err().to_string();
        assert!(error.contains("newman run -r json"), "{error}");
    }
}

#[test]
#[ignore = "needs newman"]
fn real_newman_gives_each_request_once_and_in_its_own_folder() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let base = format!("http://{}/v1", server.server_addr());
    let item = |id: &str, path: &str, event: &str, body: Value| {
        let script = json!({"exec": format!("pm.sendRequest('{base}/helper', () => {{}})")});
        json!({"id": id, "event": [{"listen": event, "script": script}], "request": {"method": "POST", "url": format!("{{{{base}}}}/{path}"), "body": body}})
    };
    let graphql = json!({"mode": "graphql", "graphql": {"query": "query Cart { id }", "variables": "{\"a\": 1}"}});
    let form = json!({"mode": "urlencoded", "urlencoded": [{"key": "a", "value": "x&y"}]});
    let upload = json!({"mode": "formdata", "formdata": [{"key": "a", "value": "x"}]});
    let collection = json!({"variable": [{"key": "base", "value": base}], "item": [
        {"name": "One", "item": [item("copied", "a", "prerequest", Value::Null), item("b", "b/{{$randomInt}}", "test", Value::Null)]},
        {"name": "Two", "item": [item("copied", "graphql", "", graphql), item("c", "c", "", form), item("d", "d", "", upload)]},
    ]});
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tests.json"), collection.to_string()).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            server
                .incoming_requests()
                .try_for_each(|request| request.respond(tiny_http::Response::empty(200)))
        });
        let arguments =
            ["run", "tests.json", "-n", "2", "-r", "json", "--reporter-json-export", "run.json"];
        let status = Command::new("newman").args(arguments).current_dir(&folder).status();
        server.unblock();
        assert!(status.unwrap().success());
    });

    let log = read(std::fs::read(folder.path().join("run.json")).unwrap());
    let expected = [
        "POST /v1/a, POST /v1/b/{id}, GET /v1/helper",
        "POST /v1/graphql Cart, POST /v1/c, POST /v1/d",
    ];
    assert_eq!(sessions(&log), expected.repeat(2));
    assert!(log.summary().incomplete[0].contains("requests from scripts"));
    let bodies = bodies(&log, 1);
    assert_eq!(bodies[0].text().parse::<Value>().unwrap()["variables"], json!({"a": 1}));
    assert_eq!(bodies[1..], [Body::Text("a=x%26y".into()), Body::Lost]);
}
