//! Making a schedule by placing one task after another: the serial generation scheme.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::schedule::{end_of, ranked};
use super::{Problem, Schedule};
use crate::digraph::Direction;

impl Problem<'_> {
    /// Takes the tasks by rising key, each after its needs, and gives each the earliest time at
    /// which it fits. Unlike [`dispatch`](Self::dispatch), this may leave a worker idle on
    /// purpose, and some keys give an optimal schedule. Its time can grow with the square of the
    /// number of tasks.
    pub fn place(&self, key: impl Fn(usize) -> f64) -> Schedule {
        Placer::new(self).place(Direction::Forward, &ranked(self.len(), key))
    }
}

/// Keeps its buffers between schedules.
#[derive(Debug)]
pub(super) struct Placer<'p> {
    problem: &'p Problem<'p>,
    /// When each stretch begins. The last has no end, and all of the capacity.
    times: Vec<f64>,
    /// What is free in each stretch, one row a stretch.
    free: Vec<u32>,
    /// Stretches looked at so far, as a measure of work that does not depend on the machine.
    pub(super) steps: u64,
}

impl<'p> Placer<'p> {
    pub(super) fn new(problem: &'p Problem<'p>) -> Self {
        Self { problem, times: Vec::new(), free: Vec::new(), steps: 0 }
    }

    pub(super) fn place(&mut self, direction: Direction, by_rank: &[usize]) -> Schedule {
        let (problem, edges) = (self.problem, &self.problem.edges);
        self.times.splice(.., [0.0]);
        self.free.clone_from(&problem.capacity);
        let mut spans = vec![(0.0, f64::INFINITY); problem.len()];
        // The tasks whose turn came before that of one of their needs, with their ranks.
        let mut passed_over: Vec<Option<usize>> = vec![None; problem.len()];
        let mut waiting = 0;
        let mut due = BinaryHeap::new();
        for rank in 0..by_rank.len() {
            due.push(Reverse(rank));
            while let Some(Reverse(rank)) = due.pop() {
                let task = by_rank[rank];
                let ends = edges.before(task, direction).map(|other| spans[other].1);
                let ready = ends.fold(0.0, |latest, end| if end > latest { end } else { latest });
                if ready.is_infinite() {
                    passed_over[task] = Some(rank);
                    waiting += 1;
                    continue;
                }
                spans[task] = self.book(task, ready);
                if waiting > 0 {
                    let before = due.len();
                    let next = edges.after(task, direction);
                    due.extend(next.filter_map(|next| passed_over[next].take()).map(Reverse));
                    waiting -= due.len() - before;
                }
            }
        }
        Schedule::new(spans)
    }

    /// Holds a task's resources at the earliest time from `ready` at which they are free.
    fn book(&mut self, task: usize, ready: f64) -> (f64, f64) {
        let (duration, demand) = (self.problem.durations()[task], self.problem.demand(task));
        if duration == 0.0 {
            return (ready, ready);
        }
        let mut first = self.times.partition_point(|&time| time <= ready) - 1;
        let mut span = (ready, end_of(ready, duration));
        let mut next = first;
        while self.times.get(next).is_some_and(|&time| time < span.1) {
            let free = self.row(next);
            let fits = demand.iter().all(|&(resource, amount)| amount <= free[resource]);
            next += 1;
            self.steps += 1;
            if !fits {
                first = next;
                span = (self.times[next], end_of(self.times[next], duration));
            }
        }
        if self.times.get(next) != Some(&span.1) {
            self.split(next - 1, span.1);
        }
        if self.times[first] < span.0 {
            self.split(first, span.0);
            (first, next) = (first + 1, next + 1);
        }
        let width = self.problem.capacity.len();
        for free in self.free[first * width..next * width].chunks_exact_mut(width) {
            demand.iter().for_each(|&(resource, amount)| free[resource] -= amount);
        }
        self.merge_with_previous(next);
        self.merge_with_previous(first);
        span
    }

    fn row(&self, stretch: usize) -> &[u32] {
        let width = self.problem.capacity.len();
        &self.free[stretch * width..][..width]
    }

    fn split(&mut self, stretch: usize, time: f64) {
        let (width, length) = (self.problem.capacity.len(), self.free.len());
        self.times.insert(stretch + 1, time);
        self.free.resize(length + width, 0);
        self.free.copy_within(stretch * width..length, (stretch + 1) * width);
    }

    /// Keeps the fully booked past to a single stretch, which makes most searches short.
    fn merge_with_previous(&mut self, stretch: usize) {
        if stretch > 0 && self.row(stretch).iter().eq(self.row(stretch - 1)) {
            let width = self.problem.capacity.len();
            self.times.remove(stretch);
            self.free.drain(stretch * width..(stretch + 1) * width);
        }
    }
}
