//! Which cases given sequences of tasks already exercise.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::{Case, Matrix, Ops};

/// The cases that existing tests, or users' sessions, perform.
///
/// A sequence exercises a case if it runs the first task and later the second, and no step between
/// them writes the store: after another write, the second task no longer sees what the first left.
///
/// ```
/// use idau::{Change, Exercised, Matrix, Rule};
///
/// let matrix = Matrix::from_rows([("add", "cart", "C"), ("show", "cart", "R"), ("pay", "cart", "D")])?;
/// let mut tested = Exercised::new(&matrix);
/// tested.add(["add", "show", "pay"], 1);
///
/// let impact = matrix.impact(&Change::everything(), Rule::PUBLISHED)?;
/// let untested: Vec<_> = impact.cases().filter(|case| !tested.contains(case)).collect();
/// assert_eq!(untested[0].to_string(), "cart: pay (D), then add (C)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Exercised<'a> {
    matrix: &'a Matrix,
    /// By first task, store and second task.
    weights: HashMap<[usize; 3], u64>,
    unknown: BTreeSet<String>,
}

impl<'a> Exercised<'a> {
    /// Starts with no sequences.
    pub fn new(matrix: &'a Matrix) -> Self {
        Self { matrix, weights: HashMap::default(), unknown: BTreeSet::new() }
    }

    /// Adds a sequence of task names that was performed `weight` times. Names are matched as by
    /// [`Matrix::find_task`].
    pub fn add(&mut self, sequence: impl IntoIterator<Item = impl AsRef<str>>, weight: u64) {
        let (mut trail, mut pairs) = (Trail::default(), HashSet::default());
        for name in sequence {
            let Some(second) = self.matrix.tasks.find(name.as_ref()) else {
                self.unknown.insert(name.as_ref().into());
                continue;
            };
            for (store, ops) in self.matrix.row(second) {
                pairs.extend(trail.visible(store).iter().map(|&first| [first, store, second]));
                trail.push(second, store, ops);
            }
        }
        for pair in pairs {
            let total = self.weights.entry(pair).or_default();
            *total = total.saturating_add(weight);
        }
    }

    /// The total weight of the sequences that exercise a case.
    pub fn weight(&self, case: &Case<'_>) -> u64 {
        self.matrix.locate(case).and_then(|key| self.weights.get(&key).copied()).unwrap_or(0)
    }

    /// Whether any sequence exercises a case.
    pub fn contains(&self, case: &Case<'_>) -> bool {
        self.weight(case) > 0
    }

    /// The names in the sequences that are not tasks of the matrix. They count as touching no store.
    pub fn unknown(&self) -> impl Iterator<Item = &str> {
        self.unknown.iter().map(String::as_str)
    }
}

/// For each store, the last task that wrote it and those that have read it since.
#[derive(Debug, Default)]
pub(crate) struct Trail(HashMap<usize, Vec<usize>>);

impl Trail {
    /// The tasks that the next step on this store would follow.
    pub(crate) fn visible(&self, store: usize) -> &[usize] {
        self.0.get(&store).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn push(&mut self, task: usize, store: usize, ops: Ops) {
        let tasks = self.0.entry(store).or_default();
        if ops.writes() {
            tasks.clear();
        }
        if !tasks.contains(&task) {
            tasks.push(task);
        }
    }
}
