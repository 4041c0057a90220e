//! Replays each history with priors that were fitted to the other histories alone.

mod priors;

use std::fs::File;
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use hoeffding::prioritize::metric;
use hoeffding::prioritize::results::{VerdictWords, read_runs};
use hoeffding::prioritize::{HistoryStore, MemoryStore, Ranker, Run, replay};

use self::priors::{fit, lessons, with_priors};

fn main() -> Result<()> {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    ensure!(paths.len() > 1, "usage: leave-one-out HISTORY.csv HISTORY.csv...");
    let mut histories = Vec::new();
    for path in &paths {
        let reports = read_runs(File::open(path)?, &VerdictWords::default())?;
        histories.push(Vec::from_iter(reports.chunks(1).map(Run::from_reports)));
    }
    let lessons =
        histories.chunks(1).map(|runs| lessons(runs, false)).collect::<Result<Vec<_>>>()?;

    println!("| History | APFD | Left out | Heuristic | APFDc | Left out | Heuristic |");
    for (left_out, (path, runs)) in paths.iter().zip(&histories).enumerate() {
        let others = lessons.iter().enumerate().filter(|&(history, _)| history != left_out);
        let priors = fit(&Vec::from_iter(others.flat_map(|(_, it)| it)), |_, weight| weight);
        let mut history = MemoryStore::default();
        runs.iter().try_for_each(|run| history.record(run).map(drop))?;
        let mut replay_with = |metrics| {
            replay(&mut history, &mut Ranker::new(metrics)?, 0.5, |_, _| ControlFlow::Continue(()))
        };
        let (usual, unseen) =
            (replay_with(metric::standard([]))?, replay_with(with_priors(&priors))?);
        let figures = [
            [&usual.by_position, &unseen.by_position, &usual.heuristic_by_position]
                .map(|it| it.quality.apfd),
            [&usual.by_time, &unseen.by_time, &usual.heuristic_by_time].map(|it| it.quality.apfdc),
        ];
        let figures = Vec::from_iter(figures.as_flattened().iter().map(|it| format!("{it:.4}")));
        println!("| {path} | {} |", figures.join(" | "));
    }
    Ok(())
}
