//! The report as one HTML page.

use askama::Template;
use regkit_page::{Html, Page};
use trace_core::values::redact;

use super::{Advice, Report};
use crate::{Level, Ratio};

/// Long sequences are cut to this many runs of steps.
const RUNS_SHOWN: usize = 12;

#[derive(Template)]
#[template(path = "opening.html")]
struct Opening {
    size: String,
    advice: Vec<Advice>,
    /// Each level now, and earlier.
    levels: Vec<(Level, Ratio, Option<Ratio>)>,
}

impl Report<'_> {
    /// A single page that works offline.
    pub fn html(&self) -> String {
        let levels = self.coverage.levels().iter().map(|(level, ratio)| {
            (level, ratio, self.changes.map(|changes| changes.earlier[level]))
        });
        let opening = Html::of(&Opening {
            size: self.size(),
            advice: self.advice(),
            levels: levels.collect(),
        });
        let body = [opening, self.scenarios(), self.gap_list()]
            .into_iter()
            .chain(self.sections())
            .collect();
        let (style, script) =
            (include_str!("../../templates/report.css"), include_str!("../../templates/report.js"));
        Page { title: "Usage coverage", body, style, script, refresh_seconds: None }.to_string()
    }

    /// One of the usage's variants, in a line.
    pub(super) fn outline(&self, variant: usize) -> Html {
        Html::code(outline(self.coverage.usage(), variant))
    }
}

pub(super) fn outline(set: &trace_core::VariantSet, variant: usize) -> String {
    let runs: Vec<_> = set.variants()[variant].steps.chunk_by(|a, b| a == b).collect();
    let shown = runs
        .iter()
        .take(RUNS_SHOWN)
        .map(|run| repeated(&set.activities()[run[0] as usize], run.len()));
    let more = runs.len().checked_sub(RUNS_SHOWN + 1).map(|more| format!("{} more", more + 1));
    shown.chain(more).collect::<Vec<_>>().join(" → ")
}

pub(super) fn repeated(name: &str, times: usize) -> String {
    if times > 1 { format!("{} ×{times}", redact(name)) } else { redact(name).into() }
}

/// A test by its name, or else by its number.
pub(super) fn test_name(tests: &trace_core::VariantSet, test: usize) -> String {
    let variant = &tests.variants()[test];
    variant.name.as_ref().map_or_else(|| format!("test {}", test + 1), |name| redact(name).into())
}
