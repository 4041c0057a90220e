//! What each test ran.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use indexmap::IndexMap;
use regkit_results::{Coverage, split_id};
use regkit_table::fold;

use crate::prioritize::Test;
use crate::prioritize::metric::code;

/// The part of one file that a test runs.
#[derive(Debug, Clone, Default)]
pub(super) struct Reach {
    pub(super) file: usize,
    /// In ascending order.
    pub(super) lines: Vec<u32>,
    /// How many branches it takes on each line that has any.
    pub(super) branches: Vec<(u32, u64)>,
    functions: usize,
    complexity: Option<f64>,
}

/// What all coverage together says about one file.
#[derive(Debug, Clone, Default)]
pub(super) struct Measured {
    /// The lines that anything ran.
    pub(super) lines: BTreeSet<u32>,
    /// Those that ran outside all tests, as imports do.
    pub(super) outside_tests: BTreeSet<u32>,
    /// The functions by their first lines, if the report lists them.
    pub(super) functions: BTreeMap<u32, String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Reaches {
    pub(super) files: IndexMap<String, Measured>,
    /// By the name that the coverage was given under.
    by_name: HashMap<String, Vec<Reach>>,
}

impl Reaches {
    pub(super) fn add(&mut self, name: &str, coverage: &Coverage) {
        let known = self.by_name.entry(fold(name)).or_default();
        for (path, file) in &coverage.files {
            let mut lines: Vec<u32> =
                file.lines.iter().filter(|it| *it.1).map(|it| *it.0).collect();
            if lines.is_empty() {
                continue;
            }
            let entry = self.files.entry(path.clone());
            let (index, measured) = (entry.index(), entry.or_default());
            measured.lines.extend(&lines);
            measured.outside_tests.extend(lines.iter().filter(|_| name.is_empty()));
            for (&line, function) in &file.functions {
                measured.functions.entry(line).or_insert_with(|| function.name.clone());
            }
            let share = lines.len() as f64 / file.lines.len() as f64;
            let place =
                known.binary_search_by_key(&index, |reach| reach.file).unwrap_or_else(|place| {
                    known.insert(place, Reach { file: index, ..Reach::default() });
                    place
                });
            let reach = &mut known[place];
            if lines.len() >= reach.lines.len() {
                reach.branches =
                    file.branches.iter().map(|(&line, it)| (line, it.covered)).collect();
                reach.functions = file.functions.values().filter(|function| function.ran).count();
                reach.complexity = file.complexity.map(|whole| whole * share);
            }
            reach.lines.append(&mut lines);
            reach.lines.sort_unstable();
            reach.lines.dedup();
        }
    }

    pub(super) fn of(&self, test: &Test) -> Option<&[Reach]> {
        let (class, name) = split_id(&test.id);
        // A set of parameters falls back on its function, and a test on its class.
        let function = test.id.split(['[', '(']).next();
        let go_parent =
            name.split_once('/').map(|(parent, _)| parent).filter(|it| it.starts_with("Test"));
        let names =
            [Some(&*test.id), test.selector.as_deref(), function, Some(name), go_parent, class];
        let names = names.into_iter().flatten().map(fold).filter(|name| !name.is_empty());
        names.into_iter().find_map(|name| self.by_name.get(&name)).map(Vec::as_slice)
    }
}

/// Fills the columns that need coverage alone. `sharing` is the percentage of tests in each file.
pub(super) fn describe_reach(reaches: &[Reach], sharing: &[f64], test: &mut Test) {
    let sum = |value: &dyn Fn(&Reach) -> f64| reaches.iter().fold(0.0, |sum, it| sum + value(it));
    let lines = sum(&|reach| reach.lines.len() as f64);
    test.set(code::COVERED_LINES, lines);
    test.set(
        code::SHARED_CODE,
        sum(&|it| it.lines.len() as f64 * sharing[it.file]) / lines.max(1.0),
    );
    let optional = [
        (code::COMPLEXITY, sum(&|reach| reach.complexity.unwrap_or(0.0))),
        (code::BRANCHES, sum(&|reach| reach.branches.iter().map(|&(_, taken)| taken as f64).sum())),
        (code::FUNCTIONS, sum(&|reach| reach.functions as f64)),
    ];
    optional
        .into_iter()
        .filter(|(_, value)| *value > 0.0)
        .for_each(|(name, value)| test.set(name, value));
}
