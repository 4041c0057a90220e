//! When a store's data exists, and which tasks bring it into being.

use std::collections::BTreeSet;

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

/// Data that takes more tasks than this to create is left to a fixture.
const LONGEST_SET_UP: usize = 20;

/// The stores that hold data at some point of a test.
pub(crate) type Present = HashSet<usize>;

/// The tasks that surround the first step of a pair.
#[derive(Debug)]
pub(crate) struct SetUp {
    pub(crate) before: Vec<usize>,
    pub(crate) between: Vec<usize>,
}

/// Plans the steps that make data exist.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lifecycle<'a> {
    pub(crate) matrix: &'a Matrix,
    /// The matrix's [`creators`].
    pub(crate) creators: &'a [Option<usize>],
}

impl Lifecycle<'_> {
    /// Whether tasks can fill the store from nothing. If not, its data must be there already.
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
            // The stack holds the stores whose creators wait. Each is entered once, even if it is used up again.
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

/// For each store, the task that fills it after the fewest others.
///
/// Each round takes the tasks whose needs the earlier rounds have met, so stores whose creators
/// need each other get none.
pub(crate) fn creators(matrix: &Matrix) -> Vec<Option<usize>> {
    let creating = || matrix.entries().filter(|(.., ops)| ops.contains(Op::Create));
    let is_created: HashSet<_> = creating().map(|(_, store, _)| store).collect();
    // Each store's creator, and all the tasks that it takes.
    let mut recipes: Vec<Option<(usize, BTreeSet<usize>)>> = vec![None; matrix.stores.len()];
    loop {
        let recipe_of = |task: usize| {
            let mut tasks = BTreeSet::from([task]);
            for (store, ops) in matrix.row(task) {
                if !ops.contains(Op::Create) && is_created.contains(&store) {
                    tasks.extend(&recipes[store].as_ref()?.1);
                }
            }
            Some(tasks).filter(|tasks| tasks.len() <= LONGEST_SET_UP)
        };
        let mut found = vec![None; recipes.len()];
        for (task, store, ops) in creating().filter(|&(_, store, _)| recipes[store].is_none()) {
            let Some(tasks) = recipe_of(task) else { continue };
            // A task that also deletes is a last resort, and a narrow one disturbs least.
            let rank = (ops.contains(Op::Delete), tasks.len(), matrix.row(task).count());
            keep_least(&mut found[store], (rank, task, tasks));
        }
        if found.iter().all(Option::is_none) {
            return recipes.into_iter().map(|recipe| recipe.map(|(task, _)| task)).collect();
        }
        for (recipe, best) in recipes.iter_mut().zip(found) {
            *recipe = recipe.take().or(best.map(|(_, task, tasks)| (task, tasks)));
        }
    }
}

/// For each store, the narrowest task after which it is empty.
pub(crate) fn deleters(matrix: &Matrix) -> Vec<Option<usize>> {
    let mut deleters = vec![None; matrix.stores.len()];
    for (task, store, ops) in matrix.entries() {
        if ops.contains(Op::Delete) && !ops.contains(Op::Create) {
            keep_least(&mut deleters[store], (matrix.row(task).count(), task));
        }
    }
    deleters.into_iter().map(|best| best.map(|(_, task)| task)).collect()
}

fn keep_least<T: Ord>(least: &mut Option<T>, candidate: T) {
    if least.as_ref().is_none_or(|known| candidate < *known) {
        *least = Some(candidate);
    }
}
