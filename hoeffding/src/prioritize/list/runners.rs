//! The lists that nextest, CTest and pytest print.

use std::collections::BTreeMap;

use regkit_results::join_id;
use serde::Deserialize;

use super::ListError;
use crate::prioritize::Test;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct JsonList {
    rust_suites: Option<BTreeMap<String, NextestSuite>>,
    tests: Option<Vec<CTest>>,
}

#[derive(Deserialize)]
struct NextestSuite {
    testcases: BTreeMap<String, NextestCase>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct NextestCase {
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
}

#[derive(Deserialize)]
struct CTest {
    name: String,
}

pub(super) fn from_json(text: &str) -> Result<Vec<Test>, ListError> {
    let list: JsonList =
        serde_json::from_str(text).map_err(|e| ListError::Json { reason: e.to_string() })?;
    if let Some(tests) = list.tests {
        return Ok(tests.into_iter().map(|test| Test::new(test.name)).collect());
    }
    let reason = "it has neither \"rust-suites\" nor \"tests\"".into();
    let suites = list.rust_suites.ok_or(ListError::Json { reason })?;
    let tests = suites.iter().flat_map(|(binary, suite)| {
        let wanted =
            suite.testcases.iter().filter(|(_, case)| case.filter_match.status == "matches");
        wanted.map(|(name, _)| Test::new(join_id(binary, name)))
    });
    Ok(tests.collect())
}

/// Node ids stand first, and end at an empty line. Warnings and a summary follow.
pub(super) fn from_pytest(text: &str, summary: &str) -> Result<Vec<Test>, ListError> {
    let block = text.trim_start().lines().take_while(|line| !line.trim().is_empty());
    let tests: Vec<Test> = block.filter(|line| line.contains("::")).map(from_node_id).collect();
    if tests.is_empty() || (!summary.contains("::") && summary.contains("error")) {
        return Err(ListError::Collection { summary: summary.into() });
    }
    Ok(tests)
}

/// Gives a node id the class and name that pytest's JUnit report will.
fn from_node_id(node: &str) -> Test {
    let (path, parameters) = node.split_at(node.find('[').unwrap_or(node.len()));
    let (holder, name) = path.rsplit_once("::").unwrap_or(("", path));
    let (file, classes) = holder.split_at(holder.find("::").unwrap_or(holder.len()));
    let module = file.strip_suffix(".py").unwrap_or(file).replace('/', ".");
    let id = join_id(&(module + &classes.replace("::", ".")), &format!("{name}{parameters}"));
    Test { selector: Some(node.into()), ..Test::new(id) }
}
