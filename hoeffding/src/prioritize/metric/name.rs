//! How unlike the others a test's name is.

use foldhash::HashMap;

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

/// FNV hashes of the distinct words, which end at punctuation and before a capital or a number.
pub(crate) fn words(name: &str) -> Vec<u64> {
    let (mut words, mut previous) = (Vec::with_capacity(8), ' ');
    for character in name.chars() {
        let starts_word = !previous.is_alphanumeric()
            || (previous.is_lowercase() && character.is_uppercase())
            || previous.is_numeric() != character.is_numeric();
        previous = character;
        if character.is_alphanumeric() {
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
