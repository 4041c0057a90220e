//! Which values are linked, and which are left alone.

use serde_json::json;
use testgen_postman::plan::{Definition, Need, TimeFormat};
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
        (plan.variables.len(), plan.variables[0].need, &*plan.variables[0].default),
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
    let links = crate::links(&plan, 0, 1);
    assert_eq!(links[0].clone(), ("POST /issues json:/number".into(), "names-agree"));
    assert_eq!(
        links[1].clone(),
        ("POST /issues json:/queue/ticket".into(), "equal-in-most-sessions")
    );
}

#[test]
fn ids_that_each_parent_counts_afresh_stay_with_their_parent() {
    let plan = plan(&[session([
        call("POST /projects/7/issues 201").answers(json!({"id": 1})),
        call("POST /projects/8/issues 201").answers(json!({"id": 1})),
        call("GET /projects/7/issues/1 200"),
    ])]);
    assert_eq!(crate::capturing(&plan.tests[0]), [0]);
}

#[test]
fn a_stale_etag_stays_stale() {
    let plan = plan(&[session([
        call("GET /a 200").gives("ETag", "\"1\""),
        call("GET /b 200").gives("ETag", "\"1\""),
        call("PUT /a 200").header("If-Match", "\"1\"").gives("ETag", "\"2\""),
        call("PUT /a 412").header("If-Match", "\"1\""),
    ])]);
    assert_eq!(crate::capturing(&plan.tests[0]), [0]);
}

#[test]
fn times_near_the_recording_stay_relative() {
    let plan = plan(&[session([call("POST /events?since=1769853000 200")
        .json(json!({"at": "2026-02-03T09:30:00+01:00", "born": "1980-05-01"}))])]);
    assert_eq!(
        requests(&plan.tests[0]),
        [r#"POST /events?since=<time> {"at":"<time_2>T09:30:00+01:00","born":"<born>"}"#]
    );
    let definitions: Vec<_> = plan.tests[0].definitions.values().collect();
    assert_eq!(
        definitions,
        [
            &Definition::Private("1990-01-01".into()),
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
    assert_eq!(Planner::new(config).plan(&sessions).unwrap().variables[0].name, "target_post");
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
        "GET /b?ref=<ref>&y=<x>&z=<x>"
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
    assert_eq!(
        plan(&sessions[..2]).tests.iter().map(|test| test.id.clone()).collect::<Vec<_>>(),
        ["post-a-cf1309", "post-a-cf1309-2"]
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
fn a_long_id_of_existing_data_is_one_variable_under_any_route() {
    let steps = ["encrypt", "decrypt"].map(|verb| call(&format!("POST /{verb}/3f9c2a7e01 200")));
    assert_eq!(plan(&[session(steps)]).variables.len(), 1);
}

#[test]
fn an_id_is_linked_inside_an_address_of_any_scheme() {
    for address in
        ["runs:/ID/model", "s3://ID/a.txt", "arn:ID:thing/a", "https://localhost/ID/a", "ID/a"]
    {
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
    assert!(crate::links(&plan, 0, 1).is_empty());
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

#[test]
fn an_id_is_linked_wherever_it_shares_its_place() {
    let create = |id: u32| {
        call("POST /issues.json 201").answers(json!({"issue": {"id": id, "file": "5f3a9c1e77"}}))
    };
    for (used, sent) in [
        ("/issues/12.json", "/issues/<issue_id>.json"),
        ("/issues/12:close", "/issues/<issue_id>:close"),
        ("/issues/12,13", "/issues/<issue_id>,<issue_id_2>"),
        (
            "/list?issue_ids=12,13&sizes=12,13",
            "/list?issue_ids=<issue_id>,<issue_id_2>&sizes=<sizes>",
        ),
        ("/Issues(12)", "/Issues(<issue_id>)"),
        ("/list?issue_id=eq.12&size=eq.12", "/list?issue_id=eq.<issue_id>&size=<size>"),
        (
            "/list?filter=issue_id%20eq%2012%20or%2013",
            "/list?filter=issue_id%20eq%20<issue_id>%20or%2013",
        ),
        ("/ask?q=issue(id:12,size:13)", "/ask?q=issue(id:<issue_id>,size:13)"),
        (
            "/list?issue=!(12)&issue_id=in.(13)",
            "/list?issue=!(<issue_id>)&issue_id=in.(<issue_id_2>)",
        ),
        ("/thumbs/5f3a9c1e77.png", "/thumbs/<file>.png"),
        ("/users/12.json", "/users/<user_id>.json"),
    ] {
        let mut read = call(&format!("GET {used} 200"));
        if !used.contains(['?', 'j', '(']) {
            read = read.route(&format!("{}/{{id}}", used.rsplit_once('/').unwrap().0));
        }
        let plan = plan(&[session([create(12), create(13), read])]);
        assert_eq!(requests(&plan.tests[0])[2], format!("GET {sent}"));
    }
}

#[test]
fn an_id_before_a_format_is_set_up_and_borrowed_like_any_other() {
    let create = call("POST /issues.json 201").answers(json!({"id": 4}));
    let expected = ["POST /issues.json", "GET /issues/<issue_id>.json"];
    let read = call("GET /issues/4.json 200");
    let sessions = [session([create.clone()]), session_at(RECORDED_AT + 1, [read.clone()])];
    assert_eq!(requests(&plan(&sessions).tests[1]), expected);

    let logged = [session([call("GET /issues/77.json 200").bare()])];
    for donor in [session([create.clone()]), session([create, read])] {
        let plan = Planner::default().donors(&[donor]).plan(&logged).unwrap();
        assert_eq!(requests(&plan.tests[0]), expected);
    }
}

#[test]
fn a_session_is_not_its_own_set_up() {
    let create = call("POST /files 200").json(json!({"tag": "5f3a9c1e77"}));
    let mut steps =
        session([create.answers(json!({"key": "5f3a9c1e77"})), call("GET /files/5f3a9c1e77 200")]);
    steps.steps[1].time = Some(RECORDED_AT + 1);
    assert_eq!(plan(&[steps]).tests[0].steps.len(), 2);
}

#[test]
fn an_id_comes_from_a_link_in_a_page_unless_a_write_gave_it() {
    let page =
        call("GET /home 200").answers_text("text/html", r#"<a href="/users/3"><a href="/news/3">"#);
    let source = |steps: Vec<_>| {
        let plan =
            plan(&[session(steps.into_iter().chain([page.clone(), call("GET /news/3 200")]))]);
        crate::links(&plan, 0, plan.tests[0].steps.len() - 1).remove(0).0
    };
    assert_eq!(source(vec![]), "GET /home link:news");
    assert_eq!(
        source(vec![call("POST /news 302").gives("Location", "/news/3")]),
        "POST /news header:location"
    );
}

#[test]
fn a_random_id_is_linked_as_a_key_with_or_without_digits() {
    for id in ["cyYXjAssiV", "cy7Xj4ssiV"] {
        let steps = [
            call("POST /users 201").answers(json!({"id": id})),
            call("POST /lists 201").json(json!({id: true})),
        ];
        assert_eq!(
            requests(&plan(&[session(steps)]).tests[0])[1],
            r#"POST /lists {"<user_id>":true}"#
        );
    }
}

#[test]
fn an_id_that_comes_back_inside_an_object_was_not_issued_there() {
    let issue = call("POST /issues 201")
        .json(json!({"milestone": 3}))
        .answers(json!({"milestone": {"id": 3}}));
    let plan = plan(&[session([
        call("POST /milestones 201").answers(json!({"id": 3})),
        issue.clone(),
        issue,
    ])]);
    assert_eq!(crate::capturing(&plan.tests[0]), [0]);
}
