//! What a run reads: a journal to resume from, and a checker's findings.
#![no_main]

use std::time::Duration;
use std::{fs, io};

use depsched::run::{Executor, Job, Notice, RunFolder, Runner};
use depsched::{Task, Tasks, report};

/// Runs nothing, and passes each job with the input as its log.
struct Writer<'a>(&'a [u8], Vec<Notice>);

impl Executor for Writer<'_> {
    fn name(&self) -> &str {
        "local"
    }

    fn start(&mut self, job: Job<'_>) -> io::Result<()> {
        self.1.push(Notice::Ended { job: job.name.into(), failure: None });
        fs::write(job.log, self.0)
    }

    fn wait(&mut self, _: Duration) -> io::Result<Vec<Notice>> {
        Ok(std::mem::take(&mut self.1))
    }

    fn cancel(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let mut parts = bytes.splitn(2, |&byte| byte == 0x0c);
    let [journal, log] = [(); 2].map(|()| parts.next().unwrap_or_default());
    fs::write(folder.path().join("journal.jsonl"), journal).unwrap();
    let Ok(earlier) = RunFolder::new(folder.path()).read() else { return };
    assert!(!report::run_page(&earlier).contains("<script"));
    report::run_junit(&earlier, io::sink()).unwrap();

    let mut task = Task::new("a").running("check");
    task.folder = Some(folder.path().into());
    task.reports.findings.push("logs/*.log".into());
    let tasks = Tasks::from_iter([task, Task::new("b").after(["a"])]);
    if let Ok(run) = Runner::default().executor(Writer(log, Vec::new())).run(&tasks, &folder) {
        assert_eq!(RunFolder::new(folder.path()).read().unwrap().counts(), run.counts());
    }
});
