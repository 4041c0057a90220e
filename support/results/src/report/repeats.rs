//! Cases of a JUnit report that share a name: retries of one test, or different tests.

use std::collections::{HashMap, HashSet};

use crate::{TestCase, Verdict};

/// Marks a test that passed after these failed attempts. It counts as flaky once.
pub(super) fn mark_flaky(cases: &mut [TestCase], failed_attempts: &[usize]) {
    for (attempt, &place) in failed_attempts.iter().enumerate() {
        cases[place].verdict = if attempt == 0 { Verdict::Flaky } else { Verdict::Passed };
    }
}

/// Finds the retries that gotestsum and Gradle append to a suite, after its last first attempt.
///
/// Sets of parameters may share a name too, but they stand together or repeat a name that has
/// passed. In doubt the failure stands.
pub(super) fn mark_retries(cases: &mut [TestCase]) {
    for suite in cases.chunk_by_mut(|a, b| a.suite == b.suite) {
        if suite.iter().any(|case| case.verdict == Verdict::Failed) {
            retried(suite).iter().flatten().for_each(|attempts| mark_flaky(suite, attempts));
        }
    }
}

/// The failed attempts of each test that passed in the end, if all repeats look like retries.
fn retried(suite: &[TestCase]) -> Option<Vec<Vec<usize>>> {
    let (mut attempts, mut has_repeats) = (HashMap::<_, Vec<usize>>::new(), false);
    for (place, case) in suite.iter().enumerate() {
        let earlier = attempts.entry((&case.class, &case.name)).or_default();
        match earlier.last() {
            None if has_repeats => return None,
            None => {}
            Some(&last) if suite[last].verdict != Verdict::Failed => return None,
            Some(&last) if last + 1 == place && !has_repeats => return None,
            Some(_) => has_repeats = true,
        }
        earlier.push(place);
    }
    let passed = attempts.into_values().filter_map(|mut places| {
        (suite[places.pop()?].verdict == Verdict::Passed).then_some(places)
    });
    Some(passed.collect())
}

/// Puts the suite into the ids of tests that only their suites tell apart. `paths` has the names
/// of all the suites around each case.
pub(super) fn tell_apart(cases: &mut [TestCase], paths: &[String]) {
    // Node's runner gives every test this class. Its ids must not depend on which others ran.
    let is_node = cases.iter().all(|case| case.class == "test");
    let (mut first_paths, mut shared) = (HashMap::new(), HashSet::new());
    for (case, path) in cases.iter().zip(paths) {
        let holder = if case.class.is_empty() { &case.suite } else { &case.class };
        if *first_paths.entry((holder, &case.name)).or_insert(path) != path {
            shared.insert(case.id());
        }
    }
    for (case, path) in cases.iter_mut().zip(paths).filter(|(_, path)| !path.is_empty()) {
        let is_shared = !shared.is_empty() && shared.contains(&case.id());
        let class = match &*case.class {
            "test" if is_node && path != "pytest" => path.clone(),
            "" if is_shared => path.clone(),
            class if is_shared && class != path => format!("{path} > {class}"),
            _ => continue,
        };
        let former = case.id();
        case.class = class;
        case.former_id = Some(former).filter(|former| *former != case.id());
    }
}
