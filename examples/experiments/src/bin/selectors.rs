//! How fast does coverage rise with each way of choosing tests?

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::Outcome;
use common::logs::{LogFlags, Setup, choice, explain, inputs};
use coverage::{Config, Coverage, Level, Selector, Strategy};
use experiments::Table;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use regkit_page::{LineChart, Series};
use trace_core::cluster::{Clusterer, Cut};

/// Plots coverage against the number of added tests, for each selector.
#[derive(Parser)]
struct Arguments {
    /// What users do
    #[arg(long, required = true, num_args = 1..)]
    usage: Vec<PathBuf>,
    /// What the tests do
    #[arg(long, required = true, num_args = 1..)]
    tests: Vec<PathBuf>,
    /// The level to plot
    #[arg(long, default_value = "similar_sessions", value_parser = choice::<Level>)]
    level: Level,
    /// How many tests to add
    #[arg(long, default_value_t = 27)]
    added: usize,
    /// The folder for selectors.csv and selectors.svg
    #[arg(long, default_value = "out")]
    out: PathBuf,
    #[command(flatten)]
    reading: LogFlags,
}

/// The baseline: variants in a seeded random order.
struct Random;

impl Selector for Random {
    fn select(&self, coverage: &Coverage<'_>, _: usize) -> Vec<usize> {
        let mut variants: Vec<usize> = coverage.missing_variants().map(|gap| gap.example).collect();
        variants.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
        variants
    }
}

fn main() -> ExitCode {
    common::exit(run(Arguments::parse()))
}

fn run(Arguments { usage, tests, level, added, out, reading }: Arguments) -> Result<Outcome> {
    let setup = Setup::new(reading)?;
    let files = setup.files(usage.iter().chain(&tests));
    let (usage, tests) =
        setup.reader().read_with_tests(inputs(&usage)?, inputs(&tests)?).map_err(explain)?;
    let mut config = Config::default();
    config.max_tests = added;
    let coverage = Coverage::new(usage.variants(), tests.variants()).with_config(config)?;
    let selectors: [(&str, &dyn Selector); 6] = [
        ("target", &Strategy::Target { level, share: 1.0 }),
        ("every edge", &Strategy::Edges),
        ("best", &Strategy::Best(added)),
        ("most used", &Strategy::Variants),
        (
            "per cluster",
            &Clusterer::default().cut(Cut::Count(added.max(1))).cluster(usage.variants())?,
        ),
        ("random", &Random),
    ];
    let series = selectors.map(|(name, selector)| {
        let curve = coverage
            .select_with(selector)
            .curve
            .into_iter()
            .map(|levels| 100.0 * levels[level].share().unwrap_or(0.0));
        Series { name: name.into(), points: (0..).map(f64::from).zip(curve).collect() }
    });

    let mut table = Table::new(["added"].into_iter().chain(selectors.map(|(name, _)| name)));
    for tests in 0..=added {
        // A selector that has stopped stays where it got to.
        let reached = series
            .iter()
            .map(|series| format!("{:.1}", series.points[tests.min(series.points.len() - 1)].1));
        table.row([tests.to_string()].into_iter().chain(reached));
    }
    let plot = LineChart {
        title: &format!("Covered {level}"),
        x_label: "tests added",
        y_label: "percent",
        series: series.into(),
    };
    table.publish(&plot, &out, "selectors", files)
}
