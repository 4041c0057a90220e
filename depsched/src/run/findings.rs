//! What static checks report: SARIF, or lines as compilers print them.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lines::Lines;

const MOST: usize = 10_000;
const LONGEST_MESSAGE: usize = 1000;
/// Those of GCC, Clang and cppcheck. A note only belongs to the finding before it.
const LEVELS: [&str; 6] =
    ["error", "fatal error", "warning", "style", "performance", "portability"];

/// One complaint of a compiler or a static checker.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The source file, as the tool names it.
    pub file: String,
    /// From 1.
    pub line: Option<u64>,
    /// Such as `error` or `warning`.
    pub level: String,
    /// The rule or compiler flag, or empty.
    pub rule: String,
    /// The tool's words.
    pub message: String,
}

/// The findings, and what the tool says went wrong with its own run.
pub(super) fn read(file: File) -> Result<(Vec<Finding>, Vec<String>), Box<dyn Error>> {
    let mut input = BufReader::new(regkit_table::decode_stream(file)?);
    if !input.fill_buf()?.trim_ascii_start().starts_with(b"{") {
        return Ok((in_lines(input)?, Vec::new()));
    }
    let log: Sarif = serde_json::from_reader(input)?;
    let results = log.runs.iter().filter_map(|run| run.results.as_ref()).flatten();
    let mut invocations = log.runs.iter().filter_map(|run| run.invocations.as_ref()).flatten();
    let has_crashed = invocations.any(|it| it["executionSuccessful"] == false);
    let error = has_crashed.then(|| "the tool says that its run did not succeed".into());
    Ok((results.filter_map(from_sarif).take(MOST).collect(), error.into_iter().collect()))
}

#[derive(Deserialize)]
struct Sarif {
    runs: Vec<SarifRun>,
}

#[derive(Deserialize)]
struct SarifRun {
    results: Option<Vec<Value>>,
    invocations: Option<Vec<Value>>,
}

fn from_sarif(result: &Value) -> Option<Finding> {
    let is_suppressed = result["suppressions"].as_array().is_some_and(|it| !it.is_empty());
    let is_clean = result["kind"] == "pass" || result["kind"] == "notApplicable";
    let place = &result["locations"][0]["physicalLocation"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    (!is_suppressed && !is_clean).then(|| Finding {
        file: text(&place["artifactLocation"]["uri"]),
        line: place["region"]["startLine"].as_u64(),
        level: result["level"].as_str().unwrap_or("warning").into(),
        rule: text(&result["ruleId"]),
        message: text(&result["message"]["text"]),
    })
}

/// Reads `mesh.c:12:5: warning: text [rule]`. gfortran puts the place on an earlier line.
pub(super) fn in_lines(input: impl Read) -> io::Result<Vec<Finding>> {
    let mut lines = Lines::new(input);
    let mut findings = Vec::new();
    let mut earlier_place = None;
    while findings.len() < MOST && lines.advance()? {
        let text = String::from_utf8_lossy(lines.line());
        let Some((head, rest)) = text.split_once(": ") else {
            earlier_place = text.strip_suffix(':').and_then(place).or(earlier_place);
            continue;
        };
        let finding = match place(head) {
            Some(place) => {
                rest.split_once(": ").and_then(|(level, said)| finding(&place, level, said))
            }
            None => earlier_place.as_ref().and_then(|place| finding(place, head, rest)),
        };
        if finding.is_some() {
            earlier_place = None;
        }
        findings.extend(finding);
    }
    Ok(findings)
}

/// Reads `file:line`, `file:line:column` or `file(line)`.
fn place(text: &str) -> Option<(String, u64)> {
    let starts_number =
        |(at, _): &(usize, _)| text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let (at, _) = text.match_indices([':', '(']).find(starts_number)?;
    let line = text[at + 1..].split([':', ',', ')', '.']).next()?.parse().ok()?;
    Some((text[..at].trim().into(), line))
}

fn finding((file, line): &(String, u64), level: &str, said: &str) -> Option<Finding> {
    let level = LEVELS.into_iter().find(|known| level.to_lowercase().starts_with(known))?;
    let with_rule = said.trim_end().strip_suffix(']').and_then(|said| said.rsplit_once(" ["));
    let (message, rule) = with_rule.unwrap_or((said, ""));
    let message = message.chars().take(LONGEST_MESSAGE).collect();
    Some(Finding {
        file: file.clone(),
        line: Some(*line),
        level: level.into(),
        rule: rule.into(),
        message,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compiler_style_is_read_and_other_lines_are_not() {
        let log = "\
mesh.c: In function 'main':
mesh.c:12:5: warning: unused variable 'n' [-Wunused-variable]
mesh.c:3:1: note: declared here
12:30:01: starting: now
heat.f90:7:14:

    7 |   integer :: spare
Warning: Unused variable 'spare' declared at (1) [-Wunused-variable]
Error: something else
flux.F90(41): error #6404: This name does not have a type
";
        let findings = in_lines(log.as_bytes()).unwrap();
        let read: Vec<_> = findings
            .iter()
            .map(|it| (&*it.file, it.line.unwrap(), &*it.level, &*it.rule))
            .collect();
        let unused = "-Wunused-variable";
        let expected = [
            ("mesh.c", 12, "warning", unused),
            ("heat.f90", 7, "warning", unused),
            ("flux.F90", 41, "error", ""),
        ];
        assert_eq!(read, expected);
    }
}
