//! Finding all that a job has started, even what has left its process group or lost its parent.
//!
//! Each job carries its name in a variable that its descendants inherit. That needs Linux's
//! `/proc`; elsewhere nothing is found, and only the process group is reached.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

/// The variable that holds a job's name.
pub(super) const MARK: &str = "DEPSCHED_JOB";

/// The live processes that carry the job's mark, and their descendants.
pub(super) fn members(job: &str) -> Vec<Pid> {
    let mark = format!("{MARK}={job}");
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    let is_marked = |id: &Pid| {
        let variables = fs::read(format!("/proc/{}/environ", id.as_raw_pid())).unwrap_or_default();
        variables.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes())
    };
    let (mut members, others): (Vec<_>, Vec<_>) = ids.partition(is_marked);
    let mut others: Vec<_> = others.into_iter().filter_map(|id| Some((id, parent(id)?))).collect();
    loop {
        let children = others.extract_if(.., |(_, parent)| members.contains(parent));
        let children: Vec<_> = children.map(|(id, _)| id).collect();
        if children.is_empty() {
            return members;
        }
        members.extend(children);
    }
}

/// Signals them all. One that has ended meanwhile is no error.
pub(super) fn signal(members: &[Pid], signal: Signal) {
    members.iter().for_each(|&id| _ = kill_process(id, signal));
}

fn parent(id: Pid) -> Option<Pid> {
    let status = fs::read(format!("/proc/{}/stat", id.as_raw_pid())).ok()?;
    // The program's name comes first, in brackets, and may hold anything.
    let after_name = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
    Pid::from_raw(after_name.split_whitespace().nth(1)?.parse().ok()?)
}
