//! Splitting a selection among machines.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{ConfigError, setting};

const MAX_SHARDS: usize = 10_000;
/// Dealing in order spreads the likely failures, so it stands unless it takes this much longer.
const TOLERANCE: f64 = 1.02;

/// One of several machines, written `2/4`. All must select from the same history, list and change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 1.
    pub number: usize,
    /// How many machines there are.
    pub of: usize,
}

impl Shard {
    pub(super) fn check(self) -> Result<(), ConfigError> {
        let is_valid = (1..=self.of).contains(&self.number) && self.of <= MAX_SHARDS;
        require(is_valid, &format!("{}/{}", self.number, self.of))
    }
}

fn require(holds: bool, found: &str) -> Result<(), ConfigError> {
    setting::require(holds, "shard", found, "like 2/4, counted from 1, of at most 10,000")
}

impl FromStr for Shard {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let (number, of) = text.split_once('/').unwrap_or_default();
        let [number, of] = [number, of].map(|part| part.trim().parse().unwrap_or(0));
        let shard = Self { number, of };
        require(shard.check().is_ok(), text).map(|()| shard)
    }
}

/// Deals each job to the machine that has the least to do.
pub(super) struct Machines {
    loads: Vec<f64>,
    idlest: usize,
    /// Each job's seconds and machine.
    jobs: Vec<(f64, usize)>,
}

impl Machines {
    pub(super) fn new(shard: Option<Shard>) -> Self {
        Self { loads: vec![0.0; shard.map_or(1, |shard| shard.of)], idlest: 0, jobs: Vec::new() }
    }

    pub(super) fn load(&self, machine: usize) -> f64 {
        self.loads[machine]
    }

    pub(super) fn least_load(&self) -> f64 {
        self.load(self.idlest)
    }

    pub(super) fn add(&mut self, seconds: f64) {
        self.jobs.push((seconds, self.idlest));
        self.loads[self.idlest] += seconds;
        let machines = 0..self.loads.len();
        self.idlest = machines.min_by(|&a, &b| self.load(a).total_cmp(&self.load(b))).unwrap_or(0);
    }

    /// Deals again with the longest jobs first, if that ends sooner.
    pub(super) fn evened(self) -> Self {
        let mut by_length: Vec<usize> = (0..self.jobs.len()).collect();
        by_length.sort_by(|&a, &b| self.jobs[b].0.total_cmp(&self.jobs[a].0));
        let mut again = Self { loads: vec![0.0; self.loads.len()], idlest: 0, jobs: Vec::new() };
        let mut jobs = self.jobs.clone();
        for job in by_length {
            jobs[job].1 = again.idlest;
            again.add(jobs[job].0);
        }
        let end = |machines: &Self| machines.loads.iter().copied().fold(0.0, f64::max);
        if TOLERANCE * end(&again) < end(&self) { Self { jobs, ..again } } else { self }
    }

    /// The machine of each job, in the order of their adding.
    pub(super) fn of_jobs(&self) -> impl Iterator<Item = usize> {
        self.jobs.iter().map(|&(_, machine)| machine)
    }
}
