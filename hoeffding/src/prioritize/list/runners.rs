//! The lists that runners print.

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

/// An element of Jest's list, or of Vitest's.
#[derive(Deserialize)]
#[serde(untagged)]
enum ScriptTest {
    File(String),
    Test { file: String, name: Option<String> },
}

pub(super) fn from_script_json(text: &str) -> Result<Vec<Test>, ListError> {
    let list: Vec<ScriptTest> =
        serde_json::from_str(text).map_err(|e| ListError::Json { reason: e.to_string() })?;
    let test = |entry| match entry {
        ScriptTest::Test { file, name: Some(name) } => Test::new(join_id(&file, &name)),
        ScriptTest::File(file) | ScriptTest::Test { file, .. } => Test::new(file),
    };
    Ok(list.into_iter().map(test).collect())
}

/// The status and the package of a line such as `ok  <tab>shop/cart<tab>0.003s`.
fn go_summary(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_once('\t')?;
    let package = rest.split_whitespace().next()?;
    ["ok  ", "?   ", "FAIL"].contains(&status).then(|| (status.trim(), package))
}

pub(super) fn is_go(text: &str) -> bool {
    text.lines().any(|line| go_summary(line).is_some())
}

/// A package's names stand before its summary.
pub(super) fn from_go(text: &str) -> Result<Vec<Test>, ListError> {
    let (mut tests, mut names) = (Vec::new(), Vec::new());
    for line in text.lines() {
        match go_summary(line) {
            Some(("FAIL", package)) => return Err(ListError::Package { package: package.into() }),
            Some((_, package)) => {
                tests.extend(names.drain(..).map(|name| Test::new(join_id(package, name))))
            }
            // Benchmarks are listed too, and `TestMain` may print anything.
            None if ["Test", "Example", "Fuzz"].iter().any(|it| line.starts_with(it))
                && !line.contains(' ') =>
            {
                names.push(line)
            }
            None => {}
        }
    }
    Ok(tests)
}

/// `shop.CartTest` for `src/test/java/shop/CartTest.java`, in the layout of Maven and Gradle.
pub(super) fn jvm_class(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let (language, file) = path.rsplit_once("src/test/")?.1.split_once('/')?;
    let (class, _extension) = file.rsplit_once('.')?;
    ["java", "kotlin", "groovy", "scala"].contains(&language).then(|| class.replace('/', "."))
}
