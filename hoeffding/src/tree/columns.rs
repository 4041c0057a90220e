//! The features that a leaf watches.

use rand::Rng;
use rand::seq::IteratorRandom;
use serde::{Deserialize, Serialize};

use super::heap::bytes_of;
use crate::Schema;

/// Places in a row, by kind and in ascending order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Columns {
    pub(super) numeric: Box<[usize]>,
    pub(super) categorical: Box<[usize]>,
}

impl Columns {
    pub(super) fn of(schema: &Schema) -> Self {
        let features = schema.features();
        Self::split(0..features.len(), |feature| features[feature].categories().is_none())
    }

    pub(super) fn sample(&self, size: usize, random: &mut impl Rng) -> Self {
        let all = self.numeric.len() + self.categorical.len();
        let mut chosen = (0..all).sample(random, size.min(all));
        chosen.sort_unstable();
        Self::split(chosen, |feature| self.numeric.binary_search(&feature).is_ok())
    }

    fn split(
        features: impl IntoIterator<Item = usize>,
        is_numeric: impl Fn(usize) -> bool,
    ) -> Self {
        let (numeric, others): (Vec<_>, Vec<_>) =
            features.into_iter().partition(|&f| is_numeric(f));
        Self { numeric: numeric.into(), categorical: others.into() }
    }

    pub(super) fn is_within(&self, all: &Self) -> bool {
        let within =
            |some: &[usize], all: &[usize]| some.iter().all(|f| all.binary_search(f).is_ok());
        within(&self.numeric, &all.numeric) && within(&self.categorical, &all.categorical)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        bytes_of(&self.numeric) + bytes_of(&self.categorical)
    }
}
