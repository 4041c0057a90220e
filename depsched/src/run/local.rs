//! Jobs as processes of this machine.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use foldhash::HashMap;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Executor, Failure, Job, Notice, process_tree};

/// How long a cancelled job has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);

/// Runs each job with `/bin/sh`, in a process group of its own.
///
/// Output goes straight to the log, so there is no pipe to fill or to be held open. What a job
/// leaves in its group is ended with it, and dropping the executor ends all jobs.
#[derive(Debug)]
pub struct Local {
    running: HashMap<String, Process>,
    news: Vec<Notice>,
    exits: (Sender<String>, Receiver<String>),
}

#[derive(Debug)]
struct Process {
    child: Child,
    /// When it was told to end, and its tree at that time: once a parent is gone, a child that
    /// has also dropped its mark cannot be traced.
    cancelled: Option<(Instant, Vec<Pid>)>,
}

impl Default for Local {
    fn default() -> Self {
        Self { running: HashMap::default(), news: Vec::new(), exits: channel() }
    }
}

impl Executor for Local {
    fn name(&self) -> &str {
        "local"
    }

    fn start(&mut self, job: Job<'_>) -> io::Result<()> {
        let log = File::options().append(true).create(true).open(job.log)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", job.command]).envs(&job.task.env).env(process_tree::MARK, job.name);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        if let Some(folder) = &job.task.folder {
            command.current_dir(folder);
        }
        let mut process = Process { child: command.spawn()?, cancelled: None };

        let (id, name, exits) =
            (Pid::from_child(&process.child), job.name.to_owned(), self.exits.0.clone());
        let watcher = thread::Builder::new().stack_size(64 << 10).spawn(move || {
            // The child stays unreaped, so that its id cannot pass to another process yet.
            _ = retry_on_intr(|| {
                waitid(WaitId::Pid(id), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
            });
            _ = exits.send(name);
        });
        if let Err(error) = watcher {
            return process.reap(job.name).and(Err(error));
        }
        self.news.push(Notice::Began { job: job.name.into(), place: String::new() });
        self.running.insert(job.name.into(), process);
        Ok(())
    }

    fn wait(&mut self, longest: Duration) -> io::Result<Vec<Notice>> {
        for (job, process) in &self.running {
            if process.cancelled.as_ref().is_some_and(|(since, _)| since.elapsed() > GRACE) {
                process.kill(job);
            }
        }
        let longest = if self.news.is_empty() { longest } else { Duration::ZERO };
        let first = self.exits.1.recv_timeout(longest).ok();
        for job in first.into_iter().chain(self.exits.1.try_iter()) {
            if let Some(mut process) = self.running.remove(&job) {
                self.news.push(Notice::Ended { failure: process.reap(&job)?, job });
            }
        }
        Ok(std::mem::take(&mut self.news))
    }

    fn cancel(&mut self, job: &str) -> io::Result<()> {
        if let Some(process) = self.running.get_mut(job) {
            let members = process_tree::members(job);
            _ = kill_process_group(Pid::from_child(&process.child), Signal::TERM);
            process_tree::signal(&members, Signal::TERM);
            process.cancelled = Some((Instant::now(), members));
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
    fn kill(&self, job: &str) {
        if let Some((_, earlier)) = &self.cancelled {
            process_tree::signal(
                &[process_tree::members(job), earlier.clone()].concat(),
                Signal::KILL,
            );
        }
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
    }

    fn reap(&mut self, job: &str) -> io::Result<Option<Failure>> {
        self.kill(job);
        let status = self.child.wait()?;
        let exit = status.code().filter(|&code| code != 0).map(Failure::Exit);
        Ok(exit.or(status.signal().map(Failure::Signal)))
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        for (job, process) in &mut self.running {
            process.cancelled.get_or_insert((Instant::now(), Vec::new()));
            _ = process.reap(job);
        }
    }
}
