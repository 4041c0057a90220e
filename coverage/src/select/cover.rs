//! Set cover: greedy first, and then a bounded search for fewer sets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

/// The search stops after this many steps, so its result never depends on the machine's speed.
const SEARCH_STEPS: u64 = 30_000_000;
/// It is not tried on larger covers, where it would not get far.
const SEARCHED_SIZE: usize = 200;

/// Items with weights, and the variants that cover them.
pub(crate) struct Needs {
    weights: Vec<u64>,
    /// Shortest first. No two cover the same items.
    sets: Vec<Set>,
}

struct Set {
    variant: usize,
    length: usize,
    items: Vec<usize>,
}

impl Needs {
    /// Takes each variant with its length and its items. An item of weight 0 is not needed.
    pub(crate) fn new(
        weights: Vec<u64>,
        variants: impl Iterator<Item = (usize, usize, Vec<usize>)>,
    ) -> Self {
        let mut shortest = HashMap::<Vec<usize>, (usize, usize)>::default();
        for (variant, length, mut items) in variants {
            items.retain(|&item| weights[item] > 0);
            items.sort_unstable();
            items.dedup();
            if !items.is_empty() {
                shortest
                    .entry(items)
                    .and_modify(|best| *best = (length, variant).min(*best))
                    .or_insert((length, variant));
            }
        }
        let mut sets: Vec<Set> = shortest
            .into_iter()
            .map(|(items, (length, variant))| Set { variant, length, items })
            .collect();
        sets.sort_unstable_by_key(|set| (set.length, set.variant));
        Self { weights, sets }
    }

    pub(super) fn total(&self) -> u64 {
        self.weights.iter().sum()
    }

    /// Variants that together weigh `goal`, each the best addition to those before it.
    pub(crate) fn greedy(&self, goal: u64) -> Vec<usize> {
        self.variants(self.pick(0..self.sets.len(), &self.weights, goal))
    }

    /// As few variants as could be found that together weigh `goal`, the most valuable first.
    pub(super) fn fewest(&self, goal: u64) -> Vec<usize> {
        let mut chosen = self.pruned(self.pick(0..self.sets.len(), &self.weights, goal), goal);
        if goal >= self.total() {
            let ones: Vec<u64> = self.weights.iter().map(|&weight| weight.min(1)).collect();
            let by_count = self.pruned(self.pick(0..self.sets.len(), &ones, u64::MAX), goal);
            chosen = std::cmp::min_by_key(chosen, by_count, |sets| self.cost(sets));
            if chosen.len() <= SEARCHED_SIZE {
                chosen = Search::new(self, chosen).run();
            }
        }
        self.variants(self.pick(chosen, &self.weights, goal))
    }

    fn variants(&self, sets: Vec<usize>) -> Vec<usize> {
        sets.into_iter().map(|set| self.sets[set].variant).collect()
    }

    /// First the number of tests, and then their steps.
    fn cost(&self, sets: &[usize]) -> (usize, usize) {
        (sets.len(), sets.iter().map(|&set| self.sets[set].length).sum())
    }

    /// A set's gain only ever falls, so a stale gain needs a second look only when it is on top.
    fn pick(
        &self,
        among: impl IntoIterator<Item = usize>,
        weights: &[u64],
        goal: u64,
    ) -> Vec<usize> {
        let mut open = weights.to_vec();
        let gain = |set: usize, open: &[u64]| {
            self.sets[set].items.iter().map(|&item| open[item]).sum::<u64>()
        };
        let mut heap: BinaryHeap<_> =
            among.into_iter().map(|set| (gain(set, &open), Reverse(set))).collect();
        let (mut chosen, mut reached) = (Vec::new(), 0);
        while let Some((stale, Reverse(set))) = heap.pop().filter(|_| reached < goal) {
            match gain(set, &open) {
                0 => {}
                fresh if fresh < stale => heap.push((fresh, Reverse(set))),
                fresh => {
                    self.sets[set].items.iter().for_each(|&item| open[item] = 0);
                    chosen.push(set);
                    reached += fresh;
                }
            }
        }
        chosen
    }

    /// Drops the sets that later ones made needless, the longest first.
    fn pruned(&self, mut chosen: Vec<usize>, goal: u64) -> Vec<usize> {
        let mut holders = vec![0_u32; self.weights.len()];
        chosen.iter().flat_map(|&set| &self.sets[set].items).for_each(|&item| holders[item] += 1);
        let reached: u64 = holders
            .iter()
            .zip(&self.weights)
            .filter(|(holders, _)| **holders > 0)
            .map(|(_, weight)| weight)
            .sum();
        let mut slack = reached.saturating_sub(goal);
        chosen.sort_unstable_by_key(|&set| Reverse(set));
        chosen.retain(|&set| {
            let items = &self.sets[set].items;
            let loss: u64 = items
                .iter()
                .filter(|&&item| holders[item] == 1)
                .map(|&item| self.weights[item])
                .sum();
            let Some(left) = slack.checked_sub(loss) else { return true };
            slack = left;
            items.iter().for_each(|&item| holders[item] -= 1);
            false
        });
        chosen
    }
}

/// Branch and bound for a whole cover.
struct Search<'a> {
    needs: &'a Needs,
    /// Each needed item with the sets that have it, the rarest item first.
    items: Vec<(usize, Vec<usize>)>,
    holders: Vec<u32>,
    /// Sets that an earlier branch has already tried here.
    tried: Vec<bool>,
    chosen: Vec<usize>,
    best: Vec<usize>,
    steps: u64,
}

impl<'a> Search<'a> {
    fn new(needs: &'a Needs, best: Vec<usize>) -> Self {
        let mut items: Vec<(usize, Vec<usize>)> =
            (0..needs.weights.len()).map(|item| (item, Vec::new())).collect();
        for (number, set) in needs.sets.iter().enumerate() {
            set.items.iter().for_each(|&item| items[item].1.push(number));
        }
        items.retain(|(_, sets)| !sets.is_empty());
        items.sort_by_key(|(_, sets)| sets.len());
        Self {
            needs,
            items,
            holders: vec![0; needs.weights.len()],
            tried: vec![false; needs.sets.len()],
            chosen: Vec::new(),
            best,
            steps: 0,
        }
    }

    fn run(mut self) -> Vec<usize> {
        self.branch();
        self.best
    }

    fn branch(&mut self) {
        if self.steps > SEARCH_STEPS || self.least_cost() >= self.needs.cost(&self.best) {
            return;
        }
        let Some((_, sets)) = self.items.iter().find(|(item, _)| self.holders[*item] == 0) else {
            return self.best.clone_from(&self.chosen);
        };
        let needs = self.needs;
        let items = |set: usize| &needs.sets[set].items;
        let mut options: Vec<usize> =
            sets.iter().copied().filter(|&set| !self.tried[set]).collect();
        options.sort_by_cached_key(|&set| {
            Reverse(items(set).iter().filter(|&&item| self.holders[item] == 0).count())
        });
        for &set in &options {
            self.steps += items(set).len() as u64;
            items(set).iter().for_each(|&item| self.holders[item] += 1);
            self.chosen.push(set);
            self.branch();
            self.chosen.pop();
            items(set).iter().for_each(|&item| self.holders[item] -= 1);
            self.tried[set] = true;
        }
        options.iter().for_each(|&set| self.tried[set] = false);
    }

    /// Open items that no one set has together each need a set of their own.
    fn least_cost(&mut self) -> (usize, usize) {
        let (mut count, mut length) = self.needs.cost(&self.chosen);
        let mut claimed = vec![false; self.tried.len()];
        self.steps += (self.items.len() + claimed.len() / 16) as u64;
        for (_, sets) in self.items.iter().filter(|(item, _)| self.holders[*item] == 0) {
            let usable = sets.iter().copied().filter(|&set| !self.tried[set]);
            if usable.clone().inspect(|_| self.steps += 1).all(|set| !claimed[set]) {
                let Some(shortest) = usable.clone().next() else { return (usize::MAX, 0) };
                usable.for_each(|set| claimed[set] = true);
                (count, length) = (count + 1, length + self.needs.sets[shortest].length);
            }
        }
        (count, length)
    }
}
