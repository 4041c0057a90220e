use std::collections::BTreeMap;

use hoeffding::prioritize::results::read_coverage;
use hoeffding::prioritize::{
    Change, CodeFacts, Limits, Objective, Run, Shard, Test, TestResult, Verdict, read_tests,
};
use proptest::prelude::*;

use super::{ids, ranker};

#[test]
fn a_tests_own_file_is_found_for_any_style_of_id() {
    for (id, path) in [
        ("shop.TaxTest", "core/src/test/java/shop/TaxTest.java"),
        ("shop.TaxTest$Inner#adds", "src/test/kotlin/shop/TaxTest.kt"),
        ("shop.TaxTest.adds(1.5)", "test/shop/TaxTest.cs"),
        ("spec/tax_spec.rb[1:2]", "spec/tax_spec.rb"),
        ("features/tax.feature:12", "features/tax.feature"),
        ("tests/test_tax.py::TestTax::test_a[x.y]", "tests/test_tax.py"),
        ("src/tax.test.ts#tax > adds", "web/src/tax.test.ts"),
        ("tax.test.ts > adds", "src/tax.test.ts"),
        ("example.com/shop/tax#TestAdds/zero", "tax/rate_test.go"),
        ("shop#tax::tests::adds", "src/tax.rs"),
    ] {
        for (changed, wanted) in [(path, 1.0), ("other/rate_test.go", 0.0)] {
            let (mut facts, mut tests) = (CodeFacts::default(), [Test::new(id)]);
            facts.set_changes([changed]);
            facts.describe(&mut tests);
            assert_eq!(tests[0].columns["test changed"], wanted, "{id} in {changed}");
        }
    }
}

#[test]
fn a_changed_function_is_named_in_each_language() {
    for header in [
        "async def parse(text: str = \"(\") -> int:",
        "pub(crate) fn parse<T>(text: T) -> u8 {",
        "func (p *Parser) parse(text string) int {",
        "public static List<String> parse(String text) throws IOException {",
        "export const parse = async (text) => {",
        "parse(text) {",
        "int Parser::parse(const char* text)",
    ] {
        let source = format!(
            "class A {{\n  {header}\n    if (text) {{\n      new_call(1)\n    }}\n  }}\n}}\n"
        );
        let patch = "--- a/a.x\n+++ b/a.x\n@@ -4 +4 @@\n-      old_call(1)\n+      new_call(1)\n";
        let (mut facts, mut tests) = (CodeFacts::default(), [Test::new("t")]);
        facts.read_changes(patch.as_bytes()).unwrap();
        facts.add_coverage("t", &read_coverage(&b"SF:a.x\nDA:3,1\nend_of_record"[..]).unwrap()[0]);
        facts.describe_with(&mut tests, &BTreeMap::from([("a.x".to_owned(), source)]));
        assert_eq!(
            tests[0].evidence["changed functions covered"], "covers `parse()`, which changed",
            "{header}"
        );
        assert_eq!(tests[0].columns["changed lines covered"], 0.0);
    }
}

#[test]
fn sources_lift_the_tests_that_name_the_change() {
    let files = [
        ("rates.py", "def levy():\n    return 2\n"),
        ("bills.py", "import rates\n"),
        ("t/one.py", "import rates\ndef test_a():\n    rates.levy()\ndef test_b():\n    pass\n"),
        ("t/two.py", "import bills\n"),
        ("t/three.py", "import os\n"),
    ];
    let patch = "--- a/rates.py\n+++ b/rates.py\n@@ -2 +2 @@\n-    return 1\n+    return 2\n";
    let (mut facts, wanted) =
        (CodeFacts::default(), ["t.one#test_a", "t.one#test_b", "t.two#test_c", "t.three#test_d"]);
    facts.read_changes(patch.as_bytes()).unwrap();
    let mut tests = wanted.map(Test::new);
    facts.describe_with(
        &mut tests,
        &BTreeMap::from(files.map(|(a, b)| (a.to_owned(), b.to_owned()))),
    );
    assert_eq!(
        tests.each_ref().map(|test| test.columns["changed files named"]),
        [1.0, 1.0, 0.25, 0.0]
    );
    let order = ranker().rank(&tests, Objective::Position).unwrap();
    assert_eq!(ids(&order)[0], wanted[0]);
    assert!(order[0].reason.contains("uses `levy`"), "{}", order[0].reason);
}

#[test]
fn a_patch_names_renamed_binary_and_deleted_files() {
    let patch = "diff --git a/a b.c b/d.c\nrename from a b.c\nrename to d.c\ndiff --git a/x y.png b/x y.png\nBinary files differ
diff --git \"a/\\303\\266\" \"b/\\303\\266\"\n--- \"a/\\303\\266\"\n+++ /dev/null\n@@ -1 +0,0 @@\n--- a/text\n";
    assert_eq!(
        Vec::from_iter(Change::read(patch.as_bytes()).unwrap().paths()),
        ["d.c", "x y.png", "ö"]
    );
    assert!(Change::read(&patch.as_bytes()[..patch.len() - 11]).is_err());
}

#[test]
fn the_lists_of_go_and_the_jvm_give_the_ids_of_their_reports() {
    let listed = |text: &str| {
        read_tests(text.as_bytes()).map(|it| Vec::from_iter(it.into_iter().map(|test| test.id)))
    };
    assert_eq!(
        listed("TestA\nBenchmarkB\nok  \tm/a\t0.1s\n?   \tm/b\t[no test files]\n").unwrap(),
        ["m/a#TestA"]
    );
    assert!(listed("FAIL\tm/a [build failed]\n").is_err());
    assert_eq!(listed("./core/src/test/java/a/BTest.java\n").unwrap(), ["a.BTest"]);
    assert_eq!(listed("[smoke] log\u{a0}in\n").unwrap(), ["[smoke] log in"]);
}

proptest! {
    #[test]
    fn shards_run_each_test_once_and_end_together(times in prop::collection::vec(1..50u8, 1..40), of in 1..6usize) {
        let results = (0..).zip(&times).map(|(id, &it)| TestResult::new(format!("{id}"), Verdict::Passed, Some(it.into())));
        let mut ranker = ranker();
        ranker.learn(&Run::new("", results)).unwrap();
        let order = ranker.rank(&ranker.known_tests(), Objective::Position).unwrap();
        let (mut all, mut loads) = (Vec::new(), Vec::new());
        for number in 1..=of {
            let mut limits = Limits::default();
            limits.shard = Some(Shard { number, of });
            let plan = limits.select(order.clone()).unwrap();
            prop_assert!(plan.selected.is_sorted_by(|a, b| a.score >= b.score));
            loads.push(plan.selected.iter().filter_map(|it| it.seconds).sum::<f64>());
            all.extend(plan.selected.into_iter().map(|it| it.test.id.parse::<usize>().unwrap()));
        }
        all.sort_unstable();
        prop_assert_eq!(all, Vec::from_iter(0..times.len()));
        loads.sort_by(f64::total_cmp);
        prop_assert!(loads[of - 1] - loads[0] <= f64::from(*times.iter().max().unwrap()));
    }
}

#[cfg(feature = "baselines")]
#[test]
fn a_regressor_of_smartcore_learns_which_test_fails() {
    use hoeffding::baseline::smartcore::tree::decision_tree_regressor::DecisionTreeRegressor;
    use hoeffding::baseline::{Smartcore, WindowConfig};
    use hoeffding::prioritize::{Ranker, metric};

    // The prior is 0, so only the model can lift the test.
    let metrics: Vec<Box<dyn metric::TestMetric>> =
        vec![Box::new(metric::Column::new("size", 0.0))];
    let fit = |x: &_, y: &_| DecisionTreeRegressor::fit(x, y, Default::default());
    let mut ranker =
        Ranker::with_model(metrics, |it| Smartcore::regressor(it, WindowConfig::default(), fit))
            .unwrap();
    let result = |size: u8| {
        let verdict = if size == 13 { Verdict::Failed } else { Verdict::Passed };
        let mut result = TestResult::new(size.to_string(), verdict, None);
        result.test.columns.insert("size".into(), size.into());
        result
    };
    (0..10).for_each(|_| ranker.learn(&Run::new("", (0..20).map(result))).unwrap());
    let order = ranker
        .rank(&Vec::from_iter((0..20).map(|it| result(it).test)), Objective::Position)
        .unwrap();
    assert!(order[0].test.id == "13" && order[0].score > order[1].score);
}
