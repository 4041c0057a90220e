use proptest::prelude::*;
use regkit_results::Verdict::{Failed, Flaky, Passed, Skipped};
use regkit_results::{ReadError, TestCase, VerdictWords, read_report, write_junit};

use crate::{read, summary};

const JUNIT: &str = r#"<?xml version="1.0"?>
<testsuites tests="99"><testsuite name="outer" timestamp="2026-01-02T03:04:05">
  <testsuite name="inner"><testcase name="nested" time="1,234.5"/></testsuite>
  <testcase name="after" status="disabled"/>
  <testcase classname="C" name="both"><skipped/><error message="a &lt; b">x &amp; <![CDATA[<y>]]></error></testcase>
  <testcase classname="C" name="retried"><flakyFailure><system-out>log</system-out></flakyFailure></testcase>
  <testcase classname="same" name="same" status="fail" time="-1"/>
</testsuite></testsuites>"#;

const TESTNG: &str = r#"<testng-results><suite started-at="2026-01-02T03:04:05Z"><test name="t">
<class name="a.B">
  <test-method status="FAIL" name="setUp" is-config="true"/>
  <test-method status="SKIP" name="shaky" retried="true"/>
  <test-method status="PASS" name="shaky" duration-ms="250"/>
  <test-method status="FAIL" name="bad"><exception><message><![CDATA[no]]></message></exception></test-method>
</class></test></suite></testng-results>"#;

const TRX: &str = r#"<TestRun xmlns="urn:x"><Results>
  <UnitTestResult testId="1" testName="Is even(i: 3)" outcome="Timeout" duration="00:01:01.5000000">
    <Output><ErrorInfo><Message>slow</Message></ErrorInfo></Output></UnitTestResult>
  <UnitTestResult testId="2" testName="N.C.Later" outcome="NotExecuted"/>
</Results><TestDefinitions>
  <UnitTest id="1"><TestMethod className="N.C, Assembly, Version=1" name="Even"/></UnitTest>
  <UnitTest id="2"><TestMethod className="N.C" name="N.C.Later"/></UnitTest>
</TestDefinitions><ResultSummary><Message>not a test's</Message></ResultSummary></TestRun>"#;

#[test]
fn junit_cases_are_counted_whatever_the_header_says() {
    let expected = [
        ("inner#nested".into(), Passed, Some(1234.5)),
        ("outer#after".into(), Skipped, None),
        ("C#both".into(), Failed, None),
        ("C#retried".into(), Flaky, None),
        ("same".into(), Failed, None),
    ];
    assert_eq!(summary(JUNIT), expected);
    let report = read(JUNIT).unwrap();
    assert_eq!((&*report.cases[2].message, &*report.cases[2].detail), ("a < b", "x & <y>"));
    assert_eq!(report.started, Some(1_767_323_045));
}

#[test]
fn an_id_keeps_no_address_of_a_java_object() {
    let xml = "<testcase name='pays[shop.Cart@1b6d3586, [I@4554617c, ann@abcdef](1)'/>";
    assert_eq!(summary(xml)[0].0, "pays[shop.Cart, [I, ann@abcdef](1)");
}

#[test]
fn a_comma_in_a_time_means_what_the_other_times_show() {
    for (other, seconds) in [("0,160", 1.234), ("0.16", 1234.0), ("2", 1.234)] {
        let xml =
            format!(r#"<testsuite><testcase time="1,234"/><testcase time="{other}"/></testsuite>"#);
        assert_eq!(summary(&xml)[0].2, Some(seconds), "{other}");
    }
}

#[test]
fn testng_configuration_is_no_test_and_a_retry_is_flaky() {
    let expected = [
        ("a.B#shaky".into(), Skipped, None),
        ("a.B#shaky".into(), Flaky, Some(0.25)),
        ("a.B#bad".into(), Failed, None),
    ];
    assert_eq!(summary(TESTNG), expected);
    assert_eq!(read(TESTNG).unwrap().cases[2].message, "no");
}

#[test]
fn trx_cases_are_named_after_their_methods() {
    let expected =
        [("N.C#Even(i: 3)".into(), Failed, Some(61.5)), ("N.C#Later".into(), Skipped, None)];
    assert_eq!(summary(TRX), expected);
    let messages: Vec<_> = read(TRX).unwrap().cases.into_iter().map(|case| case.message).collect();
    assert_eq!(messages, ["slow", ""]);
}

#[test]
fn utf16_gives_the_same_report() {
    let bytes: Vec<_> =
        format!("\u{feff}{TRX}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_report(&bytes[..], &VerdictWords::default()).unwrap(), read(TRX).unwrap());
}

#[test]
fn a_report_cut_anywhere_is_refused_with_a_position() {
    for whole in [JUNIT, TESTNG, TRX] {
        for end in 1..whole.len() {
            let outcome = read(&whole[..end]);
            assert!(matches!(outcome, Err(ReadError::Syntax { .. })), "{end}: {outcome:?}");
        }
    }
    let error = read("<testsuite>\n  <testcase/>").unwrap_err().to_string();
    assert!(error.starts_with("line 2, column 14: the file ends inside an element"), "{error}");
}

#[test]
fn other_files_are_named_as_such() {
    assert!(read("<project/>").unwrap_err().to_string().ends_with("starts with <project>"));
    assert!(read(" \n").unwrap_err().to_string().ends_with("an empty file"));
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let (open, close) = ("<testsuite>".repeat(100_000), "</testsuite>".repeat(100_000));
    assert_eq!(summary(&format!("{open}<testcase name='a'/>{close}")).len(), 1);
}

#[test]
fn forbidden_characters_are_not_written() {
    let mut xml = Vec::new();
    write_junit(&mut xml, "\x1b[31m\0", &[]).unwrap();
    assert!(xml.iter().all(|&byte| byte == b'\n' || byte >= b' '));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn written_junit_reads_back(
        cases in prop::collection::vec(
            ("[ab]", "[a<>&\"'é\n\r\t\\]]{0,8}", prop::sample::select(vec![Failed, Flaky, Skipped]), 0..9999u32),
            0..8,
        )
    ) {
        let cases: Vec<_> = cases.into_iter().map(|(suite, text, verdict, milliseconds)| {
            let mut case = TestCase::new(&text, &text, verdict);
            (case.suite, case.detail, case.message) = (suite, text.trim().into(), text);
            case.seconds = Some(f64::from(milliseconds) / 1e3);
            case
        }).collect();
        let mut xml = Vec::new();
        write_junit(&mut xml, "run", &cases)?;
        prop_assert_eq!(read(str::from_utf8(&xml)?)?.cases, cases);
    }
}

#[test]
fn a_run_that_went_wrong_outside_its_cases_says_so_in_every_format() {
    let junit = |head: &str, more: &str| {
        format!(
            r#"<testsuites><testsuite name="a" {head}>{more}</testsuite><testsuite><testcase name="t"/></testsuite></testsuites>"#
        )
    };
    let testng = |head: &str, status: &str| {
        format!(
            r#"<testng-results {head}><test-method name="up" is-config="true" status="{status}"/><test-method name="t" status="SKIP"/></testng-results>"#
        )
    };
    let trx = |result: &str, outcome: &str, more: &str| {
        format!(
            r#"<TestRun><UnitTestResult outcome="{result}"/><ResultSummary outcome="{outcome}">{more}</ResultSummary></TestRun>"#
        )
    };
    let info = |outcome: &str, text: &str| {
        format!(
            r#"<RunInfos><RunInfo outcome="{outcome}"><Text>{text}</Text></RunInfo></RunInfos>"#
        )
    };
    for (report, words) in [
        (junit("errors='1'", "<error message='no class'/>"), "\"a\" failed: no class"),
        (junit("", "<failure>hook\nat</failure>"), "failed: hook"),
        (junit("failures='1'", "<testcase name='u'/>"), "counts failures"),
        (junit("tests='3'", ""), "counts tests"),
        ("<testsuites errors='1'><testcase name='t'/></testsuites>".into(), "counts failures"),
        (junit("tests='3' skipped='3'", ""), ""),
        (junit("failures='2'", "<testcase name='u'><flakyFailure/></testcase>"), ""),
        (testng("", "FAIL"), "up failed"),
        (testng("failed='1'", "PASS"), "counts failures"),
        (testng("failed='0'", "SKIP"), ""),
        (trx("Passed", "Failed", &info("Error", "host crashed")), "host crashed"),
        (trx("Failed", "Failed", &info("Error", "host crashed")), "host crashed"),
        (trx("Passed", "Failed", ""), "did not complete"),
        (trx("Passed", "Aborted", ""), "did not complete"),
        (trx("Passed", "Completed", "<Counters timeout='1'/>"), "did not complete"),
        (trx("PassedButRunAborted", "Completed", ""), "did not complete"),
        (trx("Failed", "Failed", &info("Error", "t [FAIL]")), ""),
        (trx("Passed", "Completed", &info("Warning", "slow")), ""),
    ] {
        let errors = read(&report).unwrap().run_errors;
        assert_eq!(errors.len(), usize::from(!words.is_empty()), "{report}: {errors:?}");
        assert!(errors.concat().contains(words), "{report}: {errors:?}");
    }
}

#[test]
fn a_test_that_could_not_start_or_end_has_failed() {
    for (head, body, verdict) in [
        ("status='notrun'", "<skipped message='Unable to find executable'/>", Failed),
        ("status='notrun'", "<skipped message='SKIP_RETURN_CODE=77'/>", Skipped),
        ("status='run' result='interrupted'", "", Failed),
        ("status='crashed'", "", Failed),
    ] {
        let report = read(&format!("<testcase name='t' classname='t' {head}>{body}</testcase>"));
        assert_eq!(report.unwrap().cases[0].verdict, verdict, "{head} {body}");
    }
}
