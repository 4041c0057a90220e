//! Ordering by a change from git, shards, and replays with changes.

use std::collections::BTreeSet;

use hoeffding::prioritize::{HistoryStore, SqliteStore};
use serde_json::Value;

use crate::{Project, ids, junit};

const SHOP: &str = "LIMIT = 3\n\n\ndef parse(text):\n    return int(text)\n\n\ndef total(items):\n    return sum(items[:LIMIT])\n";
const LCOV: &str =
    "TN:test_a\nSF:shop.py\nDA:5,1\nend_of_record\nTN:test_b\nSF:shop.py\nDA:9,1\nend_of_record
TN:test_c\nSF:other.py\nDA:2,1\nend_of_record\nTN:test_d\nSF:other.py\nDA:2,1\nend_of_record\n";
const RANK: &str = "rank --history h.db --coverage cover.info";

impl Project {
    pub(crate) fn commit(&self) {
        self.succeed("git init -q -b main");
        self.succeed("git add -A");
        self.succeed("git -c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qm step");
    }
}

/// `test_a` runs `parse`, and `test_b` runs `total`. `test_c` only imports their file, and `test_d` does not.
fn shop() -> Project {
    let project = Project::new();
    project.write(".gitignore", "h.db\n*.xml\n*.patch\n");
    project.write("shop.py", SHOP);
    project.write("other.py", "def run():\n    pass\n");
    project.write("cover.info", LCOV);
    let mut cases = String::new();
    for (name, import) in [("a", "shop"), ("b", "shop"), ("c", "shop"), ("d", "other")] {
        project.write(
            &format!("tests/{name}_checks.py"),
            format!("import {import}\n\ndef test_{name}():\n    pass\n"),
        );
        cases +=
            &format!("<testcase classname='tests.{name}_checks' name='test_{name}' time='1'/>");
    }
    project.write("run.xml", format!("<testsuite>{cases}</testsuite>"));
    project.ask("record run.xml --history h.db");
    project.commit();
    project
}

fn assert_first(plan: &Value, test: &str, reason: &str) {
    assert!(ids(&plan["selected"])[0].ends_with(test), "{plan:#}");
    assert!(plan["selected"][0]["reason"].as_str().unwrap().contains(reason), "{plan:#}");
}

#[test]
fn the_test_that_covers_the_changed_function_comes_first() {
    let project = shop();
    project.write("shop.py", SHOP.replace("int(text)", "float(text)"));
    let plan = project.ask(&format!("{RANK} --base main"));
    assert_first(&plan, "test_a", "covers `parse()`, which changed");
    // A patch gives the same, with context lines, and whether or not it is applied.
    project.write("a.patch", project.succeed("git diff"));
    assert_eq!(project.ask(&format!("{RANK} --changed a.patch"))["selected"], plan["selected"]);
    project.succeed("git checkout -q .");
    assert_first(&project.ask(&format!("{RANK} --changed a.patch")), "test_a", "`parse()`");
}

#[test]
fn coverage_follows_lines_and_files_that_have_moved() {
    let project = shop();
    let moved = format!("# one\n# two\n# three\n\n\n\n{SHOP}");
    project.write("shop.py", &moved);
    project.commit();
    project.succeed("git checkout -qb work");
    project.succeed("git mv shop.py store.py");
    project.write("store.py", moved.replace("sum(", "max("));
    project.commit();
    assert_first(&project.ask(&format!("{RANK} --base main")), "test_b", "`total()`");
}

#[test]
fn top_level_code_concerns_every_test_that_loads_it() {
    let project = shop();
    let kept = || project.ask(&format!("{RANK} --base HEAD --changed-only"));
    project.write("shop.py", SHOP.replace("sum(", "max("));
    assert_eq!(ids(&kept()["selected"]).len(), 2);
    project.write("shop.py", SHOP.replace("= 3", "= 4"));
    assert_first(&kept(), "test_b", "`total()`, which uses a changed name");
    assert_eq!(ids(&kept()["remainder"]), ["tests.d_checks#test_d"]);
}

#[test]
fn untracked_files_count_but_for_ignored_ones_and_our_own() {
    let project = shop();
    project.write("notes.md", "");
    let rank =
        |more| project.ask(&format!("{RANK} --base HEAD --changed-only --plan plan.csv {more}"));
    assert_eq!(rank("")["unmapped_changes"], serde_json::json!(["notes.md"]));
    assert_eq!(rank("--ignore *.md")["changed_files"], 0);
    assert!(project.refuse("rank --history h.db --base nowhere").contains("nowhere"));
}

#[test]
fn record_keeps_what_rank_knew_for_one_run() {
    let project = shop();
    project.write("shop.py", SHOP.replace("sum(", "max("));
    project.ask(&format!("{RANK} --base HEAD"));
    project.ask("record run.xml --history h.db --run 2");
    project.ask("record run.xml --history h.db --run 3");
    let mut history = SqliteStore::open(project.path("h.db")).unwrap();
    let mut of_b = |run| {
        history.run(run).unwrap().unwrap().results()[1]
            .test
            .columns
            .get("changed lines covered")
            .copied()
    };
    assert_eq!([of_b(0), of_b(1), of_b(2)], [None, Some(1.0), None]);
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn the_contexts_of_coverage_py_are_read() {
    for branches in ["", "--cov-branch"] {
        let project = Project::new();
        project.write(".gitignore", "*.txt\n__pycache__\n");
        project.write("shop.py", SHOP);
        project.write("test_all.py", "import shop\nfrom shop import parse as p\ndef test_a(): shop.total([1])\ndef test_b(): p('1')\ndef test_c(): pass\n");
        project.succeed(&format!(
            "pytest --cov=shop --cov-context=test {branches} --junitxml run.xml"
        ));
        project.write("list.txt", project.succeed("pytest --collect-only -q"));
        project.ask("record run.xml --history h.db");
        project.commit();
        project.write("shop.py", SHOP.replace("int(text)", "float(text)"));
        let plan =
            project.ask("rank --history h.db --tests list.txt --base HEAD --coverage .coverage");
        assert_first(&plan, "test_b", "covers `parse()`, which changed");
    }
}

#[test]
fn shards_share_out_the_selection_within_the_wall_time() {
    let project = Project::new();
    project.write("run.xml", junit(20, 7));
    project.ask("record run.xml --history h.db");
    let shards =
        [1, 2, 3].map(|it| project.ask(&format!("rank --history h.db --budget 4s --shard {it}/3")));
    assert_eq!(ids(&shards[0]["selected"])[0], "t7");
    assert!(shards.iter().all(|shard| shard["seconds"] == 4.0 && shard["on_other_shards"] == 8));
    assert_eq!(BTreeSet::from_iter(shards.iter().flat_map(|it| ids(&it["selected"]))).len(), 12);
    for wrong in ["0/3", "4/3", "3", "1/0"] {
        assert!(project.refuse(&format!("rank --history h.db --shard {wrong}")).contains("2/4"));
    }
}

#[test]
fn replay_takes_changes_and_an_outside_order() {
    let project = Project::new();
    let (mut runs, mut changes, mut order) =
        (String::from("run,test,failed\n"), String::from("run,path\n"), String::from("run,test\n"));
    let names = ["Tax", "Cart", "User", "Mail"];
    for (run, broken) in names.iter().enumerate() {
        names.iter().for_each(|name| {
            runs += &format!("{run},shop.{name}Test,{}\n", u8::from(name == broken))
        });
        changes += &format!("{run},src/shop/{broken}.java\n");
        names.iter().for_each(|name| order += &format!("{run},shop.{name}Test\n"));
    }
    [("runs.csv", runs), ("changes.csv", changes), ("order.csv", order)]
        .iter()
        .for_each(|(name, text)| project.write(name, text));
    let apfd = |replay: &Value, of: &str| replay[of]["quality"]["apfd_new"].as_f64().unwrap();
    let replay =
        project.ask("replay runs.csv --changes changes.csv --order order.csv --runs each.csv");
    assert!(
        apfd(&replay, "by_position") > apfd(&project.ask("replay runs.csv"), "by_position") + 0.2
    );
    assert_eq!(apfd(&replay, "outside"), 0.5);
    assert!(project.read("each.csv").contains("\n3,4,1,outside,0.125,"));
}

#[test]
fn a_checklist_that_fills_up_is_one_run() {
    let project = Project::new();
    let record = |a: &str, b: &str| {
        project.write("sheet.csv", format!("Release 4\ntest,result\na,{a}\nb,{b}\n"));
        project.ask("record sheet.csv --history h.db")["runs"].as_u64().unwrap()
    };
    assert_eq!(
        [record("failed", ""), record("failed", "passed"), record("passed", "passed")],
        [1, 1, 2]
    );
}

#[test]
fn a_test_keeps_its_history_when_its_id_gains_a_suite() {
    let project = Project::new();
    project.write("old.csv", "run,test,result\n1,test#pays,failed\n2,test#pays,failed\n");
    project.ask("import old.csv --history h.db");
    project.write("run.xml", "<testsuite name='cart'><testcase classname='test' name='pays'><failure/></testcase></testsuite>");
    project.ask("record run.xml --history h.db");
    let plan = project.ask("rank --history h.db");
    assert_eq!(ids(&plan["selected"]), ["cart#pays"]);
    assert_first(&plan, "cart#pays", "failed its last 3 runs");
    // A replay starts from the stored runs, and not from the checkpoint.
    assert_eq!(project.ask("replay h.db")["each_run"].as_array().unwrap().len(), 3);
    let run = SqliteStore::open(project.path("h.db")).unwrap().run(2).unwrap().unwrap();
    assert_eq!(run.results()[0].test.former_id.as_deref(), Some("test#pays"));
}
