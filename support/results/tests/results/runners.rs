use regkit_results::Verdict::{self, Failed, Flaky, Passed, Skipped};
use regkit_results::read_coverage;

use crate::{read, summary};

fn verdicts(text: &str) -> Vec<Verdict> {
    read(text).unwrap().cases.iter().map(|case| case.verdict).collect()
}

#[test]
fn only_what_follows_all_first_attempts_is_a_retry() {
    // A capital has failed.
    for (cases, wanted) in [
        ("Aba", &[Flaky, Passed, Passed][..]),
        ("AbAa", &[Flaky, Passed, Passed, Passed]),
        ("ABaB", &[Flaky, Failed, Passed, Failed]),
        ("bAa", &[Passed, Failed, Passed]),
        ("Abac", &[Failed, Passed, Passed, Passed]),
        ("Abab", &[Failed, Passed, Passed, Passed]),
        ("abA", &[Passed, Passed, Failed]),
    ] {
        let case = |c: char| {
            let failure = if c.is_uppercase() { "<failure/>" } else { "" };
            format!("<testcase name='{}'>{failure}</testcase>", c.to_lowercase())
        };
        let xml = format!("<testsuite>{}</testsuite>", String::from_iter(cases.chars().map(case)));
        assert_eq!(verdicts(&xml), wanted, "{cases}");
    }
}

#[test]
fn suites_tell_apart_tests_with_one_name() {
    for (class, wanted) in [("test", ["a#t", "b#t"]), ("C", ["a > C#t", "b > C#t"])] {
        let suite = |name| {
            format!("<testsuite name='{name}'><testcase classname='{class}' name='t'/></testsuite>")
        };
        let cases =
            read(&format!("<testsuites>{}{}</testsuites>", suite("a"), suite("b"))).unwrap().cases;
        assert_eq!([cases[0].id(), cases[1].id()], wanted);
        assert_eq!(cases[1].former_id, Some(format!("{class}#t")));
    }
}

#[test]
fn a_failing_todo_is_skipped_and_no_error_of_the_run() {
    let xml = "<testsuite failures='1'><testcase name='t'><skipped type='todo'/><failure/></testcase></testsuite>";
    assert_eq!((verdicts(xml), read(xml).unwrap().run_errors.len()), (vec![Skipped], 0));
}

#[test]
fn data_rows_stand_for_their_parent_unless_it_alone_failed() {
    let trx = |row| {
        format!(
            "<TestRun><UnitTestResult testName='t' outcome='Failed'><InnerResults><UnitTestResult \
             testName='t (1)' outcome='{row}'/></InnerResults></UnitTestResult><UnitTestResult testName='u' outcome='Passed'/></TestRun>"
        )
    };
    assert_eq!(verdicts(&trx("Failed")), [Failed, Passed]);
    assert_eq!(verdicts(&trx("Passed")), [Failed, Passed, Passed]);
}

#[test]
fn nunit_keeps_the_arguments_of_a_fixture() {
    let xml = "<test-run result='Failed'><test-suite result='Failed' site='TearDown'><test-case name='T(1.5)' \
        fullname='A.B(2).T(1.5)' classname='A.B' result='Inconclusive' duration='0.5'/></test-suite></test-run>";
    assert_eq!(summary(xml), [("A.B(2)#T(1.5)".into(), Skipped, Some(0.5))]);
    assert_eq!(read(xml).unwrap().run_errors.len(), 1);
}

#[test]
fn ctrf_gives_milliseconds_suites_and_retries() {
    let json = r#"{"results": {"tests": [{"name": "a", "status": "passed", "duration": 250, "retries": 1, "suite": ["x", "y"]},
        {"name": "b", "status": "pending", "suite": "x", "filePath": "b.js"}]}}"#;
    assert_eq!(
        summary(json),
        [("x > y#a".into(), Flaky, Some(0.25)), ("b.js#x > b".into(), Skipped, None)]
    );
    assert!(read(&json[..60]).is_err());
}

#[test]
fn a_jest_file_that_does_not_load_is_an_error_of_the_run() {
    let json = r#"{"testResults": [{"name": "a.js", "status": "failed", "message": "\n bad", "assertionResults": []}]}"#;
    assert_eq!(read(json).unwrap().run_errors, ["the file \"a.js\" failed: bad"]);
}

#[test]
fn go_events_show_retries_crashes_and_broken_builds() {
    let events =
        [("run", "A"), ("fail", "A"), ("fail", ""), ("run", "A"), ("pass", "A"), ("run", "B")];
    let event = |(action, test)| {
        format!("{{\"Action\":\"{action}\",\"Package\":\"p\",\"Test\":\"{test}\"}}\n")
    };
    let text = format!("FAIL\tq [build failed]\n{}", String::from_iter(events.map(event)));
    assert_eq!(verdicts(&text), [Flaky, Passed, Failed]);
    assert_eq!(read(&text).unwrap().run_errors, ["the package \"q\" failed outside its tests"]);
}

#[test]
fn each_format_of_coverage_gives_its_functions() {
    for text in [
        "SF:a\nFN:3,9,f\nFNDA:2,f\nDA:4,1\nend_of_record",
        "<coverage><class filename='a'><method name='f'><line number='3' hits='1'/></method><line number='4' hits='1'/></class></coverage>",
        "<report><class sourcefilename='a'><method name='f' line='3'><counter covered='1'/></method></class>\
         <sourcefile name='a'><line nr='4' ci='1'/></sourcefile></report>",
    ] {
        let file = &read_coverage(text.as_bytes()).unwrap()[0].files["a"];
        assert_eq!(
            (&*file.functions[&3].name, file.functions[&3].ran, file.lines.len()),
            ("f", true, 1),
            "{text}"
        );
    }
}

#[test]
fn a_go_profile_covers_the_lines_of_its_blocks() {
    let profile = "mode: set\nm/a.go:3.14,5.2 1 1\nm/a.go:5.9,6.2 1 0\n";
    let lines = &read_coverage(profile.as_bytes()).unwrap()[0].files["m/a.go"].lines;
    assert_eq!(Vec::from_iter(lines.clone()), [(3, true), (4, true), (5, true), (6, false)]);
    assert!(read_coverage(&b"mode: set\na.go:1.1,4000000000.2 1 1"[..]).is_err());
}
