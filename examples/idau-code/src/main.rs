//! Lists the pairs of writes and reads to test in JVM class files and jars.

mod across;
mod features;
mod input;
mod method;
mod report;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::{Files, Outcome};
use idau::Rule;
use idau::code::jvm::Loaded;

use input::Input;
use report::Report;

/// Lists the pairs of writes and reads to test in JVM class files and jars.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Jars, class files, or folders of them, analysed as one program
    #[arg(required = true, value_name = "JAR|CLASS")]
    inputs: Vec<PathBuf>,
    /// published, read-after-delete, or pairs such as CR,UR,DC
    #[arg(long, default_value = "published")]
    rule: Rule,
    /// Let no statement or method follow itself
    #[arg(long)]
    no_self_pairs: bool,
    /// Print one JSON object, with every case that was asked for
    #[arg(long)]
    json: bool,
    /// The most lines that the summary prints of each list
    #[arg(long, default_value_t = 20, value_name = "LINES")]
    top: usize,
    #[command(flatten)]
    input: Input,
    #[command(flatten, next_help_heading = "Within one method")]
    method: method::Options,
    #[command(flatten, next_help_heading = "Across methods")]
    across: across::Options,
    #[command(flatten, next_help_heading = "Graph metrics")]
    features: features::Options,
}

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    let Arguments { rule, no_self_pairs, .. } = *arguments;
    let rule = if no_self_pairs { rule.without_self_pairs() } else { rule };
    let loaded = arguments.input.load(&arguments.inputs)?;
    let mut report = Report::new(arguments.json, arguments.top);
    summarise(&loaded, rule, &mut report)?;
    let mut files = Files::reading(&arguments.inputs)
        .and_reading(&arguments.across.old)
        .and_reading(&arguments.features.defects);
    arguments.method.run(&loaded.program, rule, &mut report, &mut files)?;
    arguments.across.run(&loaded.program, &arguments.input, rule, &mut report, &mut files)?;
    arguments.features.run(&loaded.program, &mut report, &mut files)?;
    files.commit()?;
    report.print()?;
    // Freeing the statements one by one would only delay the exit.
    std::mem::forget(loaded);
    Ok(Outcome::Done)
}

fn summarise(loaded: &Loaded, rule: Rule, report: &mut Report) -> Result<()> {
    let mut counts = loaded.program.counts(rule);
    counts.classes += loaded.failed.len();
    report.merge(&counts)?;
    report.value("failed", loaded.failed.len())?;
    report.line(format!(
        "{}, {} with code, {}\n\
         {} of locals\n\
         {} within methods ({rule}); the published variant flags {}",
        common::counted(counts.classes, "class"),
        common::counted(counts.methods, "method"),
        common::counted(counts.statements, "statement"),
        common::counted(counts.local_pairs, "store-to-load pair"),
        common::counted(counts.cases, "case"),
        common::counted(counts.flagged_edges, "edge"),
    ));
    report.list_if_any("failures", "Classes that could not be read", &loaded.failed)?;
    report.list_if_any("too_complex", "Methods too complex to pair", &counts.too_complex)?;
    report.list_if_any(
        "nested_jars",
        "Jars inside the input; unpack them to include them",
        &loaded.nested_jars,
    )
}
