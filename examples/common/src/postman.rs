//! What the programs that write Postman collections share.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use coverage::ValueClass;
use regkit_openapi::Document;
use regkit_suite::{Folder, Update};
use testgen_postman::plan::{Plan, Summary};
use testgen_postman::{Case, Column, Config, Emitter, Example, Planner, Postman};
use testgen_postman::{merge_environment, merge_secrets};
use trace_core::cluster::Clustering;
use trace_core::{Input, Log, Reader, Recording, Settings};

use crate::logs::{Setup, explain};
use crate::server::read_values;
use crate::{Files, ProgressBar, Readers};

/// How many sessions are read in full beside those that become tests.
const SAMPLE: usize = 500;
const IDS_SHOWN: usize = 5;

/// Flags that win over the settings' `[postman]`.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "The generated tests")]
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
    /// Remove the tests in suite/ that are no longer generated, unless you edited them
    #[arg(long)]
    prune: bool,
}

impl SuiteFlags {
    /// The files that these flags read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.calibrate.iter()
    }

    fn earlier_secrets(&self) -> Result<regkit_suite::Values> {
        let has_contents =
            |path: &&PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        Ok(self
            .secrets
            .as_ref()
            .filter(has_contents)
            .map(|path| read_values(path))
            .transpose()?
            .unwrap_or_default())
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
    /// Whether each session stands for its variant.
    pub by_variant: bool,
    /// Gives each test its group.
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
    ) -> Result<Generated> {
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
            .by_variant(self.by_variant)
            .context(self.context)
            .donors(self.donors)
            .calibration(&calibration)
            .table(&columns);
        let examples = setup.openapi.as_ref().map(examples).transpose()?.unwrap_or_default();
        let mut plan = planner
            .examples(examples)
            .progress(|done, total| bar.update(done, total))
            .plan(cases)?;

        let secrets = flags.earlier_secrets()?;
        let update = plan.merge_with(&Folder::open(out.join("suite"))?, &secrets, flags.prune)?;
        files.add(out.join("decisions.md"), plan.explanation())?;
        Ok(Generated { update: Some(update), ..emit(&plan, flags, out, files)? })
    }
}

/// Adds the files for Postman again, from the suite in `out` as people left it.
pub fn emit_again(flags: &SuiteFlags, out: &Path, files: &mut Files) -> Result<Generated> {
    let suite = regkit_suite::Suite::read(out.join("suite"))?;
    // The secrets file has values that only the recordings can give, so it stays as it is.
    emit(&suite.into(), &SuiteFlags { secrets: None, ..flags.clone() }, out, files)
}

fn emit(plan: &Plan, flags: &SuiteFlags, out: &Path, files: &mut Files) -> Result<Generated> {
    let postman = Postman::default();
    let secrets = postman.secrets(plan);
    for (name, contents) in postman.emit(plan) {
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
    Ok(Generated {
        summary: plan.summary(),
        omissions: postman.omissions(plan),
        update: None,
        out: out.into(),
    })
}

/// Tests that are ready to be written. `Display` is the summary for a terminal.
#[derive(Debug)]
pub struct Generated {
    summary: Summary,
    omissions: Vec<String>,
    update: Option<Update>,
    out: PathBuf,
}

impl Generated {
    /// Writes the suite. Call it once the other files are in place.
    pub fn write(&self) -> Result<()> {
        Ok(self.update.iter().try_for_each(Update::write)?)
    }

    /// The keys for `--json`.
    pub fn json(&self) -> serde_json::Map<String, serde_json::Value> {
        let keys = [
            ("plan", serde_json::json!(self.summary)),
            ("automatic_share", self.summary.automatic_share().into()),
            ("suite", serde_json::json!(self.update.as_ref().map(|update| &update.changes))),
            ("omissions", self.omissions.clone().into()),
        ];
        keys.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }
}

impl fmt::Display for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}.", self.summary)?;
        if let Some(Update { changes, .. }) = &self.update {
            writeln!(f, "{}: {changes}.", self.out.join("suite").display())?;
            // On a first run, every test is new.
            let added =
                if changes.added.len() < self.summary.tests { &changes.added[..] } else { &[] };
            for (ids, what) in [
                (added, "added"),
                (&changes.changed, "changed"),
                (
                    &changes.outdated,
                    "edited, but now generated differently; delete the file to get that",
                ),
                (&changes.unused, "no longer used; --prune removes these"),
            ] {
                let more = if ids.len() > IDS_SHOWN { ", …" } else { "" };
                if !ids.is_empty() {
                    writeln!(f, "  {what}: {}{more}", ids[..ids.len().min(IDS_SHOWN)].join(", "))?;
                }
            }
        }
        self.omissions
            .iter()
            .take(IDS_SHOWN)
            .try_for_each(|omission| writeln!(f, "note: {omission}"))?;
        write!(f, "Start with {}.", self.out.join("todo.md").display())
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
