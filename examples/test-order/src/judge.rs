//! `judge`: one JSON message on each line.
//!
//! `{"rank": ["a", "b"]}` is answered by a score for each test, the highest to run first.
//! `{"learn": [["a", 1.5, false]]}` gives each test's seconds and whether it failed.

use anyhow::{Context, Result};
use hoeffding::prioritize::{Objective, Ranker, Run, Test, TestResult, Verdict, metric};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Rank(Vec<String>),
    Learn(Vec<(String, f64, bool)>),
}

pub(crate) fn serve(objective: Objective) -> Result<()> {
    let mut ranker = Ranker::new(metric::standard([]))?;
    for (number, line) in (1..).zip(std::io::stdin().lines()) {
        match serde_json::from_str(&line?).with_context(|| format!("message {number}"))? {
            Message::Rank(ids) => {
                let tests: Vec<Test> = ids.into_iter().map(Test::new).collect();
                common::print_json(&ranker.scores(&tests, objective)?)?;
            }
            Message::Learn(results) => {
                let results = results.into_iter().map(|(id, seconds, failed)| {
                    let verdict = if failed { Verdict::Failed } else { Verdict::Passed };
                    TestResult::new(id, verdict, Some(seconds))
                });
                ranker.learn(&Run::new("", results))?;
            }
        }
    }
    Ok(())
}
