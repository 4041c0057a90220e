//! Splits a large log by session key, counts the parts on Slurm, and merges them.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use common::Outcome;
use common::logs::{LogFlags, Setup, explain};
use depsched::Task;
use depsched::run::{RunConfig, Runner, Slurm};
use serde_json::Value;
use trace_core::source::Format;
use trace_core::{Input, Reader, Settings, VariantSet};

/// Splits a log of JSON lines by its session field, counts the parts as Slurm jobs, and merges them.
#[derive(Parser)]
struct Arguments {
    /// The log; it may end in .gz
    log: PathBuf,
    /// A folder that every node can reach, for the parts and variants.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many parts to make
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=500))]
    parts: u16,
    /// Run the parts here, rather than on Slurm
    #[arg(long)]
    local: bool,
    /// What each job runs: count this one part, with the settings in the folder
    #[arg(long, hide = true)]
    count: bool,
    #[command(flatten)]
    reading: LogFlags,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    common::exit(if arguments.count {
        count(&arguments.log, &arguments.out)
    } else {
        run(arguments)
    })
}

fn run(arguments: Arguments) -> Result<Outcome> {
    // One survey of the whole log, so that no part finds other routes.
    let settings = Reader::new(Setup::new(arguments.reading)?.settings)
        .survey(&[Input::path(&arguments.log)?], &[])
        .map_err(explain)?;
    let out = std::path::absolute(&arguments.out)?;
    common::write_file(out.join("settings.json"), serde_json::to_vec(&settings)?)?;
    let parts = split(&arguments.log, &session_field(&settings)?, arguments.parts, &out)?;

    let program = std::env::current_exe()?;
    let task = |(number, part): (usize, &PathBuf)| {
        let mut task = Task::new(format!("part-{number}"))
            .running(r#""$PROGRAM" "$PART" --count --out "$OUT""#);
        task.env = [("PROGRAM", &program), ("PART", part), ("OUT", &out)]
            .map(|(name, path)| (name.into(), path.display().to_string()))
            .into();
        task
    };
    let mut config = RunConfig::default();
    config.fresh = true;
    config.workers = if arguments.local { config.workers } else { parts.len() };
    let runner = if arguments.local {
        Runner::new(config)
    } else {
        Runner::new(config).executor(Slurm::default())
    };
    let run = runner.run(&parts.iter().enumerate().map(task).collect(), out.join("run"))?;
    ensure!(
        run.has_passed(),
        "a part could not be counted; its log is in {}",
        out.join("run").display()
    );

    let load = |part: &PathBuf| {
        anyhow::Ok(serde_json::from_slice(&fs::read(part.with_extension("variants"))?)?)
    };
    let merged = VariantSet::merge(parts.iter().map(load).collect::<Result<Vec<VariantSet>>>()?)?;
    common::write_file(out.join("variants.json"), serde_json::to_vec(&merged)?)?;
    // The parts hold whatever the log does, credentials included.
    parts.iter().try_for_each(fs::remove_file)?;
    common::print(format!(
        "{} parts: {} events in {} sessions and {} variants",
        parts.len(),
        merged.events(),
        merged.sessions(),
        merged.variants().len()
    ))?;
    Ok(Outcome::Done)
}

fn count(part: &Path, out: &Path) -> Result<Outcome> {
    let settings = serde_json::from_slice(&fs::read(out.join("settings.json"))?)?;
    let log = Reader::new(settings).read([Input::path(part)?])?;
    common::write_file(part.with_extension("variants"), serde_json::to_vec(log.variants())?)?;
    Ok(Outcome::Done)
}

/// Splitting by one field keeps sessions whole only if nothing else joins them.
fn session_field(settings: &Settings) -> Result<String> {
    match (&settings.source.format, &settings.session.keys[..], &settings.session.fallback) {
        (Some(Format::JsonLines), [key], None) if !key.to_string().contains([':', ' ']) => {
            Ok(key.to_string())
        }
        _ => bail!("this example splits JSON lines by one field; name it with --session"),
    }
}

/// Writes each line that has the field to the part that its hash picks. Returns the parts that got any.
fn split(log: &Path, field: &str, parts: u16, out: &Path) -> Result<Vec<PathBuf>> {
    let paths: Vec<PathBuf> =
        (0..parts).map(|part| out.join(format!("part-{part}.jsonl"))).collect();
    let mut files: Vec<Option<BufWriter<File>>> = paths.iter().map(|_| None).collect();
    for line in BufReader::new(common::open(log)?).split(b'\n') {
        let line = line?;
        let record: Value =
            serde_json::from_str(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}'))
                .unwrap_or_default();
        let Some(key) = record
            .get(field)
            .or_else(|| field.split('.').try_fold(&record, |inner, key| inner.get(key)))
        else {
            continue;
        };
        let text = key.as_str().map_or_else(|| key.to_string(), |text| text.trim().into());
        let part = (BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
            % u64::from(parts)) as usize;
        let file = match &mut files[part] {
            Some(file) => file,
            empty => empty.insert(BufWriter::new(File::create(&paths[part])?)),
        };
        file.write_all(&line).and_then(|()| file.write_all(b"\n"))?;
    }
    files.iter_mut().flatten().try_for_each(Write::flush)?;
    Ok(paths.into_iter().zip(files).filter_map(|(path, file)| file.map(|_| path)).collect())
}
