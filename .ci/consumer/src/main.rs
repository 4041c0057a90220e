//! A user's program: the main job, with the crates as dependencies from outside.

use coverage::trace_core::{Input, Reader};
use coverage::{Coverage, Level, Report};
use testgen_postman::{Planner, Postman};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let logs = Input::paths(std::env::args().skip(1))?;
    let (usage, tests) = Reader::default().read_with_tests(&logs[..1], &logs[1..])?;
    let coverage = Coverage::new(usage.variants(), tests.variants());
    let selection = coverage.select();
    let sessions = usage.recordings(&usage.examples(selection.variants.iter().copied()))?;
    let plan = Planner::default().plan(&sessions)?;

    assert!(coverage.levels()[Level::Edges].share() < Some(1.0));
    assert_eq!(selection.after()[Level::Edges].share(), Some(1.0));
    assert!(Postman::default().collection(&plan).contains(&plan.tests[0].id));
    assert!(Report::new(&coverage, &selection).html().contains("<svg"));
    println!("{}", plan.summary());
    Ok(())
}
