//! Fixed routes stay apart, and recorded values stay out of every output.

use proptest::prelude::*;
use serde_json::json;
use trace_core::cluster::Clusterer;
use trace_core::workflow::{Workflow, WorkflowConfig};
use trace_core::{Input, Log, Reader, VariantSet, same_operation};

use crate::{lines, read, read_with, seeded};

const COMMON: &str = "sales stock returns refunds taxes orders users devices errors events funnels \
    goals sources regions products payments sessions trends costs budgets alerts exports";

/// An access log of who asked for what. `-7` is the anonymous client 7.
fn access_log(requests: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> String {
    lines(requests.into_iter().map(|(who, path)| {
        let (who, path) = (who.to_string(), path.to_string());
        let (client, user) = who.strip_prefix('-').map_or(("0", &*who), |number| (number, "-"));
        format!(
            r#"10.0.0.{client} - {user} [31/Jan/2026:10:00:00 +0000] "GET {path} HTTP/1.1" 200 1"#
        )
    }))
}

fn routes(requests: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Vec<String> {
    let log = read_with("session.keys = ['client']", access_log(requests)).unwrap();
    log.variants().activities().iter().map(|name| name[4..].into()).collect()
}

/// A word that no dictionary has.
fn made_up(number: usize) -> String {
    let syllables = ["ba", "du", "fi", "go", "hu", "ka", "lo", "mi", "nu", "zo"];
    [number / 100, number / 10 % 10, number % 10].map(|digit| syllables[digit]).concat() + "x"
}

/// All that a program prints or stores.
fn outputs(log: &Log) -> String {
    let (set, config) = (log.variants(), WorkflowConfig::default());
    let workflow = Workflow::of_paths(set, 0..set.variants().len(), &config);
    let (clusters, recordings) =
        (Clusterer::default().cluster(set), log.recordings(&log.sample(99, 0)));
    let (settings, summary) = (toml::to_string(log.settings()).unwrap(), log.summary());
    format!(
        "{} {settings} {summary} {log:?} {} {clusters:?} {recordings:?}",
        json!(set),
        workflow.dot()
    )
}

#[test]
fn an_account_named_like_a_route_takes_no_route_away() {
    for prefix in ["", "/api", "/admin", "/services", "/profile"] {
        for names in [["billing", "reports"], ["grafana", "jenkins"]] {
            let own = names.map(|name| (name, format!("{prefix}/{name}")));
            let others = names.map(|name| ("ann", format!("{prefix}/{name}")));
            let may_be_people = names[0] == "grafana" && prefix == "/profile";
            assert!(
                may_be_people || routes(own.iter().chain(&others).cloned()).len() == 2,
                "{own:?}"
            );
            let may_be_own_pages = names[0] == "grafana" && !matches!(prefix, "" | "/api");
            assert!(may_be_own_pages || routes(own.clone()).len() == 2, "{own:?}");
        }
    }
    assert_eq!(
        routes([("billing", "/api/billing"), ("summer", "/users/summer")]),
        ["/api/billing", "/users/{id}"]
    );
}

#[test]
fn numbered_and_alike_routes_stay_apart() {
    for names in
        ["step1 step2 step3 step4 step5", "s3 ec2 route53 k8s i18n sha256", "größe höhe länge maße"]
    {
        let paths: Vec<String> =
            names.split(' ').map(|name| format!("/tools/{name}/summary")).collect();
        for users in [1, 3] {
            let requests = (0..users)
                .flat_map(|user| paths.iter().map(move |path| (format!("-{user}"), path)));
            assert_eq!(routes(requests).len(), paths.len(), "{names}");
        }
    }
}

#[test]
fn names_become_a_parameter_and_the_routes_beside_them_do_not() {
    for (count, template) in [(3, "/profile/NAME"), (3, "/NAME/inbox"), (120, "/shops/NAME")] {
        let names =
            (0..count).map(|user| (format!("-{user}"), template.replace("NAME", &made_up(user))));
        let fixed = template.replace("NAME/inbox", "settings").replace("NAME", "settings");
        let mut expected = [template.replace("NAME", "{id}"), fixed.clone()];
        expected.sort();
        assert_eq!(routes(names.chain([("-1".into(), fixed)])), expected);
    }
}

#[test]
fn an_uncommon_route_is_shown_once_several_users_or_a_template_have_it() {
    let by = |users: usize| (0..users).map(|user| (format!("-{user}"), "/kubeconfig/7"));
    let masked = routes(by(2)).remove(0);
    assert!(masked.starts_with("/(hidden-") && masked.ends_with(")/{id}"), "{masked}");
    assert!(same_operation(&format!("GET {masked}"), "GET /kubeconfig/{name}"));
    assert!(!same_operation(&format!("GET {masked}"), "GET /kubectl/{name}"));
    assert_eq!(routes(by(3)), ["/kubeconfig/{id}"]);
    let given = read_with("routes.templates = ['/kubeconfig']", access_log(by(1))).unwrap();
    assert_eq!(given.variants().activities(), ["GET /kubeconfig/{id}"]);
}

#[test]
fn a_server_that_logs_its_routes_agrees_with_tests_that_do_not() {
    let usage = "session,path,route\ns,/kubeconfig/7,/kubeconfig/:id\ns,/by/okoro,/by/okoro\n";
    let [usage, tests] =
        [usage, "session,path\nt,/kubeconfig/8\n"].map(|text| [Input::bytes("log", text)]);
    let (usage, tests) = Reader::default().read_with_tests(usage, tests).unwrap();
    assert!(usage.variants().activity(&tests.variants().activities()[0]).is_some());
    assert!(!outputs(&usage).contains("okoro"));
}

#[test]
fn the_words_of_other_activities_are_shown_if_common_shared_or_a_term() {
    let rows = [
        "a,Sepsis check",
        "b,Sepsis check",
        "c,Sepsis test",
        "a,Größe prüfen",
        "a,call okoro",
        "a,call liwei",
    ];
    let log = read(format!("session,activity\n{}", lines(rows)));
    let names = log.variants().activities();
    assert_eq!(names[..3], ["Größe prüfen", "Sepsis check", "Sepsis test"]);
    assert!(names.len() == 5 && names[3..].iter().all(|name| name.starts_with("call (hidden-")));
    assert!(!outputs(&read("session,name\na,Hilde Mustermann\n")).contains("Hilde"));

    let part = |rows: &[&str]| {
        read_with(
            "complete = true\nsource.format = 'table'\nsource.activity = ['activity']\nsession.keys = ['session']",
            format!("session,activity\n{}", lines(rows)),
        )
    };
    let parts = [&rows[..3], &["d,Sepsis test"]].map(|rows| part(rows).unwrap().variants().clone());
    assert_eq!(VariantSet::merge(parts).unwrap().activities(), ["Sepsis check", "Sepsis test"]);
}

#[test]
fn errors_show_no_value_of_a_table_without_a_header_or_of_a_map() {
    for text in [
        "Hilde Mustermann,hilde@mail.example,okoro\nLi Wei,wei@mail.example,liwei\n".to_owned(),
        json!({"session": "s", "roles": {"okoro": 1, "hilde@mail.example": 2}}).to_string(),
    ] {
        let error = read_with("", text).unwrap_err();
        let shown = format!("{error} {error:?}").to_lowercase();
        assert!(!shown.contains("hilde") && !shown.contains("okoro"), "{shown}");
    }
}

#[test]
fn a_tests_name_is_masked_in_its_variant_and_whole_in_its_recording() {
    let log = read("test name,activity\nmail to hilde@mail.example,open\n");
    assert_eq!(log.variants().variants()[0].name.as_deref(), Some("mail to •••"));
    assert!(log.recordings(&log.sample(1, 0)).unwrap()[0].name.as_ref().unwrap().contains("hilde"));
}

fn private_values() -> impl Strategy<Value = String> {
    prop_oneof![
        (0..1000_usize).prop_map(made_up),
        "[A-Z][aeiou]x[aeiou]zz\\.[A-Z][aeiou]qq[aeiou]",
        "[a-z]{5}[0-9]{2,4}",
        "[A-Za-z0-9]{12,30}",
        "[1-9][0-9]{2}-[0-9]{2}-[0-9]{4}",
        "(~|@)zq[a-z]{4}",
        "zq[a-z]{4}@mail\\.example",
        Just("mark.brown".to_owned()),
        Just("correct-table-window-paper".to_owned()),
    ]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn fixed_routes_stay_apart_however_many_they_are(
        count in 20..150_usize,
        users in 1..6_usize,
        prefix in "/(analytics|reports|users|api)",
        below in "(/summary)?",
    ) {
        let paths = |names: Vec<String>| -> Vec<String> {
            names.iter().map(|name| format!("{prefix}/{name}{below}")).collect()
        };
        let uncommon = paths((0..count).map(made_up).collect());
        let by_all = (0..users).flat_map(|user| uncommon.iter().map(move |path| (format!("-{user}"), path)));
        prop_assert_eq!(routes(by_all).len(), count);
        let rare = uncommon.iter().take(90).enumerate().map(|(user, path)| (format!("-{user}"), path));
        prop_assert!(prefix == "/users" || !below.is_empty() || routes(rare).len() == count.min(90));
        let common = paths(COMMON.split(' ').map(String::from).collect());
        let by_one_each = common.iter().enumerate().map(|(user, path)| (format!("-{user}"), path));
        prop_assert_eq!(routes(by_one_each).len(), common.len());
    }

    #[test]
    fn one_users_value_reaches_no_output(
        value in private_values(),
        template in "(/profile|/api|/files|/orders/7|)/VALUE(/inbox|\\.json|\\(1\\)|)",
        is_sampled in any::<bool>(),
    ) {
        let settings = if is_sampled { "" } else { "routes.learned = []" };
        let path = template.replace("VALUE", &value);
        let cut = format!("10.0.0.9 - {value} [31/Jan/2026:10:00:00 +0000] \"GET /?a={value}");
        let requests = [("-1", &*path), ("-1", &path), ("-2", "/home"), ("-3", "/home")];
        let record = |session| json!({"session": session, "client": "10.0.0.1", "method": "GET", "url": path});
        let other = json!({"session": "d", "client": "10.0.0.2", "method": "POST", "url": "/a", "body": {"action": value}});
        for text in [
            access_log(requests) + &cut,
            lines(["a", "b", "c"].map(record).into_iter().chain([other])),
            format!("session,activity\na,open {value}\nb,close\n"),
        ] {
            let log = read_with(settings, &*text).unwrap();
            let shown = outputs(&log);
            prop_assert!(!shown.contains(value.trim_start_matches(['~', '@'])), "{}", shown);
            let again = read_with(&toml::to_string(log.settings()).unwrap(), text).unwrap();
            prop_assert_eq!(again.variants(), log.variants());
        }
    }
}
