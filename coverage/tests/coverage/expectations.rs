//! Thresholds, journeys, orders, earlier results, and logs that do not match.

use coverage::{Coverage, Level, Mismatch, Report, Snapshot};
use serde_json::json;

use crate::{config, set};

#[test]
fn accepted_gaps_count_against_no_threshold_and_get_no_test() {
    let (usage, tests) = (set(["open,pay", "open,help,pay", "pay,open"]), set(["open,pay"]));
    let with = |accepted| {
        Coverage::new(&usage, &tests)
            .with_config(config(
                json!({"thresholds": {"edges": 1.0, "sessions": 1.0}, "accepted": accepted}),
            ))
            .unwrap()
    };
    assert_eq!(
        with(json!([])).failures()[0].to_string(),
        "25.0% of edges are covered, and 100% must be"
    );

    let coverage = with(
        json!([{"gap": "help", "reason": "rare"}, {"gap": "pay -> open", "reason": "low risk"}]),
    );
    assert_eq!((coverage.failures(), coverage.select().variants), (vec![], vec![]));
    assert_eq!(coverage.levels()[Level::Edges].to_string(), "1/4");
    assert!(coverage.gaps().iter().all(|gap| gap.accepted));
}

#[test]
fn an_invalid_configuration_is_refused() {
    let usage = set(["a"]);
    for (json, message) in [
        (json!({"thresholds": {"edges": 80}}), "80 is not a share of edges"),
        (json!({"accepted": [{"gap": "a", "reason": " "}]}), "has no reason"),
        (
            json!({"select": {"picked": ["0123456789abcdef"]}}),
            "no session of this usage has the variant",
        ),
    ] {
        assert!(
            Coverage::new(&usage, &usage)
                .with_config(config(json))
                .unwrap_err()
                .to_string()
                .contains(message)
        );
    }
}

#[test]
fn a_journey_needs_one_test_that_takes_its_steps_in_order() {
    let (usage, tests) = (
        set(["GET /v1/items/{id},POST /v1/cart,POST /v1/pay"]),
        set(["GET /v1/items/{id},x,POST /v1/cart", "POST /v1/pay,POST /v1/cart"]),
    );
    let journeys = json!([{"name": "fill", "steps": ["GET /items/{item}", "POST /cart"]}, {"name": "buy", "steps": ["POST /cart", "POST /pay"]}, {"name": "typo", "steps": ["POST /kart"]}]);
    let coverage =
        Coverage::new(&usage, &tests).with_config(config(json!({"journeys": journeys}))).unwrap();
    let found: Vec<_> = coverage
        .journeys()
        .into_iter()
        .map(|journey| (journey.sessions, journey.tests, journey.unknown_steps.len()))
        .collect();
    assert_eq!((found, coverage.failures().len()), (vec![(1, 1, 0), (1, 0, 0), (0, 0, 1)], 2));
}

#[test]
fn broken_rules_and_rare_reversals_are_found() {
    let usage =
        set([vec!["open,checkout,pay"; 40], vec!["open,pay", "checkout,open,pay", "a,b", "b,a"]]
            .concat());
    let coverage = Coverage::new(&usage, &usage)
        .with_config(config(json!({"rules": [{"step": "pay", "only_after": "checkout"}]})))
        .unwrap();
    let found: Vec<_> = coverage
        .unexpected_orders()
        .into_iter()
        .map(|order| {
            format!(
                "{} before {}: {} {} {}",
                order.step, order.expected_first, order.is_rule, order.sessions, order.keeping
            )
        })
        .collect();
    assert_eq!(found, ["pay before checkout: true 1 41", "checkout before open: false 1 40"]);
}

#[test]
fn tests_without_usage_and_idle_operations_are_listed() {
    let (usage, tests) =
        (set(["GET /v1/a/{id},GET /v1/b"]), set(["GET /v1/a/{id},GET /v1/b", "PUT /v1/c"]));
    let coverage = Coverage::new(&usage, &tests);
    assert_eq!(
        coverage
            .tests_without_usage()
            .iter()
            .map(|far| tests.variants()[far.test].steps.len())
            .collect::<Vec<_>>(),
        [1]
    );
    assert_eq!(
        coverage.idle_operations(["GET /a/{name}", "PUT /c", "DELETE /c"].map(String::from)),
        ["DELETE /c"]
    );
}

#[test]
fn a_saved_result_shows_what_is_newly_uncovered_and_how_usage_moved() {
    let (earlier, now, tests) =
        (set(["a,b", "a,old"]), set(["a,b", "a,b", "a,b", "new"]), set(["a,b"]));
    let stored = json!(Coverage::new(&earlier, &tests).snapshot()).to_string();
    let changes =
        Coverage::new(&now, &tests).changes_since(&serde_json::from_str(&stored).unwrap());
    assert_eq!(
        changes.newly_uncovered.iter().map(|gap| gap.subject.to_string()).collect::<Vec<_>>(),
        ["new"]
    );
    assert_eq!(json!(changes.closed), json!(["old", "a -> old"]));
    assert_eq!(json!(changes.moved[0]), json!({"activity": "old", "earlier": 0.5, "now": 0.0}));
    assert!(
        serde_json::from_str::<Snapshot>(&stored.replace("\"version\":1", "\"version\":2"))
            .unwrap_err()
            .to_string()
            .contains("upgrade")
    );
}

#[test]
fn logs_that_share_almost_nothing_say_why() {
    let usage = set(["GET /api/items,GET /api/items/{id},POST /api/cart"]);
    let base = |usage: &str, tests: &str| {
        Some(Mismatch::BasePath { usage: usage.into(), tests: tests.into() })
    };
    for (tests, cause) in [
        ("GET /staging/api/items,POST /staging/api/cart", base("", "/staging")),
        ("GET /items,POST /cart", base("/api", "")),
        ("GET /API/items", Some(Mismatch::LetterCase)),
        ("browse,buy", Some(Mismatch::Naming)),
        ("GET /admin/users,GET /admin/logs", Some(Mismatch::Unknown)),
        ("GET /api/items", None),
    ] {
        assert_eq!(Coverage::new(&usage, &set([tests])).mismatch(), cause, "{tests}");
    }
}

#[test]
fn markdown_keeps_names_as_text() {
    let (usage, tests) = (set(["a,`@team` | <b>"]), set(["a"]));
    let coverage = Coverage::new(&usage, &tests);
    let markdown = Report::new(&coverage, &coverage.select()).markdown();
    assert!(
        markdown.contains("| `'@team' \\| <b>` | 1 | 100% |")
            && markdown.contains("| edges | 0% (0/1) | 100% |"),
        "{markdown}"
    );
}
