//! Which task may start next. A simulated schedule and a real run both ask here.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Problem;
use crate::digraph::Direction;

/// How many kinds of demand are tried before waiting for resources. Trying them all would be
/// quadratic when every task's demand is different.
const LOOK_AHEAD: usize = 128;

/// The ready tasks, and the resources that are free.
#[derive(Debug)]
pub(crate) struct Frontier<'p> {
    problem: &'p Problem<'p>,
    direction: Direction,
    /// The tasks, most urgent first; a task's place here is its rank.
    by_rank: &'p [usize],
    ranks: Vec<u32>,
    unmet_needs: Vec<u32>,
    /// Below zero if a run resumes with less capacity than its live jobs hold.
    free: Vec<i64>,
    /// The ranks of the ready tasks that are not known to be blocked.
    ready: BinaryHeap<Reverse<u32>>,
    /// By rank, the most urgent task of each kind of demand that did not fit, with that kind.
    blocked: Vec<(u32, usize)>,
    /// How many of those are known not to fit what is free now.
    tried: usize,
    /// For each kind of demand, the tasks that wait behind the blocked one.
    parked: Vec<BinaryHeap<Reverse<u32>>>,
}

impl<'p> Frontier<'p> {
    pub(crate) fn new(
        problem: &'p Problem<'p>,
        direction: Direction,
        by_rank: &'p [usize],
    ) -> Self {
        let mut ranks = vec![0; problem.len()];
        by_rank.iter().zip(0..).for_each(|(&task, rank)| ranks[task] = rank);
        let tasks = 0..problem.len();
        let unmet_needs: Vec<u32> =
            tasks.clone().map(|task| problem.edges.before(task, direction).len() as u32).collect();
        Self {
            problem,
            direction,
            by_rank,
            ready: tasks
                .filter(|&task| unmet_needs[task] == 0)
                .map(|t| Reverse(ranks[t]))
                .collect(),
            ranks,
            unmet_needs,
            free: problem.capacity.iter().copied().map(i64::from).collect(),
            blocked: Vec::new(),
            tried: 0,
            parked: vec![BinaryHeap::new(); problem.demands.len()],
        }
    }

    /// Takes the most urgent ready task that fits, and holds its resources.
    pub(crate) fn take(&mut self) -> Option<usize> {
        while self.free[0] > 0 && self.tried < LOOK_AHEAD {
            let (rank, class) = self.next_candidate()?;
            let demand = &self.problem.demands[class];
            let fits =
                demand.iter().all(|&(resource, amount)| self.free[resource] >= amount.into());
            if fits {
                self.blocked.remove(self.tried);
                self.ready.extend(self.parked[class].pop());
                self.hold(self.by_rank[rank as usize]);
                return Some(self.by_rank[rank as usize]);
            }
            self.tried += 1;
        }
        None
    }

    /// Brings the most urgent task that has not been tried to `blocked[tried]`.
    fn next_candidate(&mut self) -> Option<(u32, usize)> {
        loop {
            let waiting = self.blocked.get(self.tried).copied();
            let is_sooner = |&&Reverse(rank): &&Reverse<u32>| waiting.is_none_or(|it| rank < it.0);
            let Some(&Reverse(rank)) = self.ready.peek().filter(is_sooner) else { return waiting };
            self.ready.pop();
            let class = self.problem.classes[self.by_rank[rank as usize]];
            match self.blocked.iter().position(|&(_, other)| other == class) {
                Some(place) if place < self.tried => {
                    self.parked[class].push(Reverse(rank));
                    continue;
                }
                Some(place) => self.parked[class].push(Reverse(self.blocked.remove(place).0)),
                None if self.blocked.len() == LOOK_AHEAD => {
                    self.ready.extend(self.blocked.pop().map(|(rank, _)| Reverse(rank)));
                }
                None => {}
            }
            self.blocked.insert(self.tried, (rank, class));
            return Some((rank, class));
        }
    }

    /// Holds a task's resources, whether or not they are free.
    pub(crate) fn hold(&mut self, task: usize) {
        let demand = self.problem.demand(task);
        demand.iter().for_each(|&(resource, amount)| self.free[resource] -= i64::from(amount));
    }

    /// Keeps only some of the ready tasks. To be called before any is taken.
    #[cfg(feature = "run")]
    pub(crate) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.ready.retain(|&Reverse(rank)| keep(self.by_rank[rank as usize]));
    }

    /// Frees the resources of a task that was taken.
    pub(crate) fn release(&mut self, task: usize) {
        let demand = self.problem.demand(task);
        demand.iter().for_each(|&(resource, amount)| self.free[resource] += i64::from(amount));
        self.tried = 0;
    }

    /// Counts a task as done for those that need it.
    pub(crate) fn complete(&mut self, task: usize) {
        for next in self.problem.edges.after(task, self.direction) {
            self.unmet_needs[next] -= 1;
            if self.unmet_needs[next] == 0 {
                self.offer(next);
            }
        }
    }

    /// Makes a task ready, or ready again.
    pub(crate) fn offer(&mut self, task: usize) {
        // It may be more urgent than one that was tried.
        self.tried = 0;
        self.ready.push(Reverse(self.ranks[task]));
    }
}
