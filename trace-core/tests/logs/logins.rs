//! Sign-ups, logins, first pages and added test steps, and the sessions that they belong to.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use trace_core::{Input, LeftOut, Log, Reader};

use crate::{lines, read, read_with, sessions};

/// A HAR entry, from a line such as `GET /a`.
fn call(line: &str, headers: &[(&str, &str)], body: Value, answer: Value) -> Value {
    let (method, path) = line.split_once(' ').unwrap();
    let headers: Value =
        headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let text = |body: Value| if body.is_null() { String::new() } else { body.to_string() };
    json!({
        "request": {"method": method, "url": format!("https://h{path}"), "headers": headers, "postData": {"text": text(body)}},
        "response": {"status": 200, "headers": [], "content": {"text": text(answer)}},
    })
}

fn get(path: &str, headers: &[(&str, &str)]) -> Value {
    call(&format!("GET {path}"), headers, Value::Null, Value::Null)
}

fn setting(mut entry: Value, cookie: &str) -> Value {
    entry["response"]["headers"] = json!([{"name": "Set-Cookie", "value": cookie}]);
    entry
}

/// A recording with a request each second.
fn har(entries: impl IntoIterator<Item = Value>) -> String {
    let timed = entries.into_iter().zip(0..).map(|(mut entry, second)| {
        entry["startedDateTime"] =
            format!("2026-01-31T10:{:02}:{:02}Z", second / 60, second % 60).into();
        entry
    });
    json!({"log": {"entries": timed.collect::<Value>()}}).to_string()
}

/// The visits one after the other, and then step by step side by side.
fn orders(visits: &[Vec<Value>]) -> [String; 2] {
    let side_by_side =
        (0..visits[0].len()).flat_map(|step| visits.iter().map(move |visit| visit[step].clone()));
    [har(visits.concat()), har(side_by_side)]
}

fn lengths(log: &Log) -> Vec<usize> {
    sessions(log).iter().map(|session| session.split(", ").count()).collect()
}

#[test]
fn a_sign_up_and_a_failed_login_stay_with_the_session_however_its_token_is_sent() {
    type Spelling = fn(&str, &str) -> (&'static str, String);
    fn login(user: &str, token: &str) -> String {
        BASE64_STANDARD.encode(format!("{user}:{token}"))
    }
    let spellings: [Spelling; 3] = [
        |_, token| ("Authorization", format!("Bearer {token}")),
        |user, token| ("X-Auth", login(user, token)),
        |user, token| ("Authorization", format!("Basic {}", login(user, token))),
    ];
    for (spelling, in_path) in spellings.into_iter().flat_map(|one| [(one, false), (one, true)]) {
        let visit = |user: &str| {
            let token = format!("Zq7-{user}-81Lm2093xY");
            let (name, value) = spelling(user, &token);
            let form = |password| json!({"username": user, "password": password});
            vec![
                match in_path {
                    true => {
                        call(&format!("PUT /{user}"), &[], json!({"password": "same"}), json!({}))
                    }
                    false => call("POST /users", &[], form("same"), json!({})),
                },
                call("POST /login", &[], form("wrong"), json!({})),
                call("POST /login", &[], form("same"), json!({"token": token})),
                // Looking at another user joins nobody.
                get("/ann/profile", &[(name, &value)]),
                get("/orders", &[(name, &value)]),
                get("/about", &[]),
            ]
        };
        for text in orders(&["ann", "ben", "cy"].map(visit)) {
            let log = read(text.clone());
            assert_eq!(lengths(&log), [5; 3], "{text}");
            assert_eq!(log.summary().left_out[&LeftOut::Unlinked], 3);
            let saved = toml::to_string(log.settings()).unwrap();
            assert_eq!(sessions(&read_with(&saved, text).unwrap()), sessions(&log));
        }
    }
}

#[test]
fn each_login_of_one_account_is_a_session_and_the_first_has_the_sign_up() {
    let form = || json!({"email": "ann@x.test", "password": "secret"});
    let basic = format!("Basic {}", BASE64_STANDARD.encode("ann@x.test:secret"));
    let visit = |token: &str| {
        [
            call("POST /login", &[], form(), json!({"token": token})),
            get("/orders", &[("Authorization", token)]),
            get("/export", &[("Authorization", &basic)]),
        ]
    };
    let visits = ["Zq7-81Lm2093xY-a", "Zq7-81Lm2093xY-b"].into_iter().flat_map(visit);
    let log = read(har([call("POST /users", &[], form(), json!({}))].into_iter().chain(visits)));
    assert_eq!(lengths(&log), [4, 3]);
}

#[test]
fn basic_users_are_told_apart_though_they_share_a_password() {
    let visit = |user: &str| {
        let login =
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:same-long-password")));
        let form = json!({"user": user, "password": "same-long-password"});
        let headers = [("Authorization", &*login)];
        vec![call("POST /users", &[], form, json!({})), get("/a", &headers), get("/b", &headers)]
    };
    for text in orders(&["ann", "ben", "cy"].map(visit)) {
        assert_eq!(sessions(&read(text)), ["POST /users, GET /a, GET /b"; 3]);
    }
    assert_eq!(lengths(&read(har(visit("ann")))), [3]);
}

#[test]
fn a_first_page_whose_cookie_is_never_sent_back_starts_the_next_session() {
    let visit = |who: &str| {
        let cookie = format!("app=kept-{who}-0123456789");
        [
            setting(get("/", &[]), &format!("app=lost-{who}-0123456789")),
            setting(get("/api", &[]), &cookie),
            get("/api/items", &[("Cookie", &cookie)]),
        ]
    };
    let alone = setting(get("/", &[]), "app=bounce-0123456789");
    let log = read(har(["a", "b"].into_iter().flat_map(visit).chain([alone])));
    let whole = "GET /, GET /api, GET /api/items";
    assert_eq!(sessions(&log), [whole, whole, "GET /"]);
}

#[test]
fn added_steps_are_left_out_of_a_test_log_in_each_format() {
    let steps =
        [("/users", "set-up"), ("/a", ""), ("/items", "read-back"), ("/b", ""), ("/c", "teardown")];
    let headers = |key: &str, role: &str| match role {
        "" => json!([]),
        _ => json!([{key: "X-Regkit-Step", "value": role}]),
    };
    // Each response renews the cookie, so the steps that are left out hold the session together.
    let recording = har(["a", "b"].into_iter().flat_map(|test| {
        steps.iter().zip(0..).map(move |((path, role), step)| {
            let cookie = |step: i32| format!("app={test}-{step}-0123456789");
            let sent = cookie(step);
            let all = [("Cookie", &*sent), ("X-Regkit-Step", *role)];
            setting(get(path, &all[..if role.is_empty() { 1 } else { 2 }]), &cookie(step + 1))
        })
    }));
    let json_lines = lines(["a", "b"].into_iter().flat_map(|test| {
        steps.map(|(path, role)| json!({"session": test, "test_name": test, "method": "GET", "url": path, "status": 200, "request_headers": headers("name", role)}))
    }));
    let items = |test: &str| {
        steps.map(|(path, role)| json!({"id": format!("{test}{path}"), "request": {"method": "GET", "url": {"host": ["h"], "path": [&path[1..]]}, "header": headers("key", role)}}))
    };
    let executions: Value = ["a", "b"]
        .into_iter()
        .flat_map(items)
        .map(|item| json!({"item": item, "request": item["request"], "response": {"code": 200}}))
        .collect();
    let folders = ["a", "b"].map(|test| json!({"name": test, "item": items(test)}));
    let newman = json!({"collection": {"item": folders}, "run": {"executions": executions}});

    let usage =
        lines(["/a", "/b"].map(|path| json!({"session": "s", "method": "GET", "url": path})));
    for text in [recording, json_lines, newman.to_string()] {
        let logs = [usage.clone(), text].map(|text| [Input::bytes("log", text)]);
        let (_, tests) = Reader::default().read_with_tests(&logs[0], &logs[1]).unwrap();
        assert_eq!(sessions(&tests), ["GET /a, GET /b"; 2]);
        assert_eq!(tests.summary().left_out[&LeftOut::Fixture], 6);
    }
}
