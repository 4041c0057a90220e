//! Ranges of numbers, named so that they show nobody's own.

use smartcore::cluster::kmeans::{KMeans, KMeansParameters};
use smartcore::linalg::basic::matrix::DenseMatrix;
use trace_core::values::is_harmless;

use super::{People, SEVERAL};

const MAX_RANGES: usize = 4;
/// Within this factor, numbers rarely take different paths through a server.
const ALIKE: f64 = 5.0;

/// A cluster of positive numbers.
pub(super) struct Range {
    low: f64,
    high: f64,
    class: String,
    representative: Option<String>,
}

impl Range {
    /// `sorted` has each number with the session that sent it.
    pub(super) fn all(sorted: &[(f64, usize)], people: &People) -> Vec<Self> {
        let numbers: Vec<f64> = sorted.iter().map(|&(number, _)| number).collect();
        let (mut found, mut rest) = (Vec::<Self>::new(), sorted);
        for numbers in ranges(&numbers) {
            let sent = rest.split_off(..numbers.len()).unwrap_or_default();
            let is_shared = people.count(sent.iter().map(|&(_, session)| session)) >= SEVERAL;
            let range = Self::new(&numbers, is_shared);
            match found.last_mut() {
                Some(last) if last.class == range.class => last.high = range.high,
                _ => found.push(range),
            }
        }
        found
    }

    /// Rounds to one digit, or to powers of ten if the numbers are one or two users'.
    fn new(sorted: &[f64], is_shared: bool) -> Self {
        let (low, middle, high) = (sorted[0], sorted[sorted.len() / 2], sorted[sorted.len() - 1]);
        let shown = |number: f64| Some(number.to_string()).filter(|text| is_harmless(text));
        let end = |number: f64, up: bool| {
            shown(number).unwrap_or_else(|| match (is_shared, leading_digit(number)) {
                (true, (digit, power)) => round(digit + u8::from(up), power),
                (false, (_, power)) => round(1, power + i32::from(up)),
            })
        };
        let (from, to) = (end(low, false), end(high, true));
        let (digit, power) = leading_digit(middle);
        Self {
            low,
            high,
            class: if from == to { from } else { format!("{from} to {to}") },
            representative: shown(middle).or_else(|| is_shared.then(|| round(digit, power))),
        }
    }

    /// A number between two ranges belongs to the nearer, by ratio, unless it is far from both.
    pub(super) fn class_of(ranges: &[Self], number: f64) -> (String, Option<String>) {
        let apart = |range: &&Self| (range.low / number).max(number / range.high);
        let nearest = ranges.iter().min_by(|a, b| apart(a).total_cmp(&apart(b)));
        nearest.filter(|range| apart(range) <= ALIKE).map_or(("positive".into(), None), |range| {
            (range.class.clone(), range.representative.clone())
        })
    }
}

/// 6 and 4 for 61,250.
fn leading_digit(number: f64) -> (u8, i32) {
    let text = format!("{number:e}");
    let power = text.rsplit('e').next().and_then(|power| power.parse().ok());
    (text.as_bytes()[0] - b'0', power.unwrap_or(0))
}

/// Through text, since multiplying gives 0.30000000000000004.
fn round(digit: u8, power: i32) -> String {
    format!("{digit}e{power}").parse().unwrap_or(0.0_f64).to_string()
}

/// Numbers of seven digits or more are ids, times or telephone numbers.
pub(super) fn quantity(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.abs() < 1e6)
}

/// k-means on logarithms, with the fewest clusters that leave none wide.
fn ranges(sorted: &[f64]) -> Vec<Vec<f64>> {
    let logs: Vec<f64> = sorted.iter().map(|number| number.ln()).collect();
    let distinct = logs.chunk_by(|a, b| a == b).count();
    let mut ranges: Vec<Vec<f64>> =
        sorted.chunks(sorted.len().max(1)).map(<[f64]>::to_vec).collect();
    let is_wide = |range: &Vec<f64>| range[range.len() - 1] > ALIKE * range[0];
    for k in 2..=MAX_RANGES.min(distinct) {
        let Some(labels) = ranges.iter().any(is_wide).then(|| k_means(&logs, k)).flatten() else {
            break;
        };
        let labelled: Vec<(f64, u8)> = sorted.iter().copied().zip(labels).collect();
        ranges = labelled
            .chunk_by(|a, b| a.1 == b.1)
            .map(|range| range.iter().map(|&(number, _)| number).collect())
            .collect();
    }
    ranges
}

fn k_means(points: &[f64], k: usize) -> Option<Vec<u8>> {
    let matrix = DenseMatrix::new(points.len(), 1, points.to_vec(), true).ok()?;
    let model = KMeans::<f64, u8, _, Vec<u8>>::fit(
        &matrix,
        KMeansParameters { k, seed: Some(1), ..KMeansParameters::default() },
    )
    .ok()?;
    model.predict(&matrix).ok()
}
