//! Which names are made unique in each run, and which refer to what exists.

use serde_json::{Value, json};
use testgen_postman::Planner;
use testgen_postman::trace_core::Recording;

use crate::{call, plan, requests, session, session_at};

fn is_unique(sessions: &[Recording]) -> bool {
    requests(&plan(sessions).tests[0])[0].contains("<unique>")
}

/// Writes the body, and then asks for `billing` below a route.
fn writes_and_reads(write: &str, body: Value, read: &str) -> Recording {
    let route = |path: &str| path.replace("/7", "/{id}").replace("billing", "{id}");
    let path = write.split(' ').nth(1).unwrap();
    session([
        call(write).route(&route(path)).json(body),
        call(&format!("GET {read} 200")).route(&route(read)),
    ])
}

#[test]
fn a_chosen_name_is_unique_in_every_use_and_a_duplicate_stays_one() {
    let create = |status| {
        call(&format!("POST /tags {status}")).json(json!({"name": "work", "kind": "work"}))
    };
    let plan = plan(&[session([
        call("GET /tags/work 404").route("/tags/{id}"),
        create(201),
        create(409),
        call("GET /notes?tag=work 200"),
    ])]);
    let post = r#"POST /tags {"kind":"work","name":"work<unique>"}"#;
    assert_eq!(
        requests(&plan.tests[0]),
        ["GET /tags/work<unique>", post, post, "GET /notes?tag=work<unique>"]
    );
}

#[test]
fn a_login_or_a_search_chooses_no_name() {
    let plan = plan(&[session([
        call("POST /login 200")
            .json(json!({"username": "ann", "password": "p"}))
            .answers(json!({"username": "ann"})),
        call("POST /search 200").json(json!({"name": "tea"})).answers(json!({"name": "tea"})),
    ])]);
    assert_eq!(
        requests(&plan.tests[0]),
        [
            r#"POST /login {"password":"<password>","username":"<username>"}"#,
            r#"POST /search {"name":"tea"}"#
        ]
    );
}

#[test]
fn a_name_in_the_path_is_new_only_where_the_recording_shows_it() {
    let write = |version: u32| {
        call("POST /data/billing-7 200")
            .route("/data/{id}")
            .json(json!({}))
            .answers(json!({"version": version}))
    };
    let missing = call("GET /data/billing-7 404").route("/data/{id}");
    for (steps, is_new) in [
        (vec![write(1), write(2)], true),
        (vec![missing.clone(), write(7)], true),
        (vec![missing, call("PUT /data/billing-7 204").route("/data/{id}")], false),
        (vec![write(7).header("If-None-Match", "*")], true),
        // A version that never moves is that of a schema.
        (vec![write(1), write(1)], false),
        (vec![write(2), write(3)], false),
    ] {
        let sent = requests(&plan(&[session(steps)]).tests[0]);
        assert!(
            sent.iter().all(|request| request.contains("billing-7<unique>") == is_new),
            "{sent:?}"
        );
    }
}

#[test]
fn a_name_is_new_where_the_answer_is_only_the_id_of_its_thing() {
    for (answer, is_new) in [("experiment_id", true), ("id", true), ("request_id", false)] {
        let create = call("POST /experiments/create 200")
            .json(json!({"name": "first"}))
            .answers(json!({answer: "8"}));
        assert_eq!(
            requests(&plan(&[session([create])]).tests[0])[0].contains("first<unique>"),
            is_new,
            "{answer}"
        );
    }
}

#[test]
fn a_write_that_only_ever_creates_does_so_in_every_session() {
    let at = |method: &str, name: &str, status: u16| {
        call(&format!("{method} /{name} {status}")).route("/{id}").json(json!({}))
    };
    let looked_first = session([at("HEAD", "logs-1", 404), at("PUT", "logs-1", 200)]);
    let updated = session([at("GET", "logs-2", 200), at("PUT", "logs-2", 200)]);
    let plain = session([at("PUT", "logs-3", 200)]);
    assert_eq!(
        requests(&plan(&[plain.clone(), looked_first.clone()]).tests[0]),
        ["PUT /logs-3<unique> {}"]
    );
    let known_to_others = session([at("GET", "logs-3", 200)]);
    assert_eq!(
        requests(&plan(&[plain.clone(), looked_first.clone(), known_to_others]).tests[0]),
        ["PUT /<id> {}"]
    );
    assert_eq!(requests(&plan(&[plain, looked_first, updated]).tests[0]), ["PUT /<id> {}"]);
}

#[test]
fn a_name_is_new_in_any_letter_case() {
    for field in ["name", "Name", "NAME", "policyName", "policy_alias_name"] {
        let create = call("PUT /policy 200").json(json!({field: "billing"}));
        assert!(is_unique(&[session([create.answers(json!({field: "billing"}))])]), "{field}");
    }
}

#[test]
fn a_name_that_is_then_read_below_its_list_is_new_and_a_member_is_not() {
    for (write, body, read, is_new) in [
        ("POST /tenants 200", json!({"name": "billing"}), "/tenants/billing", true),
        ("POST /indexes 202", json!({"uid": "billing"}), "/indexes/billing", true),
        ("POST /tags 200", json!([{"name": "billing"}]), "/tags/billing", true),
        ("POST /users 201", json!({"usernames": ["billing"]}), "/users/billing", true),
        ("PUT /lists/7 200", json!({"new_name": "billing"}), "/lists/billing", true),
        ("POST /reports 200", json!({"name": "billing"}), "/tenants/billing", false),
        ("POST /cart 200", json!({"id": "billing"}), "/cart/billing", false),
        (
            "POST /teams/7/members 200",
            json!({"username": "billing"}),
            "/teams/7/members/billing",
            false,
        ),
    ] {
        let sessions = [writes_and_reads(write, body, read)];
        assert_eq!(is_unique(&sessions), is_new, "{write}");
        assert_eq!(requests(&plan(&sessions).tests[0])[1].contains("<unique>"), is_new, "{write}");
    }
}

#[test]
fn what_one_session_shows_of_a_field_holds_for_the_others() {
    let unused = session([call("POST /tenants 200").json(json!({"name": "other"}))]);
    let used =
        writes_and_reads("POST /tenants 200", json!({"name": "billing"}), "/tenants/billing");
    assert!(!is_unique(std::slice::from_ref(&unused)));
    assert!(is_unique(&[unused, used]));
}

#[test]
fn an_update_that_repeats_its_name_keeps_it() {
    let name = json!({"name": "billing"});
    let update = call("PUT /teams/billing 200").route("/teams/{id}").json(name.clone());
    assert!(!is_unique(&[session([update.answers(name)])]));
}

#[test]
fn a_201_creates_the_last_segment_unless_it_may_be_a_folder() {
    for (method, answered, is_new) in
        [("MKCOL", "", true), ("POST", "billing", true), ("POST", "Untitled", false)]
    {
        let create = call(&format!("{method} /d/billing 201")).route("/d/{id}");
        assert_eq!(is_unique(&[session([create.answers(json!({"name": answered}))])]), is_new);
    }
}

#[test]
fn a_chosen_name_is_followed_into_a_part_of_a_segment() {
    let create = call("POST /rooms 201").json(json!({"alias": "lobby"}));
    let read = call("GET /find/%23lobby:chat 200").route("/find/{id}");
    assert_eq!(
        requests(&plan(&[session([create, read])]).tests[0])[1],
        "GET /find/%23lobby<unique>:chat"
    );
}

#[test]
fn settings_overrule_the_evidence_and_a_misspelt_one_is_reported() {
    let body = json!({"name": "billing", "nodes": [{"id": "first"}]});
    let sessions = [session([call("POST /flows 201").json(body)])];
    let config = json!({"unique": ["POST /flows json:/nodes/*/id", "POST /flow json:/x"], "keep": ["* json:/name"]});
    let plan = Planner::new(serde_json::from_value(config).unwrap()).plan(&sessions).unwrap();
    assert_eq!(
        requests(&plan.tests[0]),
        [r#"POST /flows {"name":"billing","nodes":[{"id":"first<unique>"}]}"#]
    );
    assert_eq!(
        Vec::from_iter(plan.notes.keys()),
        ["the settings name POST /flow json:/x, which no request has"]
    );
}

#[test]
fn a_put_creates_where_session_after_session_brings_a_name_of_its_own() {
    let put = |path: String| {
        call(&format!("PUT {path} 200"))
            .route(&format!("/{}/{{id}}", path.split('/').nth(1).unwrap()))
            .json(json!({}))
    };
    let many = |start: &str, count| {
        Vec::from_iter((0..count).map(|n| session([put(format!("{start}{n}"))])))
    };
    assert!(is_unique(&many("/buckets/logs-", 5)));
    assert!(!is_unique(&many("/buckets/logs-", 4)));
    assert!(!is_unique(&many("/members/person-", 5)));
    assert!(plan(&many("/buckets/", 5)).variables.len() == 5);
    let unanswered = |n| session([call("POST /buckets 201"), put(format!("/buckets/logs-{n}"))]);
    assert!(!format!("{:?}", plan(&[1, 2, 3, 4, 5].map(unanswered)).tests).contains("unique"));
    let looked_first = session([call("GET /find?name=old 200"), put("/buckets/old".into())]);
    assert!(!is_unique(&[many("/buckets/logs-", 5), vec![looked_first]].concat()));
}

#[test]
fn a_name_may_repeat_only_where_one_parent_took_it_twice() {
    let add = |parent, time| {
        session_at(
            time,
            [call(&format!("POST /spaces/{parent}/maps 201")).json(json!({"name": "config"}))],
        )
    };
    assert!(is_unique(&[add(1, 1), add(2, 2)]));
    assert!(!is_unique(&[add(1, 1), add(1, 2)]));
}

#[test]
fn a_form_with_one_password_logs_in_and_any_other_is_stored() {
    for (rest, is_new) in [("", true), ("&password=p", false), ("&password1=p&password2=p", true)] {
        let form = call("POST /start 302")
            .body("application/x-www-form-urlencoded", format!("identifier=billing{rest}"));
        assert_eq!(is_unique(&[session([form])]), is_new, "{rest}");
    }
}
