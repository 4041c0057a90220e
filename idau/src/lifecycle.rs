//! When a store's data exists, and which tasks bring it into being.

use foldhash::HashSet;
use serde::Serialize;

use crate::{Matrix, Op, Ops};

/// A store that no task creates, reads or deletes: a missing row, or a fault in the design.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gap<'a> {
    /// The store's name.
    pub store: &'a str,
    /// Those of C, R and D that nothing does to it.
    pub missing: Ops,
}

impl Matrix {
    /// The stores whose life cycle is incomplete. Data need never be updated.
    pub fn gaps(&self) -> Vec<Gap<'_>> {
        let mut done = vec![Ops::from(Op::Update); self.stores.len()];
        for (_, store, ops) in self.entries() {
            done[store] = done[store] | ops;
        }
        let gaps =
            self.stores().zip(done).map(|(store, done)| Gap { store, missing: Ops::ALL - done });
        gaps.filter(|gap| !gap.missing.is_empty()).collect()
    }
}

/// The stores that hold data at some point of a test.
pub(crate) type Present = HashSet<usize>;

/// The tasks that surround the first step of a pair.
#[derive(Debug)]
pub(crate) struct SetUp {
    pub(crate) before: Vec<usize>,
    pub(crate) between: Vec<usize>,
}

/// The simplest way to fill and to empty each store.
#[derive(Debug, Clone)]
pub(crate) struct Lifecycle<'a> {
    matrix: &'a Matrix,
    creators: Vec<Option<usize>>,
    deleters: Vec<Option<usize>>,
}

impl<'a> Lifecycle<'a> {
    pub(crate) fn new(matrix: &'a Matrix) -> Self {
        // A task that also undoes its work is a last resort; then the fewer stores, the better.
        let simplest = |op: Op, opposite: Op| {
            let mut best = vec![None; matrix.stores.len()];
            for task in 0..matrix.tasks.len() {
                let breadth = matrix.row(task).count();
                for (store, ops) in matrix.row(task).filter(|(_, ops)| ops.contains(op)) {
                    let rank = (ops.contains(opposite), breadth, ops.iter().count(), task);
                    best[store] = Some(best[store].map_or(rank, |known| rank.min(known)));
                }
            }
            best.into_iter().map(|rank| rank.map(|(.., task)| task)).collect()
        };
        let creators = simplest(Op::Create, Op::Delete);
        Self { matrix, creators, deleters: simplest(Op::Delete, Op::Create) }
    }

    /// A task after which the store is empty.
    pub(crate) fn deleter(&self, store: usize) -> Option<usize> {
        self.deleters[store].filter(|&task| !self.matrix.ops(task, store).contains(Op::Create))
    }

    /// Whether any task creates the store's data. If none does, the data must be there already.
    pub(crate) fn has_creator(&self, store: usize) -> bool {
        self.creators[store].is_some()
    }

    /// The stores that must be filled before a task can run.
    fn needs(&self, task: usize) -> impl Iterator<Item = usize> {
        let used = self.matrix.row(task).filter(|(_, ops)| !ops.contains(Op::Create));
        used.map(|(store, _)| store).filter(|&store| self.has_creator(store))
    }

    pub(crate) fn run(&self, task: usize, present: &mut Present) {
        for (store, ops) in self.matrix.row(task) {
            if ops.contains(Op::Create) {
                present.insert(store);
            } else if ops.contains(Op::Delete) {
                present.remove(&store);
            }
        }
    }

    /// The tasks to run before a pair on `store` and between its steps, so that both find their data.
    pub(crate) fn set_up(&self, [first, store, second]: [usize; 3], present: &Present) -> SetUp {
        let between_after = |before: &[usize]| {
            let mut present = present.clone();
            before.iter().chain([&first]).for_each(|&task| self.run(task, &mut present));
            self.set_up_aside(second, store, &present)
        };
        let is_made_by_first = |store| self.matrix.ops(first, store).contains(Op::Create);
        let for_second = self.needs(second).filter(|&store| !is_made_by_first(store));
        let for_both = self.fill(for_second.chain(self.needs(first)), present);
        // What the second step needs may itself rest on the data that the first is to create.
        if is_made_by_first(store) && self.writes(&for_both, store) {
            let before = self.fill(self.needs(first), present);
            if let Some(between) = between_after(&before) {
                return SetUp { before, between };
            }
        }
        SetUp { between: between_after(&for_both).unwrap_or_default(), before: for_both }
    }

    /// The tasks that fill the other stores that `task` needs, unless they would write `store`.
    pub(crate) fn set_up_aside(
        &self,
        task: usize,
        store: usize,
        present: &Present,
    ) -> Option<Vec<usize>> {
        let steps = self.fill(self.needs(task).filter(|&need| need != store), present);
        (!self.writes(&steps, store)).then_some(steps)
    }

    fn writes(&self, tasks: &[usize], store: usize) -> bool {
        tasks.iter().any(|&task| self.matrix.ops(task, store).writes())
    }

    /// The tasks that fill `stores`, each after those that it needs itself.
    fn fill(&self, stores: impl Iterator<Item = usize>, present: &Present) -> Vec<usize> {
        let wanted: Vec<_> = stores.collect();
        let (mut steps, mut present) = (Vec::new(), present.clone());
        // One creator may use up what another made, as an order does a cart, so look twice.
        for &store in wanted.iter().chain(&wanted) {
            // The stack holds the stores whose creators wait. Entering each once breaks cycles.
            let (mut waiting, mut entered) = (vec![store], HashSet::from_iter([store]));
            while let Some(&store) = waiting.last() {
                let Some(creator) = self.creators[store].filter(|_| !present.contains(&store))
                else {
                    waiting.pop();
                    continue;
                };
                match self
                    .needs(creator)
                    .find(|need| !present.contains(need) && entered.insert(*need))
                {
                    Some(need) => waiting.push(need),
                    None => {
                        self.run(creator, &mut present);
                        steps.push(creator);
                    }
                }
            }
        }
        steps
    }
}
