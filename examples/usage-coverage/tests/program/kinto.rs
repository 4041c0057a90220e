//! The generated tests, run by newman against a real Kinto.

use std::fmt::Write;
use std::fs;

use coverage::trace_core::{Input, Reader};
use testbed::{Server, newman};

use crate::{TESTS, USAGE, ask};

const LOGS: [&str; 4] = ["--usage", USAGE, "--tests", TESTS];

#[test]
#[ignore = "needs Kinto and newman"]
fn the_tests_pass_close_every_gap_and_once_verified_catch_a_change() {
    let (folder, after) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (folder, server) = (folder.path(), Server::kinto("").unwrap());
    ask(folder, &LOGS);
    let first = newman(folder, &server.url, &[]).unwrap();
    assert_eq!((first.failures(), first.passed()), (vec![], 10));
    let report = first.report.to_str().unwrap();
    let edges = &ask(after.path(), &[&LOGS[..], &[report]].concat())["levels"]["edges"];
    assert_eq!(edges["covered"], edges["total"]);

    assert_eq!(ask(folder, &[&LOGS[..], &["--verify", &server.url]].concat())["verified"], 10);
    assert_eq!(
        newman(folder, &server.url, &[]).unwrap().failures(),
        [""; 0],
        "again, on the same server"
    );

    let changed = Server::kinto("kinto.batch_max_requests = 10").unwrap();
    let failures = newman(folder, &changed.url, &[]).unwrap().failures();
    assert!(
        !failures.is_empty()
            && failures
                .iter()
                .all(|failure| failure.ends_with(r#"batch_max_requests: expected "25", got "10""#)),
        "{failures:?}"
    );
}

#[test]
#[ignore = "needs Kinto and newman"]
fn an_access_log_borrows_enough_from_the_test_log_and_a_table_drives_a_test() {
    let (usage, mut access_log) =
        (Reader::default().read([Input::path(USAGE).unwrap()]).unwrap(), String::new());
    for (user, session) in
        usage.recordings(&usage.sample(usize::MAX, 0)).unwrap().into_iter().enumerate()
    {
        for exchange in session.steps.into_iter().filter_map(|step| step.exchange) {
            let (query, status) = (
                exchange.query.map_or(String::new(), |query| format!("?{query}")),
                exchange.status.unwrap(),
            );
            writeln!(access_log, r#"10.0.0.{user} - - [31/Jan/2026:10:00:00 +0000] "{} {}{query} HTTP/1.1" {status} 1"#, exchange.method, exchange.path).unwrap();
        }
    }
    let (folder, server) = (tempfile::tempdir().unwrap(), Server::kinto("").unwrap());
    let folder = folder.path();
    fs::write(folder.join("access.log"), access_log).unwrap();
    ask(folder, &["--usage", "access.log", "--tests", TESTS, "--all-variants"]);
    let run = newman(folder, &server.url, &[]).unwrap();
    let lacks_donor = |failures: &&Vec<String>| {
        failures.iter().any(|failure| failure.contains("_body in the environment"))
    };
    let with_donors = run.tests.values().filter(|failures| !lacks_donor(failures)).count();
    assert!(
        with_donors >= 20 && 5 * run.passed() >= 4 * with_donors,
        "{} of {with_donors}: {:#?}",
        run.passed(),
        run.failures()
    );
    println!("{} of {with_donors} pass, of {} in all", run.passed(), run.tests.len());

    ask(folder, &[&LOGS[..], &["--table"]].concat());
    let collection = fs::read_to_string(folder.join("collection.json")).unwrap();
    let driven = collection.split('"').find(|text| text.ends_with("-table")).unwrap();
    let run = newman(folder, &server.url, &["--folder", driven, "-d", "table.json"]).unwrap();
    assert_eq!((run.failures(), run.passed()), (vec![], 1));
    assert!(fs::read_to_string(run.report).unwrap().contains("日本"));
}
