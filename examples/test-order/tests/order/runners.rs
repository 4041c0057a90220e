//! The whole loop with real runners: run, record, rank, and run in that order.
//!
//! Each test appends its name to `ran.txt`, so the order is seen apart from any report.

use serde_json::Value;

use crate::{Project, ids};

impl Project {
    /// Runs a suite, which may fail, and returns the names of the tests in the order they ran.
    fn run_suite(&self, line: &str) -> Vec<String> {
        self.write("ran.txt", "");
        let output = self.run(line);
        let ran: Vec<_> = self.read("ran.txt").lines().map(String::from).collect();
        assert!(!ran.is_empty(), "{line}: {output:?}");
        ran
    }
}

/// The selected tests without their classes and modules.
fn planned(plan: &Value) -> Vec<String> {
    ids(&plan["selected"]).iter().map(|id| id.rsplit(['#', ':']).next().unwrap().into()).collect()
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_follows_the_order() {
    let project = Project::new();
    let test = |name: &str| {
        format!(
            "#[test] fn {name}() {{ use std::io::Write; \
             writeln!(std::fs::File::options().append(true).open(\"ran.txt\").unwrap(), \"{name}\").unwrap(); \
             assert_ne!(\"{name}\", \"y_bad\"); }}\n"
        )
    };
    project.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'\n[workspace]");
    project.write(
        ".config/nextest.toml",
        "[profile.default]\ndefault-filter = '!test(kept_out)'\njunit.path = 'junit.xml'",
    );
    project
        .write("src/lib.rs", test("a") + &test("demo") + &format!("mod inner {{ {} }}", test("c")));
    project.write("tests/more.rs", test("d") + &test("y_bad") + &test("kept_out"));
    let nextest = "cargo nextest run --target-dir target --no-fail-fast -j 1";
    assert_eq!(project.run_suite(nextest).len(), 5);
    project.ask("record target/nextest/default/junit.xml --history h.db");

    project.write(
        "list.json",
        project.succeed("cargo nextest list --target-dir target --message-format json"),
    );
    let plan = project.ask("rank --history h.db --tests list.json --count 4 --nextest order.toml");
    assert_eq!(planned(&plan)[0], "y_bad");
    assert!(plan["selected"].as_array().unwrap().iter().all(|test| test["is_new"] == false));

    project.write("tests/unseen.rs", test("z_unseen"));
    let order = project.path("order.toml");
    let cut = "-E !group(@tool:order:later)";
    let ran =
        project.run_suite(&format!("{nextest} --tool-config-file order:{} {cut}", order.display()));
    assert_eq!(ran, [vec!["z_unseen".into()], planned(&plan)].concat());
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_leaves_out_tests_that_the_project_groups_or_filters() {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'\n[workspace]");
    project.write("src/lib.rs", "#[test] fn a() {} #[test] fn db() {} #[test] fn kept_out() {}");
    project.write(
        ".config/nextest.toml",
        "test-groups.serial.max-threads = 1\n[profile.default]\ndefault-filter = '!test(kept_out)'\n\
         overrides = [{ filter = 'test(db)', test-group = 'serial' }]",
    );
    let list = "cargo nextest list --target-dir target";
    project.write("list.json", project.succeed(&format!("{list} --message-format json")));
    project.ask(
        "rank --history h.db --tests list.json --count 1 --must-run demo#a --nextest order.toml",
    );
    let order = project.path("order.toml");
    let left = project.succeed(&format!(
        "{list} --message-format oneline --tool-config-file order:{}",
        order.display()
    ));
    assert_eq!(left.trim(), "demo a");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_follows_the_order() {
    let project = Project::new();
    project.write(
        "conftest.py",
        "def pytest_runtest_call(item):\n    with open('ran.txt', 'a') as file: print(item.name, file=file)",
    );
    project.write("tests/test_gone.py", "def test_gone(): assert False");
    project.write(
        "tests/sub/test_cart.py",
        "import pytest\ndef test_a(): pass\nclass TestPay:\n  def test_b(self): pass\n  \
         @pytest.mark.parametrize('x', ['a b', 'c.py/d', 'bad'])\n  def test_c(self, x): assert x != 'bad'",
    );
    assert_eq!(project.run_suite("pytest --junitxml run.xml").len(), 6);
    project.ask("record run.xml --history h.db");
    assert!(project.refuse("rank --history h.db --pytest order.txt").contains("--collect-only"));

    project.write("tests/test_gone.py", "def test_unseen(): pass");
    project.write("list.txt", project.succeed("pytest --collect-only -q"));
    let plan = project.ask("rank --history h.db --tests list.txt --count 5 --pytest order.txt");
    assert_eq!(planned(&plan)[..2], ["test_unseen", "test_c[bad]"]);
    assert!(plan["selected"].as_array().unwrap()[1..].iter().all(|test| test["is_new"] == false));
    assert_eq!(project.run_suite("pytest @order.txt"), planned(&plan));

    project.write("tests/test_broken.py", "import not_there");
    project.write("list.txt", project.run("pytest --collect-only -q").stdout);
    assert!(project.refuse("rank --history h.db --tests list.txt").contains("did not collect"));
}

#[test]
#[ignore = "needs CMake"]
fn ctest_follows_the_order() {
    let project = Project::new();
    project.write("test.sh", "echo \"$1\" >> \"$(dirname \"$0\")/ran.txt\"; [ \"$1\" != bad ]");
    let configure = |names: &[&str]| {
        let add = |name| {
            format!(
                "add_test(NAME [[{name}]] COMMAND sh ${{CMAKE_SOURCE_DIR}}/test.sh [[{name}]])\n"
            )
        };
        let tests: String = names.iter().map(add).collect();
        let head = "cmake_minimum_required(VERSION 3.21)\nproject(demo NONE)\nenable_testing()";
        project.write("CMakeLists.txt", format!("{head}\n{tests}"));
        project.succeed("cmake -S . -B build");
    };
    configure(&["a", "b ${c} \"d\"", "e", "bad"]);
    assert_eq!(project.run_suite("ctest --test-dir build --output-junit run.xml").len(), 4);
    project.ask("record build/run.xml --history h.db");
    project.write("list.json", project.succeed("ctest --test-dir build --show-only=json-v1"));
    let plan = project
        .ask("rank --history h.db --tests list.json --count 3 --must-run b?$* --ctest build");
    assert_eq!(planned(&plan)[0], "bad");

    configure(&["a", "b ${c} \"d\"", "e", "bad", "unseen"]);
    let cut = "ctest --test-dir build/test-order -LE test-order-later";
    assert_eq!(project.run_suite(cut), [vec!["unseen".into()], planned(&plan)].concat());

    // A fixture is set up even if the cut leaves that out.
    let fixture = "set_tests_properties(a PROPERTIES FIXTURES_SETUP db)\n\
                   set_tests_properties(bad PROPERTIES FIXTURES_REQUIRED db)";
    project.write("CMakeLists.txt", project.read("CMakeLists.txt") + fixture);
    project.succeed("cmake -S . -B build");
    project.ask("rank --history h.db --tests list.json --count 1 --ctest build");
    assert_eq!(project.run_suite(cut), ["unseen", "a", "bad"]);
}

/// A TestNG test's name, the options of its annotation, and its body.
type Method = (&'static str, &'static str, &'static str);

#[test]
#[ignore = "needs Debian's TestNG and JaCoCo"]
fn testng_follows_the_order_and_gives_coverage() {
    let project = Project::new();
    let jars = ["testng", "jcommander", "org.jacoco.core", "org.jacoco.report", "asm-all"];
    let path = jars.map(|jar| format!("/usr/share/java/{jar}.jar:")).concat()
        + "jacocoagent.jar:target/classes:tests";
    for class in ["Cart", "Tax"] {
        let source = format!(
            "package shop; public class {class} {{ public static int get() {{\nreturn 1; }} }}"
        );
        project.write(&format!("{class}.java"), source);
    }
    project.succeed("javac -d target/classes Cart.java Tax.java");
    project.succeed("jar xf /usr/share/java/org.jacoco.agent.jar jacocoagent.jar");
    let compile = |classes: [(&str, &[Method]); 2]| {
        for (class, tests) in classes {
            let method = |(name, options, body): &Method| {
                format!(
                    "@org.testng.annotations.Test({options}) public void {name}() throws Exception {{ \
                     try (var log = new java.io.FileWriter(\"ran.txt\", true)) {{ log.write(\"{name}\\n\"); }} {body} }}"
                )
            };
            let methods: String = tests.iter().map(method).collect();
            project.write(
                &format!("{class}.java"),
                format!("package shop; public class {class} {{ {methods} }}"),
            );
        }
        let listener = concat!(env!("CARGO_MANIFEST_DIR"), "/testng");
        let mut javac = project.command(&format!(
            "javac -Xlint:all,-path -Werror -cp {path} -d tests ATest.java BTest.java"
        ));
        let sources =
            ["TestOrder", "TestCoverage"].map(|class| format!("{listener}/regkit/{class}.java"));
        assert!(javac.args(sources).status().unwrap().success());
    };
    let testng = |options: &str| {
        let classes = "-listener regkit.TestOrder -testclass shop.ATest,shop.BTest";
        project.run_suite(&format!("java {options} -cp {path} org.testng.TestNG {classes}"))
    };
    let first = [("a", "", "Cart.get();"), ("b", "", "Tax.get();"), ("c", "", "Cart.get();")];
    let second = [
        ("login", "", ""),
        ("bad", "dependsOnMethods = \"login\"", "throw new Error();"),
        ("d", "", ""),
    ];
    compile([("ATest", &first), ("BTest", &second)]);
    assert_eq!(
        testng("-javaagent:jacocoagent.jar=includes=shop.* -Dregkit.coverage=coverage").len(),
        6
    );
    project.ask("record test-output/testng-results.xml --history h.db");

    project.write("changed.txt", "src/main/java/shop/Tax.java\n");
    let plan =
        project.ask("rank --history h.db --coverage coverage --changed changed.txt --changed-only");
    // Those of `BTest` stay too, since their coverage is empty.
    let mut left_out = ids(&plan["remainder"]);
    left_out.sort_unstable();
    assert_eq!(left_out, ["shop.ATest#a", "shop.ATest#c"]);
    assert_eq!(plan["tests_with_coverage"], 6);

    let risks = "--risk *#bad=1e8 --risk *#c=1e6 --risk *#d=1e4 --risk *#a=1e2";
    let plan = project.ask(&format!("rank --history h.db {risks} --count 4 --testng order.txt"));
    assert_eq!(planned(&plan), ["bad", "c", "d", "a"]);
    compile([("ATest", &first), ("BTest", &[&second[..], &[("unseen", "", "")]].concat())]);
    assert_eq!(testng("-Dregkit.order=order.txt"), ["unseen", "login", "bad", "c", "d", "a"]);
}
