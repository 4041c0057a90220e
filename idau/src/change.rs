//! What has changed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Matrix, Ops};

/// The tasks and stores that have changed. The default is that nothing has.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Change {
    /// Every task counts as changed.
    pub everything: bool,
    /// Tasks whose behaviour has changed.
    pub tasks: BTreeSet<String>,
    /// Stores whose shape or meaning has changed, which affects every operation on them.
    pub stores: BTreeSet<String>,
}

impl Change {
    /// Every task has changed.
    pub fn everything() -> Self {
        Self { everything: true, ..Self::default() }
    }

    /// These tasks have changed.
    pub fn tasks(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tasks: names.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// These stores have changed.
    pub fn stores(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { stores: names.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Compares two versions of a matrix, and names the result as `new` does.
    ///
    /// A task has changed if its row or its [definition](Matrix::define_task) has. A store has
    /// changed if its definition has, or if a task no longer writes it, since the tasks that are
    /// left may have relied on that write.
    pub fn between(old: &Matrix, new: &Matrix) -> Self {
        let ops_in = |matrix: &Matrix, task: &str, store: &str| {
            matrix.cell(task, store).map_or(Ops::NONE, |cell| cell.operations)
        };
        let mut change = Self::default();
        for cell in old.cells().chain(new.cells()) {
            let [before, now] = [old, new].map(|matrix| ops_in(matrix, cell.task, cell.store));
            if before != now {
                change.tasks.extend(new.find_task(cell.task).map(String::from));
            }
            if before.writes() && !now.writes() && new.stores.find(cell.store).is_some() {
                change.stores.insert(cell.store.into());
            }
        }
        let tasks = new.tasks().enumerate().filter(|&(number, task)| {
            new.task_definitions.differ(number, &old.task_definitions, old.tasks.find(task))
        });
        change.tasks.extend(tasks.map(|(_, task)| task.into()));
        let stores = new.stores().enumerate().filter(|&(number, store)| {
            let before = old.stores.find(store);
            before.is_some() && new.store_definitions.differ(number, &old.store_definitions, before)
        });
        change.stores.extend(stores.map(|(_, store)| store.into()));
        change
    }
}
