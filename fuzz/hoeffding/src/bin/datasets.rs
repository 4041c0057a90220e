//! CSV and ARFF. A tree must take every row that was read.
#![no_main]

use hoeffding::dataset::{ColumnChoice, Dataset};
use hoeffding::{HoeffdingTree, TreeConfig, evaluate};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(dataset) = Dataset::read(bytes, &ColumnChoice::default()) else { return };
    let mut config = TreeConfig::adaptive();
    (config.grace_period, config.delta) = (2, 0.5);
    let mut tree = HoeffdingTree::new(dataset.schema().clone(), config).unwrap();
    let scores = evaluate(&mut tree, dataset.examples(), 0).unwrap().overall;
    assert!(scores.log_loss.is_finite(), "{scores:?}");
});
