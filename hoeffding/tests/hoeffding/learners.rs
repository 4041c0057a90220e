//! What every learner promises.

use std::ops::ControlFlow;

use hoeffding::{Example, OnlineClassifier, RowError, evaluate, evaluate_with_progress};
use proptest::prelude::*;

use crate::{drifting, eager, examples, leaf_models, predict, rows, seeded, train, tree};

fn learners() -> Vec<Box<dyn OnlineClassifier>> {
    let mut all: Vec<Box<dyn OnlineClassifier>> = vec![Box::new(tree(|_| ()))];
    all.extend(leaf_models().map(|leaves| Box::new(eager(leaves)) as _));
    #[cfg(feature = "forest")]
    all.push(Box::new(
        hoeffding::AdaptiveForest::new(crate::schema(), Default::default()).unwrap(),
    ));
    #[cfg(feature = "baselines")]
    {
        use hoeffding::baseline::{NearestNeighbors, NeuralNetwork, Svm, WindowConfig};
        let mut window = WindowConfig::default();
        (window.rows, window.refit_every) = (80, 200);
        all.push(Box::new(Svm::new(crate::schema(), 1.0, window.clone()).unwrap()));
        all.push(Box::new(NearestNeighbors::new(crate::schema(), 3, window).unwrap()));
        all.push(Box::new(NeuralNetwork::new(crate::schema(), Default::default()).unwrap()));
    }
    all
}

#[test]
fn an_empty_learner_gives_equal_chances() {
    for learner in learners() {
        assert_eq!(predict(&learner, &[0.1, f64::NAN, 2.0]), [0.5, 0.5]);
    }
}

#[test]
fn each_learns_a_class_that_appears_late() {
    let rows = rows(1500, |index, [x, _, color]| match color {
        3.0 if index > 100 => 4,
        _ => usize::from(x > 0.5),
    });
    for (index, mut learner) in learners().into_iter().enumerate() {
        let accuracy = train(&mut learner, &rows);
        assert!(accuracy > 0.8, "learner {index}: {accuracy}");
        assert_eq!(
            hoeffding::likeliest(&predict(&learner, &[0.5, 0.5, 3.0])),
            4,
            "learner {index}"
        );
    }
}

#[test]
fn a_batch_gives_exactly_what_single_rows_do() {
    let rows = drifting(6000);
    let weighted = examples(&rows).zip([1.0, 0.0, 2.5].into_iter().cycle());
    let examples: Vec<_> = weighted.map(|(example, weight)| example.weighted(weight)).collect();
    // The baselines, which come last, have no batch path of their own.
    for (mut batch, mut single) in learners().into_iter().zip(learners()).take(6) {
        let mut compare = |example: &Example<'_>, probabilities: &[f64]| {
            assert_eq!(predict(&single, example.row), probabilities);
            single.learn(*example).unwrap();
        };
        batch.test_then_train(&examples, &mut compare).unwrap();
    }
}

#[test]
fn a_bad_row_is_refused_and_teaches_nothing() {
    let (rows, good) = (drifting(100), [0.1, 0.2, 1.0]);
    let bad = [
        Example::new(&good[..2], 9),
        Example::new(&[f64::INFINITY, 0.2, 1.0], 9),
        Example::new(&[0.1, f64::MIN, 1.0], 9),
        Example::new(&[0.1, 0.2, 1.5], 9),
        Example::new(&[0.1, 0.2, -1.0], 9),
        Example::new(&[0.1, 0.2, 1e9], 9),
        Example::new(&good, usize::MAX),
        Example::new(&good, 9).weighted(-1.0),
        Example::new(&good, 9).weighted(f64::NAN),
    ];
    for (mut disturbed, mut calm) in learners().into_iter().zip(learners()) {
        for (example, bad) in examples(&rows).zip(bad.iter().cycle()) {
            assert!(disturbed.learn(*bad).is_err());
            let error = evaluate(&mut disturbed, [example, *bad, example], 0).unwrap_err();
            assert_eq!(error.row, 2);
            calm.learn(example).unwrap();
        }
        assert_eq!(predict(&disturbed, &good), predict(&calm, &good));
        assert_eq!(
            calm.predict(&[], &mut Vec::new()),
            Err(RowError::Width { expected: 3, found: 0 })
        );
    }
}

#[test]
fn scores_match_a_calculation_by_hand() {
    struct Echo;
    impl OnlineClassifier for Echo {
        fn learn(&mut self, _: Example<'_>) -> Result<(), RowError> {
            Ok(())
        }
        fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
            *probabilities = row.into();
            Ok(())
        }
    }
    let (no, yes) = ([0.8, 0.2], [0.2, 0.8]);
    let cells = [(&yes, 1, 20.0), (&yes, 0, 5.0), (&no, 1, 10.0), (&no, 0, 15.0)];
    let examples = cells.map(|(row, class, weight)| Example::new(row, class).weighted(weight));
    let evaluation = evaluate(&mut Echo, examples, 3).unwrap();
    let scores = evaluation.overall;
    let log_loss = -0.7 * 0.8_f64.ln() - 0.3 * 0.2_f64.ln();
    for (got, wanted) in [(scores.accuracy, 0.7), (scores.kappa, 0.4), (scores.log_loss, log_loss)]
    {
        assert!((got - wanted).abs() < 1e-12, "{scores:?}");
    }
    assert_eq!(evaluation.windows.iter().map(|window| window.rows).collect::<Vec<_>>(), [3, 1]);

    let endless = std::iter::repeat(examples[0]);
    let stopped = evaluate_with_progress(&mut Echo, endless, 0, |_, _| ControlFlow::Break(()));
    assert_eq!(stopped.unwrap().overall.accuracy, 1.0);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn extreme_rows_still_give_probabilities(
        stream in prop::collection::vec(
            (
                prop::array::uniform2(prop::sample::select(vec![0.0, 1.0, -1e50, 1e50, 1e-300, f64::NAN])),
                prop::sample::select(vec![0.0, 1.0, 300.0, f64::NAN]),
                0..4usize,
                prop::sample::select(vec![0.0, 5e-324, 1e-9, 1.0, 30.0, 1e15]),
            ),
            1..120,
        )
    ) {
        for mut learner in learners() {
            for &([x, y], color, class, weight) in &stream {
                learner.learn(Example::new(&[x, y, color], class).weighted(weight))?;
                let probabilities = predict(&learner, &[y, x, color]);
                prop_assert!(probabilities.iter().all(|p| (0.0..=1.0 + 1e-9).contains(p)), "{probabilities:?}");
                prop_assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{probabilities:?}");
            }
        }
    }
}
