//! One release check that composes all six engines, on a real Kinto server.

mod page;
mod pairs;
mod suite;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::{Files, Outcome};
use coverage::Coverage;
use depsched::{Follow, Graph};
use hoeffding::prioritize::SqliteStore;
use idau::report::ReportConfig;
use idau::source::OpenApi;
use idau::{Change, CrudSource, Matrix, Rule};
use serde_json::json;
use testbed::Server;
use testgen_postman::{Case, Planner, Postman};
use trace_core::{Input, Reader, Recording};

/// Kinto's parts, and what each needs. A part serves the routes that have its name.
const COMPONENTS: [(&str, &str); 6] = [
    ("accounts", "storage"),
    ("buckets", "storage"),
    ("collections", "buckets"),
    ("records", "collections"),
    ("batch", "records"),
    ("buckets", "permissions"),
];
const USAGE: &[u8] = include_bytes!("../../usage-coverage/recordings/kinto.har.gz");
const TESTS: &[u8] = include_bytes!("../../usage-coverage/recordings/kinto-tests.har.gz");

/// Starts Kinto, tests what a change puts at risk, and exits with 1 if a test fails.
///
/// It needs `kinto` (PyPI) on PATH.
#[derive(Parser)]
struct Arguments {
    /// The changed component
    #[arg(long, default_value = "records")]
    component: String,
    /// The changed operation
    #[arg(long, default_value = "PATCH /buckets/{id}/collections/{id}/records/{id}")]
    operation: String,
    /// Seconds of tests to run
    #[arg(long, default_value_t = 60.0)]
    budget: f64,
    /// A line for Kinto's configuration, such as 'kinto.readonly = true'; repeatable
    #[arg(long, value_name = "LINE")]
    kinto_setting: Vec<String>,
    /// The folder for the reports and for the history of results
    #[arg(long, default_value = "out/gate")]
    out: PathBuf,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<Outcome> {
    // 1. depsched: which components does the change affect?
    let graph = Graph::from_needs(COMPONENTS);
    let impact = graph.impact([arguments.component.as_str()], Follow::All)?;
    let is_affected = |activity: &str| activity.split('/').any(|part| impact.get(part).is_some());

    // 2. idau: which ordered pairs of operations does it put at risk?
    let server = Server::kinto(&arguments.kinto_setting.join("\n"))?;
    let description =
        testbed::agent().get(format!("{}/v1/__api__", server.url)).call()?.into_body();
    let matrix = Matrix::from_sources([
        &OpenApi::read("Kinto's API", description.into_reader())? as &dyn CrudSource
    ])?;
    let at_risk = matrix.impact(&Change::tasks([&arguments.operation]), Rule::PUBLISHED)?;

    // 3. trace-core and coverage: which of those do users take, and no test does?
    let (usage, tests) = Reader::default()
        .read_with_tests([Input::bytes("usage", USAGE)], [Input::bytes("tests", TESTS)])?;
    let tested = pairs::exercised(&matrix, tests.variants(), tests.variants().variants());
    let pairs = pairs::weigh(&at_risk, usage.variants(), &tested);
    let coverage = Coverage::new(usage.variants(), tests.variants());
    let selection = coverage.select_with(&pairs::Exercising(&pairs));

    // 4. testgen-postman: tests from real sessions, and assembled ones for pairs that nobody takes.
    let context = usage.recordings(&usage.sample(500, 0))?;
    let old = tests.recordings(&tests.examples(0..tests.variants().variants().len()))?;
    let real = usage.recordings(&usage.examples(selection.variants.iter().copied()))?;
    let assembled: Vec<Recording> =
        pairs.iter().filter_map(|pair| pair.sequence(usage.variants())).collect();
    let groups = [("existing", &old), ("from usage", &real), ("assembled", &assembled)];
    let cases = groups.into_iter().flat_map(|(group, recordings)| {
        recordings.iter().map(move |recording| Case { recording, group: Some(group) })
    });
    let plan =
        Planner::default()
            .context(&context)
            .plan(cases.filter(|case| {
                case.recording.steps.iter().any(|step| is_affected(&step.activity))
            }))?;

    let (mut files, index) = (Files::without_inputs(), arguments.out.join("index.html"));
    files.add(&index, page::unfinished())?;
    files.add(arguments.out.join("collection.json"), Postman::default().collection(&plan))?;
    files.add(arguments.out.join("impact.html"), depsched::report::impact_page(&impact, &[]))?;
    files.add(
        arguments.out.join("cases.html"),
        idau::report::Report::new(&at_risk, Some(&tested), ReportConfig::default()).html(),
    )?;
    files.add(
        arguments.out.join("coverage.html"),
        coverage::Report::new(&coverage, &selection).html(),
    )?;
    files.commit()?;
    regkit_suite::Folder::open(arguments.out.join("suite"))?
        .update(plan.suite.clone(), true)?
        .write()?;

    // 5. hoeffding: which go first, within the budget?
    let mut history = SqliteStore::open(arguments.out.join("history.db"))?;
    let order = suite::order(&plan, &mut history, arguments.budget)?;

    // 6. depsched: run them, and remember the results.
    let run = suite::run(&plan, &order, &server.url, &arguments.out)?;
    suite::record(&run, &mut history)?;

    let mut files = Files::without_inputs();
    files.add(&index, page::index(&pairs, &plan, &order, &run))?;
    files.commit()?;
    let failed: Vec<&str> = plan
        .tests
        .iter()
        .filter(|test| run.task(&test.id).is_some_and(|task| !task.state.has_passed()))
        .map(|test| test.id.as_str())
        .collect();
    if arguments.json {
        common::print_json(
            &json!({"pairs": pairs.len(), "tests": plan.tests.len(), "ran": run.tasks.len(), "failed": failed}),
        )?;
    } else {
        let failures: String = failed.iter().map(|name| format!("FAILED {name}\n")).collect();
        common::print(format!(
            "{failures}{} at risk; {} of {} ran, and {} failed. See {}",
            common::counted(pairs.len(), "pair"),
            run.tasks.len(),
            common::counted(plan.tests.len(), "test"),
            failed.len(),
            index.display()
        ))?;
    }
    Ok(if failed.is_empty() { Outcome::Done } else { Outcome::Failed })
}
