//! Runs a suite of HTTP tests against a server.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use common::server::{ServerFlags, read_values};
use common::{Files, ProgressBar, Readers, counted};
use regkit_results::{TestCase, Verdict};
use regkit_suite::{Outcome, Runner, Suite, Test};
use serde_json::json;
use wildmatch::WildMatch;

/// Runs a suite of HTTP tests against a server, and exits with 1 if one fails.
#[derive(Parser)]
struct Arguments {
    /// The suite's folder, such as out/suite
    suite: PathBuf,
    /// Run only these: an id, a pattern such as 'delete-*', a group or a variant's id
    #[arg(value_name = "TEST")]
    patterns: Vec<String>,
    /// The server under test, with its base path if it has one. Nothing is sent without it
    #[arg(long, value_name = "URL", required_unless_present = "list")]
    base_url: Option<String>,
    /// A Postman environment with the variables' values; repeatable, and later ones win
    #[arg(long, value_name = "FILE")]
    secrets: Vec<PathBuf>,
    /// How many tests run at a time
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    #[command(flatten)]
    server: ServerFlags,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write every request as a test log for usage-coverage, readable only by you
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Check the files and list the tests, without running them
    #[arg(long)]
    list: bool,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    common::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<common::Outcome> {
    let suite = Suite::read(&arguments.suite)?;
    ensure!(
        !suite.tests.is_empty(),
        "{} has no test; give the folder that holds the .toml files, such as out/suite",
        arguments.suite.display()
    );
    let (tests, set_aside) = select(&suite, &arguments.patterns)?;
    let Some(base_url) = arguments.base_url.as_deref().filter(|_| !arguments.list) else {
        let ids = Vec::from_iter(tests.iter().map(|test| &*test.id));
        if arguments.json {
            common::print_json(
                &json!({"tests": Vec::from_iter(ids.iter().map(|id| json!({"id": id})))}),
            )?;
        } else {
            common::print(ids.join("\n"))?;
        }
        return Ok(common::Outcome::Done);
    };
    ensure!(!tests.is_empty(), "every test is set aside; name one by its id to run it");

    let mut runner = Runner::new(&suite, base_url)?.keep_messages(arguments.log.is_some());
    for path in &arguments.secrets {
        runner = runner.values(&read_values(path)?);
    }
    let given = arguments.server.values();
    if let Some((name, _)) = given
        .iter()
        .find(|(name, _)| !name.contains('.') && suite.variables.iter().all(|it| it.name != *name))
    {
        bail!("the suite has no variable `{name}`; see its suite.toml");
    }
    let clients =
        (0..arguments.jobs.get().min(tests.len())).map(|_| arguments.server.client(base_url));
    let clients = clients.collect::<Result<Vec<_>>>()?;
    let (started, bar) = (Instant::now(), ProgressBar::new("Testing"));
    let outcomes =
        runner.values(&given).run_all(&tests, clients, |done, total| bar.update(done, total));
    let seconds = started.elapsed().as_secs_f64();
    drop(bar);

    if arguments.json {
        let entry = |outcome: &Outcome| {
            json!({"id": outcome.id, "passed": outcome.passed(), "seconds": outcome.seconds,
                "steps": outcome.steps, "failure": outcome.failure})
        };
        let set_aside = Vec::from_iter(set_aside.iter().map(|test| &test.id));
        common::print_json(
            &json!({"tests": Vec::from_iter(outcomes.iter().map(entry)), "set_aside": set_aside}),
        )?;
    } else {
        common::print(summary(&outcomes, set_aside.len(), seconds))?;
    }
    write_files(arguments, &outcomes, &set_aside).context("the tests ran, but")?;
    Ok(if outcomes.iter().all(Outcome::passed) {
        common::Outcome::Done
    } else {
        common::Outcome::Failed
    })
}

/// The tests to run, and those that are chosen but set aside.
fn select<'s>(suite: &'s Suite, patterns: &[String]) -> Result<(Vec<&'s Test>, Vec<&'s Test>)> {
    let fits = |test: &Test, pattern: &String| {
        WildMatch::new(pattern).matches(&test.id)
            || [&test.group, &test.variant].iter().any(|it| it.as_ref() == Some(pattern))
    };
    if let Some(idle) =
        patterns.iter().find(|pattern| !suite.tests.iter().any(|test| fits(test, pattern)))
    {
        bail!("no test fits {idle:?}; --list shows them all, and `*` stands for any text");
    }
    let chosen = suite
        .tests
        .iter()
        .filter(|test| patterns.is_empty() || patterns.iter().any(|it| fits(test, it)));
    Ok(chosen.partition(|test| test.set_aside.is_none() || patterns.contains(&test.id)))
}

/// Tests that fail for one cause are listed under the first of them.
fn summary(outcomes: &[Outcome], set_aside: usize, seconds: f64) -> String {
    let mut causes: Vec<(_, Vec<&Outcome>)> = Vec::new();
    for (outcome, failure) in outcomes.iter().filter_map(|it| Some((it, it.failure.as_ref()?))) {
        match causes.iter_mut().find(|(first, _): &&mut (&regkit_suite::Failure, _)| {
            (&first.name, &first.cause) == (&failure.name, &failure.cause)
        }) {
            Some((_, alike)) => alike.push(outcome),
            None => causes.push((failure, vec![outcome])),
        }
    }
    let mut text = String::new();
    for (failure, alike) in &causes {
        text +=
            &format!("FAILED {}\n  {}\n", alike[0].id, failure.to_string().replace('\n', "\n  "));
        if alike.len() > 1 {
            let others = Vec::from_iter(alike[1..].iter().take(3).map(|it| &*it.id)).join(", ");
            let more = if alike.len() > 4 { ", …" } else { "" };
            text += &format!(
                "  the same in {}: {others}{more}\n",
                counted(alike.len() - 1, "other test")
            );
        }
        text.push('\n');
    }
    let passed = outcomes.iter().filter(|outcome| outcome.passed()).count();
    let requests =
        counted(outcomes.iter().map(|outcome| outcome.steps.len()).sum::<usize>(), "request");
    let set_aside = if set_aside > 0 { format!(", {set_aside} set aside") } else { String::new() };
    text + &format!(
        "{passed} passed, {} failed{set_aside}; {requests} in {seconds:.1} s",
        outcomes.len() - passed
    )
}

fn write_files(arguments: &Arguments, outcomes: &[Outcome], set_aside: &[&Test]) -> Result<()> {
    let mut files = Files::reading(
        [&arguments.suite].into_iter().chain(&arguments.secrets).chain(arguments.server.inputs()),
    );
    if let Some(path) = &arguments.junit {
        let ran = outcomes.iter().map(|outcome| {
            let mut case = TestCase::new("", &outcome.id, Verdict::Passed);
            case.seconds = Some(outcome.seconds);
            if let Some(failure) = &outcome.failure {
                (case.verdict, case.message, case.detail) =
                    (Verdict::Failed, failure.cause.to_string(), failure.to_string());
            }
            case
        });
        let skipped = set_aside.iter().map(|test| {
            let mut case = TestCase::new("", &test.id, Verdict::Skipped);
            case.message = test.set_aside.clone().unwrap_or_default();
            case
        });
        let cases = Vec::from_iter(ran.chain(skipped));
        files.add_with("JUnit report", path, |out| {
            Ok(regkit_results::write_junit(out, "suite", &cases)?)
        })?;
    }
    if let Some(path) = &arguments.log {
        files.add_for(Readers::Owner, "test log", path, |out| {
            Ok(outcomes.iter().try_for_each(|it| it.write_log(out))?)
        })?;
    }
    files.commit()
}
