//! Accuracy and speed beside MOA's, in one run: `against-moa MOA_JAR ELEC2_CSV`.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use hoeffding::dataset::{ColumnChoice, Dataset};
use hoeffding::{
    AdaptiveForest, Example, ForestConfig, HoeffdingTree, OnlineClassifier, RowError, Schema,
    TreeConfig, evaluate,
};

const PASSES: usize = 5;
/// A name, MOA's generator, and the number of rows.
const STREAMS: [(&str, &str, usize); 5] = [
    ("SEA", "SEAGenerator", 200_000),
    ("Agrawal", "AgrawalGenerator", 200_000),
    ("RBF", "RandomRBFGenerator", 200_000),
    ("RBF, 200 features, 10 classes", "RandomRBFGenerator -a 200 -c 10", 30_000),
    ("Random tree, 20 categorical", "RandomTreeGenerator -o 20 -u 0", 200_000),
];

#[derive(Clone, Copy)]
enum Learner {
    Tree,
    /// The tree, called with `predict` and then `learn` for each row.
    SeparateCalls,
    AdaptiveTree,
    Forest {
        threads: usize,
    },
}

impl Learner {
    fn describe(self) -> (String, String) {
        match self {
            Self::Tree => ("tree".into(), "trees.HoeffdingTree".into()),
            Self::SeparateCalls => ("tree, separate calls".into(), "trees.HoeffdingTree".into()),
            Self::AdaptiveTree => ("adaptive tree".into(), "trees.HoeffdingAdaptiveTree".into()),
            Self::Forest { threads } => (
                format!("forest of 10, threads: {threads}"),
                format!("meta.AdaptiveRandomForest -s 10 -j {threads}"),
            ),
        }
    }

    fn build(self, schema: Schema) -> Result<Box<dyn OnlineClassifier>> {
        Ok(match self {
            Self::Tree => Box::new(HoeffdingTree::new(schema, TreeConfig::default())?),
            Self::SeparateCalls => {
                Box::new(SeparateCalls(HoeffdingTree::new(schema, TreeConfig::default())?))
            }
            Self::AdaptiveTree => Box::new(HoeffdingTree::new(schema, TreeConfig::adaptive())?),
            Self::Forest { .. } => Box::new(AdaptiveForest::new(schema, ForestConfig::default())?),
        })
    }

    /// The accuracy, and the seconds of the fastest pass.
    fn time(self, dataset: &Dataset) -> Result<(f64, f64)> {
        let threads = if let Self::Forest { threads } = self { threads } else { 1 };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
            (0..PASSES).try_fold((0.0, f64::INFINITY), |(_, fastest), _| {
                let (mut learner, start) = (self.build(dataset.schema().clone())?, Instant::now());
                let accuracy = evaluate(&mut learner, dataset.examples(), 0)?.overall.accuracy;
                Ok((accuracy, fastest.min(start.elapsed().as_secs_f64())))
            })
        })
    }
}

/// Lacks the tree's own `test_then_train`, which works on many rows at once.
struct SeparateCalls(HoeffdingTree);

impl OnlineClassifier for SeparateCalls {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        self.0.learn(example)
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        self.0.predict(row, probabilities)
    }
}

fn main() -> Result<()> {
    let [_, jar, elec] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: against-moa MOA_JAR ELEC2_CSV");
    };
    let folder = tempfile::tempdir()?;
    let arff = folder.path().join("stream.arff");
    println!("| Stream | Learner | Accuracy | MOA's | Thousand rows/s | MOA's | Ratio |");
    println!("|---|---|---|---|---|---|---|");

    fs::write(&arff, numeric_arff(&read(elec.as_ref())?)?)?;
    let forests = [1, rayon::current_num_threads()].map(|threads| Learner::Forest { threads });
    for learner in
        [Learner::Tree, Learner::SeparateCalls, Learner::AdaptiveTree].into_iter().chain(forests)
    {
        compare(jar, "Elec2", &arff, learner)?;
    }
    for (name, generator, rows) in STREAMS {
        let file = arff.display();
        moa(
            jar,
            &[
                "task",
                &format!("WriteStreamToARFFFile -s (generators.{generator}) -f ({file}) -m {rows}"),
            ],
        )?;
        compare(jar, name, &arff, Learner::Tree)?;
        compare(jar, name, &arff, Learner::SeparateCalls)?;
    }
    Ok(())
}

fn compare(jar: &str, stream: &str, arff: &Path, learner: Learner) -> Result<()> {
    let (dataset, (name, in_moa)) = (read(arff)?, learner.describe());
    let printed = moa(jar, &["time", &in_moa, &arff.to_string_lossy(), &PASSES.to_string()])?;
    let (their_accuracy, their_seconds) =
        printed.trim().split_once(' ').context(printed.clone())?;
    let (their_accuracy, their_seconds): (f64, f64) =
        (their_accuracy.parse()?, their_seconds.parse()?);
    let (accuracy, seconds) = learner.time(&dataset)?;
    let thousands = dataset.examples().len() as f64 / 1e3;
    println!(
        "| {stream} | {name} | {:.2} | {:.2} | {:.0} | {:.0} | {:.1} |",
        100.0 * accuracy,
        100.0 * their_accuracy,
        thousands / seconds,
        thousands / their_seconds,
        their_seconds / seconds,
    );
    Ok(())
}

fn moa(jar: &str, arguments: &[&str]) -> Result<String> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/Moa.java");
    let output = Command::new("java").args(["-cp", jar, source]).args(arguments).output()?;
    ensure!(output.status.success(), "MOA failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn read(path: &Path) -> Result<Dataset> {
    Ok(Dataset::read(File::open(path)?, &ColumnChoice::default())?)
}

/// For a dataset of numbers and two classes.
fn numeric_arff(dataset: &Dataset) -> Result<String> {
    let mut text = String::from("@relation stream\n");
    for feature in dataset.schema().features() {
        writeln!(text, "@attribute {} numeric", feature.name())?;
    }
    text += "@attribute class {0,1}\n@data\n";
    for example in dataset.examples() {
        example.row.iter().try_for_each(|value| write!(text, "{value},"))?;
        writeln!(text, "{}", example.class)?;
    }
    Ok(text)
}
