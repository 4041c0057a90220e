//! Reports in the shapes that real tools write.

mod coverage;
mod manual;
mod reports;
mod runners;

use regkit_results::{ReadError, TestReport, Verdict, VerdictWords, read_report};

fn read(text: &str) -> Result<TestReport, ReadError> {
    read_report(text.as_bytes(), &VerdictWords::default())
}

fn summary(text: &str) -> Vec<(String, Verdict, Option<f64>)> {
    read(text).unwrap().cases.iter().map(|case| (case.id(), case.verdict, case.seconds)).collect()
}
