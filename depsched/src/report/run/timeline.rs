//! When each attempt ran, one lane a worker.

use askama::Template;
use regkit_page::Html;

use super::{duration, tone};
use crate::plan::lanes;
use crate::run::{Run, State};

const WIDTH: f64 = 1200.0;
const LANE_HEIGHT: usize = 22;
const CHARACTER_WIDTH: f64 = 6.8;
/// Of more bars than this, the longest are drawn.
const MOST_BARS: usize = 2000;

#[derive(Template)]
#[template(path = "timeline.html")]
struct Timeline {
    bars: Vec<Bar>,
    /// A position and its time.
    ticks: Vec<(f64, String)>,
    height: usize,
}

struct Bar {
    x: f64,
    y: usize,
    width: f64,
    state: State,
    text: String,
    tooltip: String,
}

impl Bar {
    fn class(&self) -> &'static str {
        tone(self.state).class()
    }
}

pub(super) fn timeline(run: &Run) -> Html {
    let mut attempts = Vec::new();
    for task in &run.tasks {
        for attempt in &task.attempts {
            let end = attempt.ended.unwrap_or(run.updated) - run.opened;
            let is_retried = attempt.failure.is_some() && task.state != State::Cancelled;
            let state = if is_retried { State::Failed } else { task.state };
            let span = attempt.began.map(|began| ((began - run.opened).max(0.0), end));
            attempts
                .extend(span.filter(|_| end >= 0.0).map(|span| (span, state, &task.heading.id)));
        }
    }
    attempts.sort_by(|(a, ..), (b, ..)| (b.1 - b.0).total_cmp(&(a.1 - a.0)));
    attempts.truncate(MOST_BARS);
    attempts.sort_by(|(a, ..), (b, ..)| a.0.total_cmp(&b.0));

    let lanes = lanes(&attempts.iter().map(|&(span, ..)| span).collect::<Vec<_>>());
    let scale = WIDTH / run.seconds().max(f64::EPSILON);
    let bars = attempts.iter().zip(&lanes).map(|(&((start, end), state, id), lane)| {
        let width = ((end - start) * scale).max(1.0);
        let text = if state == State::Passed { id.clone() } else { format!("{state}: {id}") };
        Bar {
            x: start * scale,
            y: lane * LANE_HEIGHT,
            width,
            state,
            text: text.chars().take(((width - 6.0) / CHARACTER_WIDTH) as usize).collect(),
            tooltip: format!("{id}: {state}, {}", duration(end - start)),
        }
    });
    let ticks = (0..5).map(|tick| WIDTH * f64::from(tick) / 5.0).map(|x| (x, duration(x / scale)));
    let height = LANE_HEIGHT * (lanes.iter().max().unwrap_or(&0) + 2);
    Html::of(&Timeline { bars: bars.collect(), ticks: ticks.collect(), height })
}
