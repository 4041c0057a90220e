//! How do the level method and the default plan compare as components and nodes grow?

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::Outcome;
use depsched::plan::{Levels, Search, plan};
use depsched::{Task, Tasks};
use experiments::Table;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use regkit_page::{LineChart, Series};

const NODES: [usize; 3] = [2, 4, 8];

/// Plans random component graphs, and plots the mean speed-up over running them one by one.
#[derive(Parser)]
struct Arguments {
    /// The sizes of the graphs
    #[arg(long, value_delimiter = ',', default_value = "10,20,40,80,160")]
    components: Vec<usize>,
    /// How many graphs of each size
    #[arg(long, default_value_t = 10)]
    graphs: u64,
    /// The folder for schedules.csv and schedules.svg
    #[arg(long, default_value = "out")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    let mut table =
        Table::new(["nodes", "components", "serial", "level method", "default", "bound"]);
    let mut series = Vec::new();
    for nodes in NODES {
        let mut lines = ["level method", "default"]
            .map(|name| Series { name: format!("{name}, {nodes} nodes"), points: Vec::new() });
        for &components in &arguments.components {
            let mut speed_ups = [0.0; 4];
            for seed in 0..arguments.graphs {
                let tasks = stack(components, seed);
                let (by_level, ours) = (
                    plan(&tasks, nodes, &Levels::Waiting)?,
                    plan(&tasks, nodes, &Search::default())?,
                );
                for (mean, time) in speed_ups.iter_mut().zip([
                    ours.serial,
                    by_level.makespan,
                    ours.makespan,
                    ours.lower_bound,
                ]) {
                    *mean += ours.serial / time / arguments.graphs as f64;
                }
            }
            lines
                .iter_mut()
                .zip(&speed_ups[1..])
                .for_each(|(line, &speed_up)| line.points.push((components as f64, speed_up)));
            table.row(
                [nodes.to_string(), components.to_string()]
                    .into_iter()
                    .chain(speed_ups.map(|speed_up| format!("{speed_up:.2}"))),
            );
        }
        series.extend(lines);
    }
    table.publish(
        &LineChart {
            title: "Speed-up over serial running",
            x_label: "components",
            y_label: "times faster",
            series,
        },
        &arguments.out,
        "schedules",
        common::Files::without_inputs(),
    )
}

/// Each component needs up to three earlier ones, and takes 1 to 60 minutes, most of them few.
fn stack(components: usize, seed: u64) -> Tasks {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let task = |component: usize| {
        let needs: Vec<String> = (0..random.random_range(1..=3).min(component))
            .map(|_| random.random_range(0..component).to_string())
            .collect();
        Task::new(component.to_string()).after(needs).lasting(60_f64.powf(random.random()).round())
    };
    (0..components).map(task).collect()
}
