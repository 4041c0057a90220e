//! Metrics of a test's name.

use foldhash::HashMap;
use regkit_results::split_id;

use super::{Signal, Subject, TestMetric};

/// One minus the mean cosine similarity of its id's words to those of every other test.
///
/// A mean of dot products is one dot product with the sum, so the cost is linear in the suite.
#[derive(Debug, Clone, Copy)]
pub struct NameUniqueness;

impl TestMetric for NameUniqueness {
    fn signals(&self) -> Vec<Signal> {
        vec![Signal::new("name uniqueness", 0.3)]
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        // A name is the set of its words, as a vector of length 1.
        let unit = |name: &[u64]| (name.len() as f64).sqrt().recip();
        let names: Vec<Vec<u64>> = suite.iter().map(|subject| words(&subject.test.id)).collect();
        let mut sum = HashMap::<u64, f64>::default();
        for name in &names {
            name.iter().for_each(|&word| *sum.entry(word).or_default() += unit(name));
        }
        let others = (suite.len() as f64 - 1.0).max(1.0);
        for (name, row) in names.iter().zip(rows) {
            let own = unit(name);
            let similarity: f64 = name.iter().map(|word| own * (sum[word] - own)).sum();
            row[0] = 1.0 - similarity / others;
        }
    }

    fn reason(&self, _subject: &Subject<'_>, row: &[f64]) -> Option<String> {
        (row[0] > 0.8).then(|| "has a name unlike the others".into())
    }
}

/// How few tests share its class or, if it is a class itself, its package. Large groups tend to be
/// many small variations of one check.
#[derive(Debug, Clone, Copy)]
pub struct Siblings;

impl TestMetric for Siblings {
    fn signals(&self) -> Vec<Signal> {
        vec![Signal::new("few siblings", 0.46)]
    }

    fn measure(&self, suite: &[Subject<'_>], rows: &mut [&mut [f64]]) {
        fn group<'a>(subject: &Subject<'a>) -> &'a str {
            let (class, name) = split_id(&subject.test.id);
            class.or_else(|| Some(name.rsplit_once('/').or(name.rsplit_once('.'))?.0)).unwrap_or("")
        }
        let mut sizes = HashMap::<&str, f64>::default();
        suite.iter().for_each(|subject| *sizes.entry(group(subject)).or_default() += 1.0);
        let logarithms: Vec<f64> = suite.iter().map(|it| sizes[group(it)].ln_1p()).collect();
        let mean = logarithms.iter().sum::<f64>() / suite.len() as f64;
        rows.iter_mut()
            .zip(logarithms)
            .filter(|_| sizes.len() > 1)
            .for_each(|(row, own)| row[0] = mean - own);
    }
}

/// FNV hashes of the distinct words, in lower case and without a plural's s. A word ends at
/// punctuation, and before a number or a capital, as in `HTTPClients2`.
pub(crate) fn words(name: &str) -> Vec<u64> {
    let (mut words, mut previous) = (Vec::with_capacity(8), ' ');
    let following = name.chars().skip(1).chain([' ']);
    for (character, next) in name.chars().zip(following) {
        let starts_word = !previous.is_alphanumeric()
            || (character.is_uppercase() && (previous.is_lowercase() || next.is_lowercase()))
            || previous.is_numeric() != character.is_numeric();
        let is_plural = character == 's' && !starts_word && !next.is_lowercase();
        previous = character;
        if character.is_alphanumeric() && !is_plural {
            words.extend(starts_word.then_some(0xcbf2_9ce4_8422_2325));
            if let Some(word) = words.last_mut() {
                *word = (*word ^ u64::from(character.to_ascii_lowercase()))
                    .wrapping_mul(0x100_0000_01b3);
            }
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}
