//! Operations that share one address.

use proptest::prelude::*;
use serde_json::{Value, json};
use trace_core::{Input, Reader};

use crate::{lines, read, read_with, seeded};

fn record(session: &str, request: &str, headers: &Value, body: &str) -> Value {
    let (method, url) = request.split_once(' ').unwrap();
    json!({"session": session, "method": method, "url": url, "headers": headers, "body": body})
}

/// The name of a request that three sessions send.
fn name(request: &str, headers: Value, body: &str) -> String {
    let log = read(lines(["a", "b", "c"].map(|session| record(session, request, &headers, body))));
    log.variants().activities().concat()
}

fn posted(path: &str, body: impl ToString) -> String {
    let name = name(&format!("POST {path}"), json!({"accept": "*/*"}), &body.to_string());
    name.strip_prefix(&format!("POST {path}")).unwrap().trim().into()
}

#[test]
fn graphql_is_named_however_it_is_sent() {
    let query = |text: &str| json!({"query": text});
    let persisted = json!({"persistedQuery": {"version": 1, "sha256Hash": "cart"}});
    for (body, expected) in [
        (json!({"operationName": "Pay"}), "Pay"),
        (json!({"query": "mutation Pay { pay }", "operationName": null}), "Pay"),
        (json!({"query": "query A1 { a } query Cart { b }", "operationName": "Cart"}), "Cart"),
        (
            query("# mutation Pay\nfragment F on T { a } query Cart($a: In = {b: 1}) { ...F }"),
            "Cart",
        ),
        (
            query(r#"{ mine: cart(note: "} \" )") { id } user @include(if: $a) }"#),
            "query cart,user",
        ),
        (query("mutation MyMutation { ... on Mutation { refund { id } } }"), "mutation refund"),
        (json!([query("query User { a }"), query("query Cart { a }")]), "Cart + User"),
        (json!({"extensions": persisted}), "persisted cart"),
        (json!({"id": "12", "variables": {}}), "persisted 12"),
        (query("red shoes"), ""),
        (query("query language"), ""),
        (query(r#"{"match": {"a": 1}}"#), ""),
    ] {
        assert_eq!(posted("/graphql", &body), expected, "{body}");
    }
    assert_eq!(posted("/graphql", "mutation { pay }"), "mutation pay");
    let upload = "--b\r\nContent-Disposition: form-data; name=\"operations\"\r\n\r\n{\"query\": \"mutation Upload { a }\"}\r\n--b--";
    assert_eq!(posted("/graphql", upload), "Upload");
    assert_eq!(
        name("GET /graphql?query=%7B+cart+%7D", json!({"a": "b"}), ""),
        "GET /graphql query cart"
    );
}

#[test]
fn calls_and_actions_are_named_and_data_is_not() {
    let call = |method: &str| json!({"jsonrpc": "2.0", "id": 1, "method": method});
    let member = |method| {
        format!("<member><name>methodName</name><value><string>{method}</string></value></member>")
    };
    let many = format!(
        "<methodCall><methodName>system.multicall</methodName>{}{}</methodCall>",
        member("b.get"),
        member("a.put")
    );
    for (body, expected) in [
        (call("eth_call").to_string(), "eth_call"),
        (json!([call("sum"), call("add"), call("sum")]).to_string(), "add + sum"),
        (r#"{"arguments": {"ids": [1]}, "method": "torrent-remove", "tag": 4}"#.into(), "torrent-remove"),
        ("<?xml version='1.0'?><methodCall>\n<methodName>ticket.get</methodName></methodCall>".into(), "ticket.get"),
        (many, "a.put + b.get"),
        ("<s:Envelope><s:Header><a/></s:Header><s:Body><!-- x --><m:GetPrice/></s:Body></s:Envelope>".into(), "GetPrice"),
        ("title=x&action=delete".into(), "delete"),
        (r#"{"action": "refund", "amount": 3}"#.into(), "refund"),
        (r#"{"method": "card", "amount": 3}"#.into(), ""),
        (r#"[{"op": "replace", "path": "/a"}]"#.into(), ""),
        ("<order><methodName>a</methodName></order>".into(), ""),
    ] {
        assert_eq!(posted("/service", &body), expected, "{body}");
    }
    let target = json!({"SOAPAction": "\"http://shop.example/Pay\""});
    assert_eq!(name("POST /service", target, ""), "POST /service Pay");
    assert_eq!(
        name("GET /index.php?route=cart/add", json!({"a": "b"}), ""),
        "GET /index.php cart/add"
    );
}

#[test]
fn an_override_replaces_the_method_of_a_post_only() {
    let plain = || json!({"accept": "*/*"});
    let part = "--b\r\nContent-Disposition: form-data; name=\"_method\"\r\n\r\ndelete\r\n--b--";
    for body in ["a=1&_method=delete", r#"{"_method": "DELETE"}"#, part] {
        assert_eq!(name("POST /posts/1", plain(), body), "DELETE /posts/{id}", "{body}");
    }
    assert_eq!(name("POST /posts/1?_method=put", plain(), ""), "PUT /posts/{id}");
    assert_eq!(
        name("POST /posts/1", json!({"X-HTTP-Method-Override": "PATCH"}), ""),
        "PATCH /posts/{id}"
    );
    assert_eq!(name("GET /posts/1?_method=delete", plain(), ""), "GET /posts/{id} delete");
}

#[test]
fn settings_that_name_the_operation_do_not_repeat_it() {
    let call = record("s", "POST /api", &json!({"a": "b"}), r#"{"method": "add", "params": []}"#);
    let log = read_with("source.activity = ['@route', 'body:method']", lines([call])).unwrap();
    assert_eq!(log.variants().activities(), ["POST /api add"]);
}

#[test]
fn tests_are_named_by_what_the_usage_shows_and_never_the_reverse() {
    let with = lines([record("s", "POST /api", &json!({"a": "b"}), r#"{"query": "{ cart }"}"#)]);
    let without = "session,method,path\ns,POST,/api\n".to_owned();
    for (usage, tests, expected) in
        [(&without, &with, "POST /api"), (&with, &without, "POST /api query cart")]
    {
        let [usage, tests] = [usage, tests].map(|text| [Input::bytes("log", text.clone())]);
        let (usage, tests) = Reader::default().read_with_tests(usage, tests).unwrap();
        assert_eq!(usage.variants().activities(), [expected]);
        assert_eq!(tests.variants().activities(), ["POST /api"]);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn what_a_graphql_field_is_given_never_changes_the_name(text in "\\PC{0,20}", alias in "[a-z]{1,6}") {
        let document = format!("mutation {{ {alias}: pay(note: {}) {{ id }} }} # {text}", json!(text));
        prop_assert_eq!(posted("/graphql", json!({"query": document})), "mutation pay");
    }

    #[test]
    fn any_body_gives_a_name(body in r#"(\{|\[|<|--|query |"|\\|é|\}|\)|\(|:|\.\.\.|on |a|=|\r\n){0,12}"#) {
        posted("/graphql", body);
    }
}
