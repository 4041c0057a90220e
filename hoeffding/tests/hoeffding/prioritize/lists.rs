use hoeffding::prioritize::{Limits, read_tests};

use super::first_order;

fn listed(text: &str) -> Vec<String> {
    read_tests(text.as_bytes()).unwrap().into_iter().map(|test| test.id).collect()
}

#[test]
fn each_kind_of_list_gives_the_reports_ids() {
    let nextest = r#"{"rust-suites": {"app::cli": {"testcases": {
        "a::b": {"filter-match": {"status": "matches"}}, "off": {"filter-match": {"status": "mismatch"}}}}}}"#;
    assert_eq!(listed(nextest), ["app::cli#a::b"]);
    assert_eq!(listed(r#"{"kind": "ctestInfo", "tests": [{"name": "mesh"}]}"#), ["mesh"]);
    assert_eq!(listed("<testsuite><testcase classname='A' name='b'/></testsuite>"), ["A#b"]);
    assert_eq!(
        listed(
            "t/test_a.py::K::test_b[x::y.py]\r\n\r\n== warnings ==\r\nt/a.py::c\r\n1 test collected in 0.1s"
        ),
        ["t.test_a.K#test_b[x::y.py]"]
    );
    assert_eq!(
        listed("A#f(1, 2)\nA#f(\"3, 4)\n\nA#f(1, 2)\ntest\n"),
        ["A#f(1, 2)", "A#f(\"3, 4)", "test"]
    );
    assert_eq!(listed("Test ID\nlogin\n"), ["login"]);
}

#[test]
fn markdown_around_a_list_is_no_test() {
    for pasted in [
        "Run these:\n\n```text\nA#a\nA#b\n```\nThanks!",
        "~~~\ntest,minutes\nA#a,1\nA#b,2\n~~~",
        "```\rA#a\rA#b\r```\r",
        "## Smoke tests\nA#a\n---\n# slow\nA#b",
        "# Smoke tests\n- [x] `A#a`\n2. A#b",
        "Smoke\n=====\n- A#a\n- A#b",
        "Tests for release 4, week 2\n\nA#a\nA#b",
        "v4.1:\nA#a\nA#b",
        "| Test | Minutes |\n|:--|--:|\n| A#a | 1 |\n| A#b | 2 |",
    ] {
        assert_eq!(listed(pasted), ["A#a", "A#b"], "{pasted}");
    }
    assert_eq!(listed("Pay by card\nlogin"), ["Pay by card", "login"]);
}

#[test]
fn a_table_gives_dates_estimates_risks_and_columns_and_survives_a_plan() {
    let table = "Release 4\n\nTest;Owner;Created;Hours;Risk;WMC\n=a;Ann;13.02.2026;1,5;High;12\nb;;46054;;0,5;\n";
    let tests = read_tests(table.as_bytes()).unwrap();
    let facts: Vec<_> = tests.iter().map(|test| (test.created, test.estimate, test.risk)).collect();
    assert_eq!(facts, [(Some(1_770_940_800), Some(5400.0), 2.0), (Some(1_769_904_000), None, 0.5)]);
    assert_eq!(tests[0].columns, [("wmc".into(), 12.0)].into());

    let csv = Limits::default().select(first_order(&tests)).unwrap().to_csv().unwrap();
    assert!(!str::from_utf8(&csv).unwrap().contains(",=a"));
    assert_eq!(read_tests(&csv[..]).unwrap(), tests);
}

#[test]
fn an_unclear_list_is_refused() {
    for (text, message) in [
        ("\n", "the list has no tests"),
        ("{\"tests\": [", "the JSON is not"),
        ("what,minutes\nlogin,4\n", "the table has no column of tests"),
        ("test,created\na,01/02/2026\n", "row 2, column \"created\""),
        ("test,wmc\na,1\nb,2\nc,3x\n", "row 4, column \"wmc\""),
        ("a.py::b\n\n1 test collected, 1 error in 0.1s\n", "pytest did not collect"),
    ] {
        let error = read_tests(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
