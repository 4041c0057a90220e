//! Choosing a leaf's split, and deciding whether its rows justify it yet.

use super::config::{Criterion, TreeConfig};
use super::node::Rule;
use super::statistics::{Profile, Statistics};
use crate::math::ln;

/// Evenly spaced thresholds tried for each numeric feature.
const THRESHOLDS: usize = 10;
/// A feature with more categories than this is split one category at a time.
const MAX_BRANCHES: usize = 256;
/// A split needs two branches that hold more than this share of the weight...
const MIN_BRANCH_SHARE: f64 = 0.01;
/// ...or most of a class, and at least this much weight of it. So a rare class can be split off.
const MIN_CLASS_WEIGHT: f64 = 5.0;

/// A split that a leaf could make.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub(super) feature: usize,
    pub(super) rule: Rule,
    /// The feature's place among the leaf's numeric or categorical columns.
    column: usize,
    gain: f64,
}

impl Candidate {
    /// Estimates how much of a class's weight a branch would have had.
    pub(super) fn weight_in(&self, branch: usize, profile: &Profile) -> f64 {
        let (first, total) = match self.rule {
            Rule::EachCategory(_) => return profile.tallies[self.column].weight_of(branch),
            Rule::Threshold(threshold) => {
                let gaussian = &profile.gaussians[self.column];
                (gaussian.weight_up_to(threshold), gaussian.moments.weight)
            }
            Rule::Category(category) => {
                let tally = &profile.tallies[self.column];
                (tally.weight_of(category.into()), tally.total)
            }
        };
        if branch == 0 { first } else { (total - first).max(0.0) }
    }
}

/// The best split, if its lead over the next feature's exceeds the Hoeffding bound or the bound
/// has shrunk to a tie. `counts` are the leaf's class weights, inherited ones included.
pub(super) fn choose(
    statistics: &Statistics,
    counts: &[f64],
    config: &TreeConfig,
) -> Option<Candidate> {
    let Statistics { columns, profiles } = statistics;
    let range = match config.criterion {
        Criterion::InformationGain => (counts.len().max(2) as f64).log2(),
        Criterion::Gini => 1.0,
    };
    let bound = range * (-config.delta.ln() / (2.0 * counts.iter().sum::<f64>())).sqrt();
    let is_enough = |lead: f64| lead > bound || bound < config.tie_threshold;

    // No split gains more than the leaf's own impurity, which often settles the matter.
    let search = Search { profiles, criterion: config.criterion };
    let whole = search.branch(profiles.iter().map(|profile| (profile.weight, profile.weight)));
    if profiles.len() < 2 || !is_enough(whole.impurity(config.criterion) / whole.weight) {
        return None;
    }
    let numeric = columns.numeric.iter().enumerate().map(|(c, &f)| search.numeric(c, f));
    let others = columns.categorical.iter().enumerate().map(|(c, &f)| search.categorical(c, f));
    let (mut best, mut second_gain) = (None::<Candidate>, 0.0_f64);
    for candidate in numeric.chain(others).flatten() {
        let beaten = match best {
            Some(leader) if leader.gain > candidate.gain => Some(candidate),
            _ => best.replace(candidate),
        };
        second_gain = second_gain.max(beaten.map_or(0.0, |beaten| beaten.gain));
    }
    best.filter(|best| is_enough(best.gain - second_gain))
}

struct Search<'a> {
    profiles: &'a [Profile],
    criterion: Criterion,
}

impl Search<'_> {
    fn numeric(&self, column: usize, feature: usize) -> Option<Candidate> {
        let gaussians = self.profiles.iter().map(|profile| &profile.gaussians[column]);
        let lowest = gaussians.clone().map(|gaussian| gaussian.lowest).reduce(f64::min)?;
        let highest = gaussians.clone().map(|gaussian| gaussian.highest).reduce(f64::max)?;
        let step = (highest - lowest) / (THRESHOLDS + 1) as f64;
        let whole = self.branch(gaussians.clone().map(|g| (g.moments.weight, g.moments.weight)));
        // All thresholds go through each step together, which compiles to vector code.
        let thresholds: [f64; THRESHOLDS] =
            std::array::from_fn(|index| lowest + step * (index + 1) as f64);
        let mut sides = [Branches::default(); 2];
        for gaussian in gaussians {
            let (total, mut below) = (gaussian.moments.weight, thresholds);
            below.iter_mut().for_each(|it| *it = gaussian.weight_up_to(*it));
            sides[0].add(below, total, self.criterion);
            sides[1].add(below.map(|part| total - part), total, self.criterion);
        }
        let inner = thresholds.into_iter().enumerate().filter(|&(_, t)| lowest < t && t < highest);
        let options = inner.map(|(index, threshold)| {
            (
                Rule::Threshold(threshold),
                self.remaining(&whole, sides.iter().map(|it| it.at(index))),
            )
        });
        self.best(column, feature, &whole, options)
    }

    fn categorical(&self, column: usize, feature: usize) -> Option<Candidate> {
        let tallies = self.profiles.iter().map(|profile| &profile.tallies[column]);
        let categories = tallies.clone().map(|tally| tally.weights.len()).max()?;
        let whole = self.branch(tallies.clone().map(|tally| (tally.total, tally.total)));
        let within = |category| tallies.clone().map(move |t| (t.weight_of(category), t.total));
        let each = (3..=MAX_BRANCHES).contains(&categories).then(|| {
            let branches = (0..categories).map(|category| self.branch(within(category)));
            (Rule::EachCategory(categories as u16), self.remaining(&whole, branches))
        });
        let singles = (0..categories).map(|category| {
            let branches = self.two_branches(within(category));
            (Rule::Category(category as u16), self.remaining(&whole, branches))
        });
        self.best(column, feature, &whole, each.into_iter().chain(singles))
    }

    /// Picks the rule that leaves the least impurity. As in C4.5, rows without a value gain nothing.
    fn best(
        &self,
        column: usize,
        feature: usize,
        whole: &Branch,
        options: impl Iterator<Item = (Rule, Option<f64>)>,
    ) -> Option<Candidate> {
        let allowed = options.filter_map(|(rule, remaining)| Some((rule, remaining?)));
        let (rule, remaining) = allowed.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let weight: f64 = self.profiles.iter().map(|profile| profile.weight).sum();
        let gain = (whole.impurity(self.criterion) - remaining) / weight;
        (gain > 0.0).then_some(Candidate { feature, rule, column, gain })
    }

    /// The impurity that branches leave, or `None` if the split is too lopsided to be worth making.
    #[inline]
    fn remaining(&self, whole: &Branch, branches: impl IntoIterator<Item = Branch>) -> Option<f64> {
        let (mut impurity, mut sizeable) = (0.0, 0);
        for branch in branches {
            impurity += branch.impurity(self.criterion);
            let is_large = branch.weight > MIN_BRANCH_SHARE * whole.weight;
            sizeable += usize::from(is_large || branch.most_of_a_class > 0.0);
        }
        (sizeable >= 2).then_some(impurity)
    }

    /// `classes` gives each class's weight in the branch, and in all branches together.
    fn branch(&self, classes: impl Iterator<Item = (f64, f64)>) -> Branch {
        let mut branch = Branch::default();
        classes.for_each(|(part, total)| branch.add(part, total, self.criterion));
        branch
    }

    /// A branch, and another for the rest.
    #[inline]
    fn two_branches(&self, classes: impl Iterator<Item = (f64, f64)>) -> [Branch; 2] {
        let (mut first, mut rest) = (Branch::default(), Branch::default());
        for (part, total) in classes {
            first.add(part, total, self.criterion);
            rest.add(total - part, total, self.criterion);
        }
        [first, rest]
    }
}

#[derive(Debug, Default)]
struct Branch {
    weight: f64,
    /// The sum over the classes of w·ln(w) for entropy, or of w² for Gini.
    terms: f64,
    /// How many classes have most of their weight here.
    most_of_a_class: f64,
}

/// One side of each threshold, field by field.
#[derive(Clone, Copy, Default)]
struct Branches([[f64; THRESHOLDS]; 3]);

impl Branches {
    #[inline(always)]
    fn at(&self, index: usize) -> Branch {
        let [weight, terms, most_of_a_class] = [0, 1, 2].map(|field| self.0[field][index]);
        Branch { weight, terms, most_of_a_class }
    }

    fn add(&mut self, parts: [f64; THRESHOLDS], class_total: f64, criterion: Criterion) {
        for (index, part) in parts.into_iter().enumerate() {
            let mut branch = self.at(index);
            branch.add(part, class_total, criterion);
            let [weights, terms, classes] = &mut self.0;
            (weights[index], terms[index], classes[index]) =
                (branch.weight, branch.terms, branch.most_of_a_class);
        }
    }
}

impl Branch {
    #[inline(always)]
    fn add(&mut self, part: f64, class_total: f64, criterion: Criterion) {
        let part = if part > 0.0 { part } else { 0.0 };
        self.weight += part;
        self.most_of_a_class +=
            if part >= MIN_CLASS_WEIGHT && part > 0.5 * class_total { 1.0 } else { 0.0 };
        self.terms += match criterion {
            Criterion::InformationGain => part * ln(part),
            Criterion::Gini => part * part,
        };
    }

    /// Its entropy in bits or its Gini impurity, times its weight.
    #[inline]
    fn impurity(&self, criterion: Criterion) -> f64 {
        match criterion {
            _ if self.weight == 0.0 => 0.0,
            Criterion::InformationGain => {
                (self.weight * ln(self.weight) - self.terms) * std::f64::consts::LOG2_E
            }
            Criterion::Gini => self.weight - self.terms / self.weight,
        }
    }
}
