//! A task's files: made ready before an attempt, and told from its own afterwards.

use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use foldhash::HashMap;

use crate::task::{Baseline, Reports, Task};

/// A file server's clock may be this much behind ours.
const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// A file system's clock moves in steps up to this long, or else in whole seconds.
const CLOCK_STEP: Duration = Duration::from_millis(20);

/// Tells the reports that an attempt has written from those that were there before.
#[derive(Debug)]
pub(super) enum Earlier {
    /// These were there, last changed at these times.
    Listed(HashMap<PathBuf, SystemTime>),
    /// An interrupted run submitted the job at this time, and its list is lost.
    Before(SystemTime),
}

impl Earlier {
    pub(super) fn before(seconds: f64) -> Self {
        let time = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let time = SystemTime::UNIX_EPOCH.checked_add(time.saturating_sub(CLOCK_SLACK));
        Self::Before(time.unwrap_or(SystemTime::UNIX_EPOCH))
    }

    /// The files that match a pattern and are not earlier ones.
    pub(super) fn new_files(&self, task: &Task, pattern: &str) -> Vec<PathBuf> {
        let new = matches(task, pattern).filter(|(path, changed)| match self {
            Self::Listed(files) => files.get(path) != Some(changed),
            Self::Before(time) => changed >= time,
        });
        new.map(|(path, _)| path).collect()
    }
}

pub(super) fn in_folder(task: &Task, path: &Path) -> PathBuf {
    let path = task.folder.as_deref().unwrap_or(Path::new(".")).join(path);
    path::absolute(&path).unwrap_or(path)
}

/// Makes the task's folder, and sees to it that old outputs and reports cannot pass for new ones.
pub(super) fn prepare(task: &Task) -> io::Result<Earlier> {
    task.folder.iter().try_for_each(fs::create_dir_all)?;
    // A misspelt input would let the task's result stand whatever changes.
    if let Some(input) = task.inputs.iter().map(|it| in_folder(task, it)).find(|it| !it.exists()) {
        return Err(io::Error::other(format!("its input {} does not exist", input.display())));
    }
    for Baseline { output, expected, .. } in &task.baselines {
        let output = in_folder(task, output);
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if real(&output) == real(&in_folder(task, expected)) {
            return Err(io::Error::other(format!("{} is its own baseline", output.display())));
        }
        if output.is_file() {
            fs::rename(&output, output.with_added_extension("previous"))?;
        }
    }
    let Reports { tests, coverage, findings, .. } = &task.reports;
    let patterns = tests.iter().chain(coverage).chain(findings);
    let files: HashMap<_, _> = patterns.flat_map(|pattern| matches(task, pattern)).collect();
    files.values().max().copied().into_iter().for_each(await_next_step);
    Ok(Earlier::Listed(files))
}

/// A file that is written again within the same step of the clock would look unchanged.
fn await_next_step(changed: SystemTime) {
    let fraction =
        changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos();
    let step = CLOCK_STEP + Duration::from_secs(u64::from(fraction == 0));
    thread::sleep(changed.elapsed().map_or(Duration::ZERO, |age| step.saturating_sub(age)));
}

fn matches(task: &Task, pattern: &str) -> impl Iterator<Item = (PathBuf, SystemTime)> + use<> {
    let folder = glob::Pattern::escape(&in_folder(task, "".as_ref()).to_string_lossy());
    let paths = glob::glob(&Path::new(&folder).join(pattern).to_string_lossy());
    paths.into_iter().flatten().flatten().filter_map(|path| {
        let changed = path.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        Some((path, changed))
    })
}
