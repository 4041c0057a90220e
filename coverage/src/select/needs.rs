//! States each goal as things to cover, and the variants that cover them.

use super::cover::Needs;
use crate::tally::SIMILAR;
use crate::{Coverage, Level};

/// For similar sessions, this many of the most used variants are compared with all the others.
const CANDIDATES: usize = 1000;

/// Every open activity and edge, weighed by the sessions that it affects.
pub(super) fn gaps(coverage: &Coverage<'_>) -> Needs {
    let (covered, accepted, usage) = (&coverage.tally.covered, &coverage.accepted, &coverage.usage);
    let (activities, edges) = coverage.reach();
    let is_open = covered
        .edges
        .iter()
        .chain(&covered.activities)
        .zip(accepted.edges.iter().chain(&accepted.activities));
    let weights = edges
        .iter()
        .chain(&activities)
        .zip(is_open)
        .map(|(reach, (covered, accepted))| reach.sessions * u64::from(!covered && !accepted));
    let covers = |variant| {
        let activities = usage.successes(variant).map(|activity| edges.len() + activity);
        usage.edges_of(usage.steps(variant)).chain(activities).collect()
    };
    build(coverage, weights.collect(), covers)
}

/// What a level still lacks, weighed as the level counts it.
pub(super) fn of_level(coverage: &Coverage<'_>, level: Level) -> Needs {
    let (tally, accepted, usage) = (&coverage.tally, &coverage.accepted, &coverage.usage);
    let weigh = |accepted: &[bool],
                 weight: &dyn Fn(usize) -> u64,
                 is_covered: &dyn Fn(usize) -> bool|
     -> Vec<u64> {
        (0..accepted.len())
            .map(|item| if accepted[item] || is_covered(item) { 0 } else { weight(item) })
            .collect()
    };
    let of_variants = |is_covered: &dyn Fn(usize) -> bool| {
        weigh(
            &accepted.variants,
            &|variant| if level == Level::Variants { 1 } else { usage.sessions(variant) },
            is_covered,
        )
    };
    match level {
        Level::Activities => {
            let weights =
                weigh(&accepted.activities, &|_| 1, &|activity| tally.covered.activities[activity]);
            build(coverage, weights, |variant| usage.successes(variant).collect())
        }
        Level::Edges | Level::EdgeOccurrences => {
            let weight = |edge: usize| if level == Level::Edges { 1 } else { usage.edges[edge].1 };
            let weights = weigh(&accepted.edges, &weight, &|edge| tally.covered.edges[edge]);
            build(coverage, weights, |variant| {
                usage.edges_of(&usage.as_test(variant, &tally.covered.activities)).collect()
            })
        }
        Level::Variants | Level::Sessions => {
            build(coverage, of_variants(&|variant| tally.covered.variants[variant]), |variant| {
                vec![variant]
            })
        }
        Level::CollapsedSessions => {
            // The first of the variants that are alike stands for them all.
            let covers = |variant| {
                Some(usage.alike(usage.steps(variant)))
                    .filter(|alike| alike[0] == variant)
                    .unwrap_or_default()
                    .to_vec()
            };
            build(coverage, of_variants(&|variant| tally.collapsed[variant]), covers)
        }
        Level::SimilarSessions => {
            let covers = |variant| match variant {
                ..CANDIDATES => usage
                    .distances(usage.steps(variant))
                    .0
                    .filter(|&(_, distance)| distance <= SIMILAR)
                    .map(|(other, _)| other)
                    .collect(),
                _ => vec![variant],
            };
            build(coverage, of_variants(&|variant| tally.nearest[variant].0 <= SIMILAR), covers)
        }
    }
}

fn build(
    coverage: &Coverage<'_>,
    weights: Vec<u64>,
    covers: impl Fn(usize) -> Vec<usize>,
) -> Needs {
    let variants = coverage.usage().variants().iter().enumerate();
    Needs::new(
        weights,
        variants.map(|(number, variant)| (number, variant.steps.len(), covers(number))),
    )
}
