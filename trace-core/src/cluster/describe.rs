//! Chooses a cut, and gives each cluster a representative and a name.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Cluster, Dendrogram, steps};
use crate::distance::Distance;
use crate::{Activity, VariantSet};

const MOST_CLUSTERS: usize = 12;
/// Silhouettes and representatives are computed from this many variants.
const SAMPLE: usize = 500;
/// A step is distinctive if its share of a cluster's sessions differs this much from the others'.
const DISTINCTIVE: f64 = 0.2;

/// Most sessions first. Variants with equally many come in no order of length or content.
pub(super) fn most_used(set: &VariantSet, variants: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut variants: Vec<usize> = variants.into_iter().collect();
    let scramble = |variant: usize| (variant as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    variants.sort_unstable_by_key(|&variant| {
        (Reverse(set.variants()[variant].sessions), scramble(variant))
    });
    variants
}

/// The most used of some variants, and the distances between them.
struct Sample {
    variants: Vec<usize>,
    weights: Vec<f64>,
    rows: Vec<Vec<f32>>,
}

impl Sample {
    fn new(
        set: &VariantSet,
        variants: impl IntoIterator<Item = usize>,
        distance: &dyn Distance,
    ) -> Self {
        let mut variants = most_used(set, variants);
        variants.truncate(SAMPLE);
        variants.sort_unstable_by_key(|&variant| (steps(set, variant).len(), variant));
        let comparer = distance
            .prepare(&variants.iter().map(|&variant| steps(set, variant)).collect::<Vec<_>>());
        let row = |&variant: &usize| {
            let mut row = vec![0.0; variants.len()];
            comparer.compare(steps(set, variant), 0, &mut row);
            row
        };
        let rows = variants.par_iter().map(row).collect();
        Self {
            weights: variants
                .iter()
                .map(|&variant| set.variants()[variant].sessions as f64)
                .collect(),
            variants,
            rows,
        }
    }

    fn medoid(&self) -> usize {
        let spread = |row: &Vec<f32>| {
            row.iter()
                .zip(&self.weights)
                .map(|(&distance, weight)| f64::from(distance) * weight)
                .sum::<f64>()
        };
        let spreads = self.rows.iter().map(spread).zip(&self.variants);
        *spreads
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)))
            .expect("a cluster has a variant")
            .1
    }

    /// Rousseeuw's silhouette, summed over sessions. `labels` gives each variant's cluster.
    fn silhouette(&self, labels: &[usize]) -> f64 {
        let of_one = |(row, &variant): (&Vec<f32>, &usize)| {
            let mut totals = [(0.0, 0.0); MOST_CLUSTERS];
            for ((&distance, weight), &other) in row.iter().zip(&self.weights).zip(&self.variants) {
                let (sum, sessions) = &mut totals[labels[other]];
                (*sum, *sessions) = (*sum + f64::from(distance) * weight, *sessions + weight);
            }
            let (sum, sessions) = std::mem::take(&mut totals[labels[variant]]);
            let within = sum / (sessions - 1.0);
            let between =
                totals.iter().map(|(sum, sessions)| sum / sessions).fold(f64::NAN, f64::min);
            Some((between - within) / within.max(between))
                .filter(|score| score.is_finite())
                .unwrap_or(0.0)
        };
        self.rows
            .iter()
            .zip(&self.variants)
            .map(of_one)
            .zip(&self.weights)
            .map(|(score, weight)| score * weight)
            .sum()
    }
}

pub(super) fn best_count(set: &VariantSet, tree: &Dendrogram, distance: &dyn Distance) -> usize {
    let sample = Sample::new(set, 0..set.variants().len(), distance);
    let score = |count| {
        let (mut labels, mut sessions) = (vec![0; set.variants().len()], [0; MOST_CLUSTERS]);
        for (label, node) in tree.cut(count).into_iter().enumerate() {
            for variant in tree.variants(node) {
                labels[variant] = label;
                sessions[label] += set.variants()[variant].sessions;
            }
        }
        let divides = sessions.iter().all(|&size| 2 * size <= set.sessions());
        (count, sample.silhouette(&labels), divides)
    };
    let mut scores: Vec<(usize, f64, bool)> =
        (2..=MOST_CLUSTERS.min(tree.count_at(0.0))).map(score).collect();
    // A few outliers against all the rest have a fine silhouette, and tell nobody anything.
    if scores.iter().any(|&(_, score, divides)| divides && score > 0.0) {
        scores.retain(|&(.., divides)| divides);
    }
    let best = scores.iter().map(|&(_, score, _)| score).fold(0.0, f64::max);
    scores.iter().rfind(|&&(_, score, _)| score > 0.9 * best).map_or(1, |&(count, ..)| count)
}

pub(super) fn clusters(
    set: &VariantSet,
    tree: &Dendrogram,
    count: usize,
    distance: &dyn Distance,
) -> Vec<Cluster> {
    let overall = Usage::of(set, 0..set.variants().len());
    let describe = |node| {
        let variants = tree.variants(node);
        let representative = Sample::new(set, variants.iter().copied(), distance).medoid();
        let usage = Usage::of(set, variants.iter().copied());
        Cluster {
            name: usage.name(&overall, set, representative),
            sessions: usage.sessions,
            representative,
            variants,
            node,
        }
    };
    let mut clusters: Vec<Cluster> = tree.cut(count).into_par_iter().map(describe).collect();
    clusters.sort_unstable_by_key(|cluster| (Reverse(cluster.sessions), cluster.variants[0]));
    // Clusters with the same steps differ in how often they repeat them.
    let lengths: Vec<usize> =
        clusters.iter().map(|cluster| steps(set, cluster.representative).len()).collect();
    tell_apart(&mut clusters, |index| {
        format!(" ({})", regkit_page::counted(lengths[index], "step"))
    });
    tell_apart(&mut clusters, |index| format!(" #{}", index + 1));
    clusters
}

fn tell_apart(clusters: &mut [Cluster], suffix: impl Fn(usize) -> String) {
    let mut uses = HashMap::<String, u32>::default();
    clusters.iter().for_each(|cluster| *uses.entry(cluster.name.clone()).or_default() += 1);
    for (index, cluster) in
        clusters.iter_mut().enumerate().filter(|(_, cluster)| uses[&cluster.name] > 1)
    {
        cluster.name += &suffix(index);
    }
}

/// How many sessions perform each activity.
struct Usage {
    sessions: u64,
    by_activity: HashMap<Activity, u64>,
}

impl Usage {
    fn of(set: &VariantSet, variants: impl Iterator<Item = usize>) -> Self {
        let mut usage = Self { sessions: 0, by_activity: HashMap::default() };
        for variant in variants.map(|variant| &set.variants()[variant]) {
            let mut activities = variant.steps.clone();
            activities.sort_unstable();
            activities.dedup();
            activities.into_iter().for_each(|activity| {
                *usage.by_activity.entry(activity).or_default() += variant.sessions
            });
            usage.sessions += variant.sessions;
        }
        usage
    }

    /// Up to two steps that this cluster takes more than others do, or else what it leaves out.
    fn name(&self, overall: &Self, set: &VariantSet, representative: usize) -> String {
        let others = (overall.sessions - self.sessions).max(1) as f64;
        let lead = |activity: &Activity| {
            let inside = self.by_activity.get(activity).copied().unwrap_or(0);
            inside as f64 / self.sessions as f64
                - (overall.by_activity[activity] - inside) as f64 / others
        };
        let by_lead = |a: &Activity, b: &Activity| lead(b).total_cmp(&lead(a)).then(a.cmp(b));
        let path = steps(set, representative);
        let mut taken = path.to_vec();
        taken.sort_unstable_by(by_lead);
        taken.dedup();
        taken.truncate(
            taken.iter().take(2).filter(|activity| lead(activity) >= DISTINCTIVE).count(),
        );
        taken.sort_by_key(|activity| path.iter().position(|step| step == activity));
        let name =
            |activity: &Activity| crate::values::redact(&short_name(set, *activity)).into_owned();
        if !taken.is_empty() {
            return taken.iter().map(name).collect::<Vec<_>>().join(", ");
        }
        let skipped = overall
            .by_activity
            .keys()
            .filter(|activity| lead(activity) <= -DISTINCTIVE && !path.contains(activity))
            .max_by(|a, b| by_lead(a, b));
        skipped.map_or_else(
            || format!("up to {}", name(&path[path.len() - 1])),
            |skipped| format!("without {}", name(skipped)),
        )
    }
}

/// A long route as its last word and what follows, if no other route of its method ends so.
fn short_name(set: &VariantSet, activity: Activity) -> String {
    let name = &set.activities()[activity as usize];
    let short = name.split_once(" /").and_then(|(method, path)| {
        let (at, _) = path.rmatch_indices('/').find(|(at, _)| !path[at + 1..].starts_with('{'))?;
        let alike = set
            .activities()
            .iter()
            .filter(|other| other.starts_with(method) && other.ends_with(&path[at..]));
        (at > 8 && alike.count() == 1).then(|| format!("{method} …{}", &path[at..]))
    });
    short.unwrap_or_else(|| name.clone())
}
