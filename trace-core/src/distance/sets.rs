//! Jaccard's distance, through an index from each feature to the sequences that have it.

use foldhash::HashMap;

use super::Comparer;
use crate::Activity;

/// An activity, or an edge with its second activity.
type Feature = (Activity, Option<Activity>);

pub(super) struct Index {
    with_edges: bool,
    holders: HashMap<Feature, Vec<u32>>,
    sizes: Vec<f32>,
}

impl Index {
    pub(super) fn new(many: &[&[Activity]], with_edges: bool) -> Self {
        let mut index = Self { with_edges, holders: HashMap::default(), sizes: Vec::new() };
        for (number, steps) in (0..).zip(many) {
            let features = index.features(steps);
            index.sizes.push(features.len() as f32);
            features
                .into_iter()
                .for_each(|feature| index.holders.entry(feature).or_default().push(number));
        }
        index
    }

    fn features(&self, steps: &[Activity]) -> Vec<Feature> {
        let edges =
            steps.array_windows().filter(|_| self.with_edges).map(|&[from, to]| (from, Some(to)));
        let mut features: Vec<Feature> =
            steps.iter().map(|&step| (step, None)).chain(edges).collect();
        features.sort_unstable();
        features.dedup();
        features
    }
}

impl Comparer for Index {
    fn compare(&self, one: &[Activity], first: usize, out: &mut [f32]) {
        let features = self.features(one);
        out.fill(0.0);
        for holders in features.iter().filter_map(|feature| self.holders.get(feature)) {
            let place = |number| holders.partition_point(|&holder| (holder as usize) < number);
            holders[place(first)..place(first + out.len())]
                .iter()
                .for_each(|&holder| out[holder as usize - first] += 1.0);
        }
        for (shared, size) in out.iter_mut().zip(self.sizes.iter().skip(first)) {
            let either = size + features.len() as f32 - *shared;
            *shared = (either - *shared) / either.max(1.0);
        }
    }
}
