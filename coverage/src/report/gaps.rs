//! The list of gaps, with search, filters and boxes to tick.

use askama::Template;
use rayon::prelude::*;
use regkit_page::Html;
use trace_core::VariantId;

use super::Report;
use super::html::{outline, repeated, test_name};
use crate::level::percent;
use crate::{Difference, Gap, Level, Subject};

/// More rows would slow the page down.
const GAPS_SHOWN: usize = 1000;
const VARIANTS_SHOWN: usize = 300;
const CHANGES_SHOWN: usize = 6;

#[derive(Template)]
#[template(path = "gaps.html")]
struct GapList {
    rows: Vec<Row>,
    left_out: u64,
}

struct Row {
    kind: &'static str,
    subject: Html,
    sessions: u64,
    share: String,
    accepted: Option<String>,
    is_new: bool,
    example: VariantId,
    nearest: String,
    nearest_steps: String,
    /// Steps, each with whether it is users who take it.
    changes: Vec<(bool, String)>,
    more_changes: usize,
}

impl Report<'_> {
    pub(super) fn gap_list(&self) -> Html {
        let variants: Vec<Gap> = self.coverage.missing_variants().take(VARIANTS_SHOWN).collect();
        let shown: Vec<&Gap> = self.gaps.iter().take(GAPS_SHOWN).chain(&variants).collect();
        let missing = self.selection.curve[0][Level::Variants];
        let left_out =
            self.gaps.len() as u64 + missing.total - missing.covered - shown.len() as u64;
        Html::of(&GapList {
            rows: shown.into_par_iter().map(|gap| self.row(gap)).collect(),
            left_out,
        })
    }

    fn row(&self, gap: &Gap) -> Row {
        let (coverage, usage) = (self.coverage, self.coverage.usage());
        let differences = coverage.differences(gap.example);
        let mut changes: Vec<(bool, String)> = differences
            .chunk_by(|a, b| a == b)
            .filter_map(|run| match run[0] {
                Difference::Same(_) => None,
                Difference::Missing(name) => Some((true, repeated(name, run.len()))),
                Difference::Extra(name) => Some((false, repeated(name, run.len()))),
            })
            .collect();
        let more_changes = changes.len().saturating_sub(CHANGES_SHOWN);
        changes.truncate(CHANGES_SHOWN);
        let reason = coverage
            .config
            .accepted
            .iter()
            .find(|accepted| accepted.gap == gap.subject)
            .map(|accepted| accepted.reason.clone());
        let nearest = coverage.nearest(gap.example).map(|nearest| {
            format!(
                "{}, {} similar",
                test_name(coverage.tests(), nearest.test),
                percent(nearest.similarity.into())
            )
        });
        let (kind, subject) = match &gap.subject {
            Subject::Activity(_) => ("activity", Html::code(&gap.subject)),
            Subject::Edge(..) => {
                ("edge", Html::code(gap.subject.to_string().replace(" -> ", " → ")))
            }
            Subject::Variant(_) => ("variant", self.outline(gap.example)),
        };
        Row {
            kind,
            subject,
            sessions: gap.sessions,
            share: percent(gap.share),
            accepted: gap.accepted.then(|| reason.unwrap_or_default()),
            is_new: self.changes.is_some_and(|changes| {
                changes.newly_uncovered.iter().any(|new| new.subject == gap.subject)
            }),
            example: usage.id(&usage.variants()[gap.example]),
            nearest: nearest.unwrap_or_default(),
            nearest_steps: coverage
                .nearest(gap.example)
                .map(|nearest| outline(coverage.tests(), nearest.test))
                .unwrap_or_default(),
            changes,
            more_changes,
        }
    }
}
