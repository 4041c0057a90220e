//! Rewriting the page while a run is under way.

use std::fs;
use std::ops::ControlFlow;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::write_page;
use crate::run::{Event, Observer, REPORTS, Run};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// Drawing competes with the tasks for a processor, so it gets at most this share of one.
const SHARE: f64 = 0.03;

/// A page that cannot be written does not stop the run; the final one reports the error.
#[derive(Default)]
pub(super) struct LivePage {
    /// Returns when the next page is due.
    drawing: Option<JoinHandle<Instant>>,
    due: Option<Instant>,
}

impl Observer for LivePage {
    fn event(&mut self, event: &Event, run: &Run) {
        // An earlier opening's verdict must not pass for this one's.
        if let Event::Opened(_) = event {
            REPORTS.iter().for_each(|name| _ = fs::remove_file(run.folder.join(name)));
        }
    }

    fn tick(&mut self, run: &Run) -> ControlFlow<()> {
        if let Some(drawn) = self.drawing.take_if(|drawing| drawing.is_finished()) {
            self.due = drawn.join().ok();
        }
        let start = Instant::now();
        if self.drawing.is_none() && self.due.is_none_or(|due| due <= start) {
            let run = run.clone();
            let draw = move || {
                _ = write_page(&run);
                start + start.elapsed().div_f64(SHARE).max(SHORTEST_PAUSE)
            };
            self.drawing = thread::Builder::new().spawn(draw).ok();
        }
        ControlFlow::Continue(())
    }
}

impl Drop for LivePage {
    /// A late page must not replace the final one.
    fn drop(&mut self) {
        _ = self.drawing.take().map(JoinHandle::join);
    }
}
