use std::ops::ControlFlow;

use hoeffding::prioritize::{
    HistoryStore, MemoryStore, Objective, RankError, Ranker, Run, Test, TestResult, Verdict,
    metric, replay,
};
use hoeffding::{HoeffdingTree, TreeConfig};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{first_order, ids, ranker, run, suite};

#[test]
fn one_run_is_enough_for_any_model() {
    let plain_tree = |schema| HoeffdingTree::new(schema, TreeConfig::default());
    for mut ranker in [ranker(), Ranker::with_model(metric::standard([]), plain_tree).unwrap()] {
        ranker.learn(&run(0, 30, |test| test == 17)).unwrap();
        let order = ranker.rank(&suite(31), Objective::Position).unwrap();
        let mut first: Vec<_> = order[..2].iter().map(|r| (&*r.test.id, &*r.reason)).collect();
        first.sort_unstable();
        assert_eq!(first, [("t17", "failed its last run"), ("t30", "has never run")]);
        assert_eq!(order[2].reason, "passed its only run");
    }
}

#[test]
fn a_new_test_goes_early_even_where_new_tests_never_fail() {
    let mut ranker = ranker();
    (0..60).for_each(|id| {
        ranker.learn(&run(id, 40 + id, |test| test < 40 && (test + id) % 3 == 0)).unwrap()
    });
    let order = ranker.rank(&suite(100), Objective::Position).unwrap();
    assert!(order[..11].iter().any(|ranked| ranked.is_new));
}

#[test]
fn skips_teach_nothing() {
    let (mut plain, mut skipping) = (ranker(), ranker());
    for id in 0..10 {
        let run = run(id, 5, |test| test == id % 3);
        plain.learn(&run).unwrap();
        let skips = ["t0", "t5"].map(|id| TestResult::new(id, Verdict::Skipped, Some(50.0)));
        skipping.learn(&Run::new("", run.results().iter().cloned().chain(skips))).unwrap();
    }
    let order = |ranker: &Ranker| ranker.rank(&suite(6), Objective::Time).unwrap();
    assert_eq!(order(&plain), order(&skipping));
}

#[test]
fn the_objectives_differ_and_the_lists_order_does_not_matter() {
    let mut ranker = ranker();
    let results = [("slow", Verdict::Failed, 900.0), ("quick", Verdict::Passed, 0.0)];
    ranker
        .learn(&Run::new("", results.map(|(id, verdict, s)| TestResult::new(id, verdict, Some(s)))))
        .unwrap();
    let first =
        |objective| ranker.rank(&ranker.known_tests(), objective).unwrap().remove(0).test.id;
    assert_eq!([Objective::Position, Objective::Time].map(first), ["slow", "quick"]);

    let (forwards, backwards): (_, Vec<_>) = (suite(20), suite(20).into_iter().rev().collect());
    assert_eq!(ids(&first_order(&forwards)), ids(&first_order(&backwards)));
    assert_ne!(ids(&first_order(&forwards))[..3], ["t0", "t1", "t2"]);
    let twice = ranker.rank(&["a", "a"].map(Test::new), Objective::Time);
    assert!(matches!(twice, Err(RankError::Repeated { .. })));
}

#[test]
fn probabilities_come_close_to_the_true_rates() {
    let (mut ranker, mut random) = (ranker(), Xoshiro256PlusPlus::seed_from_u64(1));
    let rate = |test: usize| if test < 10 { 0.3 } else { 0.01 };
    (0..200)
        .for_each(|id| ranker.learn(&run(id, 100, |test| random.random_bool(rate(test)))).unwrap());
    let order = ranker.rank(&suite(100), Objective::Position).unwrap();
    let sums =
        [&order[..10], &order[10..]].map(|part| part.iter().map(|r| r.probability).sum::<f64>());
    assert!((sums[0] - 3.0).abs() < 0.8 && (sums[0] + sums[1] - 3.9).abs() < 0.4, "{sums:?}");
}

#[test]
fn a_column_of_the_users_is_learned_and_named() {
    let (mut history, mut random) = (MemoryStore::default(), Xoshiro256PlusPlus::seed_from_u64(1));
    let with_coupling = |high: usize| {
        let mut tests = suite(20);
        for (index, test) in tests.iter_mut().enumerate() {
            test.columns.insert("coupling".into(), if index == high { 40.0 } else { 2.0 });
        }
        tests
    };
    for id in 0..40 {
        let high = random.random_range(0..20);
        let mut run = run(id, 20, |test| test == high);
        run.describe(&with_coupling(high));
        history.record(&run).unwrap();
    }
    let order =
        Ranker::open(&mut history).unwrap().rank(&with_coupling(13), Objective::Position).unwrap();
    assert_eq!(order[0].test.id, "t13");
    assert!(order[0].reason.starts_with("has a high coupling (40)"), "{}", order[0].reason);
}

#[test]
fn uniqueness_is_the_mean_cosine_over_all_pairs() {
    let tests = ["cart.addItem", "CART_add", "tax42"].map(Test::new);
    let features = Ranker::new(vec![Box::new(metric::NameUniqueness)]).unwrap().features(&tests);
    let shared = 1.0 - 2.0 / f64::sqrt(3.0 * 2.0) / 2.0;
    assert!(
        features
            .rows()
            .zip([shared, shared, 1.0])
            .all(|(row, wanted)| (row[0] - wanted).abs() < 1e-12)
    );
}

#[test]
fn a_replay_cannot_see_the_run_that_it_orders() {
    let (mut history, mut random) = (MemoryStore::default(), Xoshiro256PlusPlus::seed_from_u64(1));
    for id in 0..300 {
        let failing = random.random_range(0..10);
        history.record(&run(id, 10, |test| test == failing)).unwrap();
    }
    let replay =
        replay(&mut history, &mut ranker(), 0.5, |_, _| ControlFlow::Continue(())).unwrap();
    assert!((replay.by_position.quality.apfd - 0.5).abs() < 0.05, "{:?}", replay.by_position);
    let best = replay.hindsight.quality;
    for (got, wanted) in [
        (best.apfd, 0.95),
        (best.apfdc, 0.95),
        (best.napfd, 0.95),
        (best.seconds_to_first_failure, 1.0),
    ] {
        assert!((got - wanted).abs() < 1e-9);
    }
    assert!((replay.random.quality.napfd - 0.375).abs() < 0.03);
}
