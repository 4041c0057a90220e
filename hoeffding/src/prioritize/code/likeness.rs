//! How much a test's name resembles what has changed.

use std::collections::BTreeMap;

use foldhash::HashMap;
use regkit_results::split_id;

use super::paths;
use crate::prioritize::Test;
use crate::prioritize::metric::{code, words};

/// How quickly further changed paths with a word stop counting; BM25's `k1`.
const SATURATION: f64 = 1.2;

/// Fills two columns. A word weighs more the fewer tests have it, so `test` and `com` hardly count.
pub(super) fn describe(tests: &mut [Test], paths: &[&str], defined: &[&str]) {
    let names: Vec<Vec<u64>> = tests.iter().map(|test| words(&test.id)).collect();
    let mut holders = HashMap::<u64, f64>::default();
    names.iter().flatten().for_each(|&word| *holders.entry(word).or_default() += 1.0);
    let suite = tests.len() as f64 + 1.0;
    let rarity = |word: &u64| (suite / (holders.get(word).unwrap_or(&0.0) + 0.5)).ln();
    let length = |words: &[u64]| words.iter().map(|word| rarity(word).powi(2)).sum::<f64>().sqrt();

    let stems: Vec<Vec<u64>> = paths.iter().map(|path| words(paths::split(path).1)).collect();
    let mut files_with = HashMap::<u64, Vec<usize>>::default();
    for (file, stem) in stems.iter().enumerate() {
        stem.iter().for_each(|&word| files_with.entry(word).or_default().push(file));
    }
    let lengths: Vec<f64> = stems.iter().map(|stem| length(stem)).collect();
    // The squared cosines between a class's name and those of the changed files, added, and the nearest.
    let nearest = |class: &str| {
        let (own, mut products) = (words(class), BTreeMap::<usize, f64>::new());
        for word in &own {
            for &file in files_with.get(word).into_iter().flatten() {
                *products.entry(file).or_default() += rarity(word).powi(2);
            }
        }
        let squares = products
            .iter()
            .map(|(&file, it)| ((it / (length(&own) * lengths[file])).powi(2), file));
        let (_, nearest) = squares.clone().max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((squares.map(|(square, _)| square).sum::<f64>(), nearest))
    };

    let mut mentions = HashMap::<u64, (f64, &str)>::default();
    for &name in defined.iter().chain(paths) {
        words(name)
            .into_iter()
            .for_each(|word| mentions.entry(word).or_insert((0.0, name)).0 += 1.0);
    }
    let mut by_class = HashMap::<String, Option<(f64, usize)>>::default();
    for (test, name) in tests.iter_mut().zip(&names) {
        let class = innermost(&test.id);
        let found = *by_class.entry(class.into()).or_insert_with(|| nearest(class));
        test.set(code::LIKE_FILE, found.map_or(0.0, |(sum, _)| sum));
        if let Some((_, file)) = found.filter(|(sum, _)| *sum > 0.05) {
            test.explain(
                code::LIKE_FILE,
                format!("is named like `{}`, which changed", paths[file]),
            );
        }
        let shared = name.iter().filter_map(|word| {
            let &(count, source) = mentions.get(word)?;
            Some((rarity(word) * count / (count + SATURATION), source))
        });
        let sum = shared.clone().fold(0.0, |sum, (weight, _)| sum + weight);
        test.set(code::LIKE_PATHS, sum / (name.len().max(1) as f64).sqrt());
        if let Some((_, source)) = shared.filter(|it| it.0 > 0.3).max_by(|a, b| a.0.total_cmp(&b.0))
        {
            test.explain(code::LIKE_PATHS, format!("shares a word with `{source}`, which changed"));
        }
    }
}

/// The name of a test's file or class, without folders or packages.
fn innermost(id: &str) -> &str {
    let (class, name) = split_id(id);
    let holder = class.unwrap_or(name);
    match paths::file_in(holder) {
        Some(path) => paths::split(path).1,
        None => holder.rsplit(['.', '/']).next().unwrap_or(holder),
    }
}
