//! Equivalence classes of test data.

use coverage::trace_core::http::{Body, Exchange};
use coverage::trace_core::{Input, Reader, Recording, Step};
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

#[test]
fn the_ends_of_a_range_are_nobodys_number() {
    let salaries = [61_250, 74_900, 187_400].map(|salary| json!({"salary": salary}));
    assert_eq!(classes(salaries, json!({"salary": 2})), ["60000 to 200000"]);
    let one = json!({"code": "493817", "lat": 52.520008});
    assert_eq!(classes([one], json!({})), ["100000 to 1000000", "10 to 100"]);
}

#[test]
fn one_users_sessions_a_password_and_the_keys_of_a_map_are_not_shown() {
    let own = json!({"username": "okoro", "password": "summer", "illness": "gout", "roles": {"liwei": 1}});
    let shared = json!({"word": "summer", "boss": "okoro", "key2": "bpq7Vbi4"});
    let usage: Vec<Recording> =
        [own, shared].iter().cycle().take(8).cloned().map(posting).collect();
    let shown = format!("{:?}", value_classes(&usage, &[]));
    for secret in ["okoro", "summer", "gout", "liwei", "bpq7"] {
        assert!(!shown.contains(secret), "{secret} in {shown}");
    }
    assert!(shown.contains("json:/roles/*") && shown.contains("json:/illness"), "{shown}");
}

#[test]
fn three_sessions_from_one_address_are_one_user() {
    let shows = |clients: [u8; 3]| {
        let line = |(hour, client)| {
            format!(
                "10.0.0.{client} - - [31/Jan/2026:{hour}:00:00 +0000] \"GET /a?q=okoro HTTP/1.1\" 200 1\n"
            )
        };
        let text: String = (10..).zip(clients).map(line).collect();
        let log = Reader::default().read([Input::bytes("log", text)]).unwrap();
        value_classes(&log.recordings(&log.sample(9, 0)).unwrap(), &[])[0].class.contains("okoro")
    };
    assert_eq!([shows([1, 1, 1]), shows([1, 2, 3])], [false, true]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn no_class_shows_more_than_one_digit_of_a_large_number(numbers in proptest::collection::vec(1001..999_999, 1..15)) {
        let usage: Vec<Recording> = numbers.iter().map(|number| posting(json!({"sum": number}))).collect();
        for class in value_classes(&usage, &[]) {
            for end in class.class.split(" to ").chain(class.representative.as_deref()) {
                proptest::prop_assert_eq!(end.trim_end_matches('0').len(), 1, "{:?}", class);
            }
        }
    }
}
