//! No credential or personal value reaches a file that is meant to be shared.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use testgen_postman::trace_core::{Input, Reader};
use testgen_postman::{Emitter, Postman};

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
            r#"POST /orders {{"card":"4242424242424242","contact":"person{number}@example.com","lastName":"Exampled","note":"write to person{number}@example.com.","phone":"+49 35 550104"}}"#
        )
    };
    assert_eq!(requests(&plan.tests[0]), [sent(2), sent(5)]);
    assert_eq!(requests(&plan.tests[1]), [sent(2)]);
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
