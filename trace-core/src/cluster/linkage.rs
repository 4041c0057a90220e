//! The nearest-neighbour chain, without a matrix of all distances.
//!
//! A point's row of distances is computed when the chain reaches it, and kept only while its cluster
//! lives. The chain works depth first, so few rows exist at a time, and every pass over one is
//! sequential. Writing a column would miss the cache in every row, so a row is brought up to date only
//! when the chain comes back to it. Rows are shortened as clusters merge.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{ClusterError, Linkage, Progress};
use crate::Activity;
use crate::distance::{Comparer, Distance, nearest};

/// A row is computed in pieces of this many distances, in parallel.
const PIECE: usize = 2048;

/// Two clusters, each named by one of its points, and the height at which they join.
pub(super) type Join = (usize, usize, f32);

/// Joins weighted points until one cluster is left.
pub(super) fn join(
    points: Vec<(&[Activity], u64)>,
    distance: &dyn Distance,
    linkage: Linkage,
    progress: &Progress,
) -> Result<Vec<Join>, ClusterError> {
    let total = points.len().saturating_sub(1);
    let mut forest = Forest::new(points, distance, linkage);
    let (mut joins, mut chain, level) = (Vec::new(), Vec::new(), Level::new());
    while joins.len() < total {
        if joins.len() % 64 == 0 && progress(joins.len() as u64, total as u64).is_break() {
            return Err(ClusterError::Cancelled);
        }
        joins.push(dispatch!(level, _ => forest.join_next(&mut chain)));
        if 8 * (total + 1 - joins.len()) < 7 * forest.weights.len() {
            forest.compact(&mut chain);
        }
    }
    Ok(joins)
}

/// The living clusters, each in a slot.
struct Forest<'a> {
    distance: &'a dyn Distance,
    linkage: Linkage,
    comparer: Box<dyn Comparer + 'a>,
    /// For each slot, one of its points, with that point's steps.
    points: Vec<(usize, &'a [Activity])>,
    /// Sessions; 0 once the slot's cluster has moved to another.
    weights: Vec<f32>,
    /// Distances to every slot, squared for Ward. They are infinite to itself and to empty slots.
    /// A slot that the chain has not reached has an empty row.
    rows: Vec<Vec<f32>>,
    /// The slots that have a row. Of two, the later one's row has the distance between them.
    reached: Vec<usize>,
    /// The slots that were emptied, and for each slot how many of them its row knows of.
    emptied: Vec<usize>,
    emptied_known: Vec<usize>,
    spare: Vec<Vec<f32>>,
}

impl<'a> Forest<'a> {
    fn new(
        points: Vec<(&'a [Activity], u64)>,
        distance: &'a dyn Distance,
        linkage: Linkage,
    ) -> Self {
        let (steps, weights): (Vec<_>, Vec<_>) =
            points.into_iter().map(|(steps, weight)| (steps, weight as f32)).unzip();
        let (comparer, rows) = (distance.prepare(&steps), vec![Vec::new(); steps.len()]);
        Self {
            distance,
            linkage,
            comparer,
            emptied: Vec::new(),
            emptied_known: vec![0; steps.len()],
            points: steps.into_iter().enumerate().collect(),
            weights,
            rows,
            reached: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Follows nearest neighbours until two are each other's, and merges them.
    #[inline(always)]
    fn join_next(&mut self, chain: &mut Vec<usize>) -> Join {
        if chain.is_empty() {
            chain.push(self.reached.last().copied().unwrap_or(0));
        }
        loop {
            let last = chain[chain.len() - 1];
            self.reach(last);
            let (neighbour, least) = nearest(&self.rows[last]).expect("two clusters are left");
            match chain[..] {
                [.., previous, _] if self.rows[last][previous] <= least => {
                    chain.truncate(chain.len() - 2);
                    self.reach(previous);
                    self.merge(previous, last, least);
                    let height = if self.linkage == Linkage::Ward { least.sqrt() } else { least };
                    return (self.points[previous].0, self.points[last].0, height);
                }
                _ => chain.push(neighbour),
            }
        }
    }

    /// Makes a slot's row the latest.
    #[inline(always)]
    fn reach(&mut self, slot: usize) {
        let mut row = std::mem::take(&mut self.rows[slot]);
        let place = (!row.is_empty())
            .then(|| self.reached.iter().rposition(|&other| other == slot))
            .flatten();
        place.into_iter().for_each(|place| _ = self.reached.remove(place));
        if place.is_none() {
            row = self.spare.pop().unwrap_or_default();
        }
        let later = &self.reached[place.unwrap_or(0)..];
        let column = || later.iter().map(|&other| self.rows[other][slot]).collect::<Vec<_>>();
        let column = match place {
            Some(_) => column(),
            None => rayon::join(column, || self.measure(slot, &mut row)).0,
        };
        later.iter().zip(column).for_each(|(&other, distance)| row[other] = distance);
        let known = std::mem::replace(&mut self.emptied_known[slot], self.emptied.len());
        self.emptied[known..].iter().chain([&slot]).for_each(|&empty| row[empty] = f32::INFINITY);
        self.rows[slot] = row;
        self.reached.push(slot);
    }

    /// The distances from one point to the point of every slot.
    fn measure(&self, slot: usize, row: &mut Vec<f32>) {
        row.resize(self.weights.len(), 0.0);
        let (own, is_ward) = (self.weights[slot], self.linkage == Linkage::Ward);
        // Longer sequences come last and cost most, so they are started first.
        let pieces =
            row.par_chunks_mut(PIECE).zip(self.weights.par_chunks(PIECE)).enumerate().rev();
        pieces.with_max_len(1).for_each(|(piece, (out, weights))| {
            self.comparer.compare(self.points[slot].1, piece * PIECE, out);
            for (distance, &other) in out.iter_mut().zip(weights) {
                // This also tames what a caller's distance returns out of range.
                let plain = distance.abs().min(1e9);
                *distance = if is_ward {
                    plain * plain * (2.0 * own * other / (own + other))
                } else {
                    plain
                };
            }
        });
    }

    /// Moves `gone` into `kept`, by the formulas of Lance and Williams. They were reached last, in that order.
    #[inline(always)]
    fn merge(&mut self, kept: usize, gone: usize, between: f32) {
        let (mut row, other_row) =
            (std::mem::take(&mut self.rows[kept]), std::mem::take(&mut self.rows[gone]));
        let (a, b) = (self.weights[kept], self.weights[gone]);
        let others = other_row.iter().zip(&self.weights);
        match self.linkage {
            Linkage::Single => update(&mut row, others, |to_a, to_b, _| to_a.min(to_b)),
            Linkage::Complete => update(&mut row, others, |to_a, to_b, _| to_a.max(to_b)),
            Linkage::Average => {
                update(&mut row, others, |to_a, to_b, _| (a * to_a + b * to_b) / (a + b))
            }
            Linkage::Ward => update(&mut row, others, |to_a, to_b, weight| {
                ((a + weight) * to_a + (b + weight) * to_b - weight * between) / (a + b + weight)
            }),
        }
        (row[kept], row[gone]) = (f32::INFINITY, f32::INFINITY);
        (self.weights[kept], self.weights[gone]) = (a + b, 0.0);
        self.reached.swap_remove(self.reached.len() - 2);
        self.emptied.push(gone);
        self.rows[kept] = row;
        self.spare.push(other_row);
    }

    /// Drops the empty slots.
    fn compact(&mut self, chain: &mut [usize]) {
        let living: Vec<usize> =
            (0..self.weights.len()).filter(|&slot| self.weights[slot] > 0.0).collect();
        for slot in chain.iter_mut().chain(&mut self.reached) {
            *slot = living.partition_point(|living| living < slot);
        }
        self.rows = living.iter().map(|&slot| std::mem::take(&mut self.rows[slot])).collect();
        self.rows
            .par_iter_mut()
            .filter(|row| !row.is_empty())
            .for_each(|row| *row = living.iter().map(|&slot| row[slot]).collect());
        self.points = living.iter().map(|&slot| self.points[slot]).collect();
        self.weights = living.iter().map(|&slot| self.weights[slot]).collect();
        self.comparer =
            self.distance.prepare(&self.points.iter().map(|point| point.1).collect::<Vec<_>>());
        (self.emptied, self.emptied_known) = (Vec::new(), vec![0; living.len()]);
        self.spare.clear();
    }
}

/// Replaces the distances to one cluster by `merged` of them, of those to another, and of each weight.
#[inline(always)]
fn update<'a>(
    row: &mut [f32],
    others: impl Iterator<Item = (&'a f32, &'a f32)>,
    merged: impl Fn(f32, f32, f32) -> f32,
) {
    for (to_a, (&to_b, &weight)) in row.iter_mut().zip(others) {
        let (least, merged) =
            (if *to_a < to_b { *to_a } else { to_b }, merged(*to_a, to_b, weight));
        // Rounding must not bring a third cluster nearer, or the chain would break.
        *to_a = if merged < least { least } else { merged };
    }
}
