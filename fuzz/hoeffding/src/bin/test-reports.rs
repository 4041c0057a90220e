//! Test and coverage reports, lists of tests, and git's output. The first byte chooses the reader.
#![no_main]

use hoeffding::prioritize::results::{VerdictWords, read_coverage, read_report, read_runs};
use hoeffding::prioritize::{CodeFacts, Objective, RankError, Ranker, Run, metric, read_tests};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((reader, bytes)) = bytes.split_first() else { return };
    let (mut reports, mut tests, mut facts) = (Vec::new(), Vec::new(), CodeFacts::default());
    match reader % 6 {
        0 => reports.extend(read_report(bytes, &VerdictWords::default())),
        1 => reports = read_runs(bytes, &VerdictWords::default()).unwrap_or_default(),
        2 => tests = read_tests(bytes).unwrap_or_default(),
        3 => read_coverage(bytes).iter().flatten().for_each(|one| facts.add_coverage("a", one)),
        4 => drop(facts.read_log(bytes)),
        _ => drop(facts.read_changes(bytes)),
    }
    // Whatever was read can be learned and ranked.
    let mut ranker = Ranker::new(metric::standard([])).unwrap();
    reports.chunks(1).for_each(|report| ranker.learn(&Run::from_reports(report)).unwrap());
    tests.extend(ranker.known_tests());
    facts.describe(&mut tests);
    match ranker.rank(&tests, Objective::Time) {
        Ok(order) => assert!(order.iter().all(|ranked| ranked.score.is_finite())),
        Err(error) => assert!(matches!(error, RankError::Risk { .. }), "{error}"),
    }
});
