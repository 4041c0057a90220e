//! Jobs as processes of this machine.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use foldhash::HashMap;
use rustix::process::{Pid, Signal, getpgid, kill_process_group};

use super::launcher::{Launcher, Order, Report};
use super::{Executor, Failure, Job, Notice, process_tree};

/// How long a cancelled job has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);

/// Runs each job with `/bin/sh`, in a process group of its own.
///
/// Output goes straight to the log, so there is no pipe to fill or to be held open. What a job
/// leaves in its group is ended with it, and dropping the executor ends all jobs.
#[derive(Debug, Default)]
pub struct Local {
    running: HashMap<String, Process>,
    launcher: Launcher,
}

#[derive(Debug, Default)]
struct Process {
    /// `None` until it has been spawned.
    child: Option<Child>,
    cancelled: Option<Instant>,
    /// What was found of it when it was cancelled. Once a parent is gone, a child that has also
    /// dropped its mark cannot be traced.
    members: Vec<Pid>,
}

impl Executor for Local {
    fn name(&self) -> &str {
        "local"
    }

    fn start(&mut self, job: Job<'_>) -> io::Result<()> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", job.command]).envs(&job.task.env).env(process_tree::MARK, job.name);
        command.stdin(Stdio::null()).process_group(0);
        if let Some(folder) = &job.task.folder {
            command.current_dir(folder);
        }
        let order = Order { job: job.name.into(), command, log: job.log.into() };
        self.launcher.launch(order, self.running.len())?;
        self.running.insert(job.name.into(), Process::default());
        Ok(())
    }

    fn wait(&mut self, longest: Duration) -> io::Result<Vec<Notice>> {
        for (job, process) in &mut self.running {
            if process.cancelled.is_some_and(|since| since.elapsed() > GRACE) {
                process.signal(job, Signal::KILL);
            }
        }
        let Some((job, report)) = self.launcher.report(longest) else { return Ok(Vec::new()) };
        let mut process = self.running.remove(&job).unwrap_or_default();
        let failure = match report {
            Report::Spawned(child) => {
                self.running.insert(job.clone(), Process { child: Some(child), ..process });
                return Ok(vec![Notice::Began { job, place: String::new() }]);
            }
            Report::NotSpawned(error) => Some(Failure::not_started(&error)),
            Report::Exited => process.reap(&job)?,
        };
        Ok(vec![Notice::Ended { job, failure }])
    }

    fn cancel(&mut self, job: &str) -> io::Result<()> {
        if let Some(process) = self.running.get_mut(job) {
            process.cancelled.get_or_insert_with(Instant::now);
            process.signal(job, Signal::TERM);
        }
        Ok(())
    }

    /// Only a parent learns an exit status, so what outlived its run is ended instead.
    fn reattach(&mut self, job: &str, _log: &Path) -> io::Result<bool> {
        let deadline = Instant::now() + 5 * GRACE;
        while Instant::now() < deadline {
            let members = process_tree::members(job);
            if members.is_empty() {
                return Ok(false);
            }
            process_tree::signal(&members, Signal::KILL);
            thread::sleep(Duration::from_millis(10));
        }
        Err(io::Error::other(format!("processes of the interrupted job {job} do not end")))
    }
}

impl Process {
    /// Reaches the group and, if the job is cancelled, all else that it has started.
    fn signal(&mut self, job: &str, signal: Signal) {
        if self.cancelled.is_some() {
            self.members.extend(process_tree::members(job));
        }
        let group = self.child.as_ref().map(Pid::from_child);
        // A second SIGTERM could cut short the clean-up that the first has begun.
        let strays = self.members.iter().copied().filter(|&id| getpgid(Some(id)).ok() != group);
        process_tree::signal(&strays.collect::<Vec<_>>(), signal);
        group.into_iter().for_each(|group| _ = kill_process_group(group, signal));
    }

    fn reap(&mut self, job: &str) -> io::Result<Option<Failure>> {
        self.signal(job, Signal::KILL);
        let Some(status) = self.child.as_mut().map(Child::wait).transpose()? else {
            return Ok(None);
        };
        let exit = status.code().filter(|&code| code != 0).map(Failure::Exit);
        Ok(exit.or(status.signal().map(Failure::Signal)))
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.running
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|job| _ = self.cancel(job));
        let deadline = Instant::now() + 2 * GRACE;
        while !self.running.is_empty() && Instant::now() < deadline {
            _ = self.wait(GRACE / 20);
        }
    }
}
