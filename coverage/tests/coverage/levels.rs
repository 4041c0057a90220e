//! Levels, gaps and selections, against their plain definitions and brute force.

use std::collections::BTreeSet;

use coverage::trace_core::VariantSet;
use coverage::trace_core::cluster::{Clusterer, Cut};
use coverage::{Coverage, Difference, Level, Strategy as Choose, Subject};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{config, set};

/// A session is a word, and each letter is a step.
fn letters(sessions: &[String]) -> VariantSet {
    VariantSet::from_sequences(sessions.iter().map(|session| session.chars().map(String::from)))
}

fn word(set: &VariantSet, variant: usize) -> String {
    set.names(&set.variants()[variant]).collect()
}

fn plain_level(level: Level, usage: &[String], tests: &[String]) -> (u64, u64) {
    let pieces = |width: usize| {
        usage
            .iter()
            .flat_map(|session| (width..=session.len()).map(move |end| &session[end - width..end]))
            .collect::<Vec<_>>()
    };
    let distinct = |items: Vec<_>| Vec::from_iter(BTreeSet::from_iter(items));
    let sessions: Vec<&str> = usage.iter().map(String::as_str).collect();
    let collapsed = |session: &str| {
        session.as_bytes().chunk_by(|a, b| a == b).map(|run| run[0]).collect::<Vec<_>>()
    };
    type Covers<'a> = &'a dyn Fn(&str, &str) -> bool;
    let (items, covers): (Vec<&str>, Covers<'_>) = match level {
        Level::Activities => (distinct(pieces(1)), &|test, item| test.contains(item)),
        Level::Edges => (distinct(pieces(2)), &|test, item| test.contains(item)),
        Level::EdgeOccurrences => (pieces(2), &|test, item| test.contains(item)),
        Level::Variants => (distinct(sessions), &|test, item| test == item),
        Level::Sessions => (sessions, &|test, item| test == item),
        Level::CollapsedSessions => (sessions, &|test, item| collapsed(test) == collapsed(item)),
        Level::SimilarSessions => (sessions, &|test, item| {
            5 * strsim::levenshtein(test, item) <= test.len().max(item.len())
        }),
    };
    (
        items.iter().filter(|item| tests.iter().any(|test| covers(test, item))).count() as u64,
        items.len() as u64,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn levels_and_gaps_follow_their_definitions(usage in vec("[ab]{1,6}[cd]{0,2}", 1..15), tests in vec("[ab]{1,6}[cx]{0,2}", 1..6)) {
        let (usage_set, test_set) = (letters(&usage), letters(&tests));
        let coverage = Coverage::new(&usage_set, &test_set);
        for (level, ratio) in coverage.levels().iter() {
            prop_assert_eq!((ratio.covered, ratio.total), plain_level(level, &usage, &tests), "{}", level);
        }
        let (gaps, levels) = (coverage.gaps(), coverage.levels());
        prop_assert!(gaps.is_sorted_by(|a, b| a.sessions >= b.sessions));
        prop_assert_eq!(gaps.len() as u64, [Level::Activities, Level::Edges].map(|level| levels[level].total - levels[level].covered).iter().sum::<u64>());
        for gap in gaps {
            let piece = gap.subject.to_string().replace(" -> ", "");
            prop_assert_eq!(gap.sessions as usize, usage.iter().filter(|session| session.contains(&piece)).count());
            let (example, nearest) = (word(&usage_set, gap.example), word(&test_set, coverage.nearest(gap.example).unwrap().test));
            prop_assert!(example.contains(&piece));
            prop_assert!(tests.iter().all(|test| strsim::normalized_levenshtein(test, &example) <= strsim::normalized_levenshtein(&nearest, &example) + 1e-9));
            let (mut users, mut tested) = (String::new(), String::new());
            for difference in coverage.differences(gap.example) {
                match difference {
                    Difference::Same(step) => [&mut users, &mut tested].into_iter().for_each(|side| side.push_str(step)),
                    Difference::Missing(step) => users.push_str(step),
                    Difference::Extra(step) => tested.push_str(step),
                }
            }
            prop_assert_eq!((users, tested), (example, nearest));
        }
    }

    #[test]
    fn the_default_selection_is_the_smallest_and_then_the_shortest(usage in vec("[a-d]{1,5}", 1..10), tests in vec("[a-d]{1,3}", 1..3)) {
        let (usage_set, test_set) = (letters(&usage), letters(&tests));
        let selection = Coverage::new(&usage_set, &test_set).select();
        let chosen: Vec<String> = selection.variants.iter().map(|&variant| word(&usage_set, variant)).collect();
        let closes = |added: &Vec<String>| {
            let all = [&tests[..], added].concat();
            [Level::Activities, Level::Edges].iter().all(|&level| matches!(plain_level(level, &usage, &all), (covered, total) if covered == total))
        };
        let subsets = (0..1 << usage.len()).map(|mask: u32| (0..usage.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| usage[bit].clone()).collect::<Vec<_>>());
        let cost = |added: &[String]| (added.len(), added.concat().len());
        prop_assert!(closes(&chosen) && selection.remaining_gaps == 0);
        prop_assert_eq!(Some(cost(&chosen)), subsets.filter(closes).map(|added| cost(&added)).min());
    }

    #[test]
    fn a_target_is_reached_with_no_needless_test(usage in vec("[abc]{2,7}", 1..15), level in prop::sample::select(Level::ALL.to_vec()), percent in 0..=100_u64) {
        let (tests, usage_set) = (["ab".to_owned()], letters(&usage));
        let test_set = letters(&tests);
        let selection = Coverage::new(&usage_set, &test_set).select_with(&Choose::Target { level, share: percent as f64 / 100.0 });
        let chosen: Vec<String> = selection.variants.iter().map(|&variant| word(&usage_set, variant)).collect();
        let reaches = |added: &[String]| matches!(plain_level(level, &usage, &[&tests, added].concat()), (covered, total) if 100 * covered >= percent * total);
        prop_assert!(reaches(&chosen));
        prop_assert!((0..chosen.len()).all(|skipped| !reaches(&[&chosen[..skipped], &chosen[skipped + 1..]].concat())));
        for (added, levels) in selection.curve.iter().enumerate() {
            prop_assert_eq!(levels[level].covered, plain_level(level, &usage, &[&tests, &chosen[..added]].concat()).0);
        }
    }
}

#[test]
fn each_other_selector_chooses_what_it_says() {
    let (usage, tests) =
        (set(["a,b", "a,b", "a,b", "a,b,b", "a,b,b", "x,y,z", "x,y"]), set(["a,b"]));
    let coverage = Coverage::new(&usage, &tests);
    let words = |selection: coverage::Selection| {
        selection.variants.iter().map(|&variant| word(&usage, variant)).collect::<Vec<_>>()
    };
    assert_eq!(words(coverage.select_with(&Choose::Variants)), ["abb", "xy", "xyz"]);
    assert_eq!(words(coverage.select_with(&Choose::Best(1))), ["xyz"]);
    assert_eq!(
        words(
            coverage.select_with(&Clusterer::default().cut(Cut::Count(2)).cluster(&usage).unwrap())
        ),
        ["xy"]
    );
    let Subject::Variant(id) = coverage.missing_variants().last().unwrap().subject else {
        panic!()
    };
    assert_eq!(words(coverage.select_with(&Choose::Picked(vec![id]))), ["xyz"]);
}

#[test]
fn a_limit_keeps_the_most_valuable_and_says_what_remains() {
    let (usage, tests) = (set(["a,b", "a,b", "a,c", "a,d"]), set(["a"]));
    let selection = Coverage::new(&usage, &tests)
        .with_config(config(json!({"max_tests": 1})))
        .unwrap()
        .select();
    assert_eq!(
        (selection.variants, selection.beyond_limit, selection.remaining_gaps),
        (vec![0], 2, 4)
    );
}
