//! Arithmetic that several learners share.

use serde::{Deserialize, Serialize};

use crate::likeliest;
use crate::saved::is_weight;

/// Turns logarithms of odds into probabilities. Equal shares stand in if none is finite.
#[inline(always)]
pub(crate) fn softmax(scores: &mut [f64]) {
    if let [first, second] = scores {
        // The usual case takes one exponential.
        (*first, *second) = (1.0, (*second - *first).clamp(-700.0, 700.0).exp());
    } else {
        let highest = scores[likeliest(scores)];
        scores.iter_mut().for_each(|score| *score = (*score - highest).exp());
    }
    normalize(scores);
}

/// The probability that has these log-odds.
#[cfg(any(feature = "baselines", feature = "prioritize"))]
pub(crate) fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Scales weights to sum to 1. Equal shares stand in if they have no usable sum.
#[inline(always)]
pub(crate) fn normalize(weights: &mut [f64]) {
    let total: f64 = weights.iter().sum();
    if total.is_normal() {
        let scale = total.recip();
        weights.iter_mut().for_each(|weight| *weight *= scale);
    } else {
        weights.fill(1.0 / weights.len() as f64);
    }
}

/// The standard normal distribution function, to 1.5e-7 (Abramowitz and Stegun, 26.2.19).
#[inline]
pub(crate) fn normal_cdf(z: f64) -> f64 {
    const TERMS: [f64; 7] =
        [5.383e-6, 4.88906e-5, 3.80036e-5, 3.2776263e-3, 2.11410061e-2, 4.9867347e-2, 1.0];
    let distance = z.abs().min(40.0);
    let mut power = TERMS.iter().fold(0.0, |sum, term| sum * distance + term);
    (0..4).for_each(|_| power *= power);
    0.5 + (0.5 - 0.5 / power).copysign(z)
}

/// The natural logarithm of a positive normal number, to 1e-12, and a finite value for 0. Unlike
/// the standard one it needs no call and no jump, so a loop over it compiles to vector code.
#[inline(always)]
pub(crate) fn ln(value: f64) -> f64 {
    const ROOT_OF_HALF: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    // The value is a power of two times a factor from √½ to √2.
    let bits = value.to_bits().wrapping_add(1.0_f64.to_bits() - ROOT_OF_HALF);
    let power = f64::from_bits(bits >> 52 | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let factor = f64::from_bits((bits & ((1 << 52) - 1)) + ROOT_OF_HALF);
    // ln(factor) = 2 artanh(s) = 2 (s + s³/3 + s⁵/5 + …).
    let s = (factor - 1.0) / (factor + 1.0);
    let (z, zz) = (s * s, (s * s) * (s * s));
    let tail = (2.0 / 9.0 + z * (2.0 / 11.0)) + zz * (2.0 / 13.0);
    let series = (2.0 + z * (2.0 / 3.0)) + zz * ((2.0 / 5.0 + z * (2.0 / 7.0)) + zz * tail);
    power * std::f64::consts::LN_2 + s * series
}

/// The logarithm of a product of factors within 1e±105, at the cost of very few logarithms.
#[derive(Debug)]
pub(crate) struct LogProduct {
    logarithm: f64,
    pending: f64,
}

impl Default for LogProduct {
    fn default() -> Self {
        Self { logarithm: 0.0, pending: 1.0 }
    }
}

impl LogProduct {
    #[inline]
    pub(crate) fn multiply_power(&mut self, base: f64, exponent: f64) {
        if exponent == 1.0 { self.multiply(base) } else { self.logarithm += exponent * base.ln() }
    }

    #[inline]
    pub(crate) fn multiply(&mut self, factor: f64) {
        self.pending *= factor;
        if !(1e-200..1e200).contains(&self.pending) {
            *self = Self { logarithm: self.ln(), pending: 1.0 };
        }
    }

    #[inline]
    pub(crate) fn ln(&self) -> f64 {
        if self.pending == 1.0 { self.logarithm } else { self.logarithm + self.pending.ln() }
    }
}

/// A weighted mean and variance, by West's one-pass update.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub(crate) weight: f64,
    pub(crate) mean: f64,
    /// The weighted sum of squared distances from the mean.
    pub(crate) squares: f64,
}

impl Moments {
    #[inline]
    pub(crate) fn add(&mut self, value: f64, weight: f64) {
        self.add_share(value, weight, weight / (self.weight + weight));
    }

    /// Like `add`, given the value's share of the new weight.
    #[inline(always)]
    pub(crate) fn add_share(&mut self, value: f64, weight: f64, share: f64) {
        self.weight += weight;
        let distance = value - self.mean;
        self.mean += distance * share;
        self.squares += weight * distance * (value - self.mean);
    }

    /// The moments of two samples together, one of which must have some weight.
    pub(crate) fn merged(mut self, other: &Self) -> Self {
        self.add(other.mean, other.weight);
        self.squares += other.squares;
        self
    }

    /// One over the sample variance, or `None` while all values are equal.
    #[inline]
    pub(crate) fn precision(&self) -> Option<f64> {
        self.precision_with(Self::freedom(self.weight))
    }

    /// Bessel's correction, held back where weights sum to less than two rows.
    #[inline(always)]
    pub(crate) fn freedom(weight: f64) -> f64 {
        if weight > 2.0 { weight - 1.0 } else { 0.5 * weight }
    }

    #[inline(always)]
    pub(crate) fn precision_with(&self, freedom: f64) -> Option<f64> {
        let precision = freedom / self.squares;
        (self.squares > 0.0).then_some(if precision < 1e100 { precision } else { 1e100 })
    }

    pub(crate) fn is_sound(&self) -> bool {
        is_weight(self.weight) && self.mean.is_finite() && self.squares.is_finite()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_normal_distribution_matches_its_table() {
        for (z, area) in [(0.0, 0.5), (1.0, 0.841_344_746), (-1.959_964, 0.025), (1e300, 1.0)] {
            assert!((normal_cdf(z) - area).abs() < 2e-7, "{z}");
        }
    }

    #[test]
    fn the_logarithm_matches_the_standard_one() {
        for value in (-6000..6000).map(|step| 1.117_f64.powi(step)) {
            assert!((ln(value) - value.ln()).abs() < 1e-12, "{value}");
        }
        assert_eq!((ln(1.0), 0.0 * ln(0.0)), (0.0, 0.0));
    }

    #[test]
    fn a_long_product_neither_overflows_nor_vanishes() {
        for factor in [1e-90, 1e90] {
            let mut product = LogProduct::default();
            (0..1000).for_each(|_| product.multiply(factor));
            assert!((product.ln() / f64::ln(factor) - 1000.0).abs() < 1e-9);
        }
    }

    #[test]
    fn merged_moments_equal_those_of_the_whole_sample() {
        let of = |values: &[f64]| {
            let mut moments = Moments::default();
            values.iter().for_each(|&value| moments.add(value, 1.0));
            moments
        };
        let whole = of(&[2.0, 4.0, 4.0]).merged(&of(&[4.0, 5.0, 5.0, 7.0, 9.0]));
        assert_eq!(whole.weight, 8.0);
        assert!((whole.mean - 5.0).abs() < 1e-12 && (whole.squares - 32.0).abs() < 1e-12);
    }
}
