//! Counts a large log's sessions in parts on Slurm, and merges the parts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use common::Outcome;
use common::logs::{LogFlags, Setup, explain};
use depsched::Task;
use depsched::run::{RunConfig, Runner, Slurm};

use trace_core::{Input, Reader, VariantSet};

/// Counts a log's sessions in parts, as Slurm jobs, and merges the parts.
#[derive(Parser)]
struct Arguments {
    /// A log file or folder that every node can reach
    log: PathBuf,
    /// A folder that every node can reach, for variants.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many parts to make
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=500))]
    parts: u32,
    /// Run the parts here, rather than on Slurm
    #[arg(long)]
    local: bool,
    /// What each job runs: count this one part, with the settings in the folder
    #[arg(long, hide = true)]
    count: Option<u32>,
    #[command(flatten)]
    reading: LogFlags,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    common::exit(match arguments.count {
        Some(part) => count(&arguments, part),
        None => run(arguments),
    })
}

fn run(arguments: Arguments) -> Result<Outcome> {
    let setup = Setup::new(arguments.reading)?;
    // One survey, so that no part finds other routes.
    let settings = Reader::new(setup.settings.clone())
        .survey(&Input::paths([&arguments.log])?, &[])
        .map_err(explain)?;
    let out = std::path::absolute(&arguments.out)?;
    let mut files = setup.files([&arguments.log]);
    setup.save(&settings, &mut files)?;
    let settings = serde_json::to_vec(&settings)?;
    files.add(out.join("settings.json"), &settings)?;
    // The jobs get a folder of their own, where they can replace nobody's file.
    let shared = tempfile::Builder::new().prefix(".parts").tempdir_in(&out)?;
    fs::write(shared.path().join("settings.json"), settings)?;

    let (program, log, parts) =
        (std::env::current_exe()?, std::path::absolute(&arguments.log)?, arguments.parts);
    let task = |part: u32| {
        let command = format!(r#""$PROGRAM" "$LOG" --count {part} --parts {parts} --out "$OUT""#);
        let task = Task::new(format!("part-{part}")).running(command);
        task.with_env("PROGRAM", &program).with_env("LOG", &log).with_env("OUT", shared.path())
    };
    let mut config = RunConfig::default();
    config.fresh = true;
    config.workers = if arguments.local { config.workers } else { parts as usize };
    let runner = if arguments.local {
        Runner::new(config)
    } else {
        Runner::new(config).executor(Slurm::default())
    };
    let run = runner.run(&(0..parts).map(task).collect(), out.join("run"))?;
    ensure!(
        run.has_passed(),
        "a part could not be counted; its log is in {}",
        out.join("run").display()
    );

    let load =
        |part| anyhow::Ok(serde_json::from_slice(&fs::read(part_file(shared.path(), part))?)?);
    let merged = VariantSet::merge((0..parts).map(load).collect::<Result<Vec<VariantSet>>>()?)?;
    files.add(out.join("variants.json"), serde_json::to_vec(&merged)?)?;
    files.commit()?;
    common::print(format!(
        "{}: {} in {} and {}",
        common::counted(parts, "part"),
        common::counted(merged.events(), "event"),
        common::counted(merged.sessions(), "session"),
        common::counted(merged.variants().len(), "variant")
    ))?;
    Ok(Outcome::Done)
}

fn count(Arguments { log, out, parts, .. }: &Arguments, part: u32) -> Result<Outcome> {
    let settings = serde_json::from_slice(&fs::read(out.join("settings.json"))?)?;
    let log = Reader::new(settings).part(part, *parts).read(Input::paths([log])?)?;
    fs::write(part_file(out, part), serde_json::to_vec(log.variants())?)?;
    common::print(log.summary())?;
    Ok(Outcome::Done)
}

fn part_file(out: &Path, part: u32) -> PathBuf {
    out.join(format!("part-{part}.json"))
}
