//! Reading from a cluster gives every document or an error.

use std::io::Read;
use std::ops::ControlFlow::Continue;
use std::process::Command;

use serde_json::{Value, json};
use testbed::{Server, agent};
use trace_core::source::{Elasticsearch, Login};
use trace_core::{Log, ReadError, Reader};

fn read(query: &Elasticsearch) -> Result<Log, ReadError> {
    Reader::default().read([query.fetch(|_, _| Continue(()))?])
}

/// Reads from a server that gives these answers in turn, and returns the `Authorization` it got.
fn against(answers: Vec<(u16, Value)>) -> (Result<Log, ReadError>, String) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mut query = Elasticsearch::new(format!("http://{}", server.server_addr()), "logs");
    (query.retries, query.login) = (1, Some(Login::ApiKey("hush".into())));
    std::thread::scope(|scope| {
        let serving = scope.spawn(|| {
            let (mut answers, mut login) = (answers.into_iter(), String::new());
            for request in server.incoming_requests() {
                login = request
                    .headers()
                    .iter()
                    .find(|header| header.field.equiv("authorization"))
                    .unwrap()
                    .value
                    .to_string();
                let (status, body) = answers.next().unwrap_or((200, json!({})));
                request
                    .respond(
                        tiny_http::Response::from_string(format!("{body:#}"))
                            .with_status_code(status),
                    )
                    .unwrap();
            }
            login
        });
        let log = read(&query);
        server.unblock();
        (log, serving.join().unwrap())
    })
}

fn page(hits: usize) -> Value {
    json!({"_scroll_id": "s", "timed_out": false, "_shards": {"failed": 0}, "_clusters": {"skipped": 0, "partial": 0, "failed": 0}, "hits": {"total": {"value": 3}, "hits": vec![json!({"_source": {"session": "s", "action": "a"}}); hits]}})
}

#[test]
fn a_busy_cluster_is_asked_again() {
    let (log, login) =
        against(vec![(503, json!({})), (200, page(2)), (429, json!({})), (200, page(1))]);
    assert_eq!((log.unwrap().variants().events(), login.as_str()), (3, "ApiKey hush"));
}

#[test]
fn a_partial_answer_is_an_error_and_never_a_shorter_log() {
    let with = |pointer: &str, value: Value| {
        let mut page = page(1);
        *page.pointer_mut(pointer).unwrap() = value;
        vec![(200, page)]
    };
    for (rest, message) in [
        (with("/timed_out", json!(true)), "timed_out"),
        (with("/_shards/failed", json!(1)), "_shards.failed"),
        (with("/_clusters/skipped", json!(1)), "_clusters.skipped"),
        (with("/_clusters/partial", json!(1)), "_clusters.partial"),
        (with("/_clusters/failed", json!(1)), "_clusters.failed"),
        (vec![(200, page(0))], "2 of 3 documents"),
        (vec![(503, json!({})); 2], "answered 503"),
        (vec![(401, json!({}))], "check the login"),
        (with("/hits/hits/0", json!({"_id": "1"})), "keeps no `_source`"),
    ] {
        let error = against([vec![(200, page(2))], rest].concat()).0.unwrap_err().to_string();
        assert!(error.contains(message) && !error.contains("hush"), "{error}");
    }
}

#[test]
fn a_page_past_the_limit_is_refused_and_not_asked_for_again() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let query = Elasticsearch::new(format!("http://{}", server.server_addr()), "logs");
    let serving = std::thread::spawn(move || {
        let length = Some(257 << 20);
        let page = tiny_http::Response::empty(200)
            .with_data(std::io::repeat(b' ').take(257 << 20), length);
        // The client hangs up before the end.
        let _ = server.recv().unwrap().respond(page);
    });
    let error = read(&query).unwrap_err().to_string();
    assert!(error.contains("more than 256 MiB"), "{error}");
    serving.join().unwrap();
}

#[test]
fn credentials_are_refused_in_an_address() {
    let error =
        read(&Elasticsearch::new("http://user:hush@127.0.0.1:1", "logs")).unwrap_err().to_string();
    assert!(error.contains("not in the cluster's address") && !error.contains("hush"), "{error}");
}

#[test]
#[ignore = "needs OpenSearch"]
fn real_opensearch_gives_a_time_range_whole_though_times_tie() {
    let server = Server::start(|home, port| {
        let mut command = Command::new("opensearch-on-loopback");
        command.arg(home).arg(port.to_string());
        Ok(command)
    })
    .unwrap();
    let documents = (0..1000).flat_map(|number| {
        let document = json!({"@timestamp": format!("2026-01-{:02}T00:00:00Z", 1 + number / 100), "session": format!("s{}", number % 10), "action": "a", "password": "hush"});
        [json!({"index": {"_index": format!("logs-{}", number % 2)}}), document]
    });
    let ready = agent()
        .get(format!("{}/_cluster/health?wait_for_status=yellow&timeout=90s", server.url))
        .call()
        .unwrap();
    assert_eq!(ready.status(), 200);
    let stored = agent()
        .post(format!("{}/_bulk?refresh=true", server.url))
        .content_type("application/x-ndjson")
        .send(crate::lines(documents))
        .unwrap();
    assert_eq!(stored.status(), 200);

    let mut query = Elasticsearch::new(&server.url, "logs-*");
    (query.from, query.until, query.page_size) =
        (Some("2026-01-02".into()), Some("2026-01-09".into()), 37);
    query.fields = ["@timestamp", "session", "action"].map(String::from).into();
    let log = read(&query).unwrap();
    assert_eq!((log.variants().events(), log.variants().sessions()), (700, 10));
    assert!(
        log.recordings(&log.sample(1, 0)).unwrap()[0].steps[0].fields.is_empty(),
        "other fields stay in the cluster"
    );

    // A search stops counting at a limit, which by default is also the most that it returns.
    let search = json!({"size": 100, "track_total_hits": 100}).to_string();
    let url = format!("{}/logs-*/_search", server.url);
    let mut export = agent().post(url).content_type("application/json").send(search).unwrap();
    let log = crate::read(export.body_mut().read_to_vec().unwrap());
    assert!(log.summary().incomplete[0].contains("100 of over 100"), "{}", log.summary());

    let error = |change: fn(&mut Elasticsearch)| {
        let mut query = query.clone();
        change(&mut query);
        read(&query).unwrap_err().to_string()
    };
    assert!(error(|query| query.index = "missing-*".into()).contains("no document matches"));
    assert!(error(|query| query.time_field = "tmie".into()).contains("no document matches"));
    assert!(error(|query| query.query = Some("action:(".into())).contains("Failed to parse query"));
    query.index = "missing".into();
    assert!(read(&query).unwrap_err().to_string().contains("index_not_found"));
}
