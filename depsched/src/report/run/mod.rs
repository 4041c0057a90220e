//! A run's reports: a page, JSON and JUnit XML, and the page that updates meanwhile.

mod groups;
mod junit;
mod page;
mod stage;
mod timeline;

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use atomic_write_file::AtomicWriteFile;
use regex_lite::Regex;
use regkit_page::Tone;
use serde::Serialize;

pub use self::junit::run_junit;
pub use self::page::run_page;
use crate::run::{Attempt, Event, Observer, REPORTS, Run, RunError, Runner, State};
use crate::task::Tasks;

const JSON_VERSION: u32 = 1;
const LOG_TAIL_BYTES: u64 = 16 << 10;
/// So that a run in which everything fails still has a report that opens.
const MOST_LOGS: usize = 200;

/// The whole run in the form of `report.json`, which has a version and deserialises as a [`Run`].
pub fn run_json(run: &Run) -> impl Serialize {
    #[derive(Serialize)]
    struct Stored<'r> {
        format: &'static str,
        version: u32,
        passed: bool,
        #[serde(flatten)]
        run: &'r Run,
    }
    Stored { format: "depsched-run", version: JSON_VERSION, passed: run.has_passed(), run }
}

/// Writes `report.html`, `report.json` and `junit.xml` into the run's folder.
pub fn write(run: &Run) -> Result<(), RunError> {
    let [page, json, junit] = REPORTS.map(|name| run.folder.join(name));
    write_whole(&page, |file| file.write_all(run_page(run).as_bytes()))?;
    write_whole(&json, |file| file.write_all(&serde_json::to_vec(&run_json(run))?))?;
    write_whole(&junit, |file| run_junit(run, file))
}

fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut AtomicWriteFile) -> io::Result<()>,
) -> Result<(), RunError> {
    let written = AtomicWriteFile::open(path)
        .and_then(|mut file| fill(&mut file).and_then(|()| file.commit()));
    written.map_err(RunError::io("write", path))
}

impl Runner<'_> {
    /// Like [`run`](Self::run). Meanwhile `report.html` in the folder shows the progress and
    /// reloads itself; at the end all [reports are written](write).
    pub fn run_and_report(self, tasks: &Tasks, folder: impl AsRef<Path>) -> Result<Run, RunError> {
        let run = self.observer(LivePage { due: Instant::now() }).run(tasks, folder)?;
        write(&run).map(|()| run)
    }
}

/// A page that cannot be written must not stop the run; the final one reports the error.
struct LivePage {
    due: Instant,
}

impl Observer for LivePage {
    fn event(&mut self, event: &Event, run: &Run) {
        // An earlier opening's verdict must not pass for this one's.
        if let Event::Opened(_) = event {
            REPORTS[1..].iter().for_each(|name| _ = fs::remove_file(run.folder.join(name)));
        }
    }

    fn tick(&mut self, run: &Run) -> ControlFlow<()> {
        let start = Instant::now();
        if self.due <= start {
            _ = write_whole(&run.folder.join(REPORTS[0]), |file| {
                file.write_all(run_page(run).as_bytes())
            });
            // The run waits meanwhile, so drawing gets at most a fiftieth of the time.
            self.due = start + (50 * start.elapsed()).max(Duration::from_secs(1));
        }
        ControlFlow::Continue(())
    }
}

/// The end of an attempt's output, without a terminal's colour codes.
fn log_tail(run: &Run, attempt: &Attempt) -> String {
    static COLOURS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[A-Za-z]").expect("the pattern is valid"));
    let read = || {
        let mut file = File::open(run.folder.join(&attempt.log))?;
        let skipped =
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_TAIL_BYTES)))?;
        let mut bytes = Vec::new();
        file.take(LOG_TAIL_BYTES).read_to_end(&mut bytes)?;
        let note = if skipped > 0 {
            format!("[{skipped} earlier bytes are in the log]\n")
        } else {
            String::new()
        };
        io::Result::Ok(note + &COLOURS.replace_all(&String::from_utf8_lossy(&bytes), ""))
    };
    read().unwrap_or_default()
}

fn tone(state: State) -> Tone {
    match state {
        State::Passed => Tone::Green,
        State::Failed => Tone::Red,
        State::Flaky => Tone::Amber,
        State::Running | State::Queued => Tone::Blue,
        State::Skipped | State::Cancelled => Tone::Violet,
        State::Waiting => Tone::Plain,
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.2} s"),
        ..600.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
