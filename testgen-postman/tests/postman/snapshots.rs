//! The plans of real applications' recordings. `UPDATE_SNAPSHOTS=1` writes them again for review.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use testgen_postman::plan::{Choice, Decision, Plan, Suite};
use testgen_postman::regkit_suite::Response;
use testgen_postman::trace_core::values::Place;
use testgen_postman::trace_core::{Input, Reader, Recording};
use testgen_postman::{End, Planner, Postman};

use crate::{call, plan, session};

const APPLICATIONS: [&str; 7] =
    ["devpi", "jupyter", "kinto", "nomad", "tiled", "trac", "transmission"];

fn recorded(application: &str) -> Vec<Recording> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("../benches/replay/apps/{application}/recording.har.gz"));
    let log = Reader::default().read([Input::path(path).unwrap()]).unwrap();
    log.recordings(&log.sample(usize::MAX, 0)).unwrap()
}

/// Each decision about a request, the number of asserted fields of each activity, and the shortest test.
fn snapshot(plan: &Plan) -> String {
    let (asserted, others): (Vec<_>, Vec<_>) =
        plan.decisions.iter().partition(|it| it.choice == Choice::Assert);
    // Most activities have the same headers, so those are listed once.
    let line = |decision: &&Decision| {
        let End { activity, place } = &decision.subject;
        let is_header = matches!(
            place,
            Place::Header(_) | Place::Cookie(_) | Place::BasicUser | Place::BasicPassword
        );
        format!(
            "{} {place}: {} [{}]\n",
            if is_header { "*" } else { activity },
            decision.choice,
            decision.rule
        )
    };
    let mut lines = BTreeSet::from_iter(others.iter().map(line));
    lines.extend(asserted.iter().map(|decision| {
        let activity = &decision.subject.activity;
        format!(
            "{activity}: {} fields asserted\n",
            asserted.iter().filter(|it| it.subject.activity == *activity).count()
        )
    }));
    let tests = plan.to_files().into_iter().skip(1).map(|(_, source)| source);
    let shortest = tests.filter(|source| source.contains("capture.")).min_by_key(String::len);
    format!("{}\n\n{}\n{}", plan.summary(), String::from_iter(lines), shortest.unwrap_or_default())
}

#[test]
fn the_plans_of_real_recordings_stay_as_reviewed_and_survive_being_stored() {
    for application in APPLICATIONS {
        let plan = plan(&recorded(application));
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/postman/snapshots/{application}.txt"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&path, snapshot(&plan)).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == snapshot(&plan),
            "{application} has another plan"
        );

        let files = BTreeSet::from_iter(plan.to_files());
        let stored = Plan::from(Suite::from_files(files.clone()).unwrap());
        assert!(
            BTreeSet::from_iter(stored.to_files()) == files,
            "{application} changes when it is stored"
        );
        assert_eq!(Postman::default().environment(&stored), Postman::default().environment(&plan));
    }
}

#[test]
fn a_test_keeps_its_id_when_other_sessions_go() {
    let sessions = recorded("kinto");
    let ids = |sessions: &[Recording]| {
        Vec::from_iter(
            Planner::default().plan(sessions).unwrap().tests.iter().map(|test| test.id.clone()),
        )
    };
    assert_eq!(ids(&sessions)[25..], ids(&sessions[25..]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_the_planner_captures_the_evaluator_finds_in_the_recorded_response(
        places in prop::collection::vec((0..12_usize, 0..3_usize), 1..6),
        kind in prop::sample::select(vec!["application/json", "text/html", "text/xml", "text/plain"]),
    ) {
        const TOKENS: [&str; 3] = ["k9Xq27LmZ0aa", "5f3a9c1e77d2", "Zt4-81b_c93e"];
        let (mut first, mut members, mut markup) = (call("POST /start 200"), Vec::new(), String::new());
        for &(place, token) in &places {
            let token = TOKENS[token];
            match place {
                0 => first = first.gives("X-Key", token),
                1 => first = first.gives("X-Key", &format!("ApiKey {token}")),
                2 => first = first.gives("Set-Cookie", &format!("a={token}; Path=/")),
                3 => first = first.gives("Baggage", &format!("a=1,b={token}")),
                4 => first = first.gives("Link", &format!("</a?page={token}>; rel=\"next\"")),
                5 => first = first.gives("Location", &format!("http://h/a/{token}/b?c={token}")),
                6 => members.push(format!("\"key\": {}", json!(token))),
                7 => members.push(format!("\"key\": {}", json!([null, {"a/b": token}]))),
                8 => markup += &format!("<input type=hidden name=key value={token}>"),
                9 => markup += &format!("<key>{token}</key>"),
                10 => markup += &format!("<a href='/keys/{token}'>nonce = '{token}'"),
                _ => markup += &format!("key={token}&"),
            }
        }
        let body = if kind.ends_with("json") { format!("{{{}}}", members.join(",")) } else { markup };
        let first = first.answers_text(kind, &body);
        let uses = TOKENS.map(|token| call(&format!("GET /use?v={token} 200")));
        let plan = plan(&[session([first.clone()].into_iter().chain(uses))]);
        let steps = &plan.tests[0].steps;
        for capture in &steps[0].captures {
            let user = steps[1..].iter().position(|step| step.request.query.as_ref().unwrap().to_string() == format!("v={{{{{}}}}}", capture.name));
            let found = Response::new(200, &first.0.response).find(&capture.query, "");
            prop_assert_eq!(found.as_deref(), Some(TOKENS[user.unwrap()]));
        }
        prop_assert!(places.iter().all(|&(place, _)| place > 5) || !steps[0].captures.is_empty());
    }
}
