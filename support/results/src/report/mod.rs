//! Test reports: telling the formats apart.

mod go;
mod json;
mod junit;
mod manual;
mod nunit;
mod repeats;
mod testng;
mod trx;

use std::io::Read;

pub use manual::{VerdictWords, read_runs};

use crate::error::read_all;
use crate::xml::{Document, is_xml};
use crate::{ReadError, TestReport};

const EXPECTED: &str =
    "a JUnit, TestNG, TRX, NUnit 3, CTRF, Jest or go test -json report, or a table of results";

/// Reads a JUnit, TestNG, TRX, NUnit 3 or CTRF report, the JSON of Jest, Vitest or `go test`, or a
/// table of manual results whose verdicts are `words`.
pub fn read_report(input: impl Read, words: &VerdictWords) -> Result<TestReport, ReadError> {
    let bytes = read_all(input, EXPECTED)?;
    let text = (!regkit_table::is_workbook(&bytes)).then(|| regkit_table::decode(&bytes));
    let mut report = match text.as_deref() {
        Some(text) if is_xml(text) => match Document::root(text)?.as_str() {
            "testsuites" | "testsuite" | "testcase" => junit::read(Document::new(text)),
            "testng-results" => testng::read(Document::new(text)),
            "TestRun" => trx::read(Document::new(text)),
            "test-run" => nunit::read(Document::new(text)),
            other => Err(ReadError::format(EXPECTED, format!("XML that starts with <{other}>"))),
        },
        Some(text) if go::is_events(text) => Ok(go::read(text)),
        Some(text) if text.trim_start().starts_with('{') => json::read(text),
        _ => manual::read(&regkit_table::read(&bytes)?, words),
    }?;
    for case in &mut report.cases {
        case.seconds = case.seconds.filter(|seconds| (0.0..f64::INFINITY).contains(seconds));
    }
    Ok(report)
}
