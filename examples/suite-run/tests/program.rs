//! suite-run, against servers on this machine.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::Value;
use tempfile::TempDir;
use trace_core::{Input, Reader};

const LOGIN: &str = r#"version = 1
[values]
password = "variable"

[[step]]
request = "POST /login?password={{password}}"
capture.id = "json:/id"

[[step]]
request = "GET /orders/{{id}}"
expect."/id" = "{{id}}"

[[step]]
request = "DELETE /orders/{{id}}"
role = "teardown"
"#;

fn suite(tests: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("suite")).unwrap();
    for (id, source) in tests {
        fs::write(folder.path().join(format!("suite/{id}.toml")), source).unwrap();
    }
    folder
}

fn get(path: &str) -> String {
    format!("version = 1\n[[step]]\nrequest = \"GET {path}\"\n")
}

/// The exit status, and both output streams.
fn run(folder: &TempDir, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_suite-run"));
    let output = command.current_dir(folder).arg("suite").args(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// Its address, and the requests that it has seen.
fn shop() -> (String, Arc<Mutex<Vec<String>>>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let (url, seen) =
        (format!("http://{}", server.server_addr()), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    thread::spawn(move || {
        let mut unanswered = Vec::new();
        for request in server.incoming_requests() {
            log.lock().unwrap().push(format!("{} {}", request.method(), request.url()));
            let (status, body) = match request.url() {
                "/slow" => {
                    unanswered.push(request);
                    continue;
                }
                "/moved" => (302, String::new()),
                "/login?password=Open%20sesame" | "/orders/7" => (200, r#"{"id": 7}"#.into()),
                "/login?password=other" => (200, r#"{"id": 8}"#.into()),
                url => (403, format!("<h1>Refused</h1><p>{url} is wrong</p>")),
            };
            let location = tiny_http::Header::from_bytes("Location", "/elsewhere").unwrap();
            let response = tiny_http::Response::from_data(body).with_status_code(status);
            request.respond(response.with_header(location)).unwrap();
        }
    });
    (url, seen)
}

#[test]
fn a_run_gives_junit_and_a_log_that_reads_as_a_test_log() {
    let (folder, (url, _)) = (suite(&[("login", LOGIN), ("again", LOGIN)]), shop());
    let flags = ["--jobs", "2", "--junit", "junit.xml", "--log", "log.jsonl", "--json"];
    for _ in 0..2 {
        let (status, output) = run(
            &folder,
            &[&["--base-url", &url, "--var", "password=Open sesame"], &flags[..]].concat(),
        );
        let result: Value = serde_json::from_str(&output).unwrap();
        assert_eq!(
            (status, &result["tests"][1]["steps"][1]["status"]),
            (0, &200.into()),
            "{output}"
        );
        assert!(!output.contains("sesame"));
    }
    assert!(
        fs::read_to_string(folder.path().join("junit.xml"))
            .unwrap()
            .contains(r#"tests="2" failures="0""#)
    );
    let log =
        Reader::default().read([Input::path(folder.path().join("log.jsonl")).unwrap()]).unwrap();
    let (set, recordings) = (log.variants(), log.recordings(&log.sample(9, 0)).unwrap());
    assert_eq!(
        Vec::from_iter(set.names(&set.variants()[0]))[..2],
        ["POST /login", "GET /orders/{id}"]
    );
    assert_eq!(recordings.len(), 2);
    assert_eq!(
        recordings[0].steps[0].exchange.as_ref().unwrap().response.body.text(),
        r#"{"id": 7}"#
    );
}

#[test]
fn a_failure_shows_its_first_cause_with_secrets_masked() {
    let (folder, (url, seen)) = (suite(&[("login", LOGIN)]), shop());
    let (status, output) = run(&folder, &["--base-url", &url, "--var", "password=Not it"]);
    let expected = "FAILED login\n  step 1: POST /login?password=•••\n  status: expected below 400, got 403\n  \
        the server said: Refused /login?password=••• is wrong\n\n0 passed, 1 failed; 1 request";
    assert!(status == 1 && output.starts_with(expected), "{output}");

    let (_, output) = run(&folder, &["--base-url", &url, "--var", "password=other"]);
    assert!(output.contains("step 2: GET /orders/8"), "{output}");
    assert_eq!(
        seen.lock().unwrap().last().unwrap(),
        "DELETE /orders/8",
        "the teardown is still sent"
    );
    assert!(run(&folder, &["--base-url", &url]).1.contains("not sent: `password` is blank"));
}

#[test]
fn nothing_is_sent_without_an_address_and_no_redirect_is_followed() {
    let aside = get("/moved").replacen('\n', "\nset_aside = \"flaky\"\n", 1);
    let (folder, (url, seen)) =
        (suite(&[("moved", &get("/moved")), ("slow", &get("/slow")), ("more", &aside)]), shop());
    for arguments in [
        &[][..],
        &["--base-url", "ftp://x"],
        &["--base-url", &url, "none"],
        &["--base-url", &url, "--var", "x=1"],
    ] {
        assert_eq!(run(&folder, arguments).0, 2, "{arguments:?}");
    }
    assert_eq!(run(&folder, &["--list"]), (0, "moved\nslow\n".into()));
    assert!(
        run(&folder, &["--base-url", &url, "mo*"]).1.starts_with("1 passed, 0 failed, 1 set aside")
    );
    assert_eq!(*seen.lock().unwrap(), ["GET /moved"]);
    assert!(run(&folder, &["--base-url", &url, "more"]).1.starts_with("1 passed, 0 failed;"));
    assert!(
        run(&folder, &["--base-url", &url, "slow", "--timeout", "0.2"])
            .1
            .contains("no response: timed out")
    );
}

#[test]
fn a_private_authority_is_trusted_only_on_request() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der());
    #[expect(deprecated, reason = "the other provider needs CMake to build")]
    let provider = rustls::crypto::ring::default_provider();
    let config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config =
        Arc::new(config.with_single_cert(vec![issued.cert.der().clone()], key.into()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            let connection = rustls::ServerConnection::new(Arc::clone(&config)).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, stream.unwrap());
            // It closes after each response without saying so, as a server with a short keep-alive does.
            let _ = stream
                .read(&mut [0; 1024])
                .and_then(|_| stream.write_all(b"HTTP/1.1 204 OK\r\n\r\n"));
        }
    });
    let folder = suite(&[("a", &get("/")), ("b", &get("/"))]);
    fs::write(folder.path().join("ca.pem"), issued.cert.pem()).unwrap();
    let (status, output) = run(&folder, &["--base-url", &url]);
    assert!(status == 1 && output.contains("certificate"), "{output}");
    let (status, output) = run(&folder, &["--base-url", &url, "--ca", "ca.pem"]);
    assert_eq!(status, 0, "{output}");
}
