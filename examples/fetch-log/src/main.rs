//! Copies a time range of an Elasticsearch or OpenSearch index to a log file.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};
use clap::Parser;
use common::{Files, Outcome, ProgressBar};
use trace_core::source::{Elasticsearch, Login};

/// Copies a time range of an Elasticsearch or OpenSearch index to a file of JSON lines.
///
/// Credentials come from the environment: CLUSTER_USER with CLUSTER_PASSWORD, or CLUSTER_API_KEY.
#[derive(Parser)]
struct Arguments {
    /// The cluster's address, with its scheme and port
    url: String,
    /// An index, alias or pattern
    index: String,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The earliest time
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// The first time that is too late
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// The field that holds the time
    #[arg(long, value_name = "FIELD", default_value = "@timestamp")]
    time: String,
    /// A further condition, in Lucene's syntax
    #[arg(long)]
    query: Option<String>,
    /// Fetch only this field; repeatable
    #[arg(long)]
    field: Vec<String>,
    /// Documents in each answer; lower it for large documents or a low `max_result_window`
    #[arg(long, value_name = "N", default_value_t = Elasticsearch::new("", "").page_size)]
    page_size: u32,
    /// Trust the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    common::exit(run(Arguments::parse()))
}

fn run(arguments: Arguments) -> Result<Outcome> {
    let variable = |name| std::env::var(name).ok();
    let basic = variable("CLUSTER_USER")
        .map(|user| Login::Basic(user, variable("CLUSTER_PASSWORD").unwrap_or_default()));
    let read = |path: &PathBuf| std::fs::read(path).with_context(|| path.display().to_string());
    let mut query = Elasticsearch::new(arguments.url, arguments.index);
    (query.from, query.until, query.time_field) = (arguments.from, arguments.until, arguments.time);
    (query.query, query.fields, query.page_size) =
        (arguments.query, arguments.field, arguments.page_size);
    query.login = variable("CLUSTER_API_KEY").map(Login::ApiKey).or(basic);
    query.trusted_certificates = arguments.ca.as_ref().map(read).transpose()?;

    let (bar, documents) = (ProgressBar::new("Fetching"), AtomicU64::new(0));
    let progress = |done, total| {
        documents.store(done, Relaxed);
        bar.update(done, total)
    };
    let mut files = Files::reading(&arguments.ca);
    files.add_with("log", &arguments.out, |out| Ok(query.export(out, progress)?))?;
    files.commit()?;
    drop(bar);

    let documents = documents.into_inner();
    if arguments.json {
        common::print_json(&serde_json::json!({"documents": documents}))?;
    } else {
        common::print(format!(
            "Wrote {} to {}",
            common::counted(documents, "document"),
            arguments.out.display()
        ))?;
    }
    Ok(Outcome::Done)
}
