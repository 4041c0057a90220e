//! Turns logs into sessions, variants, clusters and workflows.

mod findings;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use common::logs::{ClusterFlags, ClusterSettings, LogFlags, Setup, explain, inputs};
use common::{Files, Outcome};
use findings::Findings;
use trace_core::cluster::Clustering;
use trace_core::workflow::{Workflow, WorkflowConfig};
use trace_core::{Log, VariantSet};

/// Each file stays open until all are written, and a process may have few open.
const DRAWN_CLUSTERS: usize = 50;

/// Turns logs into sessions, and shows their variants, clusters and workflows.
#[derive(Parser)]
struct Arguments {
    /// Log files or folders, plain or compressed, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Write variants.json, and workflows as DOT and Mermaid, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The files are variants.json of earlier runs; add them up
    #[arg(long)]
    merge: bool,
    /// In workflows, hide paths that a smaller share of the sessions take
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    hide_below: f64,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: LogFlags,
    #[command(flatten)]
    clustering: ClusterFlags,
}

fn main() -> ExitCode {
    common::exit(run(Arguments::parse()))
}

fn run(arguments: Arguments) -> Result<Outcome> {
    let mut setup = Setup::new(arguments.reading)?;
    let clusterer = ClusterSettings::new(arguments.clustering, &mut setup)?;
    let mut files = setup.files(&arguments.logs);
    let read = || setup.reader().read(inputs(&arguments.logs)?).map_err(explain);
    let log = (!arguments.merge).then(read).transpose()?;
    let variants = match &log {
        Some(log) => {
            setup.save(log.settings(), &mut files)?;
            log.variants()
        }
        None => &VariantSet::merge(
            arguments.logs.iter().map(|path| load(path)).collect::<Result<Vec<_>>>()?,
        )?,
    };
    let clustering = clusterer.is_asked_for().then(|| clusterer.cluster(variants)).transpose()?;
    if let Some(out) = &arguments.out {
        let mut config = WorkflowConfig::default();
        config.hide_below = arguments.hide_below;
        stage(out, variants, clustering.as_ref(), &config, &mut files)?;
    }
    files.commit()?;

    let findings = Findings::new(variants, log.as_ref().map(Log::summary), clustering.as_ref());
    if arguments.json { common::print_json(&findings) } else { common::print(findings) }?;
    Ok(Outcome::Done)
}

fn load(path: &Path) -> Result<VariantSet> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

fn stage(
    out: &Path,
    variants: &VariantSet,
    clustering: Option<&Clustering>,
    config: &WorkflowConfig,
    files: &mut Files,
) -> Result<()> {
    files.add(out.join("variants.json"), serde_json::to_vec(variants)?)?;
    let whole = ("workflow".to_owned(), (0..variants.variants().len()).collect());
    let clusters =
        clustering.iter().flat_map(|clustering| (1..=DRAWN_CLUSTERS).zip(&clustering.clusters));
    for (name, members) in [whole].into_iter().chain(
        clusters.map(|(number, cluster)| (format!("cluster-{number}"), cluster.variants.clone())),
    ) {
        let workflow = Workflow::of_paths(variants, members, config);
        files.add(out.join(format!("{name}.dot")), workflow.dot())?;
        files.add(out.join(format!("{name}.mmd")), workflow.mermaid())?;
    }
    Ok(())
}
