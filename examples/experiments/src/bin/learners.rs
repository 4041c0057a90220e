//! Does the accuracy of predicting failures level off after 15 to 20 runs?

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use common::Outcome;
use experiments::Table;
use hoeffding::baseline::{NearestNeighbors, NetworkConfig, NeuralNetwork, Svm, WindowConfig};
use hoeffding::prioritize::results::{VerdictWords, read_runs};
use hoeffding::prioritize::{Ranker, Run, TestResult, Verdict, metric};
use hoeffding::{Example, Feature, HoeffdingTree, OnlineClassifier, Schema, TreeConfig, likeliest};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use regkit_page::{LineChart, Series};

const NAMES: [&str; 5] = ["SVM", "neural network", "kNN", "Hoeffding tree", "always pass"];

/// Four learners predict each run's verdicts from the prioritiser's metrics of the earlier runs.
#[derive(Parser)]
struct Arguments {
    /// A table of past results, as test-order reads it [default: a simulated suite]
    history: Option<PathBuf>,
    /// How many runs to use
    #[arg(long, default_value_t = 50)]
    runs: usize,
    /// How many tests to simulate
    #[arg(long, default_value_t = 200)]
    tests: usize,
    /// Decides the simulation
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The folder for learners.csv, learners.svg and features.csv
    #[arg(long, default_value = "out")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    let runs = arguments.history.as_deref().map_or_else(|| Ok(simulate(arguments)), load)?;
    let mut ranker = Ranker::new(metric::standard([]))?;
    let signals: Vec<String> = ranker.signals().iter().map(|signal| signal.name.clone()).collect();
    let schema =
        || Schema::new(signals.iter().map(Feature::numeric)).with_classes(["pass", "fail"]);
    let mut learners: [Box<dyn OnlineClassifier>; 4] = [
        Box::new(Svm::new(schema(), 1.0, WindowConfig::default())?),
        Box::new(NeuralNetwork::new(schema(), NetworkConfig::default())?),
        Box::new(NearestNeighbors::new(schema(), 9, WindowConfig::default())?),
        Box::new(HoeffdingTree::new(schema(), TreeConfig::default())?),
    ];
    let mut features =
        Table::new(["run", "failed"].into_iter().chain(signals.iter().map(String::as_str)));
    let mut accuracies = Vec::new();
    for (number, run) in
        (1..=arguments.runs).zip(runs.iter().filter(|run| run.executed().next().is_some()))
    {
        let rows = ranker.features(run.executed().map(|result| &result.test));
        let examples: Vec<Example<'_>> = rows
            .rows()
            .zip(run.executed())
            .map(|(row, result)| Example::new(row, usize::from(result.verdict == Verdict::Failed)))
            .collect();
        let (mut right, mut chances) = ([0; NAMES.len()], Vec::new());
        for (learner, right) in learners.iter_mut().zip(&mut right) {
            // A whole run is predicted before any of it is learned, as it would be in use.
            for example in &examples {
                learner.predict(example.row, &mut chances)?;
                *right += usize::from(likeliest(&chances) == example.class);
            }
            examples.iter().try_for_each(|&example| learner.learn(example))?;
        }
        right[4] = examples.iter().filter(|example| example.class == 0).count();
        accuracies.push(right.map(|right| 100.0 * right as f64 / examples.len() as f64));
        examples.iter().for_each(|example| {
            features.row([number as f64, example.class as f64].iter().chain(example.row))
        });
        ranker.learn(run)?;
    }
    let mut files = common::Files::reading(&arguments.history);
    files.add(arguments.out.join("features.csv"), features.csv()?)?;

    let mut table = Table::new(["runs"].into_iter().chain(NAMES));
    for (block, runs) in accuracies.chunks(5).enumerate() {
        let mean = |learner: usize| {
            format!("{:.1}", runs.iter().map(|run| run[learner]).sum::<f64>() / runs.len() as f64)
        };
        table.row(
            [format!("{} to {}", 5 * block + 1, 5 * block + runs.len())]
                .into_iter()
                .chain((0..NAMES.len()).map(mean)),
        );
    }
    let series = |(learner, name): (usize, &str)| Series {
        name: name.into(),
        points: (1..).map(f64::from).zip(accuracies.iter().map(|run| run[learner])).collect(),
    };
    let title = if arguments.history.is_some() {
        "A real history"
    } else {
        "A simulated suite: each test keeps its own failure rate"
    };
    let plot = LineChart {
        title,
        x_label: "run",
        y_label: "percent of verdicts predicted",
        series: NAMES.into_iter().enumerate().map(series).collect(),
    };
    table.publish(&plot, &arguments.out, "learners", files)
}

/// Each test has a lasting failure rate of its own: the cube of a uniform number, whose mean is 25%.
/// Without that, nothing could beat always predicting a pass.
fn simulate(arguments: &Arguments) -> Vec<Run> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(arguments.seed);
    let rates: Vec<f64> = (0..arguments.tests).map(|_| random.random::<f64>().powi(3)).collect();
    let mut result = |(test, &rate): (usize, &f64)| {
        TestResult::new(
            format!("test {test}"),
            if random.random_bool(rate) { Verdict::Failed } else { Verdict::Passed },
            Some(1.0),
        )
    };
    (0..arguments.runs)
        .map(|run| Run::new(run.to_string(), rates.iter().enumerate().map(&mut result)))
        .collect()
}

fn load(path: &Path) -> Result<Vec<Run>> {
    let read = || anyhow::Ok(read_runs(common::open(path)?, &VerdictWords::default())?);
    Ok(read()
        .with_context(|| path.display().to_string())?
        .into_iter()
        .map(|report| Run::from_reports(&[report]))
        .collect())
}
