//! A test changes only what it created.

use serde_json::{Value, json};
use testgen_postman::plan::{Landmark, Need, Plan};
use testgen_postman::trace_core::Recording;
use testgen_postman::{Planner, Postman};

use crate::{Recorded, call, requests, session};

const FORM: &str = "application/x-www-form-urlencoded";

fn plan(sessions: &[Recording]) -> Plan {
    Planner::default().plan(sessions).unwrap()
}

fn targets(plan: &Plan) -> usize {
    plan.variables.iter().filter(|variable| variable.need == Need::Target).count()
}

fn rpc(method: &str, params: Value) -> Recorded {
    call("POST /rpc 200")
        .json(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

fn graphql(query: &str, variables: Value) -> Recorded {
    call("POST /graphql 200").json(json!({"query": query, "variables": variables}))
}

/// The ways in which APIs change or delete customer 72.
fn changes() -> Vec<Recorded> {
    let mut changes = Vec::new();
    for status in [200, 403, 404, 409] {
        let at = |line: &str| call(&format!("{line} {status}"));
        changes.extend([
            at("DELETE /customers/72"),
            at("PUT /customers/72").json(json!({"active": false})),
            at("PATCH /customers/72.json").route("/customers/{id}.json"),
            at("POST /customers/72").body(FORM, "_method=delete"),
            at("POST /customers/72/anonymize"),
            at("GET /customers/72/delete"),
            at("DELETE /customers?id=72"),
            at("PUT /customers").json(json!({"id": 72, "active": false})),
            at("POST /customers/bulk-delete").json(json!({"ids": [72]})),
            at("POST /deleteCustomer").json(json!({"customerId": 72})),
        ]);
    }
    changes.extend([
        call("POST /customers/72/refunds 201"),
        call("GET /index.php?action=delete&customer_id=72 200"),
        call("POST /anonymize 200").body(FORM, "customer_id=72"),
        call("POST /soap 200")
            .body("text/xml", "<DeleteCustomer><customerId>72</customerId></DeleteCustomer>"),
        rpc("customer.remove", json!({"id": 72})),
        rpc("removeCustomer", json!([72])),
        graphql("mutation { deleteCustomer(id: 72) { ok } }", json!({})),
        graphql("mutation M($id: ID!) { deleteCustomer(id: $id) { ok } }", json!({"id": 72})),
    ]);
    changes
}

/// The ways in which a session learns of customer 72 without creating it.
fn sightings() -> Vec<Vec<Recorded>> {
    let list = json!([{"id": 71, "name": "first"}, {"id": 72, "name": "second"}]);
    vec![
        vec![],
        vec![call("GET /customers 200").answers(list.clone())],
        vec![call("POST /customers/search 200").answers(list)],
        vec![call("GET /customers/latest 200").answers(json!({"id": 72}))],
        vec![call("POST /customers/lookup 200").answers(json!({"id": 72}))],
        vec![call("POST /login 200").answers(json!({"customer": {"id": 72}}))],
        vec![call("POST /orders 201").answers(json!({"id": 5, "customer_id": 72}))],
        vec![call("POST /orders 201").answers(json!({"id": 5, "customer": {"id": 72}}))],
        vec![
            call("GET /customers 200")
                .answers_text("text/html", r#"<a href="/customers/72">x</a>"#),
        ],
    ]
}

#[test]
fn what_existed_before_is_changed_only_once_a_person_names_it() {
    for (before, change) in
        sightings().iter().flat_map(|seen| changes().into_iter().map(move |one| (seen, one)))
    {
        let plan = plan(&[session(before.iter().cloned().chain([change]))]);
        let sent = requests(&plan.tests[0]).pop().unwrap();
        assert!(
            sent.contains("<target_") && !sent.contains("72"),
            "{:?}",
            requests(&plan.tests[0])
        );
        assert!(!Postman::default().secrets(&plan).contains("72"), "{sent}");
        assert_eq!(plan.summary().awaiting_targets, 1);
    }
}

#[test]
fn what_the_test_created_is_changed_freely() {
    for change in changes() {
        let created = call("POST /customers 201").answers(json!({"id": 72}));
        let plan = plan(&[session([created, change])]);
        let sent = requests(&plan.tests[0]).pop().unwrap();
        assert!(sent.contains("<customer_id") && targets(&plan) == 0, "{sent}");
    }
}

#[test]
fn set_up_creates_a_thing_in_place_of_one_that_existed() {
    let shown = session([call("POST /customers 201").answers(json!({"id": 88}))]);
    for change in changes().into_iter().filter(|change| change.0.status != Some(404)) {
        let plan = plan(&[session([call("GET /customers/72 200"), change]), shown.clone()]);
        let sent = requests(&plan.tests[0]);
        assert_eq!(sent[..2], ["POST /customers", "GET /customers/<customer_id>"], "{sent:?}");
        assert!(
            sent[2].contains("<customer_id>")
                && plan.tests[0].steps[0].role.label() == Some("set-up"),
            "{sent:?}"
        );
    }
}

#[test]
fn a_new_thing_brings_its_parents_and_two_things_stay_two() {
    let shown = session([
        call("POST /blogs 201").answers(json!({"id": 4})),
        call("POST /blogs/4/posts 201").answers(json!({"id": 9})),
    ]);
    let tidies =
        session([call("DELETE /blogs/1/posts/2 204"), call("DELETE /blogs/1/posts/3 204")]);
    assert_eq!(
        requests(&plan(&[tidies, shown]).tests[0]),
        [
            "POST /blogs",
            "POST /blogs/<blog_id>/posts",
            "POST /blogs/<blog_id>/posts",
            "DELETE /blogs/<blog_id>/posts/<post_id>",
            "DELETE /blogs/<blog_id>/posts/<post_id_2>"
        ]
    );
}

#[test]
fn a_request_that_names_nothing_may_change_everything() {
    for change in [
        call("DELETE /customers 204"),
        call("DELETE /customers?status=old 204"),
        call("DELETE / 204"),
        call("PUT /settings 200").json(json!({"theme": "dark"})),
        call("POST /admin/reset 200"),
        rpc("customer.purge", json!({})),
    ] {
        let created = call("POST /customers 201").answers(json!({"id": 72}));
        let plan = plan(&[session([created, change])]);
        assert!(requests(&plan.tests[0])[1].contains("<target_"), "{:?}", requests(&plan.tests[0]));
    }
}

#[test]
fn reading_signing_in_and_adding_need_no_permission() {
    for harmless in [
        call("GET /customers/72 200"),
        call("GET /customers/72/edit 200"),
        call("POST /customers/search 200").json(json!({"id": 72})),
        call("POST /oauth/token 200").body(FORM, "client_id=72"),
        call("DELETE /session 204"),
        call("POST /orders 201").json(json!({"customer_id": 72})),
        call("POST /orders 400").json(json!({"customer_id": 72})),
        call("POST /cart 200").json(json!({"product_id": 72})),
        rpc("getClosedOrders", json!({"customer_id": 72})),
        graphql("query { customer(id: 72) { name } }", json!({})),
        graphql("mutation { addOrder(customerId: 72) { id updated } }", json!({})),
    ] {
        let plan = plan(&[session([harmless])]);
        assert_eq!(targets(&plan), 0, "{:?}", requests(&plan.tests[0]));
    }
}

#[test]
fn a_name_that_was_absent_becomes_one_that_nothing_has() {
    let absent = call("DELETE /files/report 404").route("/files/{name}");
    assert_eq!(requests(&plan(&[session([absent])]).tests[0]), ["DELETE /files/report<unique>"]);
}

#[test]
fn one_address_for_all_operations_links_its_ids() {
    for (answer, params) in [
        (json!({"torrent-added": {"id": 4}}), json!({"ids": 4})),
        (json!({"id": 4}), json!({"ids": [4]})),
        (json!(4), json!([4])),
    ] {
        let add = rpc("torrent-add", json!({})).answers(json!({"id": 1, "result": answer}));
        let plan = plan(&[session([add, rpc("torrent-remove", params)])]);
        let sent = requests(&plan.tests[0]);
        assert!(!sent[1].contains('4') && sent.len() == 2 && targets(&plan) == 0, "{sent:?}");
    }
}

#[test]
fn a_listed_thing_is_found_by_a_text_that_only_this_run_wrote() {
    let list = json!([{"id": 71, "title": "Milk", "state": "open"}, {"id": 72, "title": "Tea", "state": "open"}]);
    let page = r#"<li>Milk <a href="/notes/71">x</a></li><li>Tea <a href="/notes/72">x</a></li>"#;
    for (listing, landmark) in [
        (call("GET /notes 200").answers(list), Landmark::Field("/title".into())),
        (call("GET /notes 200").answers_text("text/html", page), Landmark::Tags(1)),
    ] {
        let write = call("POST /notes 204").json(json!({"title": "Tea", "state": "open"}));
        let plan = plan(&[session([write, listing, call("DELETE /notes/72 204")])]);
        let (test, sent) = (&plan.tests[0], requests(&plan.tests[0]));
        assert!(sent[0].contains("<unique>") && sent[2] == "DELETE /notes/<note_id>", "{sent:?}");
        let lookup = test.steps[1].captures[0].query.lookup.as_ref().unwrap();
        assert!(sent[0].contains(&crate::shown(&lookup.text)) && lookup.landmark == landmark);
    }
}

#[test]
fn a_disposable_server_gets_the_recorded_ids() {
    let plan = crate::plan(&[session([call("DELETE /customers/72 204")])]);
    assert_eq!((plan.variables[0].need, &*plan.variables[0].default), (Need::ExistingData, "72"));
}

#[test]
#[ignore = "needs newman"]
fn a_listed_thing_is_deleted_only_if_one_item_shows_what_the_test_wrote() {
    let json = |items: &[(u32, &str)]| {
        json!(Vec::from_iter(items.iter().map(|(id, name)| json!({"id": id, "name": name}))))
            .to_string()
    };
    let page = |items: &[(u32, &str)]| {
        let row =
            |(id, name): &(u32, &str)| format!(r#"<li>{name} <a href="/notes/{id}">x</a></li>"#);
        format!("<p>Saved {}</p><ul>{}</ul>", items[1].1, String::from_iter(items.iter().map(row)))
    };
    type Listing = fn(&[(u32, &str)]) -> String;
    for (kind, listing) in [("application/json", json as Listing), ("text/html", page)] {
        let recorded = session([
            call("POST /notes 200").body("application/x-www-form-urlencoded", "name=tea"),
            call("GET /notes 200").answers_text(kind, &listing(&[(71, "milk"), (72, "tea")])),
            call("DELETE /notes/72 200"),
        ]);
        let folder = crate::written(&Planner::default().plan(&[recorded]).unwrap());
        for (others, deleted) in
            [([true, false], vec!["/notes/5"]), ([false; 2], vec![]), ([true; 2], vec![])]
        {
            let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
            let serve = || {
                let (mut name, mut deleted) = (String::new(), Vec::new());
                for mut request in server.incoming_requests() {
                    request.as_reader().read_to_string(&mut name).unwrap();
                    deleted.extend(
                        (request.method().as_str() == "DELETE").then(|| request.url().to_owned()),
                    );
                    let own = |is_own| if is_own { &name["name=".len()..] } else { "tea" };
                    let text = listing(&[(5, own(others[0])), (72, own(others[1]))]);
                    let header = tiny_http::Header::from_bytes("Content-Type", kind).unwrap();
                    request
                        .respond(tiny_http::Response::from_data(text).with_header(header))
                        .unwrap();
                }
                deleted
            };
            std::thread::scope(|scope| {
                let serving = scope.spawn(serve);
                testbed::newman(folder.path(), &format!("http://{}", server.server_addr()), &[])
                    .unwrap();
                server.unblock();
                assert_eq!(serving.join().unwrap(), deleted, "{kind}");
            });
        }
    }
}
