//! What newman really sends. Every faulty form of a collection is valid by Postman's schema.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testgen_postman::trace_core::http::Body;

use crate::browser::chrome;
use crate::mock::{Answer, run};
use crate::{call, plan, session, written};

const BRACES: &str = "{{password}} {{$guid}}";

const JSON: &[(&str, &str)] = &[("Content-Type", "application/json")];

#[test]
#[ignore = "needs newman"]
fn recorded_requests_arrive_as_they_were_sent() {
    let json = format!(
        r#"{{"a": "{BRACES} // not /* a comment */", "big": 9007199254740993, "one": 1.0}}"#
    );
    let multipart = b"--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f\"\r\n\r\n\xff\x00{{password}}\r\n--b--\r\n";
    let plan = plan(&[session([
        call("POST /json 200").header("X-Text", BRACES).body("application/json", json.clone()),
        call("GET /:name//{{password}}/?b=x+y%20z%26&bare&a=&b={{password}} 200")
            .json(json!({"kept": true})),
        call("POST /form 200").body("application/x-www-form-urlencoded", "a={{password}}&b=%7B+"),
        call("POST /text 200").body("text/plain", format!("é {BRACES}")),
        call("POST /file 200").body("multipart/form-data; boundary=b", *multipart),
        call("PUT /plain 200")
            .header("Host", "old.example")
            .header("Content-Length", "99")
            .header("Content-Encoding", "gzip")
            .header(":authority", "old.example")
            .json(json!({"password": "the-real-one"})),
        call("GET /moved 302"),
    ])]);
    let (received, run) = run(&plan, &[("/moved", 302, &[("Location", "/elsewhere")], "")], &[]);
    assert_eq!((run.failures(), received.len()), (vec![], 7), "a redirect is not followed");

    assert_eq!(received[0].text(), json.replace("{{", r"\u007b\u007b"));
    assert_eq!(received[0].headers["x-text"], BRACES);
    assert_eq!(
        received[1].line,
        "GET /:name//%7B%7Bpassword%7D%7D/?b=x%20y%20z%26&bare&a=&b=%7B%7Bpassword%7D%7D"
    );
    assert_eq!(received[1].text(), r#"{"kept":true}"#);
    assert_eq!(received[2].text(), "a=%7B%7Bpassword%7D%7D&b=%7B+");
    assert_eq!(received[3].text(), format!("é {BRACES}"));
    assert_eq!(received[4].body, multipart);
    let plain = &received[5].headers;
    assert_eq!(
        (received[5].text(), plain["content-length"].as_str()),
        (r#"{"password":"the-real-one"}"#, "27")
    );
    assert!(
        plain["host"].starts_with("127.0.0.1")
            && !plain.contains_key("content-encoding")
            && !plain.contains_key("cache-control"),
        "{plain:?}"
    );
}

#[test]
#[ignore = "needs newman"]
fn captured_values_arrive_whole_and_stay_text() {
    let (text, path) = ("k9Xq27LmZ0", "dir 1/file-k9Xq27.txt");
    let plan = plan(&[session([
        call("POST /new 200")
            .json(json!({"password": "the-real-one"}))
            .answers(json!({"text": text, "path": path, "big": 12345678, "one": 87654321})),
        call(&format!("PUT /t/{text}?q={text} 200"))
            .header("X-Text", text)
            .json(json!({"text": text, "big": 12345678, "one": 87654321})),
        call("GET /files/dir%201/file-k9Xq27.txt 200").route("/files/{*path}"),
        call("POST /xml 200").body("text/xml", format!("<a>{text}</a>")),
    ])]);
    let awkward = "a\"\t#?/<{{password}}";
    let answer = format!(
        r#"{{"text": {}, "path": "a b/c#d", "big": 9007199254740993, "one": 1.0}}"#,
        json!(awkward)
    );
    let (received, run) = run(&plan, &[("/new", 200, JSON, &answer)], &[]);
    assert_eq!(run.failures(), [""; 0]);

    let encoded = "a%22%09%23%3F%2F%3C%7B%7Bpassword%7D%7D";
    assert_eq!(received[1].line, format!("PUT /t/{encoded}?q={encoded}"));
    assert_eq!(
        received[1].text(),
        r#"{"big":9007199254740993,"one":1.0,"text":"a\"\t#?/<\u007b\u007bpassword}}"}"#
    );
    assert_eq!(received[1].headers["x-text"], awkward);
    assert_eq!(received[2].line, "GET /files/a%20b/c%23d");
    assert_eq!(received[3].text(), "<a>a&quot;\t#?/&lt;{{password}}</a>");
}

#[test]
#[ignore = "needs newman"]
fn every_origin_is_captured() {
    let plan = plan(&[session([
        call("GET /page 200")
            .answers_text("text/html", "<input type=hidden name=csrf value='old-k9Xq27LmZ0'>")
            .gives("Set-Cookie", "app-8080=old%3Dp4Tt8aWw; Path=/sub"),
        call("POST /things 201")
            .gives("Location", "https://h/things/5")
            .gives("ETag", "W/\"v-k9Xq27\"")
            .gives("Link", "</l?page=1>; rel=\"prev\", </l?page=3>; rel=\"next\""),
        call("GET /soap 200")
            .answers_text("text/xml", "<s:r><s:ticket>old-Zz81kQp2</s:ticket></s:r>"),
        call("POST /things/5?page=3&v=v-k9Xq27&t=old-Zz81kQp2 200")
            .header("Cookie", "_ga=GA1.2.3456789; app-8080=old%3Dp4Tt8aWw")
            .header("X-XSRF-Token", "old=p4Tt8aWw")
            .body("application/x-www-form-urlencoded", "csrf=old-k9Xq27LmZ0"),
    ])]);
    let answers: [Answer<'_>; 3] = [
        (
            "/page",
            200,
            &[("Content-Type", "text/html"), ("Set-Cookie", "app-999=new%3D1; Path=/sub")],
            "<form><input name='csrf' type='hidden' value='a&amp;b'></form>",
        ),
        (
            "/things",
            201,
            &[
                ("Location", "/things/77?x"),
                ("ETag", "\"tag\""),
                ("Link", "</l?page=8>; rel=\"next\", </l?page=6>; rel=\"prev\""),
            ],
            "",
        ),
        ("/soap", 200, &[("Content-Type", "text/xml")], "<s:r><s:ticket>T1</s:ticket></s:r>"),
    ];
    let (received, run) = run(&plan, &answers, &[]);
    assert_eq!(run.failures(), [""; 0]);
    let last = &received[3];
    assert_eq!(
        (last.line.as_str(), last.text()),
        ("POST /things/77?page=8&v=tag&t=T1", "csrf=a%26b")
    );
    assert_eq!(
        (last.headers["cookie"].as_str(), last.headers["x-xsrf-token"].as_str()),
        ("app-999=new%3D1", "new=1")
    );
}

#[test]
#[ignore = "needs newman"]
fn of_values_with_one_name_the_recorded_one_is_captured() {
    let page = "<input name=t value=typed><input type=hidden name=t value=A><input type=HIDDEN name=t value=B>";
    let xml =
        r#"<r xmlns:t="n"><t><t/> </t><d:t>A</d:t><x d:t="A"/><t><![CDATA[A]]></t><t>B</t></r>"#;
    let script = r#"<p x-nonce="00000000"><script>a = {nonce: '11111111', "nonce":"B"}</script>"#;
    let links =
        "<a href='/news/new'><a href='/news/7'><a href='/news/7/edit'><form action='/a/news/B?c'>";
    for (kind, text) in [
        ("text/html", page),
        ("text/xml", xml),
        ("text/html", links),
        ("text/html", script),
        ("text/html", "B"),
    ] {
        let recorded = text.replace('B', "k9Xq27LmZ0");
        let plan = plan(&[session([
            call("GET /a 200").answers_text(kind, &recorded),
            call("GET /b?v=k9Xq27LmZ0 200"),
        ])]);
        let (received, _) = run(
            &plan,
            &[("/a", 200, &[("Content-Type", kind)], &text.replace('B', "87654321"))],
            &[],
        );
        assert_eq!(received[1].line, "GET /b?v=87654321");
    }
}

#[test]
#[ignore = "needs newman"]
fn a_server_need_not_set_a_balancers_cookie_but_must_set_its_own() {
    for (name, passes) in [("AWSALB", true), ("BIGip7", true), ("sessionid", false)] {
        let cookie = format!("{name}=k9Xq27LmZ0");
        let steps = [
            call("GET /a 200").gives("Set-Cookie", &cookie),
            call("GET /b 200").header("Cookie", &cookie),
        ];
        let (received, run) = run(&plan(&[session(steps)]), &[], &[]);
        assert_eq!((run.failures().is_empty(), received.len() == 2), (passes, passes), "{name}");
    }
}

#[test]
#[ignore = "needs newman"]
fn a_cookie_is_found_under_another_hash_in_its_name() {
    let old = "wp_9e444e1fa3f74f42baf1=k9Xq27LmZ0";
    let steps =
        [call("GET /a 200").gives("Set-Cookie", old), call("GET /b 200").header("Cookie", old)];
    let set = [
        ("Set-Cookie", "wp_c0ffee00c0ffee00c0ff=1"),
        ("Set-Cookie", "wp_sec_c0ffee00c0ffee00c0ff=2"),
    ];
    let (received, _) = run(&plan(&[session(steps)]), &[("/a", 200, &set, "")], &[]);
    assert_eq!(received[1].headers["cookie"], set[0].1);
}

#[test]
#[ignore = "needs newman"]
fn nothing_is_sent_without_its_values_and_nothing_leaks_between_tests() {
    let visit = |path: &str| {
        session([
            call(&format!("POST {path} 200")).answers(json!({"id": 5})),
            call(&format!("DELETE {path}/5 200")),
            call("GET /sub/after 200"),
        ])
    };
    let mut lost = call("POST /upload 200");
    lost.0.request.body = Body::Lost;
    let plan = plan(&[visit("/a/items"), visit("/b/items"), session([lost])]);
    let answers: [Answer<'_>; 2] = [
        ("/a/items", 200, &[JSON[0], ("Set-Cookie", "app=1; Path=/sub")], r#"{"id": 6}"#),
        ("/b/items", 200, JSON, r#"{"id": null}"#),
    ];
    let (received, run) = self::run(&plan, &answers, &[]);

    let lines: Vec<&str> = received.iter().map(|request| request.line.as_str()).collect();
    assert_eq!(
        lines,
        ["POST /a/items", "DELETE /a/items/6", "GET /sub/after", "POST /b/items", "GET /sub/after"]
    );
    assert!(received.iter().all(|request| !request.headers.contains_key("cookie")));
    let failures = run.failures().join("\n");
    for message in [
        "/id: expected number, got null",
        "an earlier step did not capture item_id",
        "set post_upload_body in the environment",
    ] {
        assert!(failures.contains(message), "{failures}");
    }
    let (received, run) = self::run(&plan, &[], &["--env-var", "baseUrl="]);
    assert!(received.is_empty() && run.failures()[0].contains("set baseUrl"));
}

#[test]
#[ignore = "needs newman"]
fn one_test_runs_alone_with_fresh_names_times_and_session_id() {
    let login = format!("Basic {}", BASE64_STANDARD.encode("newcomer:pass-word"));
    let mut recording = session([
        call("POST /users 201").header("baggage", "a=1,session.id=5250db67a9b4accf").json(json!({"username": "newcomer", "password": "pass-word", "at": "2026-01-31T10:00:01.5Z"})),
        call("GET /me 200").header("Authorization", &login),
    ]);
    recording.marker = testgen_postman::trace_core::values::Place::parse("baggage:session.id");
    let plan = plan(&[session([call("GET /other 200")]), recording]);
    let (received, run) =
        run(&plan, &[("/users", 201, &[], "")], &["--folder", &plan.tests[1].id, "-n", "2"]);
    assert_eq!((run.failures(), received.len()), (vec![], 4));

    let bodies =
        [0, 2].map(|at| serde_json::from_slice::<serde_json::Value>(&received[at].body).unwrap());
    assert_ne!(bodies[0]["username"], bodies[1]["username"]);
    assert_ne!(received[0].headers["baggage"], received[2].headers["baggage"]);
    let expected =
        BASE64_STANDARD.encode(format!("{}:pass-word", bodies[0]["username"].as_str().unwrap()));
    assert_eq!(received[1].headers["authorization"], format!("Basic {expected}"));
    let sent = regkit_table::parse_time(bodies[0]["at"].as_str().unwrap(), None).unwrap();
    assert!(
        std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().abs_diff(sent as u64 / 1_000_000) < 3600
    );
}

#[test]
#[ignore = "needs newman"]
fn a_failure_names_the_field_and_both_values_and_a_set_may_change_its_order() {
    let visit = |time| {
        crate::session_at(
            time,
            [call("GET /about 200").answers(json!({"limit": 25, "allow": "GET, PUT"}))],
        )
    };
    let plan = plan(&[1, 2, 3].map(visit));
    let (_, run) = run(
        &plan,
        &[("/about", 200, JSON, r#"{"limit": 10, "allow": "PUT, GET"}"#)],
        &["--folder", &plan.tests[0].id],
    );
    assert_eq!(run.tests[&plan.tests[0].id], [r#"1. GET /about: /limit: expected "25", got "10""#]);
}

#[test]
#[ignore = "needs newman"]
fn kept_cookies_follow_their_paths_and_stay_in_their_test() {
    let with_token = chrome("POST /sub/save 200").header("X-XSRF-Token", "old=k9Xq27LmZ0");
    let steps = ["/sub/in", "/subway", "/out"].map(|path| chrome(&format!("GET {path} 200")));
    let plan = plan(&[
        session(steps.into_iter().chain([with_token])),
        session([chrome("GET /sub/other 200")]),
    ]);
    let set = |text| ("Set-Cookie", text);
    let answers: [Answer<'_>; 2] = [
        (
            "/sub/in",
            200,
            &[
                set("near={{baseUrl2}}"),
                set("XSRF-TOKEN=a%3D1; Path=/"),
                set("sid=7; Path=/"),
                set("old=8; Path=/"),
            ],
            "",
        ),
        (
            "/out",
            200,
            &[
                set("sid=; Max-Age=0; Path=/"),
                set("old=; Expires=Thu, 01 Jan 1970 00:00:00 GMT; path=/"),
            ],
            "",
        ),
    ];
    let (received, run) = run(&plan, &answers, &["--env-var", "baseUrl2=secret"]);
    assert_eq!(run.failures(), [""; 0]);
    let cookies =
        received.iter().map(|request| request.headers.get("cookie").map_or("", String::as_str));
    let all = "XSRF-TOKEN=a%3D1; sid=7; old=8";
    assert_eq!(
        cookies.collect::<Vec<_>>(),
        ["", all, all, "near={{baseUrl2}}; XSRF-TOKEN=a%3D1", ""]
    );
    assert_eq!(received[3].headers["x-xsrf-token"], "a=1");
}

#[test]
#[ignore = "needs newman 5"]
fn a_newman_that_cannot_skip_a_request_sends_none() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let folder = written(&plan(&[session([call("GET /a 200"), call("DELETE /b 200")])]));
    let base = format!("baseUrl=http://{}", server.server_addr());
    let mut old = std::process::Command::new("newman-5");
    old.args(["run", "collection.json", "--timeout-request", "500", "--env-var", &base]);
    let said = String::from_utf8(old.current_dir(&folder).output().unwrap().stdout).unwrap();
    assert!(said.contains("need newman 6.1") && server.try_recv().unwrap().is_none(), "{said}");
}
