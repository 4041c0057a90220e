use hoeffding::prioritize::results::read_coverage;
use hoeffding::prioritize::{CodeFacts, Limits, Objective, Run, Test, TestResult, Verdict};

use super::{ids, ranker};

const LCOV: &str = "TN:shop_CartTest_adds\nSF:/ci/src/größe/cart.c\nDA:1,1\nDA:2,1\nDA:3,1\nend_of_record
SF:/ci/src/log.c\nDA:1,1\nend_of_record
TN:TaxTest\nSF:/ci/src/log.c\nDA:1,1\nend_of_record\nSF:/ci/src/größe/cart.c\nDA:1,0\nend_of_record\n";

const LOG: &str = "commit 2\nAuthor: A\n\n    1\t2 not a file\n\n0\t0\tsrc/{old => }/log.c
3\t3\t\"src/gr\\303\\266\\303\\237e/cart.c\"\n-\t-\tlogo.png\n\ncommit 1\n\n1\t0\tsrc/old/log.c
5\t0\ttest/shop/CartTest.java\n9\t9\tother/log.c\n";

fn described(changes: &str) -> Vec<Test> {
    let mut facts = CodeFacts::default();
    for coverage in read_coverage(LCOV.as_bytes()).unwrap() {
        facts.add_coverage(&coverage.name, &coverage);
    }
    facts.read_log(LOG.as_bytes()).unwrap();
    facts.read_changes(changes.as_bytes()).unwrap();
    let mut tests =
        ["shop.CartTest#adds[1]", "TaxTest#rounds", "app::cli#uncovered"].map(Test::new);
    assert_eq!(facts.describe(&mut tests), 2);
    tests.into()
}

#[test]
fn columns_match_a_calculation_by_hand() {
    let tests = described("M\tsrc/größe/cart.c\nR100\ttests/old.rs\ttests/cli.rs\n");
    for (test, column, wanted) in [
        (0, "covered lines", 4.0),
        (0, "shared code", (3.0 * 50.0 + 100.0) / 4.0),
        (0, "code change rate", f64::ln(8.0 * 2.0 * 3.0)),
        (0, "test change rate", f64::ln(7.0)),
        (0, "changed files covered", 1.0),
        (1, "changed files covered", 0.0),
        (1, "test changed", 0.0),
        (2, "test changed", 1.0),
    ] {
        assert!(
            (tests[test].columns[column] - wanted).abs() < 1e-12,
            "{column}: {:?}",
            tests[test]
        );
    }
}

#[test]
fn a_change_moves_its_tests_up_and_only_the_untouched_are_cut() {
    let (tests, mut ranker) = (described("src/größe/cart.c\n"), ranker());
    ranker
        .learn(&Run::new("", tests.iter().map(|t| TestResult::new(&t.id, Verdict::Passed, None))))
        .unwrap();
    let mut limits = Limits::default();
    limits.changed_only = true;
    let plan = limits.select(ranker.rank(&tests, Objective::Position).unwrap()).unwrap();
    assert_eq!(ids(&plan.selected), ["shop.CartTest#adds[1]", "app::cli#uncovered"]);
    assert!(plan.selected[0].reason.contains("`src/größe/cart.c`, which changed"));
}

/// How many of the three tests `changed_only` takes.
fn kept(changes: &str) -> usize {
    let (tests, mut ranker) = (described(changes), ranker());
    let results = tests.iter().map(|test| TestResult::new(&test.id, Verdict::Passed, None));
    ranker.learn(&Run::new("", results)).unwrap();
    let mut limits = Limits::default();
    limits.changed_only = true;
    limits.select(ranker.rank(&tests, Objective::Position).unwrap()).unwrap().selected.len()
}

#[test]
fn a_change_that_no_coverage_explains_keeps_every_test() {
    for unmapped in [
        "pyproject.toml",
        "src/new.c",
        "src/größe/cart.h",
        "test/shop/CartTest.json",
        "shop.properties",
        "cart.c",
        "vendor/größe/cart.c",
        "?? fixtures/",
    ] {
        assert_eq!(kept(unmapped), 3, "{unmapped}");
        assert_eq!(kept(&format!("src/größe/cart.c\n{unmapped}")), 3, "{unmapped}");
    }
    assert_eq!(["", "src/größe/cart.c", "test/TaxTest.c"].map(kept), [1, 2, 2]);
}

#[test]
fn a_renamed_file_is_known_by_its_former_name() {
    let mut facts = CodeFacts::default();
    facts.add_coverage("t", &read_coverage(&b"SF:a.c\nDA:1,1\nend_of_record"[..]).unwrap()[0]);
    facts.set_changes(["b.c"]);
    let mut tests = [Test::new("t")];
    assert_eq!(facts.unmapped_changes(&tests), ["b.c"]);
    facts.read_log(&b"1\t1\ta.c => b.c\n"[..]).unwrap();
    facts.describe(&mut tests);
    assert!(facts.unmapped_changes(&tests).is_empty());
    assert_eq!(tests[0].columns["changed files covered"], 1.0);
}

#[test]
fn the_short_status_names_changes_too() {
    for status in [" M src/größe/cart.c\n", "R  src/größe/cart.c -> test/shop/CartTest.c\n"] {
        assert_eq!(kept(status), kept("src/größe/cart.c\n"), "{status}");
    }
}

#[test]
fn the_wrong_output_of_git_is_refused() {
    assert!(CodeFacts::default().read_log(&b"commit 1\n\n    Subject\n"[..]).is_err());
    assert!(CodeFacts::default().read_changes(&b" x | 2 +-\n"[..]).is_err());
}
