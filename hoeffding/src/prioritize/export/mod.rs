//! Writing a plan for a runner, or for people.

#[cfg(feature = "workbook")]
mod checklist;
mod holders;
mod nextest;
mod table;

use serde::{Deserialize, Serialize};

use super::{Plan, Ranked};

/// A test runner that can be given an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Runner {
    /// A file for `cargo nextest run --tool-config-file order:/absolute/path`. The remainder runs
    /// last, unless `-E 'not group(@tool:order:later)'` leaves it out.
    Nextest,
    /// A file for `pytest @path`, from pytest 8.2 on. The plan must come from pytest's own list.
    Pytest,
    /// A file for the listener in `examples/test-order/testng`.
    TestNg,
    /// A `CTestTestfile.cmake` for a new folder in the build tree, to run with `ctest --test-dir`.
    /// The remainder runs last, unless `-LE test-order-later` leaves it out.
    CTest,
    /// A CommonJS module for `jest --testSequencer`. It orders and leaves out whole files.
    Jest,
    /// An ES module for Vitest's `sequence.sequencer`. It orders and leaves out whole files.
    Vitest,
    /// Arguments for `xargs -r -L1 go test`: the packages in order, each with its selected tests.
    Go,
    /// A file for the class in `examples/test-order/junit`. It orders and leaves out whole classes.
    JUnit,
}

impl Runner {
    /// Whether its plan should be selected with [`whole_holders`](super::Limits::whole_holders).
    pub fn takes_whole_holders(self) -> bool {
        matches!(self, Self::Jest | Self::Vitest | Self::JUnit)
    }
}

/// Why a plan could not be written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ExportError {
    #[error(
        "test {test:?} has no pytest node id, and pytest would drop every test that the order \
         lacks; rank the list that pytest --collect-only -q prints"
    )]
    NoSelector { test: String },
    #[error("test {test:?} is no test of a Go package; rank the list that go test -list . prints")]
    NoPackage { test: String },
    #[error("test {test:?} names no file; rank the runner's own list, and record its JSON report")]
    NoFile { test: String },
    #[error("test {test:?} cannot stand as a line of this file; rename it")]
    Unwritable { test: String },
    #[error("the plan cannot be written: {reason}")]
    Writer { reason: String },
}

impl Plan {
    /// The text of a file that makes a runner follow this plan.
    ///
    /// Only the remainder is left out. A test that the plan has never heard of runs first, except
    /// in pytest and Go, whose plans must therefore come from today's list.
    pub fn export(&self, runner: Runner) -> Result<String, ExportError> {
        match runner {
            Runner::Nextest => Ok(nextest::config(self)),
            Runner::Pytest => self.pytest_arguments(),
            Runner::TestNg => self.tests().map(testng_line).collect(),
            Runner::CTest => Ok(self.ctest_script()),
            Runner::Jest => holders::sequencer(self, "module.exports ="),
            Runner::Vitest => holders::sequencer(self, "export default"),
            Runner::Go => holders::go_arguments(self),
            Runner::JUnit => holders::junit_lines(self),
        }
    }

    /// Like `export(Runner::Nextest)`, given the text of the project's own `nextest.toml`.
    ///
    /// A test is in one group only, so the remainder's group misses those that the project groups
    /// itself. Such a project gets its default filters narrowed instead.
    pub fn export_to_nextest(&self, own_config: &str) -> Result<String, ExportError> {
        let own = own_config.parse().map_err(|error| ExportError::Writer {
            reason: format!("nextest.toml is no TOML ({error})"),
        })?;
        Ok(nextest::config(self) + &nextest::default_filters(self, &own))
    }

    /// Every test in order, and whether it is selected.
    fn tests(&self) -> impl Iterator<Item = (&Ranked, bool)> {
        let remainder = self.remainder.iter().map(|ranked| (ranked, false));
        self.selected.iter().map(|ranked| (ranked, true)).chain(remainder)
    }

    fn pytest_arguments(&self) -> Result<String, ExportError> {
        let mut arguments = String::new();
        for (Ranked { test, .. }, is_selected) in self.tests() {
            let missing = || ExportError::NoSelector { test: test.id.clone() };
            let node = test.selector.as_deref().ok_or_else(missing)?;
            // A leading sign would make the line an option, or another file of arguments.
            let prefix = if node.starts_with(['-', '@']) { "./" } else { "" };
            arguments.extend(is_selected.then(|| line(prefix, node)).transpose()?);
        }
        // With no arguments at all, pytest would run everything.
        Ok(if arguments.is_empty() { "--collect-only\n".into() } else { arguments })
    }

    /// CTest starts the highest cost first, and a test without one has 0.
    ///
    /// The remainder gets a label. Disabling it would also disable the set-up of a fixture that a
    /// selected test needs.
    fn ctest_script(&self) -> String {
        let lines = self.tests().enumerate().map(|(place, (ranked, is_selected))| {
            let name = ranked.test.id.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
            let label = if is_selected { "" } else { " LABELS test-order-later" };
            format!("set_tests_properties(\"{name}\" PROPERTIES COST -{}{label})\n", place + 1)
        });
        ["subdirs(\"..\")\n".into()].into_iter().chain(lines).collect()
    }
}

fn testng_line((ranked, is_selected): (&Ranked, bool)) -> Result<String, ExportError> {
    line(if is_selected { "run " } else { "skip " }, &ranked.test.id)
}

fn line(prefix: &str, test: &str) -> Result<String, ExportError> {
    if test.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        return Err(ExportError::Unwritable { test: test.into() });
    }
    Ok(format!("{prefix}{test}\n"))
}
