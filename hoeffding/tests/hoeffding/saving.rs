//! Saving, loading, and files that have been damaged.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hoeffding::{Adwin, HoeffdingTree, OnlineClassifier, evaluate};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{drifting, eager, examples, leaf_models, saved, train};

fn goes_on_exactly<M: OnlineClassifier + Serialize + DeserializeOwned + Clone>(mut steady: M) {
    let mut interrupted = steady.clone();
    for part in drifting(7000).chunks(701) {
        interrupted = serde_json::from_str(&saved(&interrupted)).unwrap();
        assert_eq!(
            evaluate(&mut interrupted, examples(part), 0),
            evaluate(&mut steady, examples(part), 0)
        );
    }
    assert!(saved(&interrupted) == saved(&steady));
}

/// Changes each of many bytes and mends the checksum, so that the checks behind it are reached.
fn survives_forgery<M: OnlineClassifier + Serialize + DeserializeOwned>(mut model: M) {
    let rows = drifting(4300);
    train(&mut model, &rows[3900..]);
    let mut envelope = serde_json::to_value(&model).unwrap();
    let state = BASE64_STANDARD.decode(envelope["state"].as_str().unwrap()).unwrap();
    let mut refused = 0;
    for (round, place) in (0..state.len()).step_by(state.len() / 1500 + 1).enumerate() {
        let mut forged = state.clone();
        forged[place] = [0, 0x7f, 0xff, state[place] ^ 1][round % 4];
        envelope["crc32"] = crc32fast::hash(&forged).into();
        envelope["state"] = BASE64_STANDARD.encode(&forged).into();
        match M::deserialize(&envelope) {
            Ok(mut loaded) => drop(evaluate(&mut loaded, examples(&rows[..40]), 0)),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 20, "{refused}");
}

#[test]
fn a_loaded_tree_goes_on_exactly() {
    leaf_models().map(eager).into_iter().for_each(goes_on_exactly);
}

#[test]
fn a_forged_tree_cannot_panic_or_loop() {
    leaf_models().map(eager).into_iter().skip(2).for_each(survives_forgery);
}

#[cfg(feature = "forest")]
#[test]
fn a_forest_is_saved_as_safely() {
    let mut config = hoeffding::ForestConfig::default();
    config.trees = 2;
    let forest = hoeffding::AdaptiveForest::new(crate::schema(), config).unwrap();
    goes_on_exactly(forest.clone());
    survives_forgery(forest);
}

#[test]
fn any_changed_byte_is_refused() {
    let mut tree = crate::tree(|_| ());
    train(&mut tree, &drifting(50));
    let text = saved(&tree).into_bytes();
    for place in 0..text.len() {
        let mut damaged = text.clone();
        damaged[place] ^= 1;
        assert!(serde_json::from_slice::<HoeffdingTree>(&damaged).is_err(), "{place}");
    }
}

#[test]
fn a_newer_format_or_another_kind_is_named() {
    let refusal =
        |value: Value| serde_json::from_value::<HoeffdingTree>(value).unwrap_err().to_string();
    let mut newer = serde_json::to_value(crate::tree(|_| ())).unwrap();
    newer["version"] = 2.into();
    assert!(refusal(newer).contains("has format 2"));
    assert!(refusal(serde_json::to_value(Adwin::new(0.1).unwrap()).unwrap()).contains("\"adwin\""));
}

/// These files stand for what users have stored. A change of layout must keep reading them.
#[test]
fn format_1_still_loads() {
    let mut tree: HoeffdingTree = serde_json::from_str(include_str!("stored/tree-1.json")).unwrap();
    assert!(tree.size().leaves > 1 && train(&mut tree, &drifting(300)) > 0.7);
    #[cfg(feature = "forest")]
    {
        let text = include_str!("stored/forest-1.json");
        let mut forest: hoeffding::AdaptiveForest = serde_json::from_str(text).unwrap();
        assert!(train(&mut forest, &drifting(300)) > 0.7);
    }
}
