//! Which values are linked, and which are left alone.

use serde_json::json;
use testgen_postman::plan::{Definition, Evidence, Need, TimeFormat};
use testgen_postman::{Config, Planner, Postman, Proposal};

use crate::{RECORDED_AT, call, plan, requests, session, session_at};

#[test]
fn small_numbers_link_only_where_the_names_agree() {
    let plan = plan(&[session([
        call("POST /api/v1/posts 201")
            .json(json!({"title": "v1", "stars": 1}))
            .answers(json!({"id": 1, "title": "v1", "stars": 1})),
        call("POST /api/v1/comments 201")
            .json(json!({"postId": 1, "userId": 1, "likes": 1}))
            .answers(json!({"id": 1})),
        call("GET /api/v1/posts/1/comments/1?page=1 200"),
        call("GET /api/v1/users/1 200"),
    ])]);
    assert_eq!(
        requests(&plan.tests[0])[1..],
        [
            r#"POST /api/v1/comments {"likes":1,"postId":<post_id>,"userId":<user_id>}"#,
            "GET /api/v1/posts/<post_id>/comments/<comment_id>?page=1",
            "GET /api/v1/users/<user_id>",
        ]
    );
    assert_eq!(
        (plan.variables.len(), plan.variables[0].need, plan.variables[0].recorded()),
        (1, Need::ExistingData, "1")
    );
}

#[test]
fn a_vote_settles_between_an_id_and_a_number_and_under_unknown_names() {
    let visit = |id: u32, number: u32| {
        session([
            call("POST /issues 201")
                .answers(json!({"id": id, "number": number, "queue": {"ticket": id + 50}})),
            call(&format!("POST /issues/{number}/close 200")).json(json!({"slip": id + 50})),
        ])
    };
    let plan = plan(&[visit(1, 1), visit(2, 1), visit(3, 2), visit(4, 1), visit(5, 2)]);
    let links = &plan.tests[0].steps[1].links;
    assert_eq!(
        (links[0].from.to_string(), links[0].evidence),
        ("POST /issues json:/number".into(), Evidence::Names)
    );
    assert_eq!(
        (links[1].from.to_string(), links[1].evidence),
        ("POST /issues json:/queue/ticket".into(), Evidence::Vote(5, 5))
    );
}

#[test]
fn ids_that_each_parent_counts_afresh_stay_with_their_parent() {
    let plan = plan(&[session([
        call("POST /projects/7/issues 201").answers(json!({"id": 1})),
        call("POST /projects/8/issues 201").answers(json!({"id": 1})),
        call("GET /projects/7/issues/1 200"),
    ])]);
    assert_eq!(plan.tests[0].steps[2].links[0].step, 0);
}

#[test]
fn a_stale_etag_stays_stale() {
    let plan = plan(&[session([
        call("GET /a 200").gives("ETag", "\"1\""),
        call("GET /b 200").gives("ETag", "\"1\""),
        call("PUT /a 200").header("If-Match", "\"1\"").gives("ETag", "\"2\""),
        call("PUT /a 412").header("If-Match", "\"1\""),
    ])]);
    assert_eq!([2, 3].map(|step| plan.tests[0].steps[step].links[0].step), [0, 0]);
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
fn times_near_the_recording_stay_relative() {
    let plan = plan(&[session([call("POST /events?since=1769853000 200")
        .json(json!({"at": "2026-02-03T09:30:00+01:00", "born": "1980-05-01"}))])]);
    assert_eq!(
        requests(&plan.tests[0]),
        [r#"POST /events?since=<time> {"at":"<time_2>T09:30:00+01:00","born":"1980-05-01"}"#]
    );
    let definitions: Vec<_> = plan.tests[0].definitions.values().collect();
    assert_eq!(
        definitions,
        [
            &Definition::Time(-600_000, TimeFormat::Seconds),
            &Definition::Time(3 * 86_400_000, TimeFormat::Date)
        ]
    );
}

#[test]
fn what_another_session_created_is_set_up_first() {
    let author = session([
        call("POST /blogs 201").answers(json!({"id": 4})),
        call("GET /news 200"),
        call("POST /blogs/4/posts 201").answers(json!({"id": 9})),
    ]);
    let sessions = [author, session_at(RECORDED_AT + 1, [call("DELETE /posts/9 204")])];
    assert_eq!(
        requests(&plan(&sessions).tests[1]),
        ["POST /blogs", "POST /blogs/<blog_id>/posts", "DELETE /posts/<post_id>"]
    );

    let mut config = Config::default();
    config.set_up = false;
    assert_eq!(Planner::new(config).plan(&sessions).unwrap().variables[0].name, "post_id");
}

#[test]
fn users_add_and_forbid_links() {
    let sessions = [session([
        call("POST /a 201").answers(json!({"id": "k9Xq27LmZ0", "x": 3})),
        call("GET /b?ref=k9Xq27LmZ0&y=4&z=3 200"),
    ])];
    let config = json!({"add": [{"from": "POST /a json:/x", "to": "* query:y"}], "forbid": [{"from": "* json:/id", "to": "GET /b query:ref"}]});
    let planner = Planner::new(serde_json::from_value(config).unwrap())
        .rule(|link: &Proposal<'_>| (link.to.1.name() == "z").then_some(true));
    assert_eq!(
        requests(&planner.plan(&sessions).unwrap().tests[0])[1],
        "GET /b?ref=k9Xq27LmZ0&y=<x>&z=<x>"
    );
    assert!(
        serde_json::from_value::<Config>(
            json!({"add": [{"from": "POST /a id", "to": "* query:y"}]})
        )
        .is_err()
    );
}

#[test]
fn tests_have_unique_ids_and_the_same_bytes_on_any_number_of_threads() {
    let visit = |id: u32| {
        session([
            call("POST /a 201")
                .header("X-Api-Key", &format!("key-{id}"))
                .answers(json!({"id": id})),
            call(&format!("GET /a/{id} 200")),
        ])
    };
    let sessions: Vec<_> = (0..40).map(visit).collect();
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| Postman::default().collection(&plan(&sessions)))
    };
    assert_eq!(on(1), on(3));
    let id = sessions[0].variant_id();
    assert_eq!(
        plan(&sessions[..2]).tests.iter().map(|test| test.name.clone()).collect::<Vec<_>>(),
        [format!("{id} post a, get a"), format!("{id}-2 post a, get a")]
    );
}

#[test]
fn other_hosts_are_left_out_and_listed() {
    let own = || call("GET https://shop.example/a 200").header("Referer", "https://shop.example/b");
    let plan = plan(&[session([own(), call("POST https://ads.example/track 200"), own()])]);
    assert_eq!(requests(&plan.tests[0]), ["GET /a Referer: <origin>/b"; 2]);
    assert!(plan.todo().contains("https://ads.example"));
    assert!(!Postman::default().collection(&plan).contains(".example"));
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
fn a_long_id_of_existing_data_is_one_variable_under_any_route() {
    let steps = ["encrypt", "decrypt"].map(|verb| call(&format!("POST /{verb}/3f9c2a7e01 200")));
    assert_eq!(plan(&[session(steps)]).variables.len(), 1);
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
fn an_id_is_linked_inside_an_address_of_any_scheme() {
    for address in [
        "runs:/ID/model",
        "s3://ID/a.txt",
        "arn:aws:x:ID:thing/a",
        "https://h.example/ID/a",
        "ID/a",
    ] {
        let plan = plan(&[session([
            call("POST /runs 201").answers(json!({"id": "5f3a9c1e77"})),
            call("POST /models 200").json(json!({"source": address.replace("ID", "5f3a9c1e77")})),
        ])]);
        assert!(
            requests(&plan.tests[0])[1].contains(&address.replace("ID", "<run_id>")),
            "{address}"
        );
    }
}

#[test]
fn words_that_somebody_else_typed_into_a_list_are_not_linked() {
    let plan = plan(&[session([
        call("GET /notes 200").answers(json!([{"name": "release notes, part 1"}])),
        call("POST /notes 200")
            .json(json!({"label": "release notes, part 1", "name": "release notes, part 1"})),
    ])]);
    assert!(plan.tests[0].steps[1].links.is_empty());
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
fn a_parent_that_a_location_repeats_was_not_created_there() {
    let add = |time| {
        session_at(
            time,
            [call("POST /5f3a9c1e77/docs 201").gives("Location", "/5f3a9c1e77/docs/8")],
        )
    };
    assert!(plan(&[add(1), add(2)]).tests.iter().all(|test| test.steps.len() == 1));
}
