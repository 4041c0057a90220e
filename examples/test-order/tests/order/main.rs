//! The program, as a user runs it.

mod changes;
mod commands;
mod crashes;
mod holders;
mod runners;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// An empty folder to work in.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command line whose words are separated by spaces.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(match words.next().unwrap() {
            "test-order" => env!("CARGO_BIN_EXE_test-order"),
            other => other,
        });
        command.args(words).current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    /// The standard output of a command that must succeed.
    fn succeed(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn ask(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("test-order {arguments} --json"))).unwrap()
    }

    /// The message of a refusal.
    fn refuse(&self, arguments: &str) -> String {
        let output = self.run(&format!("test-order {arguments}"));
        assert_eq!(output.status.code(), Some(2), "{arguments}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

fn ids(tests: &Value) -> Vec<&str> {
    tests.as_array().unwrap().iter().map(|ranked| ranked["test"]["id"].as_str().unwrap()).collect()
}

/// A report of tests `t0`, `t1` and so on, of a second each.
fn junit(tests: usize, failing: usize) -> String {
    let case = |test| {
        let failure = if test == failing { "<failure/>" } else { "" };
        format!("<testcase name='t{test}' time='1'>{failure}</testcase>\n")
    };
    format!("<testsuite>\n{}</testsuite>", (0..tests).map(case).collect::<String>())
}
