//! The whole loop with the runners that take files, classes or packages.

use crate::Project;

impl Project {
    /// Runs a shell line, which may fail, and returns what the tests wrote to `ran.txt`.
    fn run_line(&self, line: &str) -> Vec<String> {
        self.write("ran.txt", "");
        let output = self.command("bash -c").arg(line).env("RAN", self.path("ran.txt")).output();
        let ran: Vec<_> = self.read("ran.txt").lines().map(String::from).collect();
        assert!(!ran.is_empty(), "{line}: {output:?}");
        ran
    }

    /// Files `a` to `d` with two tests each, of which one in `c` fails.
    fn write_scripts(&self, names: &[&str], import: &str) {
        for name in names {
            let tests = format!(
                "{import}\ndescribe('{name}', () => {{ test('one', () => {{}});\n\
                 test('two', () => {{ fs.appendFileSync('ran.txt', '{name}\\n'); expect('{name}').not.toBe('c'); }}); }});"
            );
            self.write(&format!("src/{name}.test.js"), tests);
        }
    }

    /// Records the first run, and ranks so that `c` and then `a` run. `--count` would split a third.
    fn rank_holders(&self, report: &str, output: &str) {
        let recorded = self.ask(&format!("record {report} --history h.db"));
        assert_eq!((&recorded["tests"], &recorded["failed"]), (&8.into(), &1.into()));
        let risks = "--risk *a.test*=3 --risk *b.test*=0 --risk *d.test*=0";
        let risks =
            if output.contains("junit") { "--risk *BTest*=0 --risk *DTest*=0" } else { risks };
        let plan =
            self.ask(&format!("rank --history h.db --tests list.txt {risks} --count 5 {output}"));
        let selected = plan["selected"].as_array().unwrap();
        assert!(
            selected.len() == 4 && selected.iter().all(|test| test["is_new"] == false),
            "{plan}"
        );
    }
}

#[test]
#[ignore = "needs Jest"]
fn jest_follows_the_order() {
    let (project, import) = (Project::new(), "const fs = require('fs');");
    project.write("package.json", "{}");
    project.write_scripts(&["a", "b", "c", "d"], import);
    project.run_line("jest -i --json --outputFile run.json; jest --listTests > list.txt");
    project.rank_holders("run.json", "--jest order.cjs");
    project.write_scripts(&["unseen"], import);
    assert_eq!(project.run_line("jest -i --testSequencer ./order.cjs"), ["unseen", "c", "a"]);
}

#[test]
#[ignore = "needs Vitest"]
fn vitest_follows_the_order() {
    let (project, import) = (Project::new(), "import fs from 'fs';");
    let config = |more: &str| {
        format!("export default {{ test: {{ globals: true, fileParallelism: false, {more} }} }};")
    };
    project.write("vitest.config.mjs", config(""));
    project.write_scripts(&["a", "b", "c", "d"], import);
    project.run_line(
        "vitest run --reporter json --outputFile run.json; vitest list --json > list.txt",
    );
    project.rank_holders("run.json", "--vitest order.mjs");
    project.write_scripts(&["unseen"], import);
    project.write(
        "vitest.config.mjs",
        config("sequence: { sequencer: (await import('./order.mjs')).default }"),
    );
    assert_eq!(
        project.run_line("vitest run --reporter junit --outputFile run.xml"),
        ["unseen", "c", "a"]
    );
    // Its JUnit report gives the ids that its JSON gave.
    project.ask("record run.xml --history h.db");
    assert_eq!(project.ask("rank --history h.db")["selected"].as_array().unwrap().len(), 10);
}

#[test]
#[ignore = "needs Go"]
fn go_runs_the_tests_that_cover_the_change() {
    let project = Project::new();
    project.write("go.mod", "module example.com/shop\ngo 1.19\n");
    let code = |package, rate| {
        format!(
            "package {package}\n\nfunc Rate() int {{\n\treturn {rate}\n}}\n\nfunc Other() int {{\n\treturn 1\n}}\n"
        )
    };
    for package in ["cart", "tax"] {
        let test = |name| {
            format!(
                "func Test{name}(t *testing.T) {{\n\tf, _ := os.OpenFile(os.Getenv(\"RAN\"), os.O_APPEND|os.O_WRONLY, 0)\n\t\
             f.WriteString(\"{name}\\n\")\n\tt.Run(\"a b\", func(t *testing.T) {{ if {}() != 1 {{ t.Fail() }} }})\n}}\n",
                if name == format!("A{package}") { "Other" } else { "Rate" }
            )
        };
        let tests = test(format!("A{package}")) + &test(format!("B{package}"));
        project.write(&format!("{package}/code.go"), code(package, 1));
        project.write(
            &format!("{package}/code_test.go"),
            format!("package {package}\nimport (\"os\"; \"testing\")\n{tests}"),
        );
    }
    project.run_line(
        "go test -json ./... > run.json; go test -list . ./... > list.txt; mkdir cover; for p in cart tax; do \
         for t in A B; do go test ./$p -run Test$t$p -coverprofile cover/Test$t$p.out; done; done",
    );
    project.commit();
    assert_eq!(project.ask("record run.json --history h.db")["tests"], 8);
    project.write("tax/code.go", code("tax", 2));
    let plan = project.ask("rank --history h.db --tests list.txt --base HEAD --coverage cover --changed-only --count 1 --go order.txt");
    assert!(
        plan["selected"][0]["reason"].as_str().unwrap().contains("covers `Rate()`, which changed"),
        "{plan}"
    );
    assert_eq!(project.run_line("xargs -r -L1 go test -json < order.txt > run.json"), ["Btax"]);
    assert_eq!(project.ask("record run.json --history h.db")["failed"], 2);
}

fn junit_follows_the_order(build: (&str, &str), command: &str, reports: &str) {
    let project = Project::new();
    project.write(build.0, build.1);
    project.write("settings.gradle", "rootProject.name = 'shop'");
    let write = |name: &str| {
        let class = format!(
            "package shop; import org.junit.jupiter.api.*; public class {0}Test {{ @Test void one() {{}} \
             @Test void two() throws Exception {{ try (java.io.Writer log = new java.io.FileWriter(System.getenv(\"RAN\"), true)) \
             {{ log.write(\"{name}\\n\"); }} Assertions.assertNotEquals(\"c\", \"{name}\"); }} }}",
            name.to_uppercase()
        );
        project.write(&format!("src/test/java/shop/{}Test.java", name.to_uppercase()), class);
    };
    ["a", "b", "c", "d"].into_iter().for_each(write);
    let copy = concat!("cp -r '", env!("CARGO_MANIFEST_DIR"), "'/junit/* src/test");
    assert_eq!(
        project
            .run_line(&format!("{copy}; {command}; find src/test -name '*Test.java' > list.txt"))
            .len(),
        4
    );
    project.rank_holders(reports, "--junit order.txt");
    write("unseen");
    assert_eq!(
        project.run_line(&format!("REGKIT_ORDER=$PWD/order.txt {command}")),
        ["unseen", "c", "a"]
    );
}

#[test]
#[ignore = "needs Debian's Maven, Surefire and JUnit 5"]
fn maven_follows_the_order() {
    let plugin = |name, version| {
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        )
    };
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>\
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>\
         <dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId>\
         <version>debian</version></dependency></dependencies><build><plugins>{}{}{}</plugins></build></project>",
        plugin("resources", "3.3.0"),
        plugin("compiler", "3.10.1"),
        plugin("surefire", "2.22.3"),
    );
    let maven = "mvn -o -q -Dmaven.repo.local=/usr/share/maven-repo test";
    junit_follows_the_order(("pom.xml", &pom), maven, "target/surefire-reports");
}

#[test]
#[ignore = "needs Gradle, and Debian's JUnit 5"]
fn gradle_follows_the_order() {
    let build = "plugins { id 'java' }\ntest { useJUnitPlatform() }\n\
        dependencies { testImplementation fileTree('/usr/share/java') { include 'junit-jupiter-api.jar', \
        'junit-jupiter-engine.jar', 'junit-platform-commons.jar', 'junit-platform-engine.jar', \
        'junit-platform-launcher.jar', 'opentest4j.jar', 'apiguardian-api.jar' } }";
    let gradle = "gradle --offline --no-daemon -q cleanTest test";
    junit_follows_the_order(("build.gradle", build), gradle, "build/test-results/test");
}
