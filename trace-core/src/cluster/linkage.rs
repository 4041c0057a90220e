//! The nearest-neighbour chain, without a matrix of all distances.
//!
//! A point's row of distances is computed when the chain reaches it, and kept only while its cluster
//! lives. The chain works depth first, so few rows exist at a time, and every pass over one is
//! sequential. Rows are shortened as clusters merge.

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
    /// The slots that have a row.
    reached: Vec<usize>,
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
                    self.merge(previous, last, least);
                    let height = if self.linkage == Linkage::Ward { least.sqrt() } else { least };
                    return (self.points[previous].0, self.points[last].0, height);
                }
                _ => chain.push(neighbour),
            }
        }
    }

    #[inline(always)]
    fn reach(&mut self, slot: usize) {
        if !self.rows[slot].is_empty() {
            return;
        }
        let mut row = self.spare.pop().unwrap_or_default();
        row.resize(self.weights.len(), 0.0);
        let (comparer, steps) = (&self.comparer, self.points[slot].1);
        row.par_chunks_mut(PIECE)
            .enumerate()
            .for_each(|(piece, out)| comparer.compare(steps, piece * PIECE, out));
        let (own, is_ward) = (self.weights[slot], self.linkage == Linkage::Ward);
        for (distance, &other) in row.iter_mut().zip(&self.weights) {
            // This also tames what a caller's distance returns out of range.
            let plain = distance.abs().min(1e9);
            let scaled =
                if is_ward { plain * plain * (2.0 * own * other / (own + other)) } else { plain };
            *distance = if other > 0.0 { scaled } else { f32::INFINITY };
        }
        self.reached.iter().for_each(|&other| row[other] = self.rows[other][slot]);
        row[slot] = f32::INFINITY;
        self.rows[slot] = row;
        self.reached.push(slot);
    }

    /// Moves `gone` into `kept`, by the formulas of Lance and Williams.
    #[inline(always)]
    fn merge(&mut self, kept: usize, gone: usize, between: f32) {
        let (mut row, other_row) =
            (std::mem::take(&mut self.rows[kept]), std::mem::take(&mut self.rows[gone]));
        let (a, b, linkage) = (self.weights[kept], self.weights[gone], self.linkage);
        for ((to_a, &to_b), &weight) in row.iter_mut().zip(&other_row).zip(&self.weights) {
            let least = if *to_a < to_b { *to_a } else { to_b };
            let merged = match linkage {
                Linkage::Single => least,
                Linkage::Complete => to_a.max(to_b),
                Linkage::Average => (a * *to_a + b * to_b) / (a + b),
                Linkage::Ward => {
                    ((a + weight) * *to_a + (b + weight) * to_b - weight * between)
                        / (a + b + weight)
                }
            };
            // Rounding must not bring a third cluster nearer, or the chain would break.
            *to_a = if merged < least { least } else { merged };
        }
        (row[kept], row[gone]) = (f32::INFINITY, f32::INFINITY);
        (self.weights[kept], self.weights[gone]) = (a + b, 0.0);
        self.reached.retain(|&slot| slot != kept && slot != gone);
        for &slot in &self.reached {
            (self.rows[slot][kept], self.rows[slot][gone]) = (row[slot], f32::INFINITY);
        }
        self.rows[kept] = row;
        self.reached.push(kept);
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
        self.spare.clear();
    }
}
