//! Jobs on a Slurm cluster.

mod queue;
mod script;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use self::queue::{Phase, Queue};
use super::{Executor, Failure, Job, Notice};

/// The shortest pause between two questions to the controller.
const SHORTEST_PAUSE: Duration = Duration::from_millis(300);
/// How long the controller may be out of reach, as during a restart.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// Submits each job with `sbatch`, and follows it with `squeue`.
///
/// The run's folder and the tasks' folders must be on a file system that the nodes share. Slurm's
/// own dependencies are not used, because `afterok` is satisfied by a failed job that Slurm has
/// forgotten. Nor is accounting needed: each job writes its status to a file.
#[derive(Debug)]
pub struct Slurm {
    config: Option<PathBuf>,
    pause: Duration,
    jobs: BTreeMap<String, Submitted>,
    last_poll: Instant,
    unreachable_since: Option<Instant>,
}

#[derive(Debug)]
struct Submitted {
    log: PathBuf,
    /// Slurm creates the log at launch, which is worth one early poll.
    had_log: bool,
    has_begun: bool,
    /// Why we cancelled it, if we did.
    verdict: Option<Failure>,
}

impl Default for Slurm {
    fn default() -> Self {
        Self {
            config: None,
            pause: Duration::from_secs(5),
            jobs: BTreeMap::new(),
            last_poll: Instant::now(),
            unreachable_since: None,
        }
    }
}

impl Slurm {
    /// Uses this `slurm.conf`, whatever `SLURM_CONF` says.
    pub fn config(self, path: impl Into<PathBuf>) -> Self {
        Self { config: Some(path.into()), ..self }
    }

    /// Asks for the queue this often, by default every 5 s. A start or an end is noticed sooner.
    pub fn poll_every(self, pause: Duration) -> Self {
        Self { pause: pause.max(SHORTEST_PAUSE), ..self }
    }

    fn call(
        &self,
        program: &str,
        arguments: &[impl AsRef<OsStr>],
        input: Stdio,
    ) -> io::Result<String> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(input).envs(self.config.iter().map(|it| ("SLURM_CONF", it)));
        queue::FILTERS.iter().for_each(|variable| _ = command.env_remove(variable));
        let explained = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot run {program}: {error}"))
        };
        let output = command.output().map_err(explained)?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(message.trim().replace('\n', "; ")));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn queue(&self) -> io::Result<Queue> {
        self.call("squeue", &queue::ARGUMENTS, Stdio::null()).map(|text| Queue::parse(&text))
    }

    fn scancel(&self, job: &str) -> io::Result<()> {
        self.call("scancel", &["--me", "--name", job], Stdio::null()).map(drop)
    }

    fn follow(&mut self, job: &str, log: &Path) {
        let submitted =
            Submitted { log: log.into(), had_log: false, has_begun: false, verdict: None };
        self.jobs.insert(job.into(), submitted);
    }

    fn is_poll_due(&self) -> bool {
        let waited = self.last_poll.elapsed();
        waited >= self.pause
            || (waited >= SHORTEST_PAUSE && self.jobs.values().any(Submitted::may_have_news))
    }

    fn news(&mut self, queue: &Queue) -> Vec<Notice> {
        let mut news = Vec::new();
        for (name, mut job) in std::mem::take(&mut self.jobs) {
            job.had_log = job.log.exists();
            let phase = queue.phase(&name, || job.status());
            if let Some(place) = queue.place(&name).filter(|_| !job.has_begun) {
                job.has_begun = true;
                news.push(Notice::Began { job: name.clone(), place });
            }
            match phase {
                Phase::Over(failure) => {
                    news.push(Notice::Ended { job: name, failure: job.verdict.or(failure) });
                    continue;
                }
                Phase::Stuck(reason) => _ = job.verdict.get_or_insert(Failure::Executor(reason)),
                Phase::Live => {}
            }
            if job.verdict.is_some() {
                // If this fails, the next poll finds the job still there and tries again.
                _ = self.scancel(&name);
            }
            self.jobs.insert(name, job);
        }
        news
    }
}

impl Submitted {
    fn may_have_news(&self) -> bool {
        self.verdict.is_some() || self.status().is_some() || (!self.had_log && self.log.exists())
    }

    fn status(&self) -> Option<i32> {
        fs::read_to_string(script::status_file(&self.log)).ok()?.trim().parse().ok()
    }
}

impl Executor for Slurm {
    fn name(&self) -> &str {
        "slurm"
    }

    fn start(&mut self, job: Job<'_>) -> io::Result<()> {
        let arguments = script::arguments(job)?;
        let path = script::script_file(job.log);
        fs::write(&path, script::text(job))?;
        // sbatch inherits this lock with its input, and holds it even if we are killed.
        let input = File::options().read(true).write(true).open(&path)?;
        input.lock()?;
        // A submission that times out may still have arrived.
        self.call("sbatch", &arguments, input.into())
            .inspect_err(|_| _ = self.scancel(job.name))?;
        self.follow(job.name, job.log);
        Ok(())
    }

    fn wait(&mut self, longest: Duration) -> io::Result<Vec<Notice>> {
        if !self.is_poll_due() {
            thread::sleep(longest.min(SHORTEST_PAUSE));
            return Ok(Vec::new());
        }
        let queue = self.queue();
        self.last_poll = Instant::now();
        match queue {
            Ok(queue) => {
                self.unreachable_since = None;
                Ok(self.news(&queue))
            }
            Err(error) => {
                let outage = self.unreachable_since.get_or_insert(self.last_poll).elapsed();
                if outage > LONGEST_OUTAGE { Err(error) } else { Ok(Vec::new()) }
            }
        }
    }

    fn cancel(&mut self, job: &str) -> io::Result<()> {
        if let Some(submitted) = self.jobs.get_mut(job) {
            submitted.verdict.get_or_insert(Failure::Cancelled);
        }
        Ok(())
    }

    fn reattach(&mut self, job: &str, log: &Path) -> io::Result<bool> {
        // Waits for an sbatch that outlived the interrupted run, so that its job is seen.
        if let Ok(script) = File::open(script::script_file(log)) {
            script.lock_shared()?;
        }
        let exists = self.queue()?.has(job) || script::status_file(log).exists();
        if exists {
            self.follow(job, log);
        }
        Ok(exists)
    }
}
