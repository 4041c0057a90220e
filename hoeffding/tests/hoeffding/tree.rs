//! How a tree splits, predicts and explains itself.

use hoeffding::{
    Condition, Criterion, Example, HoeffdingTree, LeafModel, LogisticConfig, OnlineClassifier,
    TreeConfig,
};

use crate::{drifting, examples, leaf_models, predict, rows, saved, schema, train, tree};

#[test]
fn each_criterion_and_leaf_model_finds_the_rule() {
    let rows = rows(8000, |_, [x, _, color]| usize::from(color == 2.0 || x > 0.72));
    for criterion in [Criterion::InformationGain, Criterion::Gini] {
        for leaves in leaf_models() {
            let mut tree = tree(|config| (config.criterion, config.leaves) = (criterion, leaves));
            assert!(train(&mut tree, &rows) > 0.97, "{tree}");
            assert!(!tree.to_string().contains("y <="), "{tree}");
        }
    }
}

#[test]
fn a_split_waits_for_the_hoeffding_bound() {
    // A perfect feature gains 1 bit, which exceeds sqrt(ln(1 / delta) / 2n) from n = 51 on.
    let mut tree = tree(|config| (config.grace_period, config.delta) = (2, f64::exp(-101.0)));
    for seen in 1..=52 {
        tree.learn(Example::new(&[0.0, 0.0, f64::from(seen % 2)], seen as usize % 2)).unwrap();
        assert_eq!(tree.size().leaves, if seen < 52 { 1 } else { 2 }, "{seen}");
    }
}

#[test]
fn naive_bayes_matches_the_textbook() {
    let mut tree = tree(|config| config.leaves = LeafModel::NaiveBayes);
    let rows =
        [([1.0, 0.0, 0.0], 0), ([3.0, 9.0, 1.0], 0), ([4.0, 1.0, 1.0], 1), ([8.0, 2.0, 1.0], 1)];
    examples(&rows).for_each(|example| tree.learn(example).unwrap());
    let density = |mean: f64, variance: f64| {
        (-(4.0 - mean).powi(2) / (2.0 * variance)).exp() / variance.sqrt()
    };
    let (first, second) = (density(2.0, 2.0) * 2.0 / 4.0, density(6.0, 8.0) * 3.0 / 4.0);
    let smoothed = (4.0 * first / (first + second) + 0.5) / 5.0;
    assert!((predict(&tree, &[4.0, f64::NAN, 1.0])[0] - smoothed).abs() < 1e-12);
}

#[test]
fn a_class_of_one_row_in_a_thousand_is_split_off() {
    for rare in [[5.0, 0.5, 0.0], [0.5, 0.5, 7.0]] {
        let mut rows = rows(30_000, |_, _| 0);
        rows.iter_mut().step_by(1000).for_each(|row| *row = (rare, 1));
        let mut tree = tree(|config| config.leaves = LeafModel::Majority);
        assert_eq!(train(&mut tree, &rows), 1.0, "{tree}");
    }
}

#[test]
fn a_pure_leaf_never_splits() {
    let mut tree = tree(|config| (config.grace_period, config.tie_threshold) = (1, 1.0));
    train(&mut tree, &rows(5000, |_, _| 1));
    assert_eq!(tree.size().leaves, 1);
}

#[test]
fn an_unseen_category_is_predicted_without_a_change() {
    let mut tree = tree(|_| ());
    train(&mut tree, &rows(1000, |_, [.., color]| color as usize));
    let before = saved(&tree);
    let explanation = tree.explain(&[0.5, 0.5, 900.0]).unwrap();
    assert_eq!(explanation.path[0].condition, Condition::IsOther);
    assert_eq!(saved(&tree), before);
}

#[test]
fn a_deep_tree_needs_no_stack() {
    let work = || {
        let mut tree = tree(|config| (config.grace_period, config.tie_threshold) = (2, 1.0));
        for level in 0..3000 {
            for class in [0, 1] {
                let row = [f64::from(level) + class as f64, 0.0, 0.0];
                tree.learn(Example::new(&row, class).weighted(20.0)).unwrap();
            }
        }
        let loaded: HoeffdingTree = serde_json::from_str(&saved(&tree.clone())).unwrap();
        assert_eq!(loaded.explain(&[1e9, 0.0, 0.0]).unwrap().path.len(), 3000);
        assert_eq!(loaded.to_string().lines().count(), loaded.to_dot().matches(" -> ").count());
    };
    std::thread::Builder::new().stack_size(96 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn rules_and_paths_are_told_in_the_schemas_words() {
    let schema = schema().with_classes(["calm", "say \"stop\""]);
    let mut tree = HoeffdingTree::new(schema, TreeConfig::default()).unwrap();
    assert_eq!(tree.to_string(), "calm (0 of 0)\n");
    for index in 0..400 {
        let class = usize::from(index % 4 == 0);
        tree.learn(Example::new(&[0.0, 0.0, class as f64], class)).unwrap();
    }
    let rules = "color is red: calm (300 of 300)\ncolor is not red: say \"stop\" (100 of 100)\n";
    assert_eq!(tree.to_string(), rules);
    assert!(tree.to_dot().contains(r#"say \"stop\""#));
    let missing = tree.explain(&[0.0, 0.0, f64::NAN]).unwrap();
    assert_eq!(missing.to_string(), "calm (100%), as color is missing");
}

#[test]
fn a_setting_is_refused_by_name_or_else_works() {
    let with_prior = |prior: Vec<f64>| {
        let mut logistic = LogisticConfig::default();
        logistic.prior = prior;
        serde_json::json!({"leaves": LeafModel::Logistic(logistic)}).to_string()
    };
    let build = |json: &str| HoeffdingTree::new(schema(), serde_json::from_str(json).unwrap());
    for (json, setting) in [
        (r#"{"grace_period": 0}"#, "grace_period"),
        (r#"{"delta": 0}"#, "delta"),
        (r#"{"delta": 1}"#, "delta"),
        (r#"{"tie_threshold": -1}"#, "tie_threshold"),
        (r#"{"max_bytes": 100}"#, "max_bytes"),
        (r#"{"drift_delta": 2}"#, "drift_delta"),
        (r#"{"leaves": {"logistic": {"learning_rate": 0}}}"#, "learning_rate"),
        (&with_prior(vec![1.0]), "prior"),
    ] {
        assert_eq!(build(json).unwrap_err().setting, setting);
    }
    for json in [
        r#"{"grace_period": 1, "tie_threshold": 0, "delta": 5e-324, "drift_delta": 5e-324}"#,
        r#"{"grace_period": 1, "tie_threshold": 1, "delta": 0.999999999999, "drift_delta": 0.999}"#,
        r#"{"grace_period": 18446744073709551615, "max_bytes": 18446744073709551615}"#,
    ] {
        assert!(train(&mut build(json).unwrap(), &drifting(2000)) > 0.5, "{json}");
    }
}
