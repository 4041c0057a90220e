//! Schedules, and making one by starting whatever is ready.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Frontier, Problem};
use crate::digraph::Direction;

/// When each task of a [`Problem`] runs. Only a problem makes one, so it is always valid.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    spans: Vec<(f64, f64)>,
    makespan: f64,
}

impl Schedule {
    pub(super) fn new(spans: Vec<(f64, f64)>) -> Self {
        Self { makespan: spans.iter().map(|&(_, end)| end).fold(0.0, f64::max), spans }
    }

    /// When the last task ends.
    pub fn makespan(&self) -> f64 {
        self.makespan
    }

    /// The start and end of the task at this place among the problem's tasks.
    ///
    /// # Panics
    ///
    /// If there is no such task.
    pub fn span(&self, task: usize) -> (f64, f64) {
        self.spans[task]
    }

    /// The tasks by start.
    pub(crate) fn order(&self) -> Vec<usize> {
        ranked(self.spans.len(), |task| self.spans[task].0)
    }
}

/// When dependants learn that a task is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unlock {
    AtOnce,
    /// When nothing else is left to run, so that each level waits for the one before.
    WhenIdle,
}

impl Problem<'_> {
    /// Whenever a worker is free, starts the ready task with the lowest key that fits.
    pub fn dispatch(&self, key: impl Fn(usize) -> f64) -> Schedule {
        self.simulate(Direction::Forward, &ranked(self.len(), key), Unlock::AtOnce)
    }

    /// The parallel schedule generation scheme.
    pub(super) fn simulate(
        &self,
        direction: Direction,
        by_rank: &[usize],
        unlock: Unlock,
    ) -> Schedule {
        let mut frontier = Frontier::new(self, direction, by_rank);
        let mut spans = vec![(0.0, 0.0); self.len()];
        let mut running = BinaryHeap::new();
        let mut done = Vec::new();
        let mut now = 0.0;
        loop {
            while let Some(task) = frontier.take() {
                spans[task] = (now, end_of(now, self.durations()[task]));
                running.push(Reverse((sortable(spans[task].1), task)));
            }
            let next_end = running.peek().map(|&Reverse((end, _))| end);
            if next_end.is_none() && done.is_empty() {
                return Schedule::new(spans);
            }
            while let Some(&Reverse((_, task))) =
                running.peek().filter(|it| Some(it.0.0) == next_end)
            {
                running.pop();
                now = spans[task].1;
                frontier.release(task);
                done.push(task);
            }
            if unlock == Unlock::AtOnce || next_end.is_none() {
                done.drain(..).for_each(|task| frontier.complete(task));
            }
        }
    }
}

/// Rounds up, so that a reader who subtracts the start finds the whole duration.
pub(super) fn end_of(start: f64, duration: f64) -> f64 {
    let end = start + duration;
    if end - start < duration { end.next_up() } else { end }
}

/// The numbers below `count`, by rising key.
pub(super) fn ranked(count: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut keyed: Vec<_> = (0..count).map(|task| (sortable(key(task)), task)).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, task)| task).collect()
}

/// An integer that orders as the float does.
fn sortable(time: f64) -> i64 {
    let bits = (time + 0.0).to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// Gives each span, in order of start, the lowest lane in which it overlaps no other.
pub(crate) fn lanes(spans: &[(f64, f64)]) -> Vec<usize> {
    let mut busy = BinaryHeap::new();
    let mut free = BinaryHeap::new();
    let lane_of = |&(start, end): &(f64, f64)| {
        if end <= start {
            return 0;
        }
        while let Some(&Reverse((_, lane))) =
            busy.peek().filter(|it: &&Reverse<(i64, usize)>| it.0.0 <= sortable(start))
        {
            busy.pop();
            free.push(Reverse(lane));
        }
        let lane = free.pop().map_or(busy.len(), |Reverse(lane)| lane);
        busy.push(Reverse((sortable(end), lane)));
        lane
    };
    spans.iter().map(lane_of).collect()
}
