use hoeffding::prioritize::{Limits, Runner, SelectError, Test, weigh};
use proptest::prelude::*;

use super::{first_order, ids, suite};
use crate::seeded;

fn limits(adjust: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    adjust(&mut limits);
    limits
}

#[test]
fn risk_moves_tests_up_and_can_decide_the_cut() {
    let mut tests = suite(100);
    weigh(&mut tests, "t?7", 9.0).unwrap();
    let order = first_order(&tests);
    assert!(order[..9].iter().all(|ranked| ranked.reason.ends_with("has the risk weight 9")));
    let count = |limits: Limits| limits.select(order.clone()).unwrap().selected.len();
    assert_eq!(count(limits(|limits| limits.min_risk = Some(2.0))), 9);
    assert_eq!(count(limits(|limits| limits.share = Some(0.07))), 7);
}

#[test]
fn a_limit_that_cannot_be_applied_is_an_error() {
    let error = |limits: Limits| limits.select(first_order(&suite(3))).unwrap_err();
    assert_eq!(error(limits(|limits| limits.seconds = Some(9.0))), SelectError::NoDurations);
    assert_eq!(error(limits(|limits| limits.changed_only = true)), SelectError::NoChanges);
    assert!(matches!(error(limits(|limits| limits.share = Some(20.0))), SelectError::Config(_)));
}

#[test]
fn an_id_stays_data_in_a_runners_file() {
    let plan =
        Limits::default().select(first_order(&[Test::new("b#x') | all() \"${y}\n")])).unwrap();
    assert!(!plan.export(Runner::Nextest).unwrap().contains("| all()"));
    assert!(plan.export(Runner::CTest).unwrap().contains(r#"\"\${y}"#));
    assert!(plan.export(Runner::TestNg).is_err());
}

#[test]
fn nextest_gets_every_test_of_a_long_order_within_its_priorities() {
    let plan = Limits::default().select(first_order(&suite(1234))).unwrap();
    let config = plan.export(Runner::Nextest).unwrap();
    assert_eq!(config.matches("test(=").count(), 1234);
    assert!(config.contains("priority = -99\n") && !config.contains("-101"));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_plan_keeps_every_test_its_order_and_its_limits(
        estimates in prop::collection::vec(1..50u32, 1..30),
        budget in 0..300u32,
        count in 1..30usize,
    ) {
        let mut tests = suite(estimates.len());
        tests.iter_mut().zip(&estimates).for_each(|(test, &seconds)| test.estimate = Some(seconds.into()));
        let order = first_order(&tests);
        let plan = limits(|limits| {
            (limits.seconds, limits.count) = (Some(budget.into()), Some(count));
            limits.must_run.push("t0".into());
        }).select(order.clone())?;

        let chosen = ids(&plan.selected);
        let (wanted, left): (Vec<_>, Vec<_>) = ids(&order).into_iter().partition(|id| chosen.contains(id));
        prop_assert_eq!((wanted, left), (chosen.clone(), ids(&plan.remainder)));
        let seconds: f64 = plan.selected.iter().filter_map(|ranked| ranked.seconds).sum();
        prop_assert!(chosen.contains(&"t0") && chosen.len() <= count);
        prop_assert!(seconds <= budget.into() || chosen == ["t0"]);
        let nothing_fits = plan.remainder.iter().all(|r| seconds + r.seconds.unwrap() > budget.into());
        prop_assert!(chosen.len() == count || nothing_fits);
        prop_assert_eq!(plan.expected_share == 1.0, plan.remainder.is_empty());
    }
}
