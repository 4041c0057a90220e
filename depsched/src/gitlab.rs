//! Tasks as a GitLab CI pipeline, for teams whose CI server runs the jobs.
//!
//! ```
//! use depsched::{Task, Tasks, gitlab};
//!
//! let tasks = Tasks::from_iter([
//!     Task::new("build").running("make"),
//!     Task::new("test").running("make check").after(["build"]),
//! ]);
//! let yaml = gitlab::pipeline(&tasks, &gitlab::Settings::default())?;
//! assert!(yaml.contains("make check"));
//! # Ok::<(), depsched::plan::PlanError>(())
//! ```

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::digraph::sorted;
use crate::names;
use crate::plan::{PlanError, Problem};
use crate::shell::{lack_commands, preamble, quote, strict};
use crate::task::{Baseline, Label, Reports, Task, Tasks};

const MOST_NEEDS: usize = 50;
const MOST_RETRIES: u32 = 2;
/// The variable that names a file made just before a job's command.
const START: &str = "DEPSCHED_START";
/// Words that mean something else at the top of a pipeline, or to YAML.
const RESERVED: [&str; 18] = [
    "after_script",
    "before_script",
    "cache",
    "default",
    "false",
    "image",
    "include",
    "nil",
    "null",
    "pages",
    "services",
    "spec",
    "stages",
    "true",
    "type",
    "types",
    "variables",
    "workflow",
];

/// What a pipeline needs besides its tasks.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Where the repository is checked out here. Paths in it become relative to `$CI_PROJECT_DIR`.
    pub repository: Option<PathBuf>,
    /// Files and folders that each job hands to those that need it, relative to the repository.
    pub artifacts: Vec<String>,
    /// The container image of every job.
    pub image: Option<String>,
    /// The tags that choose a runner.
    pub tags: Vec<String>,
    /// The command that checks a baseline in a job. It takes the arguments of the default.
    pub compare: String,
    /// The command that checks a job's reports. It takes the arguments of the default.
    pub judge: String,
}

impl Default for Settings {
    fn default() -> Self {
        let (compare, judge) = ("impact-run compare".into(), "impact-run judge".into());
        Self {
            repository: None,
            artifacts: Vec::new(),
            image: None,
            tags: Vec::new(),
            compare,
            judge,
        }
    }
}

/// Writes the pipeline in the JSON subset of YAML, where no name can be mistaken for syntax.
///
/// A name that GitLab would refuse is shortened and given a hash. A task with more than 50 needs
/// waits for them through extra jobs. A resource of capacity 1 becomes a resource group; other
/// capacities are left to the runners.
///
/// # Errors
///
/// If the tasks are not valid, or if there are some and none has a command.
pub fn pipeline(tasks: &Tasks, settings: &Settings) -> Result<String, PlanError> {
    Problem::new(tasks, 1)?;
    if lack_commands(tasks) {
        return Err(PlanError::NoCommands);
    }
    let mut jobs = BTreeMap::new();
    for task in &tasks.tasks {
        let name = job_name(&task.id);
        let mut needs = sorted(task.needs.iter().map(|need| job_name(need)));
        while needs.len() > MOST_NEEDS {
            // A colon keeps these apart from the names of tasks.
            let gatherer = format!("{name}:needs-{}", jobs.len());
            jobs.insert(
                gatherer.clone(),
                settings.job(&Task::default(), needs.drain(..MOST_NEEDS)),
            );
            needs.push(gatherer);
        }
        let mut job = settings.job(task, needs.into_iter());
        let is_exclusive =
            |&(name, &amount): &(&String, &u32)| amount > 0 && tasks.capacity[name] == 1;
        if let Some((resource, _)) = task.uses.iter().find(is_exclusive) {
            job["resource_group"] = json!(names::distinct(resource).replace('+', "_"));
        }
        jobs.insert(name, job);
    }
    if !tasks.untested.is_empty() {
        jobs.insert("report:untested".into(), settings.untested_job(&tasks.untested));
    }
    if jobs.is_empty() {
        jobs.insert("nothing-to-test".into(), settings.job(&Task::default(), [].into_iter()));
    }
    Ok(for_yaml(&format!("{:#}\n", Value::from_iter(jobs))))
}

/// JSON allows these raw, but YAML refuses them or takes them for line breaks.
fn for_yaml(json: &str) -> String {
    let mut yaml = String::with_capacity(json.len());
    for letter in json.chars() {
        match letter {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                yaml += &format!("\\u{:04x}", u32::from(letter));
            }
            _ => yaml.push(letter),
        }
    }
    yaml
}

fn job_name(id: &str) -> String {
    let is_plain = id.split('/').all(|part| names::distinct(part) == part);
    let fits = id.len() <= 100 && !RESERVED.contains(&id);
    if is_plain && fits { id.into() } else { names::hashed(id) }
}

impl Settings {
    fn job(&self, task: &Task, needs: impl Iterator<Item = String>) -> Value {
        let mut script = preamble(task, |value| self.word(value));
        let judgement = self.judgement(task);
        if let Some(command) = &task.command {
            // What the checkout or an earlier job has left must not pass for this job's work.
            script.extend(task.baselines.iter().map(|baseline| {
                let output = self.word(&baseline.output.to_string_lossy());
                format!("if [ -f {output} ]; then mv -f -- {output} {output}.previous; fi")
            }));
            script.extend(judgement.iter().map(|_| format!("{START}=$(mktemp)")));
            script.push(format!("/bin/sh -c {}", quote(&strict(command))));
        }
        script.extend(task.baselines.iter().map(|baseline| self.comparison(baseline)));
        script.extend(judgement);
        if script.is_empty() {
            script.push("true".into());
        }
        let mut job = json!({"needs": needs.collect::<Vec<_>>(), "script": script});

        let folder = task.folder.as_deref().unwrap_or(Path::new(""));
        let reports = task.reports.tests.iter().map(|pattern| folder.join(pattern));
        let reports: Vec<_> = reports
            .map(|path| self.in_repository(&path).unwrap_or(&path).to_string_lossy().into_owned())
            .collect();
        if !self.artifacts.is_empty() {
            job["artifacts"] = json!({"paths": self.artifacts, "when": "always"});
        }
        if !reports.is_empty() {
            job["artifacts"]["reports"] = json!({"junit": reports});
        }
        let optional = [
            ("image", self.image.as_ref().map(|image| json!(image))),
            ("tags", (!self.tags.is_empty()).then(|| json!(self.tags))),
            ("retry", task.retries.map(|retries| json!(retries.min(MOST_RETRIES)))),
            (
                "timeout",
                task.timeout.map(|it| json!(format!("{} minutes", (it / 60.0).ceil().max(1.0)))),
            ),
        ];
        optional
            .into_iter()
            .for_each(|(key, value)| value.into_iter().for_each(|it| job[key] = it));
        job
    }

    /// GitLab shows the failures in a report, but lets the job pass.
    fn judgement(&self, task: &Task) -> Option<String> {
        let Reports { tests, coverage, findings, .. } = &task.reports;
        let kinds = [("tests", tests), ("coverage", coverage), ("findings", findings)];
        let flags = kinds.into_iter().flat_map(|(kind, patterns)| {
            patterns.iter().map(move |pattern| format!(" --{kind}={}", self.word(pattern)))
        });
        let flags = Some(flags.collect::<String>()).filter(|flags| !flags.is_empty())?;
        let since = task.command.as_ref().map(|_| format!(" --since \"${START}\""));
        Some(format!("{}{flags}{}", self.judge, since.unwrap_or_default()))
    }

    /// Shows what could not be tested among the pipeline's test results.
    fn untested_job(&self, untested: &[Label]) -> Value {
        let cases: Vec<_> = untested.iter().map(Label::as_skipped).collect();
        let mut xml = Vec::new();
        regkit_results::write_junit(&mut xml, "depsched", &cases).expect("memory takes any write");
        let xml = quote(&String::from_utf8_lossy(&xml));
        let mut job = self.job(&Task::default(), [].into_iter());
        job["script"] = json!([format!("printf %s {xml} >untested.xml")]);
        job["artifacts"] = json!({"reports": {"junit": ["untested.xml"]}});
        job
    }

    fn comparison(&self, baseline: &Baseline) -> String {
        let mut words = vec![self.compare.clone()];
        if let Some(all) = &baseline.tolerance {
            words.push(format!("--absolute {:e} --relative {:e}", all.absolute, all.relative));
            words.extend(all.columns.iter().map(|(name, own)| {
                quote(&format!("--column={name}={:e},{:e}", own.absolute, own.relative))
            }));
        }
        words.push("--".into());
        words.extend(
            [&baseline.output, &baseline.expected].map(|it| self.word(&it.to_string_lossy())),
        );
        words.join(" ")
    }

    /// Quotes a value, which may be a path or a list of paths.
    fn word(&self, value: &str) -> String {
        let moved = |part: &str| match self.in_repository(part.as_ref()) {
            Some(rest) => format!("\"$CI_PROJECT_DIR\"/{}", quote(&rest.to_string_lossy())),
            None => quote(part),
        };
        value.split(':').map(moved).collect::<Vec<_>>().join(":")
    }

    fn in_repository<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(self.repository.as_ref()?).ok()
    }
}
