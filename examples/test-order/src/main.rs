//! Orders tests by their chance of failing, and learns from every run.

mod code;
mod git;
mod input;
mod judge;
mod outputs;
mod rank;
mod record;
mod replay;

use std::fmt::Display;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use common::Outcome;
use hoeffding::prioritize::Objective;
use serde::Serialize;

/// Orders tests by their chance of failing, and learns from every run.
#[derive(Debug, Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Add one run's reports to a history
    Record(record::Record),
    /// Add a table of past runs to a history
    Import(record::Import),
    /// Order and select today's tests
    Rank(Box<rank::Rank>),
    /// Measure what ordering would have saved on a past history
    Replay(replay::Replay),
    /// Rank and learn over JSON lines on standard input, for an outside benchmark
    Judge {
        #[arg(long, value_enum, default_value = "position")]
        objective: Aim,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Aim {
    /// Failures after the fewest tests
    Position,
    /// Failures after the least time
    Time,
}

impl From<Aim> for Objective {
    fn from(aim: Aim) -> Self {
        match aim {
            Aim::Position => Self::Position,
            Aim::Time => Self::Time,
        }
    }
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let outcome = match command {
        Command::Record(record) => show(record.run(), json),
        Command::Import(import) => show(import.run(), json),
        Command::Rank(rank) => show(rank.run(), json),
        Command::Replay(replay) => show(replay.run(), json),
        Command::Judge { objective } => judge::serve(objective.into()),
    };
    common::exit(outcome.map(|()| Outcome::Done))
}

fn show(summary: Result<impl Display + Serialize>, json: bool) -> Result<()> {
    Ok(if json { common::print_json(&summary?) } else { common::print(summary?) }?)
}

/// A duration in the unit that suits it.
fn spell_seconds(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", 1e3 * seconds),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
