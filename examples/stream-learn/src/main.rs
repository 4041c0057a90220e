//! Learns a CSV or ARFF file row by row, testing on each row first.

mod learner;

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use common::{Files, Outcome, ProgressBar};
use hoeffding::dataset::{ColumnChoice, Dataset};
use hoeffding::{Schema, Scores, TreeSize, evaluate_with_progress};
use serde::{Deserialize, Serialize};

use crate::learner::{Learner, Settings};

const NAMES_SHOWN: usize = 10;

/// Learns a CSV or ARFF file row by row, testing on each row first.
#[derive(Debug, Parser)]
#[command(version)]
struct Arguments {
    /// CSV with a header row, or ARFF; it may end in .gz, and - is standard input
    file: PathBuf,
    /// The column to predict [default: the last]
    #[arg(long, value_name = "COLUMN")]
    class: Option<String>,
    /// A column whose numbers are codes; repeatable
    #[arg(long, value_name = "COLUMN")]
    categorical: Vec<String>,
    /// A column to leave out; repeatable
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Also score each stretch of this many rows
    #[arg(long, value_name = "ROWS")]
    window: Option<u64>,
    /// Go on from a saved tree or forest, with the settings that it has
    #[arg(long, value_name = "FILE", conflicts_with = "Settings")]
    load: Option<PathBuf>,
    /// Save the tree or forest
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write the tree's rules as text
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Write the tree for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Settings,
}

/// The schema holds the labels of all files so far, which may be more than the learner began with.
#[derive(Serialize, Deserialize)]
struct Model {
    schema: Schema,
    learner: Learner,
}

#[derive(Debug, Serialize)]
struct Summary {
    #[serde(flatten)]
    overall: Scores,
    numeric: usize,
    categorical: Vec<String>,
    classes: usize,
    class_column: String,
    unlabelled: usize,
    learn_seconds: f64,
    tree: Option<TreeSize>,
    windows: Vec<Scores>,
}

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    let loaded = arguments.load.as_deref().map(|path| in_file(path, load(path))).transpose()?;
    let like = loaded.as_ref().map_or(Schema::new([]), |model| model.schema.clone());
    let dataset = in_file(&arguments.file, read(arguments, &like))?;
    let schema = dataset.schema().clone();
    let mut learner = match loaded {
        Some(model) => model.learner,
        None => arguments.settings.build(schema.clone())?,
    };
    let is_drawn = arguments.rules.is_some() || arguments.dot.is_some();
    ensure!(!is_drawn || matches!(learner, Learner::Tree(_)), "only a tree has --rules and --dot");
    let can_save = !matches!(learner, Learner::Baseline(_));
    ensure!(arguments.save.is_none() || can_save, "only a tree or a forest can be saved");

    let (bar, window) = (ProgressBar::new("Learning"), arguments.window.unwrap_or(0));
    let progress = move |done, total| bar.update(done, total);
    let start = Instant::now();
    let evaluation =
        evaluate_with_progress(learner.classifier(), dataset.examples(), window, progress)?;
    let learn_seconds = start.elapsed().as_secs_f64();

    let categorical = schema.features().iter().filter(|feature| feature.categories().is_some());
    let categorical: Vec<String> = categorical.map(|feature| feature.name().into()).collect();
    let summary = Summary {
        overall: evaluation.overall,
        numeric: schema.features().len() - categorical.len(),
        categorical,
        classes: schema.class_names().len(),
        class_column: dataset.class_column().into(),
        unlabelled: dataset.unlabelled(),
        learn_seconds,
        tree: if let Learner::Tree(tree) = &learner { Some(tree.size()) } else { None },
        windows: evaluation.windows,
    };
    write(arguments, &Model { schema, learner })?;
    if arguments.json { common::print_json(&summary) } else { common::print(summary) }?;
    Ok(Outcome::Done)
}

fn in_file<T>(path: &Path, result: Result<T>) -> Result<T> {
    result.with_context(|| format!("cannot read {}", path.display()))
}

fn load(path: &Path) -> Result<Model> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

fn read(arguments: &Arguments, like: &Schema) -> Result<Dataset> {
    let mut choice = ColumnChoice::default();
    choice.class.clone_from(&arguments.class);
    choice.categorical.clone_from(&arguments.categorical);
    choice.ignored.clone_from(&arguments.ignore);
    let input = common::open(&arguments.file)?;
    Ok(Dataset::read_like(input, &choice, like)?)
}

fn write(arguments: &Arguments, model: &Model) -> Result<()> {
    let mut files = Files::reading([&arguments.file]).updating("model", &arguments.load);
    if let Some(path) = &arguments.save {
        files.add_as("model", path, serde_json::to_vec(model)?)?;
    }
    if let Learner::Tree(tree) = &model.learner {
        arguments
            .rules
            .iter()
            .try_for_each(|path| files.add_as("rules", path, tree.to_string()))?;
        arguments.dot.iter().try_for_each(|path| files.add_as("drawing", path, tree.to_dot()))?;
    }
    files.commit()
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { overall, numeric, categorical, classes, class_column, unlabelled, .. } = self;
        let scores = |Scores { accuracy, kappa, log_loss, .. }: &Scores| {
            format!("accuracy {:.2}%, kappa {kappa:.3}, log loss {log_loss:.3}", 100.0 * accuracy)
        };
        let (rows, count) = (overall.rows, categorical.len());
        writeln!(
            f,
            "{rows} rows, {classes} classes in {class_column:?}, {numeric} numeric and {count} categorical features"
        )?;
        if count > 0 {
            let more = if count > NAMES_SHOWN { " and more" } else { "" };
            writeln!(f, "Categorical: {:?}{more}", &categorical[..count.min(NAMES_SHOWN)])?;
        }
        if *unlabelled > 0 {
            writeln!(f, "Left out {} without a class", common::counted(unlabelled, "row"))?;
        }
        let mut end = 0;
        for window in &self.windows {
            end += window.rows;
            writeln!(f, "Up to row {end}: {}", scores(window))?;
        }
        writeln!(f, "Overall: {}", scores(overall))?;
        if let Some(TreeSize { leaves, depth, bytes, .. }) = self.tree {
            writeln!(f, "Tree: {leaves} leaves, depth {depth}, {} KiB", bytes.div_ceil(1024))?;
        }
        write!(f, "Learned in {:.3} s", self.learn_seconds)
    }
}
