//! What is covered so far, as tests are added one by one.

use foldhash::HashMap;
use rayon::prelude::*;
use trace_core::distance::{Comparer, Distance, MAX_STEPS, Measure, collapse, nearest};
use trace_core::{Activity, VariantSet};

use crate::{Level, Levels};

/// A similarity of 0.8.
pub(crate) const SIMILAR: f32 = 0.2;
const PIECE: usize = 4096;

pub(crate) type Edge = (Activity, Activity);

/// The usage, arranged for looking tests up in it.
pub(crate) struct Usage<'a> {
    pub(crate) set: &'a VariantSet,
    /// Each edge with how often users take it.
    pub(crate) edges: Vec<(Edge, u64)>,
    edge_numbers: HashMap<Edge, usize>,
    /// The variants that are equal once repeats count once.
    collapsed: HashMap<Vec<Activity>, Vec<usize>>,
    /// The variants in the comparer's order.
    by_length: Vec<usize>,
    comparer: Box<dyn Comparer + 'a>,
}

impl<'a> Usage<'a> {
    pub(crate) fn new(set: &'a VariantSet) -> Self {
        let variants = set.variants();
        let edges: Vec<_> = set.edges().into_iter().collect();
        let edge_numbers =
            edges.iter().enumerate().map(|(number, &(edge, _))| (edge, number)).collect();
        let mut collapsed = HashMap::<_, Vec<usize>>::default();
        variants.iter().enumerate().for_each(|(number, variant)| {
            collapsed.entry(collapse(&variant.steps)).or_default().push(number)
        });
        let mut by_length: Vec<usize> = (0..variants.len()).collect();
        by_length.sort_by_key(|&variant| variants[variant].steps.len());
        let comparer = Measure::Edit.prepare(
            &by_length.iter().map(|&variant| &variants[variant].steps[..]).collect::<Vec<_>>(),
        );
        Self { set, edges, edge_numbers, collapsed, by_length, comparer }
    }

    pub(crate) fn steps(&self, variant: usize) -> &'a [Activity] {
        &self.set.variants()[variant].steps
    }

    /// The activities that a test made from a variant would cover.
    pub(crate) fn successes(&self, variant: usize) -> impl Iterator<Item = usize> {
        let refused = self.set.refused(variant);
        self.steps(variant).iter().filter(|step| !refused.contains(step)).map(|&step| step as usize)
    }

    /// The steps of a test made from a variant. A refused one counts only at a `tested` activity.
    pub(crate) fn as_test(&self, variant: usize, tested: &[bool]) -> Vec<Activity> {
        let (refused, unknown) = (self.set.refused(variant), tested.len() as Activity);
        let counts = |step: &Activity| tested[*step as usize] || !refused.contains(step);
        self.steps(variant).iter().map(|step| if counts(step) { *step } else { unknown }).collect()
    }

    pub(crate) fn sessions(&self, variant: usize) -> u64 {
        self.set.variants()[variant].sessions
    }

    pub(crate) fn edge(&self, edge: Edge) -> Option<usize> {
        self.edge_numbers.get(&edge).copied()
    }

    /// The usage's edges that these steps take, as often as they do.
    pub(crate) fn edges_of(&self, steps: &[Activity]) -> impl Iterator<Item = usize> {
        steps.array_windows().filter_map(|&[from, to]| self.edge((from, to)))
    }

    /// The variants that equal these steps but for repeats.
    pub(crate) fn alike(&self, steps: &[Activity]) -> &[usize] {
        self.collapsed.get(&collapse(steps)).map_or(&[], Vec::as_slice)
    }

    /// Each variant with its distance from these steps, and the least of those distances.
    pub(crate) fn distances(
        &self,
        steps: &[Activity],
    ) -> (impl Iterator<Item = (usize, f32)>, f32) {
        let mut row = vec![0.0; self.by_length.len()];
        row.par_chunks_mut(PIECE)
            .enumerate()
            .for_each(|(piece, out)| self.comparer.compare(steps, piece * PIECE, out));
        // Steps that were not compared count as different.
        let longer = |variant: usize| self.steps(variant).len().max(steps.len());
        let pairs = self.by_length.iter().zip(&mut row).rev();
        for (&variant, distance) in pairs.take_while(|&(&variant, _)| longer(variant) > MAX_STEPS) {
            if self.steps(variant) != steps {
                *distance = 1.0 - (1.0 - *distance) * MAX_STEPS as f32 / longer(variant) as f32;
            }
        }
        let least = nearest(&row).map_or(1.0, |(_, distance)| distance);
        (self.by_length.iter().copied().zip(row), least)
    }
}

/// One flag for each activity, edge and variant of the usage.
#[derive(Clone)]
pub(crate) struct Flags {
    pub(crate) activities: Vec<bool>,
    pub(crate) edges: Vec<bool>,
    pub(crate) variants: Vec<bool>,
}

impl Flags {
    pub(crate) fn none(usage: &Usage<'_>) -> Self {
        let [activities, edges, variants] =
            [usage.set.activities().len(), usage.edges.len(), usage.set.variants().len()]
                .map(|count| vec![false; count]);
        Self { activities, edges, variants }
    }
}

#[derive(Clone)]
pub(crate) struct Tally {
    pub(crate) covered: Flags,
    pub(crate) collapsed: Vec<bool>,
    /// For each variant, the distance to the nearest test and that test's number.
    pub(crate) nearest: Vec<(f32, usize)>,
    tests: usize,
}

impl Tally {
    pub(crate) fn new(usage: &Usage<'_>) -> Self {
        let covered = Flags::none(usage);
        Self {
            collapsed: covered.variants.clone(),
            nearest: vec![(f32::INFINITY, 0); covered.variants.len()],
            covered,
            tests: 0,
        }
    }

    /// Adds a test, and returns its distance to the nearest usage. Steps that no user takes have
    /// numbers beyond the usage's activities.
    pub(crate) fn add(&mut self, usage: &Usage<'_>, test: &[Activity]) -> f32 {
        for &step in test {
            self.covered
                .activities
                .get_mut(step as usize)
                .into_iter()
                .for_each(|covered| *covered = true);
        }
        usage.edges_of(test).for_each(|edge| self.covered.edges[edge] = true);
        for &variant in usage.alike(test) {
            self.collapsed[variant] = true;
            self.covered.variants[variant] |= usage.steps(variant) == test;
        }
        let (distances, least) = usage.distances(test);
        for (variant, distance) in distances {
            if distance < self.nearest[variant].0 {
                self.nearest[variant] = (distance, self.tests);
            }
        }
        self.tests += 1;
        least
    }

    /// What is `excused` and not covered is left out of the totals.
    pub(crate) fn levels(&self, usage: &Usage<'_>, excused: &Flags) -> Levels {
        let mut levels = Levels::default();
        let mut count = |level, weight: u64, covered: bool, excused: bool| {
            let ratio = levels.get_mut(level);
            ratio.covered += weight * u64::from(covered);
            ratio.total += weight * u64::from(covered || !excused);
        };
        for (&covered, &excused) in self.covered.activities.iter().zip(&excused.activities) {
            count(Level::Activities, 1, covered, excused);
        }
        for (edge, &(_, occurrences)) in usage.edges.iter().enumerate() {
            count(Level::Edges, 1, self.covered.edges[edge], excused.edges[edge]);
            count(
                Level::EdgeOccurrences,
                occurrences,
                self.covered.edges[edge],
                excused.edges[edge],
            );
        }
        for (variant, &excused) in excused.variants.iter().enumerate() {
            let sessions = usage.sessions(variant);
            count(Level::Variants, 1, self.covered.variants[variant], excused);
            count(Level::Sessions, sessions, self.covered.variants[variant], excused);
            count(Level::CollapsedSessions, sessions, self.collapsed[variant], excused);
            count(Level::SimilarSessions, sessions, self.nearest[variant].0 <= SIMILAR, excused);
        }
        levels
    }
}
