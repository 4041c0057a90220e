//! `plan`: a schedule.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use common::Outcome;
use depsched::Tasks;
use depsched::plan::{CriticalPath, EarlyFeedback, Levels, Policy, Search, plan};

use crate::Printer;
use crate::input::{ChangeFlags, Input};

/// A longer schedule is for `--json`.
const MOST_LINES: usize = 60;

#[derive(Args)]
pub(crate) struct Plan {
    /// A list of tasks as JSON, a project, or a graph
    tasks: PathBuf,
    /// How many tasks can run at once
    #[arg(long, value_name = "N")]
    workers: usize,
    #[arg(long, value_enum, default_value = "search")]
    policy: PolicyName,
    /// Scales the work of the search
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    effort: u16,
    /// The seed of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    change: ChangeFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum PolicyName {
    /// The critical path, improved by a search
    Search,
    /// The longest chain first
    CriticalPath,
    /// By degree; each level waits for the one before
    Levels,
    /// By degree, without waiting
    OverlappingLevels,
    /// The likeliest failure first, by each task's failure_chance
    EarlyFeedback,
}

impl PolicyName {
    pub(crate) fn policy(self, search: Search) -> Box<dyn Policy> {
        match self {
            Self::Search => Box::new(search),
            Self::CriticalPath => Box::new(CriticalPath),
            Self::Levels => Box::new(Levels::Waiting),
            Self::OverlappingLevels => Box::new(Levels::Overlapping),
            Self::EarlyFeedback => Box::new(EarlyFeedback),
        }
    }
}

impl Plan {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        let tasks = self.change.tasks(Input::read(&self.tasks)?, Path::new("."))?;
        let mut search = Search::default();
        (search.effort, search.seed) = (self.effort.into(), self.seed);
        let plan = plan(&tasks, self.workers, &self.policy.policy(search))?;
        printer.show(&plan, || summary(&plan, &tasks))
    }
}

fn summary(plan: &depsched::plan::Plan, tasks: &Tasks) -> Vec<String> {
    // A component's id may be a hash, so its label is shown in place of that.
    let components =
        tasks.tasks.iter().filter(|it| it.label.stage.is_empty() && !it.label.group.is_empty());
    let labels: HashMap<_, _> = components.map(|it| (&it.id, &it.label.group)).collect();
    let name = |id: &String| labels.get(id).map_or(id, |label| label).clone();
    let short = |time: f64| (time * 1e3).round() / 1e3;
    let slots = plan.schedule.iter().take(MOST_LINES).map(|slot| {
        format!(
            "{:>10} {:>10} {:>7}  {}",
            short(slot.start),
            short(slot.end),
            slot.worker,
            name(&slot.id)
        )
    });
    let more = plan.schedule.len().saturating_sub(MOST_LINES);
    let path: Vec<_> = plan.critical_path.iter().take(MOST_LINES).map(name).collect();
    let cut = if path.len() < plan.critical_path.len() { " -> ..." } else { "" };
    let mut lines = vec!["     start        end  worker  task".to_owned()];
    lines.extend(slots.chain((more > 0).then(|| format!("and {more} more; see --json"))));
    lines.extend([
        format!(
            "Ends at {}; one after another they take {}.",
            short(plan.makespan),
            short(plan.serial)
        ),
        format!("No schedule ends before {}.", short(plan.lower_bound)),
        format!("One more worker would save {}.", short(plan.one_more_worker_saves)),
        format!("Critical path: {}{cut}", path.join(" -> ")),
    ]);
    lines
}
