//! `judge`: one JSON message on each line.
//!
//! `{"rank": ["a", "b"]}` is answered by a score for each test, the highest to run first.
//! It may also have `"changed": ["src/a.py"]`, and `"coverage": {"a": {"src/a.py": 12}}` with the
//! number of lines that each test runs in each file, which holds until it is given again.
//! `{"learn": [["a", 1.5, false]]}` gives each test's seconds and whether it failed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use hoeffding::prioritize::results::Coverage;
use hoeffding::prioritize::{CodeFacts, Objective, Ranker, Run, Test, TestResult, Verdict, metric};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    rank: Option<Vec<String>>,
    changed: Option<Vec<String>>,
    coverage: Option<BTreeMap<String, BTreeMap<String, u16>>>,
    learn: Option<Vec<(String, f64, bool)>>,
}

pub(crate) fn serve(objective: Objective) -> Result<()> {
    let mut ranker = Ranker::new(metric::standard([]))?;
    let (mut facts, mut tests) = (CodeFacts::default(), Vec::new());
    for (number, line) in (1..).zip(std::io::stdin().lines()) {
        let Message { rank, changed, coverage, learn } =
            serde_json::from_str(&line?).with_context(|| format!("message {number}"))?;
        ensure!(rank.is_some() != learn.is_some(), "message {number} must have rank or learn");
        if let Some(coverage) = coverage {
            facts = CodeFacts::default();
            for (test, files) in coverage {
                facts.add_coverage(&test, &Coverage::of_line_counts(files));
            }
        }
        if let Some(ids) = rank {
            tests = ids.into_iter().map(Test::new).collect();
            if let Some(paths) = changed {
                facts.set_changes(paths);
                facts.describe(&mut tests);
            }
            common::print_json(&ranker.scores(&tests, objective)?)?;
        }
        if let Some(results) = learn {
            let results = results.into_iter().map(|(id, seconds, failed)| {
                let verdict = if failed { Verdict::Failed } else { Verdict::Passed };
                TestResult::new(id, verdict, Some(seconds))
            });
            let mut run = Run::new("", results);
            run.describe(&std::mem::take(&mut tests));
            ranker.learn(&run)?;
        }
    }
    Ok(())
}
