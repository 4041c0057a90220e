//! Makes the tests, once the recordings have been learned from.

use foldhash::HashMap;
use rayon::prelude::*;
use trace_core::Recording;

use super::hosts::{Hosts, exchanges};
use super::{Case, Column, PlanError, Planner, browser};
use crate::check::{Checker, Depth, Norms};
use crate::draft::{self, Decider, Draft, Registry};
use crate::link::{self, Creations, Donors, Linker};
use crate::plan::{Definition, Plan, Test};
use crate::privacy::Privacy;
use crate::target::{self, Fixtures};
use crate::trace::Call;

/// Tests are planned this many at a time, which bounds the memory.
const BATCH: usize = 512;

/// All that was learned from the recordings, ready to make tests.
pub(super) struct Workshop<'w, 'r> {
    pub(super) planner: &'w Planner<'w>,
    pub(super) hosts: &'w Hosts,
    pub(super) linker: Linker<'w>,
    pub(super) donors: Donors<'w, 'r>,
    pub(super) creations: Creations<'w, 'r>,
    pub(super) norms: Norms,
    pub(super) fixtures: Fixtures<'w, 'r>,
    pub(super) privacy: &'w Privacy,
    pub(super) runs: HashMap<&'w str, Vec<&'w Recording>>,
}

/// A test to make: its case, its id, and the table's columns if it is driven by them.
type Order<'r> = (Case<'r>, String, &'r [Column]);

impl<'r> Workshop<'_, 'r> {
    pub(super) fn plan(&self, cases: &[Case<'r>], table: &'r [Column]) -> Result<Plan, PlanError> {
        let orders = self.orders(cases, table);
        let (mut plan, mut registry) = (Plan::default(), Registry::default());
        for batch in orders.chunks(BATCH) {
            if self.planner.progress.as_ref().is_some_and(|report| {
                report(plan.tests.len() as u64, orders.len() as u64).is_break()
            }) {
                return Err(PlanError::Cancelled);
            }
            let drafts: Vec<(Draft<'_>, Vec<String>)> =
                batch.par_iter().map(|order| self.draft(order)).collect();
            for (draft, notes) in &drafts {
                registry.add(draft, self.privacy);
                notes.iter().for_each(|note| {
                    *plan.notes.entry(trace_core::values::redact(note).into()).or_default() += 1
                });
            }
            plan.tests.par_extend(
                batch
                    .par_iter()
                    .zip(drafts)
                    .map(|(order, (draft, _))| self.test(order, &draft, &registry)),
            );
        }
        let is_driven = |column: &&Column| {
            plan.tests.last().is_some_and(|test| {
                matches!(test.definitions.get(&column.name()), Some(Definition::Column(_)))
            })
        };
        let columns: Vec<&Column> = table.iter().filter(is_driven).collect();
        let row = |row: usize| {
            columns
                .iter()
                .filter_map(|column| {
                    Some((column.name(), column.values.iter().cycle().nth(row)?.clone()))
                })
                .collect()
        };
        plan.table = (0..columns.iter().map(|column| column.values.len()).max().unwrap_or(0))
            .map(row)
            .collect();
        plan.variables = registry.variables;
        Ok(plan)
    }

    fn orders(&self, cases: &[Case<'r>], table: &'r [Column]) -> Vec<Order<'r>> {
        let cases = cases.iter().filter(|case| {
            exchanges(&[case.recording]).any(|exchange| self.hosts.serves(exchange))
        });
        let mut counts = HashMap::default();
        let mut orders: Vec<Order<'_>> = cases
            .map(|&case| {
                let id = case.recording.variant_id();
                let count = *counts.entry(id).and_modify(|count| *count += 1).or_insert(1);
                (case, if count == 1 { id.to_string() } else { format!("{id}-{count}") }, &[][..])
            })
            .collect();
        let parameters = |order: &&Order<'_>| {
            table
                .iter()
                .filter(|column| {
                    order.0.recording.steps.iter().any(|step| step.activity == column.activity)
                })
                .count()
        };
        let driven =
            orders.iter().rev().filter(|order| parameters(order) > 0).max_by_key(|order| {
                (parameters(order), std::cmp::Reverse(order.0.recording.steps.len()))
            });
        orders.extend(driven.map(|(case, id, _)| (*case, format!("{id}-table"), table)));
        orders
    }

    fn draft(&self, &(case, _, columns): &Order<'r>) -> (Draft<'r>, Vec<String>) {
        let (mut trace, mut notes) = (self.hosts.trace(case.recording), Vec::new());
        if trace.calls.iter().any(Call::is_bare) {
            (trace, notes) = link::assemble(trace, &self.donors);
            self.linker.link_as_configured(&mut trace);
        } else {
            self.linker.link(&mut trace);
        }
        trace.user = self.privacy.user(&trace);
        notes.extend(browser::notes(&trace));
        if self.planner.config.set_up {
            self.creations.add_set_up(&mut trace);
        }
        target::protect(&mut trace, &self.fixtures, &self.planner.config);
        (Decider { privacy: self.privacy, columns }.draft(trace), notes)
    }

    fn test(
        &self,
        (case, id, columns): &Order<'_>,
        draft: &Draft<'_>,
        registry: &Registry,
    ) -> Test {
        let depth = match columns {
            _ if self.planner.config.status_only => Depth::Status,
            [] => Depth::Values,
            _ => Depth::Echoes,
        };
        let runs = self.runs.get(id.as_str()).cloned().unwrap_or_default();
        let checker = Checker::new(&draft.trace.calls, &self.norms, self.privacy, runs, depth);
        let (steps, definitions) = draft::render(draft, registry, self.privacy, checker);
        Test {
            name: format!("{id} {}", draft::title(&draft.trace.calls)),
            id: id.clone(),
            group: case.group.map(Into::into),
            keeps_cookies: draft.trace.keeps_cookies,
            definitions,
            steps,
        }
    }
}
