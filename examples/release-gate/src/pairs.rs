//! Weighs the pairs at risk by real usage.

use std::cmp::Reverse;

use coverage::{Coverage, Selector};
use idau::{Case, Exercised, Impact, Matrix};
use trace_core::{Recording, Step, Variant, VariantSet, same_operation};

/// A pair at risk, and who exercises it.
pub(crate) struct Pair<'a> {
    pub(crate) case: Case<'a>,
    pub(crate) sessions: u64,
    pub(crate) is_tested: bool,
    /// The shortest variant of the usage that exercises it.
    example: Option<usize>,
}

/// The pairs, the most used first.
pub(crate) fn weigh<'a>(
    at_risk: &Impact<'a>,
    usage: &VariantSet,
    tested: &Exercised<'_>,
) -> Vec<Pair<'a>> {
    let used: Vec<_> =
        usage.variants().chunks(1).map(|one| exercised(at_risk.matrix(), usage, one)).collect();
    let pair = |case: Case<'a>| Pair {
        sessions: used.iter().map(|variant| variant.weight(&case)).sum(),
        is_tested: tested.contains(&case),
        example: (0..used.len())
            .filter(|&variant| used[variant].contains(&case))
            .min_by_key(|&variant| usage.variants()[variant].steps.len()),
        case,
    };
    let mut pairs: Vec<Pair<'a>> = at_risk.cases().chain(at_risk.incoming()).map(pair).collect();
    pairs.sort_by_key(|pair| Reverse(pair.sessions));
    pairs
}

/// The pairs that some variants of a set exercise.
pub(crate) fn exercised<'a>(
    matrix: &'a Matrix,
    set: &VariantSet,
    variants: &[Variant],
) -> Exercised<'a> {
    let mut exercised = Exercised::new(matrix);
    variants.iter().for_each(|variant| exercised.add(set.names(variant), variant.sessions));
    exercised
}

impl Pair<'_> {
    /// For a pair that nobody takes, its two steps, if each has been recorded by itself.
    pub(crate) fn sequence(&self, usage: &VariantSet) -> Option<Recording> {
        let step = |task: &str| {
            usage
                .activities()
                .iter()
                .find(|activity| same_operation(activity, task))
                .map(Step::named)
        };
        let steps = vec![step(self.case.first)?, step(self.case.second)?];
        (!self.is_tested && self.example.is_none()).then(|| Recording::new(steps))
    }
}

/// Chooses a real session for each pair that users take and no test does.
pub(crate) struct Exercising<'a>(pub(crate) &'a [Pair<'a>]);

impl Selector for Exercising<'_> {
    fn select(&self, _: &Coverage<'_>, _: usize) -> Vec<usize> {
        self.0.iter().filter(|pair| !pair.is_tested).filter_map(|pair| pair.example).collect()
    }
}
