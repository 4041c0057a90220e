//! Requests of which only the line is known borrow the rest.

use serde_json::json;
use testgen_postman::plan::{Check, Need};
use testgen_postman::trace_core::{Recording, Step};
use testgen_postman::{Example, PlanError, Planner};

use crate::{Recorded, call, plan, requests, session};

fn donor() -> [Recording; 1] {
    let signed = |step: Recorded| step.header("Authorization", "Bearer t0ken-k9Xq27LmZ0");
    [session([
        call("POST /login 200")
            .json(json!({"password": "hush"}))
            .answers(json!({"token": "t0ken-k9Xq27LmZ0"})),
        signed(call("POST /lists 201")).json(json!({"title": "a"})).answers(json!({"id": 3})),
        signed(call("GET /lists/3 200")),
    ])]
}

#[test]
fn an_access_log_borrows_login_bodies_and_links() {
    let logged = [
        "POST /lists 201",
        "GET /lists/70 200",
        "POST /lists 201",
        "GET /lists/71 200",
        "DELETE /lists/70 204",
    ];
    let donors = donor();
    let plan = Planner::default()
        .donors(&donors)
        .plan(&[session(logged.map(|line| call(line).bare()))])
        .unwrap();
    let signed = " Authorization: Bearer <token>";
    assert_eq!(
        requests(&plan.tests[0]),
        [
            r#"POST /login {"password":"<password>"}"#.to_owned(),
            format!(r#"POST /lists{signed} {{"title":"a"}}"#),
            format!("GET /lists/<list_id>{signed}"),
            format!(r#"POST /lists{signed} {{"title":"a"}}"#),
            format!("GET /lists/<list_id_2>{signed}"),
            format!("DELETE /lists/<list_id>{signed}"),
        ]
    );
    assert!(plan.tests[0].steps[0].is_set_up);
}

#[test]
fn a_sequence_that_nobody_recorded_gets_its_prerequisites() {
    let (donors, sequence) = (
        donor(),
        Recording::new(["DELETE /lists/{listId}", "GET /lists/{listId}"].map(Step::named).into()),
    );
    let plan = Planner::default().context(&donors).plan([&sequence]).unwrap();
    let steps = &plan.tests[0].steps;
    assert_eq!(
        steps.iter().map(|step| step.name.as_str()).collect::<Vec<_>>(),
        ["POST /login", "POST /lists", "DELETE /lists/{listId}", "GET /lists/{listId}"]
    );
    assert_eq!(
        (&steps[2].request.path, &steps[3].checks[..]),
        (&steps[3].request.path, &[Check::Status(vec![403, 404, 410])][..])
    );
}

#[test]
fn examples_are_the_last_resort_and_a_missing_body_is_said_to_be_missing() {
    let sessions =
        [session(["POST /v1/pets 201", "GET /v1/pets/5 200"].map(|line| call(line).bare()))];
    let example = Example {
        operation: "POST /pets".into(),
        request: r#"{"legs":4}"#.into(),
        status: Some(201),
        response: r#"{"id":1}"#.into(),
    };
    let with_example = Planner::default().examples([example]).plan(&sessions).unwrap();
    assert_eq!(
        requests(&with_example.tests[0]),
        [r#"POST /v1/pets {"legs":4}"#, "GET /v1/pets/<pet_id>"]
    );

    let without = plan(&sessions);
    assert_eq!(
        without.variables.iter().map(|variable| variable.need).collect::<Vec<_>>(),
        [Need::Body, Need::ExistingData]
    );
    assert!(without.todo().contains("post_pet_body"));
}

#[test]
fn steps_that_are_no_requests_are_refused() {
    assert_eq!(
        Planner::default().plan(&[Recording::new(vec![Step::named("scan")])]),
        Err(PlanError::NoRequests)
    );
}

#[test]
fn a_step_that_needs_its_own_kind_is_not_added_without_end() {
    let copy = |from: &str, to: &str| {
        call(&format!("POST /users/{from}/copy 201")).gives("Location", &format!("/users/{to}"))
    };
    let donors = [session([copy("7f1a9c21", "7f3a9c21"), copy("7f3a9c21", "7f5a9c21")])];
    let logged = [session([call("DELETE /users/12345678 204").bare()])];
    let plan = Planner::default().donors(&donors).plan(&logged).unwrap();
    assert_eq!(plan.tests[0].steps.len(), 2);
}
