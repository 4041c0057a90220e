//! Fits the priors of the change's signals, and replays each project with priors from the others.
//!
//! A folder holds either `runs.csv.gz` (run, test, failed, seconds), `changes.csv.gz` (run, path) and
//! perhaps `coverage.csv.gz` (from_run, test, path, lines), or the histories of `real_bugs.py`.
//! Folders whose names end alike, as `seeded-click` and `plain-click` do, are left out together.

mod priors;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hoeffding::prioritize::metric;
use hoeffding::prioritize::results::{Coverage, VerdictWords, read_runs};
use hoeffding::prioritize::{
    CodeFacts, HistoryStore, Objective, Ranker, Run, Scorer, SqliteStore, Verdict,
};

use self::priors::{Lesson, fit, lessons, with_priors};

/// The first and the last signal that is fitted. The others keep their priors.
const FITTED: [&str; 2] = ["share of the new failures", "shared code"];
/// A simple order sorts by one of these columns or by none, and then by a failure rate.
const SIMPLE_COLUMNS: [&str; 5] = [
    "",
    "test changed",
    "name like a changed file",
    "changed files covered",
    "changed functions covered",
];
const DECAYS: [f64; 3] = [0.8, 0.1, 0.02];

struct Project {
    name: String,
    histories: Vec<Vec<Run>>,
    lessons: Vec<Lesson>,
}

fn main() -> Result<()> {
    let folders: Vec<_> = std::env::args().skip(1).collect();
    ensure!(folders.len() > 1, "usage: fit-priors FOLDER FOLDER...");
    let projects = folders
        .iter()
        .map(|it| read(it.as_ref()).context(it.clone()))
        .collect::<Result<Vec<_>>>()?;
    let signals = Ranker::new(metric::standard([]))?.signals().to_vec();
    let place = |name| signals.iter().position(|signal| signal.name == name).context(name);
    let fitted = place(FITTED[0])?..=place(FITTED[1])?;
    let usual: Vec<f64> = signals.iter().map(|signal| signal.prior).collect();
    let fit_without = |left_out: &str| {
        let others =
            projects.iter().filter(|it| it.name.rsplit('-').next() != left_out.rsplit('-').next());
        // None of these signals makes a test safer.
        let bound = |signal, value: f64| match usual.get(signal) {
            Some(_) if fitted.contains(&signal) => value.max(0.0),
            usual => usual.copied().unwrap_or(value),
        };
        fit(&Vec::from_iter(others.flat_map(|it| &it.lessons)), bound)
    };
    let priors = fit_without("");
    fitted.clone().for_each(|it| println!("{}: {:.2}", signals[it].name, priors[it]));

    println!(
        "\n| Project | APFD on new failures | Left out | Best simple order | Median first failure, left out |"
    );
    for project in &projects {
        let (with_usual, _) = replay(project, &usual)?;
        let (left_out, first) = replay(project, &fit_without(&project.name))?;
        let simple = best_simple_order(project);
        println!("| {} | {with_usual:.3} | {left_out:.3} | {simple:.3} | {first} |", project.name);
    }
    Ok(())
}

/// Visits each run but the first with a scorer, if it has a new failure.
fn each_run(
    runs: &[Run],
    mut visit: impl FnMut(&Run, Option<Scorer<'_>>) -> Result<()>,
) -> Result<()> {
    let mut failing = HashMap::<&str, bool>::new();
    for (number, run) in (0..).zip(runs) {
        let was_failing = |id: &str| failing.get(id) == Some(&true);
        let is_new =
            run.executed().any(|it| it.verdict == Verdict::Failed && !was_failing(&it.test.id));
        let scorer = Scorer::new(run, 1.0, number).filter(|_| number > 0 && is_new);
        visit(run, scorer.map(|scorer| scorer.already_failing(was_failing)))?;
        failing.extend(run.executed().map(|it| (&*it.test.id, it.verdict == Verdict::Failed)));
    }
    Ok(())
}

/// The mean APFD on new failures, and the median place of the first test that never failed before.
fn replay(project: &Project, priors: &[f64]) -> Result<(f64, usize)> {
    let (mut apfds, mut firsts) = (Vec::new(), Vec::new());
    for runs in &project.histories {
        let (mut ranker, mut has_failed) = (Ranker::new(with_priors(priors))?, HashSet::new());
        each_run(runs, |run, scorer| {
            let is_first: Vec<bool> = run
                .executed()
                .map(|it| it.verdict == Verdict::Failed && has_failed.insert(it.test.id.clone()))
                .collect();
            if let Some(scorer) = scorer {
                let scores =
                    ranker.scores(run.executed().map(|it| &it.test), Objective::Position)?;
                apfds.extend(scorer.quality(&scores).apfd_new);
                let best =
                    scores.iter().zip(is_first).filter(|it| it.1).map(|it| *it.0).reduce(f64::max);
                firsts
                    .extend(best.map(|best| scores.iter().filter(|&&score| score >= best).count()));
            }
            Ok(ranker.learn(run)?)
        })?;
    }
    firsts.sort_unstable();
    Ok((mean(&apfds), firsts.get(firsts.len() / 2).copied().unwrap_or(0)))
}

/// Chosen with hindsight.
fn best_simple_order(project: &Project) -> f64 {
    let of_order = |column: &str, decay: f64| {
        let mut apfds = Vec::new();
        for runs in &project.histories {
            let mut rates = HashMap::<String, f64>::new();
            let _ = each_run(runs, |run, scorer| {
                let scores = run.executed().map(|it| {
                    let rate = rates.get(&it.test.id).unwrap_or(&1.0);
                    1e3 * it.test.columns.get(column).unwrap_or(&0.0) + rate
                });
                apfds.extend(scorer.and_then(|it| it.quality(&Vec::from_iter(scores)).apfd_new));
                for result in run.executed() {
                    let rate = rates.entry(result.test.id.clone()).or_default();
                    *rate += decay * (f64::from(result.verdict == Verdict::Failed) - *rate);
                }
                Ok(())
            });
        }
        mean(&apfds)
    };
    SIMPLE_COLUMNS
        .iter()
        .flat_map(|column| DECAYS.map(|it| of_order(column, it)))
        .fold(0.0, f64::max)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn read(folder: &Path) -> Result<Project> {
    let mut histories = Vec::new();
    if folder.join("runs.csv.gz").exists() {
        histories.push(read_tables(folder)?);
    }
    let mut paths = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|it| it == "db")) {
        let mut history = SqliteStore::open(path)?;
        let runs = (0..history.count()?).filter_map(|it| history.run(it).transpose());
        histories.push(runs.collect::<Result<_, _>>()?);
    }
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Project { name, lessons: lessons(&histories, true)?, histories })
}

fn read_tables(folder: &Path) -> Result<Vec<Run>> {
    let rows = |name: &str| -> Result<BTreeMap<String, Vec<csv::StringRecord>>> {
        let (mut by_run, path) = (BTreeMap::<_, Vec<_>>::new(), folder.join(name));
        if path.exists() {
            for row in csv::Reader::from_reader(common::open(&path)?).into_records() {
                let row = row?;
                by_run.entry(row[0].to_owned()).or_default().push(row);
            }
        }
        Ok(by_run)
    };
    let (changes, coverage) = (rows("changes.csv.gz")?, rows("coverage.csv.gz")?);
    let (mut facts, mut runs) = (CodeFacts::default(), Vec::new());
    for report in read_runs(common::open(&folder.join("runs.csv.gz"))?, &VerdictWords::default())? {
        if let Some(rows) = coverage.get(&report.stamp) {
            facts = CodeFacts::default();
            for row in rows {
                facts.add_coverage(
                    &row[1],
                    &Coverage::of_line_counts([(row[2].into(), row[3].parse()?)]),
                );
            }
        }
        facts.set_changes(changes.get(&report.stamp).into_iter().flatten().map(|row| &row[1]));
        let mut run = Run::from_reports(&[report]);
        let mut tests: Vec<_> = run.results().iter().map(|result| result.test.clone()).collect();
        facts.describe(&mut tests);
        run.describe(&tests);
        runs.push(run);
    }
    Ok(runs)
}
