//! Session keys, filters and routes.

use serde_json::{Value, json};
use trace_core::{ActivityNamer, Event, Input, LeftOut, Reader, SessionKey, Settings};

use crate::{lines, read, read_with, sessions};

fn request(path: &str, headers: Value) -> Value {
    json!({"method": "GET", "url": path, "headers": headers})
}

fn with(mut record: Value, field: &str, value: Value) -> Value {
    record[field] = value;
    record
}

#[test]
fn a_cookie_is_followed_from_the_response_that_sets_it_and_through_its_renewal() {
    let visit = |who: &str| {
        let set =
            |value: &str| json!({"Set-Cookie": format!("app={value}-{who}-0123456789; Path=/")});
        let send =
            |value: &str| json!({"Cookie": format!("lang=en; app={value}-{who}-0123456789")});
        [
            with(request("/home", json!({})), "response_headers", set("guest")),
            with(request("/login", send("guest")), "response_headers", set("member")),
            with(
                request("/logout", send("member")),
                "response_headers",
                json!({"Set-Cookie": "app=deleted"}),
            ),
        ]
    };
    let interleaved = visit("a").into_iter().zip(visit("b")).flat_map(<[Value; 2]>::from);
    assert_eq!(sessions(&read(lines(interleaved))), ["GET /home, GET /login, GET /logout"; 2]);
}

#[test]
fn a_recording_has_a_session_for_each_visitor_however_often_their_cookie_changes() {
    for (visitors, renews_each) in [(1, 1), (2, 1), (5, 1), (1, 2), (5, 2), (5, 9)] {
        let entry = |step: u32, visitor: u32| {
            let cookie = |name, step: u32| json!([{"name": name, "value": format!("_app_session={visitor}-{}-0123456789", step / renews_each)}]);
            let sent = if step == 0 { json!([]) } else { cookie("Cookie", step - 1) };
            json!({"startedDateTime": format!("2026-01-31T10:00:0{step}Z"), "request": {"method": "GET", "url": "https://h/a", "headers": sent}, "response": {"status": 200, "headers": cookie("Set-Cookie", step)}})
        };
        let entries: Vec<_> = (0..5)
            .flat_map(|step| (0..visitors).map(move |visitor| entry(step, visitor)))
            .collect();
        let log = read(json!({"log": {"entries": entries}}).to_string());
        assert_eq!(log.variants().sessions(), u64::from(visitors), "{renews_each}");
    }
}

#[test]
fn a_key_in_brackets_is_a_parameter_of_its_own_list() {
    let paths =
        ["/shop/Orders(12)", "/shop/Orders(7)/items", "/shop/Products('tea')", "/shop/Totals()"];
    for settings in ["", "routes.learned = []"] {
        let records = paths.map(|path| json!({"session": "s", "method": "GET", "url": path}));
        assert_eq!(
            sessions(&read_with(settings, lines(records)).unwrap()),
            [
                "GET /shop/Orders({id}), GET /shop/Orders({id})/items, GET /shop/Products({id}), GET /shop/Totals()"
            ]
        );
    }
}

#[test]
fn tokens_chain_by_rule_or_by_themselves_and_the_rest_is_counted() {
    let shop = |who: &str| {
        let (cart, login) =
            (format!("cart-token-{who}-0123456789"), format!("login-token-{who}-0123456789"));
        [
            request("/products", json!({"X-Api-Key": "shared-by-all-0123456789"})),
            with(request("/cart", json!({})), "response", json!({"data": {"token": cart}})),
            with(request("/oauth", json!({})), "response", json!({"access_token": login})),
            request(
                "/associate",
                json!({"X-Order-Token": cart, "Authorization": format!("Bearer {login}")}),
            ),
            request("/account", json!({"Authorization": format!("Bearer {login}")})),
        ]
    };
    let text = lines(shop("a").into_iter().chain(shop("b")));
    let rules = "session.keys = ['header:X-Order-Token = response:data.token', 'header:Authorization = response:access_token']";
    for settings in ["", rules] {
        let log = read_with(settings, text.clone()).unwrap();
        assert_eq!(
            sessions(&log),
            ["GET /cart, GET /oauth, GET /associate, GET /account"; 2],
            "{settings}"
        );
        assert_eq!(log.summary().left_out[&LeftOut::Unlinked], 2);
    }
    let log = read_with(&format!("{rules}\nsession.fallback = 'X-Api-Key'"), text).unwrap();
    assert_eq!(sessions(&log)[0], "GET /products, GET /products");
}

#[test]
fn keys_combine_and_pauses_split() {
    let text = "user,device,time,activity\nNA,1,1800000000,a\nNA,2,1800000001,b\nNA,1,1800000060,c\nNA,1,1800000121,d\n";
    assert_eq!(
        sessions(&read_with("session.keys = ['user + device']", text).unwrap()),
        ["a, c, d", "b"]
    );
    assert_eq!(
        sessions(&read_with("session = {keys = ['1'], gap_seconds = 60}", text).unwrap()),
        ["a, b, c", "d"]
    );
}

#[test]
fn only_a_clients_address_has_a_gap_by_default() {
    let line = |client: &str, user: &str, hour: u32| {
        format!(r#"{client} - {user} [31/Jan/2026:{hour}:00:00 +0000] "GET /a HTTP/1.1" 200 1"#)
    };
    let text = lines([
        line("10.0.0.1, 10.9.9.9", "u", 10),
        line("10.0.0.1", "u", 11),
        line("10.0.0.2", "v", 11),
    ]);
    assert_eq!(sessions(&read_with("session.keys = ['client']", text.clone()).unwrap()).len(), 3);
    assert_eq!(sessions(&read_with("session.keys = ['user']", text).unwrap()).len(), 2);
}

#[test]
fn long_numbers_stay_apart() {
    let text = lines((0..2).map(|last| {
        format!(r#"{{"session_id": 30293430767166753141325785354864348564{last}, "action": "a"}}"#)
    }));
    assert_eq!(sessions(&read(text)).len(), 2);
}

#[test]
fn noise_is_left_out_and_counted() {
    let record = |method: &str, path: &str, agent: &str| json!({"session": "s", "method": method, "path": path, "user_agent": agent});
    let text = lines([
        record("GET", "/app.CSS?v=1", "Firefox"),
        record("GET", "/api/healthz", "Firefox"),
        record("OPTIONS", "/orders", "Firefox"),
        record("GET", "/orders", "Mozilla/5.0 (compatible; Examplebot/2.1)"),
        record("GET", "/api/files/logo.png", "python-requests/2"),
        record("GET", "/patients/7/health", "curl/8"),
    ]);
    let log = read(text.clone());
    assert_eq!(sessions(&log), ["GET /api/files/logo.png, GET /patients/{id}/health"]);
    assert_eq!(
        Vec::from_iter(log.summary().left_out.clone()),
        [LeftOut::StaticAsset, LeftOut::HealthCheck, LeftOut::Preflight, LeftOut::Crawler]
            .map(|why| (why, 1))
    );
    assert_eq!(read_with("routes.raw = true", text).unwrap().variants().events(), 6);
}

#[test]
fn filters_choose_by_time_host_user_and_type() {
    let text = "time,session,user,type,url\n\
        2026-01-01,s,ann,view,https://a.example/first\n2026-01-02,s,ann,click,https://a.example:8443/second\n2026-01-03,s,ben,view,https://b.example/third\n";
    for (filter, expected) in [
        ("from = '2 Jan 2026'\nuntil = '2026-01-03'", "/second"),
        ("hosts = ['A.example']", "/first, /second"),
        ("users = ['b*']", "/third"),
        ("only.Type = ['view']\nexcept.user = ['ben']", "/first"),
    ] {
        assert_eq!(
            sessions(&read_with(&format!("[filter]\n{filter}"), text).unwrap()),
            [expected],
            "{filter}"
        );
    }
}

#[test]
fn usage_and_tests_share_routes_but_not_format_key_or_base_path() {
    let usage = lines(["red-hat", "scarf"].map(|slug| json!({"visit": slug, "method": "GET", "url": format!("/shop/{slug}"), "response": {"slug": slug}})));
    let tests = "Test Name,Method,Path\nbrowse,get,/staging/shop/gloves\n";
    let settings: Settings =
        toml::from_str("session.keys = ['visit']\nroutes.base_paths = ['/staging']").unwrap();
    let run = || Input::bytes("tests", tests);
    let (usage, tests) = Reader::new(settings)
        .read_with_tests([Input::bytes("usage", usage.clone() + &usage)], [run(), run()])
        .unwrap();
    assert_eq!(usage.variants().activities(), ["GET /shop/{id}"]);
    assert_eq!(sessions(&tests), ["GET /shop/{id}"; 2], "two builds are two runs of one test");
}

#[test]
fn callers_bring_their_own_key_and_names() {
    struct Tenant;
    impl SessionKey for Tenant {
        fn keys(&self, event: &Event<'_>, found: &mut dyn FnMut(&str)) {
            event.path().and_then(|path| path.split('/').nth(1)).into_iter().for_each(found);
        }
    }
    impl ActivityNamer for Tenant {
        fn name(&self, event: &Event<'_>, name: &mut String) {
            *name = event.field("kind").unwrap_or_default().to_uppercase();
        }
        fn fields(&self) -> Vec<String> {
            vec!["kind".into()]
        }
    }
    let reader = Reader::default().session_key(Tenant).activity_namer(Tenant);
    let log =
        reader.read([Input::bytes("log", "path,kind\n/x/1,a\n/y/1,b\n/x/2,\n/x/3,c\n")]).unwrap();
    assert_eq!(sessions(&log), ["A, C", "B"]);
}

#[test]
fn a_namer_sees_every_role_and_header() {
    struct Outcome;
    impl ActivityNamer for Outcome {
        fn name(&self, event: &Event<'_>, name: &mut String) {
            let (user, language) =
                (event.role(trace_core::Role::User), event.header("accept-language"));
            *name = format!("{:?} {user:?} {language:?}", event.status());
        }
    }
    let log = Input::bytes("log", "session,path,status,user,http_accept_language\ns,/a,404,u,de\n");
    let log = Reader::default().activity_namer(Outcome).read([log]).unwrap();
    assert_eq!(sessions(&log), [r#"Some(404) Some("u") Some("de")"#]);
}

#[test]
fn detail_comes_back_for_chosen_sessions_and_debug_shows_none_of_it() {
    let record = |session: &str| json!({"method": "POST", "url": "https://h/login?pin=hush", "headers": {"X-Session-Id": session, "Authorization": "Bearer hush"}, "body": {"password": "hush", "who": session}});
    let log = read(lines(["hush-a", "hush-b"].map(record)));
    let second = log.sessions().nth(1).unwrap().0;
    let recordings = log.recordings(&[second]).unwrap();
    let exchange = recordings[0].steps[0].exchange.as_ref().unwrap();
    assert_eq!(exchange.request.body.text(), r#"{"password":"hush","who":"hush-b"}"#);
    assert_eq!(recordings[0].marker.as_ref().unwrap().to_string(), "header:x-session-id");
    let shown = format!(
        "{log:?} {recordings:?} {:?} {:?} {}",
        exchange.request,
        trace_core::values::of_request(exchange),
        json!(log.variants())
    );
    assert!(!shown.contains("hush"), "{shown}");
}

#[test]
fn a_quiet_file_of_a_series_is_read_as_the_busy_ones_are() {
    let hour = |hour: u32, clients: u32, events: u32| {
        let line = |event| {
            format!(
                r#"10.0.{hour}.{} - - [31/Jan/2026:{hour}:00:00 +0000] "GET /a HTTP/1.1" 200 1"#,
                event % clients
            )
        };
        Input::bytes(format!("{hour}.log"), lines((0..events).map(line)))
    };
    let other_kind = Input::bytes("other.log", r#"{"visit": "v", "url": "/a"}"#);
    let log = Reader::default()
        .read([hour(10, 1, 12), hour(11, 5, 40), other_kind, hour(12, 1, 12)])
        .unwrap();
    assert_eq!((log.variants().events(), log.variants().sessions()), (65, 8));
    assert_eq!(log.summary().logs[0].name, "10.log");
}

#[test]
fn a_path_that_a_response_only_mentions_makes_no_route_a_parameter() {
    let record = |(url, path): (&str, &str)| json!({"session": "s", "method": "POST", "url": url, "status": 200, "response": {"path": path}});
    let log = read(lines(
        [("/auth/token/create", "auth/token/create"), ("/auth/ldap/login", "auth/ldap/login")]
            .map(record),
    ));
    assert_eq!(sessions(&log), ["POST /auth/token/create, POST /auth/ldap/login"]);
}

#[test]
fn among_ids_at_the_root_an_unclear_name_is_one_if_it_leads_where_they_do() {
    let paths = (1000..1009)
        .map(|number| format!("/logs-{number}/_doc"))
        .chain(["/logs-7/_doc".into(), "/oauth2/token".into()]);
    let log = read(lines(paths.map(|path| json!({"session": "s", "method": "GET", "url": path}))));
    assert_eq!(log.variants().activities(), ["GET /oauth2/token", "GET /{id}/_doc"]);
}

#[test]
fn the_user_of_an_access_log_is_no_route_and_a_role_only_among_users() {
    let line = |(user, path): (&str, &str)| {
        format!(r#"10.0.0.1 - {user} [31/Jan/2026:10:00:00 +0000] "GET {path} HTTP/1.1" 200 1"#)
    };
    let requests = [
        ("marlow", "/marlow/files"),
        ("admin", "/admin/jobs"),
        ("admin", "/users/admin"),
        ("-", "/-/ping-me"),
    ];
    assert_eq!(
        sessions(&read_with("session.keys = ['client']", requests.map(line).join("\n")).unwrap()),
        ["GET /{id}/files, GET /admin/jobs, GET /users/{id}, GET /-/ping-me"]
    );
}
