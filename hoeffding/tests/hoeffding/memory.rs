//! What the allocator sees.

use allocation_counter::measure;
use hoeffding::{Example, OnlineClassifier};

use crate::{drifting, eager, examples, leaf_models, rows, train, tree};

#[test]
fn rows_allocate_nothing_while_the_tree_does_not_grow() {
    // The noise keeps splits being tried, and the strict bound keeps further ones from being made.
    let rows = rows(6000, |index, [.., color]| usize::from((color == 1.0) != (index % 9 == 0)));
    for leaves in leaf_models() {
        let mut tree = tree(|config| {
            (config.leaves, config.tie_threshold, config.drift_delta) = (leaves, 0.0, Some(1e-9));
        });
        train(&mut tree, &rows);
        assert!(tree.size().leaves > 1);
        assert_eq!(allocations(&mut tree, &rows), 0, "{:?}", tree.config().leaves);
    }
    #[cfg(feature = "forest")]
    {
        let mut config = hoeffding::ForestConfig::default();
        (config.tree.grace_period, config.warning_delta, config.drift_delta) =
            (1 << 30, 1e-9, 1e-9);
        let mut forest = hoeffding::AdaptiveForest::new(crate::schema(), config).unwrap();
        train(&mut forest, &rows);
        assert_eq!(allocations(&mut forest, &rows), 0);
    }
}

fn allocations(learner: &mut dyn OnlineClassifier, rows: &[([f64; 3], usize)]) -> u64 {
    let mut probabilities = Vec::with_capacity(4);
    let work = || {
        for example in examples(rows) {
            learner.predict(example.row, &mut probabilities).unwrap();
            learner.learn(example).unwrap();
        }
    };
    measure(work).count_total
}

#[test]
fn the_cap_holds_after_every_row() {
    const CAP: usize = 40_000;
    let mut rows = drifting(12_000);
    // New classes and categories keep coming.
    for (index, (row, class)) in rows.iter_mut().enumerate().step_by(50) {
        (row[2], *class) = ((index / 40) as f64, index / 400);
    }
    for (leaves, is_adaptive) in leaf_models().into_iter().zip([true, false, true, false]) {
        let mut config = eager(leaves).config().clone();
        (config.max_bytes, config.drift_delta) = (CAP, config.drift_delta.filter(|_| is_adaptive));
        let mut capped = tree(|own| *own = config);
        let (mut held, mut peak) = (0, 0);
        for example in examples(&rows) {
            held += measure(|| capped.learn(example).unwrap()).bytes_current;
            peak = peak.max(held);
            assert!(
                held <= CAP as i64 && capped.size().bytes <= CAP,
                "{held}, {:?}",
                capped.size()
            );
        }
        assert!(peak > CAP as i64 / 2, "{peak}");
        let loaded: hoeffding::HoeffdingTree =
            serde_json::from_str(&crate::saved(&capped)).unwrap();
        assert_eq!(loaded.size(), capped.size());
    }
}

#[test]
fn a_sleeping_leaf_wakes_when_it_starts_to_err() {
    let mut tree = tree(|config| config.max_bytes = 16 << 10);
    tree.learn(Example::new(&[0.0, 0.0, 60_000.0], 0)).unwrap();
    assert_eq!(tree.size().sleeping_leaves, 1);
    assert!(train(&mut tree, &rows(3000, |_, [x, ..]| usize::from(x > 0.5))) > 0.9);
}
