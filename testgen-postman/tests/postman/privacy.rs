//! No credential or personal value reaches a file that is meant to be shared.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use testgen_postman::plan::{Definition, Plan};
use testgen_postman::trace_core::{Input, Reader};
use testgen_postman::{Config, Emitter, Planner, Postman};

use crate::{Recorded, call, plan, requests, session};

/// The ways in which a request sends a credential that is known for one.
fn carriers(secret: &str) -> Vec<Recorded> {
    let base = || call("POST /a 200");
    let encoded = percent_encoding::utf8_percent_encode(secret, percent_encoding::NON_ALPHANUMERIC)
        .to_string();
    vec![
        base().header("Authorization", &format!("Basic {}", BASE64_STANDARD.encode(format!("ann:{secret}")))),
        base().header("Authorization", &format!("Bearer {secret}")),
        base().header("X-Api-Key", secret),
        base().header("Cookie", &format!("a=1; app={secret}")),
        call(&format!("GET /a?access_token={encoded} 200")),
        base().json(json!({"user": {"newPassword": secret}})),
        base().json(json!({"query": format!("mutation {{ login(password: \"{secret}\") }}")})),
        base().json(json!({"callback": format!("https://h/cb?token={secret}")})),
        base().body("application/x-www-form-urlencoded", format!("user%5Bpassword%5D={encoded}")),
        base().body("text/xml", format!("<a><w:Password>{secret}</w:Password></a>")),
        base().body("multipart/form-data; boundary=b", [format!("--b\r\nContent-Disposition: form-data; name=\"secret\"\r\n\r\n{secret}\r\n--b\r\n\r\n").as_bytes(), b"\xff"].concat()),
    ]
}

/// The ways in which it turns up again, under no telling name.
fn reappearances(secret: &str) -> Vec<Recorded> {
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let forms = [
        secret.to_owned(),
        format!("it is {secret}, see"),
        BASE64_STANDARD.encode(format!("x:{secret}")),
        hex,
    ];
    let anywhere = |form: &String| {
        call("PUT /b 200")
            .header("X-Note", form)
            .json(json!({"again": form}))
            .answers(json!({"again": form, "other": form, form: 1}))
    };
    forms.iter().map(anywhere).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_credential_shows_nowhere_in_any_encoding(secret in "[A-Z][a-z]{4}[0-9]{2}[!*_-][a-zA-Z0-9]{3,70}") {
        for carrier in carriers(&secret) {
            let one = session([carrier].into_iter().chain(reappearances(&secret)));
            let others = [1, 2].map(|later| crate::session_at(later, reappearances(&secret)));
            let plan = plan(&[&[one][..], &others].concat());
            let mut public: String = Postman::default().emit(&plan).into_iter().map(|(_, contents)| contents).collect();
            public += &format!("{plan:?}{}", json!(plan));
            let hex: String = secret.bytes().take(7).map(|byte| format!("{byte:02x}")).collect();
            for form in [&secret[..7], &BASE64_STANDARD.encode(format!("x:{secret}"))[..12], &BASE64_STANDARD.encode(format!("ann:{secret}"))[..12], &hex] {
                prop_assert!(!public.contains(form), "{form} in {:?}", requests(&plan.tests[0]));
            }
            prop_assert!(Postman::default().secrets(&plan).contains(&secret[..7]));
        }
    }
}

#[test]
fn a_key_that_is_data_shows_in_no_link_capture_or_note() {
    for key in ["real.name@corp.example", "9f86d081884c7d659a2feaa0c55ad015"] {
        let plan = plan(&[session([
            call("POST /teams 201")
                .answers(json!({"id": "7be0c41d92", "members": {key: {"id": "a81f3c77e0"}}})),
            call("POST /roles 200").json(json!({"member": "a81f3c77e0"})),
            call("POST /shares 200").json(json!({"7be0c41d92": "read"})),
            call("POST /grants 200")
                .json(json!({"real.name@corp.example": {"team": "7be0c41d92", "role_id": 4}})),
        ])]);
        assert_eq!(requests(&plan.tests[0])[2], r#"POST /shares {"<team_id>":"read"}"#);
        for (name, contents) in Postman::default().emit(&plan) {
            assert!(!contents.contains(key), "{key} in {name}");
        }
    }
}

#[test]
fn personal_values_are_replaced_consistently() {
    let order = |mail: &str| {
        let body = json!({"card": "4539 1488 0343 6467", "contact": mail, "lastName": "Realname", "note": format!("write to {mail}."), "phone": "+49 30 901820"});
        call("POST /orders 200").json(body.clone()).answers(body)
    };
    let plan = plan(&[
        session([order("one@mail.example"), order("two@mail.example")]),
        session([order("one@mail.example")]),
    ]);
    let sent = |number| {
        format!(
            r#"POST /orders {{"card":"4242 4242 4242 4242","contact":"person{number}@example.com","lastName":"Nekiduzi","note":"write to person{number}@example.com.","phone":"+49 35 550181"}}"#
        )
    };
    assert_eq!(requests(&plan.tests[0]), [sent(4579), sent(4582)]);
    let collection = Postman::default().collection(&plan);
    assert!(
        ["mail.example", "4539", "Realname", "901820"]
            .iter()
            .all(|personal| !collection.contains(personal))
    );
}

#[test]
fn the_environment_starts_blank_and_a_wrong_password_needs_nobody() {
    let login = |password: &str, status| {
        call(&format!("POST /login {status}"))
            .json(json!({"email": "one@mail.example", "password": password}))
    };
    let plan = plan(&[session([login("nearly-right", 401), login("right", 200)])]);
    let environment: serde_json::Value =
        serde_json::from_str(&Postman::default().environment(&plan)).unwrap();
    let values: Vec<_> = environment["values"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| format!("{}={}", entry["key"], entry["value"]))
        .collect();
    assert_eq!(values, [r#""baseUrl"="""#, r#""email"="""#, r#""password"="""#]);
    assert!(!Postman::default().secrets(&plan).contains("nearly"));
}

#[test]
fn a_login_name_in_the_path_is_a_credential() {
    let login =
        call("POST /login/marlow 200").route("/login/{id}").json(json!({"password": "Tr0ub4dor"}));
    for (name, contents) in Postman::default().emit(&plan(&[session([login])])) {
        assert!(!contents.contains("marlow"), "{name}");
    }
}

#[test]
fn an_account_in_a_path_reaches_no_file_however_it_logged_in() {
    let basic = format!("Basic {}", BASE64_STANDARD.encode("marlow:Tr0ub4dor"));
    let form = json!({"username": "marlow", "password": "Tr0ub4dor"});
    for path in ["/marlow/calendar", "/people/marlow.json", "/typing/@marlow:chat7", "/~marlow"] {
        let record = |method, url, headers, body| json!({"session": "s", "method": method, "url": url, "status": 200, "headers": headers, "body": body, "response": {}});
        let with_basic = [record("GET", path, json!({"Authorization": basic}), json!(null))];
        let with_form = [
            record("POST", "/login", json!({}), form.clone()),
            record("GET", path, json!({}), json!(null)),
        ];
        for records in [&with_basic[..], &with_form] {
            let log =
                Reader::default().read([Input::bytes("log", json!(records).to_string())]).unwrap();
            let plan = plan(&log.recordings(&log.sample(1, 0)).unwrap());
            for (name, contents) in Postman::default().emit(&plan) {
                assert!(!contents.contains("marlow"), "{path} in {name}");
            }
        }
    }
}

#[test]
fn a_login_name_is_a_credential_whatever_its_field_is_called() {
    for (name, password) in
        [("log", "pwd"), ("lgname", "lgpassword"), ("j_username", "j_password"), ("UserID", "Pass")]
    {
        let form = format!("go=1&{name}=marlow&{password}=Tr0ub4dor");
        let login = call("POST /start 302").body("application/x-www-form-urlencoded", form);
        for (file, contents) in Postman::default().emit(&plan(&[session([login])])) {
            assert!(!contents.contains("marlow"), "{name} in {file}");
        }
    }
}

fn shared_files(plan: &Plan) -> String {
    let files = Postman::default().emit(plan).into_iter().map(|(_, contents)| contents);
    let suite = plan.to_files().into_iter().map(|(_, contents)| contents);
    files.chain(suite).chain([format!("{plan:?}"), plan.explanation()]).collect()
}

/// The places that can hold a value, none under a name that gives it away.
fn hiding_places(value: &str) -> Vec<Recorded> {
    let post = || call("POST /a 200");
    let url = percent_encoding::utf8_percent_encode(value, percent_encoding::NON_ALPHANUMERIC);
    let part = |head: &str, content: &str| {
        let body =
            format!("--b\r\nContent-Disposition: form-data; {head}\r\n\r\n{content}\r\n--b--\r\n");
        post().body("multipart/form-data; boundary=b", body)
    };
    let nested = json!({"x": value}).to_string();
    let in_form =
        percent_encoding::utf8_percent_encode(&nested, percent_encoding::NON_ALPHANUMERIC);
    vec![
        call(&format!("GET /a/{url} 200")).route("/a/{id}"),
        call(&format!("DELETE /a/{url} 404")).route("/a/{id}"),
        call(&format!("GET /a?x={url} 200")),
        call(&format!("GET /a?{url} 400")),
        post().header("X", value),
        post().header("Accept-Thing", value),
        post().header("User-Agent", &format!("app/1.0 ({value})")),
        post().header("Cookie", &format!("x={url}")),
        post().header("Referer", &format!("https://localhost/a/{url}?x={url}#{url}")),
        post().json(json!({"x": [{"y": value}]})),
        post().json(json!({"x": {value: {"y": "Zz"}}})),
        post().json(json!({"x": nested})),
        post().json(json!({"x": format!("db://app:{url}@localhost/a")})),
        post().json(json!({"query": format!("{{ a(x: \"{value}\") {{ id }} }}")})),
        call("POST /a 201").json(json!({"name": value})).answers(json!({"name": value})),
        call("GET /a 200").answers(json!({"x": value, "y": {value: 1}})),
        post().body("application/x-www-form-urlencoded", format!("x={in_form}")),
        post().body("application/x-ndjson", format!("{{}}\n{nested}\n")),
        post().body("text/xml", format!("<a x=\"{value}\"><!-- {value} --><b/></a>{value}")),
        post().body("text/html", format!("<p>{value}</p>")),
        post().body("text/csv", format!("a,b\n1,{value}\n")),
        post().body("application/octet-stream", [b"\xff", value.as_bytes()].concat()),
        part("name=\"x\"", value),
        part(&format!("name=\"x\"; filename=\"{value}.txt\""), ""),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn one_users_value_is_shared_from_no_place(
        value in "[QXZ][aeiou][qxz][a-z]{4}( [A-Z][a-z]{5})?|[qxz][aeiou][qxz][a-z]{4}|[1-9][0-9]{6}|[a-f][0-9][0-9a-f]{30}",
    ) {
        for place in hiding_places(&value) {
            let visit = |time| crate::session_at(time, [place.clone().header("Authorization", "Bearer k9Xq27LmZ0")]);
            let plan = Planner::default().plan(&[1, 2, 3, 4].map(visit)).unwrap();
            let shared = shared_files(&plan).to_lowercase();
            prop_assert!(!shared.contains(&value[..7].to_lowercase()), "{value} in {:?}", requests(&plan.tests[0]));
        }
    }
}

#[test]
fn what_is_shown_to_be_harmless_stays_readable() {
    let order = |user: usize, note: &str| {
        let body = json!({"count": 2, "gift": true, "note": note, "region": "Europe/Oslo", "sort": "-created_at", "unit": "Tbsp", "x": "Tr0ub4dor"});
        session([call("POST /orders 200").header("X-Api-Key", &format!("key-{user}")).json(body)])
    };
    let mut config = Config::default();
    config.public = vec!["Rush".into()];
    let plan = Planner::new(config).plan(&[order(1, "Rush"), order(2, ""), order(3, "")]).unwrap();
    assert_eq!(
        requests(&plan.tests[0]),
        [
            r#"POST /orders X-Api-Key: <api_key> {"count":2,"gift":true,"note":"Rush","region":"Europe/Oslo","sort":"-created_at","unit":"Tbsp","x":"<x>"}"#
        ]
    );
}

#[test]
fn a_common_word_is_private_where_it_is_a_password() {
    for body in [
        json!({"password": "orange", "again": "orange"}),
        json!({"env": [{"name": "DB_PASSWORD", "value": "orange"}]}),
        json!({"method": "login", "params": ["guest", "orange"]}),
        json!({"url": "db://guest:orange@localhost", "again": "orange"}),
        json!({"text": "password: table orange"}),
    ] {
        let plan = plan(&[session([call("POST /a 200").json(body.clone())])]);
        assert!(!shared_files(&plan).contains("orange"), "{body}");
    }
}

#[test]
fn a_stand_in_has_the_recorded_shape() {
    let body = json!({"a": "Qq-123456c", "b": "1980-05-01", "c": 187400, "d": "scan_Q1.pdf", "e": "DE89370400440532013000"});
    let plan = plan(&[session([call("POST /a 200").json(body.clone())])]);
    let shape = |text: &str| -> String {
        let class = |c: char| match c {
            'a'..='z' => 'a',
            'A'..='Z' => 'A',
            '0'..='9' => '0',
            mark => mark,
        };
        text.chars().map(class).collect()
    };
    let test = &plan.tests[0];
    assert_eq!(test.definitions.len(), 4);
    for (name, definition) in &test.definitions {
        let Definition::Private(stand_in) = definition else { panic!("{name} has no stand-in") };
        let recorded = plan.recorded().get(&test.private_key(name)).unwrap();
        assert!(stand_in != recorded && shape(stand_in) == shape(recorded), "{stand_in}");
    }
    let sent = requests(&plan.tests[0]).remove(0);
    let iban = &sent[sent.find("DE").unwrap()..][..22];
    // ISO 13616: with the first four characters moved to the end, the number leaves 1 modulo 97.
    let number: u128 = format!("{}1314{}", &iban[4..], &iban[2..4]).parse().unwrap();
    assert!(number % 97 == 1 && iban != body["e"], "{iban}");
}
