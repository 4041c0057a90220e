//! Prints how far each policy is above the best known schedules, as a mean in percent.
//!
//! Usage: `schedule-gaps SET.jsonl...`. Each line of a set is a task list with one more key,
//! `"bounds": {"4": {"best": 66}}`, by number of workers. Any other label means no limit.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use depsched::Tasks;
use depsched::plan::{CriticalPath, Levels, Policy, Search, plan};
use serde::Deserialize;

#[derive(Deserialize)]
struct Instance {
    #[serde(flatten)]
    tasks: Tasks,
    bounds: BTreeMap<String, Bound>,
}

#[derive(Deserialize)]
struct Bound {
    best: f64,
}

fn main() -> Result<()> {
    let policies: [&dyn Policy; 4] =
        [&Levels::Waiting, &Levels::Overlapping, &CriticalPath, &Search::default()];
    println!("| Set | Levels, waiting | Levels, overlapping | Critical path | Search | Slowest |");
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
        let set: Vec<Instance> =
            text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        print!("| {} |", Path::new(&path).file_stem().unwrap_or_default().display());
        let mut slowest = Duration::ZERO;
        for policy in policies {
            print!(" {:.3} |", mean_gap(&set, policy, &mut slowest)?);
        }
        println!(" {:.2} s |", slowest.as_secs_f64());
    }
    Ok(())
}

fn mean_gap(set: &[Instance], policy: &dyn Policy, slowest: &mut Duration) -> Result<f64> {
    let mut gaps = Vec::new();
    for Instance { tasks, bounds } in set {
        for (label, bound) in bounds {
            let start = Instant::now();
            let makespan = plan(tasks, label.parse().unwrap_or(usize::MAX), policy)?.makespan;
            *slowest = start.elapsed().max(*slowest);
            gaps.push(100.0 * (makespan / bound.best - 1.0));
        }
    }
    Ok(gaps.iter().sum::<f64>() / gaps.len() as f64)
}
