//! Ordering tests.

mod change;
mod code;
mod history;
mod lists;
mod ranking;
mod selection;

use hoeffding::prioritize::{Objective, Ranked, Ranker, Run, Test, TestResult, Verdict, metric};

/// Tests `t0`, `t1` and so on.
fn suite(tests: usize) -> Vec<Test> {
    (0..tests).map(|test| Test::new(format!("t{test}"))).collect()
}

/// A run of `suite(tests)`, in which each test takes a second.
fn run(id: usize, tests: usize, mut fails: impl FnMut(usize) -> bool) -> Run {
    let result = |(index, test): (usize, Test)| {
        TestResult::new(
            test.id,
            if fails(index) { Verdict::Failed } else { Verdict::Passed },
            Some(1.0),
        )
    };
    Run::new(id.to_string(), suite(tests).into_iter().enumerate().map(result))
}

fn ranker() -> Ranker {
    Ranker::new(metric::standard([])).unwrap()
}

fn first_order(tests: &[Test]) -> Vec<Ranked> {
    ranker().rank(tests, Objective::Position).unwrap()
}

fn ids(order: &[Ranked]) -> Vec<&str> {
    order.iter().map(|ranked| &*ranked.test.id).collect()
}
