//! Equivalence classes of test data.

use coverage::trace_core::http::{Body, Exchange};
use coverage::trace_core::{Recording, Step};
use coverage::value_classes;
use serde_json::{Value, json};

fn posting(body: Value) -> Recording {
    let mut exchange = Exchange::new("POST", "/orders");
    exchange.request.body = Body::Text(body.to_string());
    Recording::new(vec![Step::from(exchange)])
}

fn classes(usage: impl IntoIterator<Item = Value>, tests: Value) -> Vec<String> {
    let usage: Vec<Recording> = usage.into_iter().map(posting).collect();
    value_classes(&usage, &[posting(tests)])
        .into_iter()
        .map(|class| format!("{}{}", class.class, if class.tested { " (tested)" } else { "" }))
        .collect()
}

#[test]
fn numbers_cluster_and_zero_and_negative_stand_alone() {
    let usage =
        [0, -3, 1, 2, 2, 3, 400, 500, 450].map(|count| json!({"items": [{"count": count}]}));
    assert_eq!(
        classes(usage, json!({"items": [{"count": 4}]})),
        ["1 to 3 (tested)", "400 to 500", "negative", "zero"]
    );
}

#[test]
fn common_choices_are_named_and_nothing_personal_is() {
    let usage = ["express", "express", "express", "Realname", "Größe", "", "one@mail.example"]
        .map(|text| json!({"mode": text, "password": "hush", "username": "common"}));
    assert_eq!(
        classes(usage, json!({"mode": ""})),
        ["\"express\"", "an identifier", "empty (tested)", "other text", "text beyond ASCII"]
    );
}
