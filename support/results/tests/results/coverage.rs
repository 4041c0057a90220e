use regkit_results::{Ratio, read_coverage};

const JACOCO: &str = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
<report name="t"><package name="a">
  <class name="a/B"><counter type="COMPLEXITY" missed="9" covered="9"/></class>
  <sourcefile name="B.x"><line nr="1" mi="1" ci="2" mb="1" cb="1"/><line nr="2" mi="3" ci="0"/>
    <counter type="COMPLEXITY" missed="1" covered="2"/></sourcefile>
</package></report>"#;

const COBERTURA: &str = r#"<coverage><packages><package><classes>
<class filename="a\B.x" complexity="3">
  <methods><method><lines><line number="1" hits="4"/></lines></method></methods>
  <lines><line number="1" hits="4" condition-coverage="50% (1/2)"/><line number="2" hits="0"/></lines>
</class></classes></package></packages></coverage>"#;

const LCOV: &str = "TN:t\r\nSF:a/B.x\r\nBRDA:1,0,0,9874063630\r\nBRDA:1,0,a,b,-\r\nDA:1,1e+20,sum\r\nDA:2,0\r\nend_of_record";

#[test]
fn the_three_formats_agree() {
    for (text, complexity) in [(JACOCO, Some(3.0)), (COBERTURA, Some(3.0)), (LCOV, None)] {
        let [coverage] = &read_coverage(text.as_bytes()).unwrap()[..] else { panic!("{text}") };
        let file = &coverage.files["a/B.x"];
        assert_eq!(file.lines, [(1, true), (2, false)].into());
        assert_eq!(coverage.branch_ratio(), Ratio { covered: 1, total: 2 });
        assert_eq!(file.complexity, complexity);
    }
}

#[test]
fn lcov_keeps_tests_apart_until_they_are_merged() {
    let text = format!("{LCOV}\nTN:u\nSF:a/B.x\nDA:2,1\nDA:3,0\nend_of_record\n");
    let [mut first, second] = read_coverage(text.as_bytes()).unwrap().try_into().unwrap();
    assert_eq!([&first.name, &second.name], ["t", "u"]);
    first.merge(&second);
    assert_eq!(first.line_ratio(), Ratio { covered: 2, total: 3 });
}

#[test]
fn a_report_cut_anywhere_is_refused() {
    for whole in [JACOCO, COBERTURA, LCOV] {
        for end in 0..whole.len() {
            assert!(read_coverage(&whole.as_bytes()[..end]).is_err(), "{}", &whole[..end]);
        }
    }
}
