//! What a leaf remembers of its rows, and naive Bayes on it.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::heap::{bytes_of, lengthen};
use crate::Example;
use crate::math::{LogProduct, Moments, normal_cdf};

/// The precision of a feature that has had one value only: any other value rules the class out.
const POINT_PRECISION: f64 = 1e30;

/// The values of one numeric feature in one class.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Gaussian {
    pub(super) moments: Moments,
    precision: f64,
    pub(super) lowest: f64,
    pub(super) highest: f64,
}

impl Gaussian {
    const EMPTY: Self = Self {
        moments: Moments { weight: 0.0, mean: 0.0, squares: 0.0 },
        precision: 0.0,
        lowest: f64::INFINITY,
        highest: f64::NEG_INFINITY,
    };

    /// Returns its new `peak`.
    #[inline(always)]
    fn add(&mut self, value: f64, step: Step) -> f64 {
        self.moments.add_share(value, step.weight, step.share);
        let precision = self.moments.precision_with(step.freedom);
        self.precision = precision.unwrap_or(POINT_PRECISION);
        self.lowest = if value < self.lowest { value } else { self.lowest };
        self.highest = if value > self.highest { value } else { self.highest };
        precision.unwrap_or(TAU)
    }

    /// For a feature that is missing now, or was before, and so has a weight of its own.
    #[cold]
    fn add_alone(&mut self, value: f64, weight: f64) -> f64 {
        if value.is_nan() {
            self.peak()
        } else {
            self.add(value, Step::new(self.moments.weight, weight))
        }
    }

    /// The square of a value's distance from the mean, in standard deviations.
    #[inline]
    fn distance(&self, value: f64) -> f64 {
        (value - self.moments.mean).powi(2) * self.precision
    }

    /// 2π times the square of the density at the mean, which is taken as 1 without a spread.
    #[inline]
    fn peak(&self) -> f64 {
        if self.moments.squares > 0.0 { self.precision } else { TAU }
    }

    /// Estimates the weight of the values up to a threshold.
    #[inline]
    pub(super) fn weight_up_to(&self, threshold: f64) -> f64 {
        let Moments { weight, mean, .. } = self.moments;
        let estimate = weight * normal_cdf((threshold - mean) * self.precision.sqrt());
        let estimate = if threshold >= self.highest { weight } else { estimate };
        if threshold < self.lowest { 0.0 } else { estimate }
    }
}

/// What adding a value needs, and all features with the same weight so far have in common.
#[derive(Clone, Copy)]
struct Step {
    before: f64,
    weight: f64,
    share: f64,
    freedom: f64,
}

impl Step {
    #[inline(always)]
    fn new(before: f64, weight: f64) -> Self {
        let after = before + weight;
        Self { before, weight, share: weight / after, freedom: Moments::freedom(after) }
    }

    /// Adds a value to each Gaussian, and returns the product of their peaks.
    #[inline(always)]
    fn take(self, gaussians: &mut [Gaussian], values: impl Iterator<Item = f64>) -> f64 {
        gaussians.iter_mut().zip(values).fold(1.0, |product, (gaussian, value)| {
            let is_usual = gaussian.moments.weight == self.before && !value.is_nan();
            product
                * if is_usual {
                    gaussian.add(value, self)
                } else {
                    gaussian.add_alone(value, self.weight)
                }
        })
    }
}

/// The values of one categorical feature in one class.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub(super) weights: Vec<f64>,
    pub(super) total: f64,
}

impl Tally {
    #[inline]
    pub(super) fn weight_of(&self, category: usize) -> f64 {
        self.weights.get(category).copied().unwrap_or(0.0)
    }

    /// The numerator of Laplace's estimate. A missing value has the estimate 1.
    #[inline]
    fn smoothed_weight(&self, value: f64) -> f64 {
        if value.is_nan() {
            self.smoothed_total()
        } else {
            self.weight_of(usize::from(value as u16)) + 1.0
        }
    }

    /// The denominator of Laplace's estimate.
    #[inline]
    fn smoothed_total(&self) -> f64 {
        self.total + f64::from(self.weights.len().max(1) as u32)
    }
}

/// One class's rows in a leaf.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Profile {
    pub(super) class: usize,
    pub(super) weight: f64,
    pub(super) gaussians: Vec<Gaussian>,
    pub(super) tallies: Vec<Tally>,
    /// The part of the class's log score that no row's values affect. It is not kept up while the
    /// leaf has one class.
    log_scale: f64,
}

impl Profile {
    /// Computes `log_scale` where the plain product of its factors overflows or vanishes.
    fn extreme_log_scale(&self, prior: f64) -> f64 {
        let mut squared = LogProduct::default();
        self.gaussians.iter().for_each(|gaussian| squared.multiply(gaussian.peak()));
        self.tallies.iter().for_each(|tally| squared.multiply(tally.smoothed_total().powi(-2)));
        prior.ln() + 0.5 * squared.ln()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Statistics {
    pub(super) columns: Columns,
    /// One for each class that the leaf has seen, in order of class.
    pub(super) profiles: Vec<Profile>,
}

impl Statistics {
    pub(super) fn new(columns: Columns) -> Self {
        Self { columns, profiles: Vec::new() }
    }

    /// The class of a leaf that has seen only one.
    #[inline(always)]
    pub(super) fn only_class(&self) -> Option<usize> {
        if let [only] = &self.profiles[..] { Some(only.class) } else { None }
    }

    /// Learns an example, and adds any growth to `bytes`. `counts` already include the example.
    #[inline(always)]
    pub(super) fn learn(&mut self, example: &Example<'_>, counts: &[f64], bytes: &mut usize) {
        let &Example { row, class, weight } = example;
        let place = match self.profiles.get(class) {
            Some(profile) if profile.class == class => class,
            _ => self.find_or_add(class, counts, bytes),
        };
        let (prior, is_alone) = (counts[class], self.profiles.len() == 1);
        let profile = &mut self.profiles[place];
        let (step, numeric) = (Step::new(profile.weight, weight), &self.columns.numeric);
        profile.weight += weight;
        let peaks = if numeric.len() == row.len() {
            step.take(&mut profile.gaussians, row.iter().copied())
        } else {
            step.take(&mut profile.gaussians, numeric.iter().map(|&feature| row[feature]))
        };
        let mut squared_scale = prior * prior * peaks;
        let mut totals = 1.0;
        for (tally, &feature) in profile.tallies.iter_mut().zip(&self.columns.categorical) {
            if !row[feature].is_nan() {
                let category = usize::from(row[feature] as u16);
                lengthen(&mut tally.weights, category + 1, 0.0, bytes);
                tally.weights[category] += weight;
                tally.total += weight;
            }
            totals *= tally.smoothed_total();
        }
        if is_alone {
            return;
        }
        if !profile.tallies.is_empty() {
            squared_scale /= totals * totals;
        }
        profile.log_scale = if squared_scale.is_normal() {
            0.5 * squared_scale.ln()
        } else {
            profile.extreme_log_scale(prior)
        };
    }

    #[cold]
    fn find_or_add(&mut self, class: usize, counts: &[f64], bytes: &mut usize) -> usize {
        self.profiles.binary_search_by_key(&class, |profile| profile.class).unwrap_or_else(
            |place| {
                if let [only] = &mut self.profiles[..] {
                    only.log_scale = only.extreme_log_scale(counts[only.class]);
                }
                let gaussians = vec![Gaussian::EMPTY; self.columns.numeric.len()];
                let tallies = vec![Tally::default(); self.columns.categorical.len()];
                *bytes += size_of::<Profile>() + bytes_of(&gaussians) + bytes_of(&tallies);
                let profile = Profile { class, weight: 0.0, gaussians, tallies, log_scale: 0.0 };
                self.profiles.reserve_exact(1);
                self.profiles.insert(place, profile);
                place
            },
        )
    }

    /// Writes each class's naive Bayes log score, which is −∞ for one that the leaf has not seen.
    #[inline(always)]
    pub(super) fn log_scores(&self, row: &[f64], scores: &mut [f64]) {
        // The usual case, two classes and only numbers, takes one pass for both.
        if let ([first, second], [first_score, second_score]) = (&self.profiles[..], &mut *scores)
            && self.columns.numeric.len() == row.len()
        {
            let features = first.gaussians.iter().zip(&second.gaussians).zip(row);
            let [to_first, to_second] = features.fold([0.0; 2], |sums, ((a, b), &value)| {
                [sums[0] + a.distance(value), sums[1] + b.distance(value)]
            });
            *first_score = first.log_scale - 0.5 * to_first;
            *second_score = second.log_scale - 0.5 * to_second;
            if (*first_score + *second_score).is_finite() {
                return;
            }
        }
        scores.fill(f64::NEG_INFINITY);
        for profile in &self.profiles {
            let gaussians = profile.gaussians.iter().zip(&self.columns.numeric);
            let distance: f64 = gaussians.map(|(g, &feature)| g.distance(row[feature])).sum();
            let mut score = profile.log_scale - 0.5 * distance;
            if !profile.tallies.is_empty() {
                let tallies = profile.tallies.iter().zip(&self.columns.categorical);
                score += tallies
                    .map(|(t, &feature)| t.smoothed_weight(row[feature]))
                    .product::<f64>()
                    .ln();
            }
            scores[profile.class] =
                if score.is_finite() { score } else { self.log_score(profile, row) };
        }
    }

    /// The general case, where a product overflows or a number is missing. The latter takes its
    /// feature's share back out of `log_scale`.
    #[inline(never)]
    fn log_score(&self, profile: &Profile, row: &[f64]) -> f64 {
        let (mut distance, mut factors) = (0.0, LogProduct::default());
        for (gaussian, &feature) in profile.gaussians.iter().zip(&self.columns.numeric) {
            if row[feature].is_nan() {
                factors.multiply(gaussian.peak().sqrt().recip());
            } else {
                distance += gaussian.distance(row[feature]);
            }
        }
        for (tally, &feature) in profile.tallies.iter().zip(&self.columns.categorical) {
            factors.multiply(tally.smoothed_weight(row[feature]));
        }
        profile.log_scale + factors.ln() - 0.5 * distance
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let of_profile = |Profile { gaussians, tallies, .. }: &Profile| {
            let categories: usize = tallies.iter().map(|tally| bytes_of(&tally.weights)).sum();
            size_of::<Profile>() + bytes_of(gaussians) + bytes_of(tallies) + categories
        };
        self.columns.heap_bytes() + self.profiles.iter().map(of_profile).sum::<usize>()
    }
}
