//! Streams that change.

use hoeffding::{Adwin, Drift, LeafModel, TreeConfig};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{Rows, rows, train, tree};

fn reversing() -> Rows {
    rows(20_000, |index, [x, ..]| usize::from((x > 0.5) == (index < 15_000)))
}

#[test]
fn adwin_keeps_a_steady_stream_and_drops_what_precedes_a_change() {
    for (after, direction) in [(0.5, Drift::Rise), (0.05, Drift::Fall)] {
        let (mut adwin, mut random) =
            (Adwin::new(0.002).unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
        let steady: Vec<f64> = (0..50_001).map(|_| f64::from(random.random_bool(0.25))).collect();
        assert!(steady.iter().all(|&value| adwin.push(value) == Ok(None)));
        assert_eq!(adwin.width(), 50_001);
        assert!((adwin.mean() - steady.iter().sum::<f64>() / 50_001.0).abs() < 1e-12);

        let mut push = |_| adwin.push(f64::from(random.random_bool(after))).unwrap();
        let alarms: Vec<_> = (0..3000).map(&mut push).collect();
        assert_eq!(alarms[..250].iter().flatten().next(), Some(&direction));
        assert!(adwin.width() < 3500 && (adwin.mean() - after).abs() < 0.04, "{}", adwin.width());
        assert!(adwin.push(f64::NAN).is_err());
    }
}

#[test]
fn the_adaptive_tree_recovers_where_the_plain_one_does_not() {
    let accuracy = |drift_delta| {
        let mut tree =
            tree(|config| (config.drift_delta, config.leaves) = (drift_delta, LeafModel::Majority));
        train(&mut tree, &reversing())
    };
    assert!(accuracy(None) < 0.8);
    assert!(accuracy(TreeConfig::adaptive().drift_delta) > 0.95);
}

#[cfg(feature = "forest")]
#[test]
fn the_forest_recovers_alike_on_any_number_of_threads() {
    let on = |threads| {
        let mut forest =
            hoeffding::AdaptiveForest::new(crate::schema(), Default::default()).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| train(&mut forest, &reversing())) > 0.97);
        crate::saved(&forest)
    };
    assert!(on(1) == on(3));
}
