//! How soon any schedule can end.

use super::Problem;

impl Problem<'_> {
    /// A time that no schedule beats.
    pub fn lower_bound(&self) -> f64 {
        let bound =
            self.energy_bound(&self.time_before()).max(self.energy_bound(&self.time_after()));
        let whole = self.durations().iter().all(|duration| duration.fract() == 0.0);
        // The factor keeps a rounding error from being taken for a whole further unit.
        if whole { (bound * (1.0 - 1e-13)).ceil() } else { bound }
    }

    /// Let every task start as early as its needs allow. The work that is still left at some time
    /// cannot be done before that time, and no faster than the capacity allows. At the start this
    /// is the total work over the capacity, and at the end it is the critical path.
    fn energy_bound(&self, earliest: &[f64]) -> f64 {
        let mut changes = vec![Vec::new(); self.capacity.len()];
        for (task, (&start, &duration)) in earliest.iter().zip(self.durations()).enumerate() {
            for &(resource, amount) in self.demand(task) {
                let amount = f64::from(amount);
                changes[resource].extend([(start, -amount), (start + duration, amount)]);
            }
        }
        let mut bound: f64 = 0.0;
        for (mut changes, &capacity) in changes.into_iter().zip(&self.capacity) {
            changes.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            let (mut later, mut rate, mut left) = (0.0, 0.0, 0.0);
            for (time, change) in changes {
                left += rate * (later - time);
                (later, rate) = (time, rate + change);
                bound = bound.max(time + left / f64::from(capacity));
            }
        }
        bound
    }

    pub(super) fn critical_path(&self) -> Vec<usize> {
        let after = self.time_after();
        let length = |task: usize| self.durations()[task] + after[task];
        let longer_first = |&a: &usize, &b: &usize| length(b).total_cmp(&length(a));
        let next = |&task: &usize| self.edges.users(task).map(|(it, ())| it).min_by(longer_first);
        std::iter::successors(self.order.iter().copied().min_by(longer_first), next).collect()
    }
}
