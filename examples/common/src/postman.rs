//! What the programs that write Postman collections share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use coverage::ValueClass;
use regkit_openapi::Document;
use testgen_postman::plan::Summary;
use testgen_postman::{Case, Column, Config, Emitter, Example, Planner, Postman};
use testgen_postman::{merge_environment, merge_secrets};
use trace_core::cluster::Clustering;
use trace_core::{Input, Log, Reader, Recording, Settings};

use crate::logs::{Setup, explain};
use crate::{Files, ProgressBar, Readers};

/// How many sessions are read in full beside those that become tests.
const SAMPLE: usize = 500;

/// Flags that win over the settings' `[postman]`.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "The Postman collection")]
pub struct SuiteFlags {
    /// Also write the environment with the recorded credentials and private values, readable only by you
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// The server under test may be damaged: let tests change and delete things by their recorded ids
    #[arg(long)]
    disposable: bool,
    /// newman's JSON report of a run of this collection; what stayed the same is pinned
    #[arg(long, value_name = "REPORT")]
    calibrate: Option<PathBuf>,
    /// Add a test that table.json drives with one value of each kind that users send
    #[arg(long)]
    table: bool,
    /// Check only the status of each response
    #[arg(long)]
    status_only: bool,
    /// Do not add the steps by which another session created what a session uses
    #[arg(long)]
    no_set_up: bool,
}

impl SuiteFlags {
    /// The files that these flags read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.calibrate.iter()
    }
}

/// A bounded, seeded sample of a log's sessions, in full.
pub fn sample(log: &Log) -> Result<Vec<Recording>> {
    Ok(log.recordings(&log.sample(SAMPLE, 0))?)
}

/// What a collection is made from.
#[derive(Debug)]
pub struct Suite<'a> {
    /// The sessions that become tests, each with its variant's place.
    pub sessions: Vec<(&'a Recording, usize)>,
    /// Gives each test its folder.
    pub clustering: &'a Clustering,
    /// A sample of the usage.
    pub context: &'a [Recording],
    /// A sample of the test log.
    pub donors: &'a [Recording],
    /// The classes of values in the sample.
    pub classes: &'a [ValueClass],
}

impl Suite<'_> {
    /// Plans the tests, and adds their files.
    pub fn stage(
        &self,
        flags: &SuiteFlags,
        setup: &Setup,
        out: &Path,
        files: &mut Files,
    ) -> Result<Summary> {
        let mut config: Config = setup.section("postman")?;
        config.status_only |= flags.status_only;
        config.disposable |= flags.disposable;
        config.public.extend(setup.openapi.iter().flat_map(Document::listed_values));
        config.set_up &= !flags.no_set_up;
        let calibration = flags.calibrate.as_deref().map(runs).transpose()?.unwrap_or_default();
        let columns = if flags.table { columns(self.classes) } else { Vec::new() };
        let groups: BTreeMap<usize, &str> = self
            .clustering
            .clusters
            .iter()
            .flat_map(|cluster| {
                cluster.variants.iter().map(|&variant| (variant, cluster.name.as_str()))
            })
            .collect();
        let cases = self
            .sessions
            .iter()
            .map(|&(recording, variant)| Case { recording, group: groups.get(&variant).copied() });

        let bar = ProgressBar::new("Planning");
        let planner = Planner::new(config)
            .context(self.context)
            .donors(self.donors)
            .calibration(&calibration)
            .table(&columns);
        let examples = setup.openapi.as_ref().map(examples).transpose()?.unwrap_or_default();
        let plan = planner
            .examples(examples)
            .progress(|done, total| bar.update(done, total))
            .plan(cases)?;

        let postman = Postman::default();
        let secrets = postman.secrets(&plan);
        for (name, contents) in postman.emit(&plan) {
            if name == "environment.json" {
                files.add_merged(&name, out.join(&name), Readers::Anyone, |earlier| {
                    Ok(merge_environment(&contents, &secrets, earlier)?)
                })?;
            } else {
                files.add(out.join(name), contents)?;
            }
        }
        if let Some(path) = &flags.secrets {
            files.add_merged("secrets", path, Readers::Owner, |earlier| {
                Ok(merge_secrets(&secrets, earlier)?)
            })?;
        }
        Ok(plan.summary())
    }
}

fn runs(report: &Path) -> Result<Vec<Recording>> {
    let mut settings = Settings::default();
    settings.filter.keep_noise = true;
    let log = Reader::new(settings).read([Input::path(report)?]).map_err(explain)?;
    Ok(log.recordings(&log.sample(usize::MAX, 0))?)
}

/// The parameters for which the server accepted more than one kind of value.
fn columns(classes: &[ValueClass]) -> Vec<Column> {
    let column = |classes: &[ValueClass]| {
        let accepted = classes.iter().filter(|class| class.accepted && class.class != "null");
        let values = accepted.filter_map(|class| class.representative.clone()).collect();
        Column {
            activity: classes[0].activity.clone(),
            parameter: classes[0].parameter.clone(),
            values,
        }
    };
    let parameters =
        classes.chunk_by(|a, b| (&a.activity, &a.parameter) == (&b.activity, &b.parameter));
    parameters.map(column).filter(|column| column.values.len() > 1).collect()
}

fn examples(document: &Document) -> Result<Vec<Example>> {
    let text =
        |body: Option<serde_json::Value>| body.map(|body| body.to_string()).unwrap_or_default();
    let examples = document.operations()?.into_iter().filter_map(|operation| {
        let (status, response) = document.response_example(&operation).unzip();
        let request = document.request_example(&operation);
        // A body that the document demands, but shows no JSON for, is left to a person.
        (request.is_some() || operation.spec.get("requestBody").is_none()).then(|| Example {
            operation: operation.name(),
            request: text(request),
            status,
            response: text(response.flatten()),
        })
    });
    Ok(examples.collect())
}
