//! Recordings from a browser, which hide pages, cookies and logins.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use testbed::{Server, newman};
use testgen_postman::Postman;
use testgen_postman::plan::{Check, Plan};
use testgen_postman::trace_core::{Input, Reader};

use crate::{Recorded, call, plan, requests, session, written};

const TOKEN: &str = "k9Xq27LmZ0p4Tt8aWw";
const FORM: &str = "application/x-www-form-urlencoded";

pub(crate) fn chrome(line: &str) -> Recorded {
    call(line).header("User-Agent", "Mozilla/5.0 Chrome/156")
}

fn sent(plan: &Plan) -> Vec<String> {
    let short = |line: String| line.replace(" User-Agent: Mozilla/5.0 Chrome/156", "");
    requests(&plan.tests[0]).into_iter().map(short).collect()
}

fn django(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/postman/django").join(file)
}

#[test]
#[ignore = "needs Django and newman"]
fn both_of_chromes_exports_replay_on_django_and_again() {
    let server = Server::start(|_, port| {
        let mut command = Command::new("python-with-django");
        command.arg(django("shop.py")).arg(port.to_string());
        Ok(command)
    })
    .unwrap();
    for export in ["default", "sensitive"] {
        let files = [1, 2].map(|visit| django(&format!("{export}-{visit}.har.gz")));
        let log = Reader::default().read(Input::paths(files).unwrap()).unwrap();
        let plan = plan(&log.recordings(&log.sample(2, 0)).unwrap());
        let variables: Vec<_> = plan.variables.iter().map(|variable| &variable.name).collect();
        assert_eq!(variables, ["username", "password", "password_2"], "{export}");
        assert_eq!(plan.todo().contains("with sensitive data"), export == "default");

        let run = newman(written(&plan).path(), &server.url, &["-n", "2"]).unwrap();
        assert_eq!((run.failures(), run.passed()), (vec![], 2), "{export}");
    }
}

#[test]
fn a_form_token_comes_from_the_page_that_was_forgotten_and_from_no_other() {
    let page = |line| chrome(line).gives("Content-Type", "text/html");
    let form = chrome("POST /save 200").body(FORM, format!("authenticity_token={TOKEN}"));
    let fragment = page("GET /part 200").header("Accept", "*/*");
    let forgotten =
        plan(&[session([page("GET /a 200"), page("GET /b 200"), fragment, form.clone()])]);
    let link = &crate::links(&forgotten, 0, 3)[0];
    assert_eq!(link.0, "GET /b html:authenticity_token");

    let script = chrome("POST /ping 200").header("X-CSRF-Token", TOKEN);
    let both = plan(&[session([page("GET /a 200"), script, page("GET /b 200"), form.clone()])]);
    let sources = [1, 3].map(|step| crate::links(&both, 0, step).remove(0).0);
    assert_eq!(sources, ["GET /a html:csrf-token", "GET /b html:authenticity_token"]);

    let kept = chrome("GET /b 200").answers_text("text/html", "<p>No form</p>");
    assert_eq!(plan(&[session([page("GET /a 200"), kept, form])]).variables.len(), 1);
}

#[test]
fn a_login_token_is_sent_as_bearer_only_where_the_export_removed_it() {
    let login = chrome("POST /auth/token 200").answers(json!({"access_token": TOKEN}));
    let visit = |last| plan(&[session([login.clone(), chrome("GET /stranger 401"), last])]);
    assert_eq!(
        sent(&visit(chrome("GET /me 200")))[1..],
        ["GET /stranger", "GET /me Authorization: Bearer <access_token>"]
    );
    for shown in [
        chrome("GET /me 200").header("X-Token", TOKEN),
        chrome("GET /me 200").header("Cookie", "a=1"),
    ] {
        assert!(!sent(&visit(shown))[2].contains("Authorization"));
    }
}

#[test]
fn what_the_browser_had_cached_is_fetched_as_on_a_first_visit() {
    let cached = chrome("GET /orders 304").header("If-None-Match", "\"old\"");
    let plan = plan(&[session([cached.answers(json!([{"id": 5}])), chrome("GET /orders/5 200")])]);
    assert_eq!(sent(&plan), ["GET /orders", "GET /orders/<order_id>"]);
    assert_eq!(plan.tests[0].steps[0].checks[0], Check::Status(vec![200]));
}

#[test]
fn a_stored_form_gets_a_new_name_and_a_login_keeps_its_own() {
    let form = |path: &str, fields: &str| {
        sent(&plan(&[session([call(&format!("POST {path} 302")).body(FORM, fields)])])).remove(0)
    };
    assert_eq!(form("/teams/new", "name=red"), "POST /teams/new name=red<unique>");
    assert_eq!(
        form("/join", "username=ann&password1=pass-word&password2=pass-word"),
        "POST /join username=user<unique>&password1=<password>&password2=<password>"
    );
    assert_eq!(
        form("/enter", "username=ann&password=pass-word"),
        "POST /enter username=<username>&password=<password>"
    );
}

#[test]
fn names_from_forms_are_values_in_paths_unless_a_role_has_them() {
    for (account, expected) in [
        ("ann", "GET /<username>/notes<unique>/issues"),
        ("seller", "GET /seller/<seller_id>/issues"),
    ] {
        let form = |url: &str, body: String, next: String| json!({"session": "s", "method": "POST", "url": url, "body": body, "status": 303, "response_headers": {"Location": next}});
        let log = [
            form("/login", format!("username={account}&password=pass-word"), "/".into()),
            form("/repo/create", "repo_name=notes".into(), format!("/{account}/notes")),
            json!({"session": "s", "method": "GET", "url": format!("/{account}/notes/issues"), "status": 200}),
        ];
        let log = Reader::default().read([Input::bytes("log", json!(log).to_string())]).unwrap();
        let plan = plan(&log.recordings(&log.sample(1, 0)).unwrap());
        assert_eq!(sent(&plan)[2], expected);
        assert!(!Postman::default().collection(&plan).contains("/ann"));
    }
}

#[test]
fn a_websocket_is_left_out() {
    let plan = plan(&[session([call("GET https://h/page 200"), call("GET https://h/live 101")])]);
    assert_eq!((sent(&plan), plan.other_hosts["wss://h"]), (vec!["GET /page".into()], 1));
}
