//! What the program prints by default.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use idau::report::Wording;
use idau::{Basis, Case, Exercised, Impact};

/// The lines shown of each list.
const SHOWN: usize = 15;

pub(crate) struct Summary<'a> {
    pub(crate) impact: &'a Impact<'a>,
    pub(crate) tested: Option<&'a Exercised<'a>>,
    pub(crate) wording: &'a Wording,
    pub(crate) out: Option<&'a Path>,
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (impact, matrix, words) = (self.impact, self.impact.matrix(), self.wording);
        let (tasks, stores) = (matrix.tasks().len(), matrix.stores().len());
        writeln!(f, "Tasks: {tasks}. Stores: {stores}. Pairs of the rule: {}.", impact.rule())?;
        if let Some(why) = impact.why_empty() {
            writeln!(f, "\n{}", words.no_cases(why))?;
        }
        list(f, &words.cases, impact.cases())?;
        list(f, &words.incoming, impact.incoming())?;
        if let Some(tested) = self.tested {
            let all = || impact.cases().chain(impact.incoming());
            let is_tested = |case: &Case<'_>| tested.contains(case);
            writeln!(
                f,
                "\n{}: {}/{}",
                words.tested,
                all().filter(is_tested).count(),
                all().count()
            )?;
            list(f, "Not yet tested", all().filter(|case| !is_tested(case)))?;
            list(f, "Steps of the tests that are not in the matrix", tested.unknown())?;
        }
        let guesses = matrix.cells().filter(|cell| cell.basis == Basis::Suggested);
        let guesses =
            guesses.map(|cell| format!("{}: {} {}", cell.task, cell.operations, cell.store));
        list(f, "Suggestions to confirm", guesses)?;
        let gaps =
            matrix.gaps().into_iter().map(|gap| format!("{}: no {}", gap.store, gap.missing));
        list(f, &words.gaps, gaps)?;
        list(f, &words.unclassified, matrix.unclassified().iter())?;
        match self.out {
            Some(folder) => write!(f, "\nOpen {}", folder.join("report.html").display()),
            None => write!(
                f,
                "\nAdd --out DIR for every case explained, and sequences that cover them."
            ),
        }
    }
}

fn list(
    f: &mut Formatter<'_>,
    title: &str,
    mut items: impl Iterator<Item: Display>,
) -> fmt::Result {
    let shown: Vec<_> = items.by_ref().take(SHOWN).collect();
    let more = items.count();
    if !shown.is_empty() {
        writeln!(f, "\n{title}: {}", shown.len() + more)?;
    }
    shown.iter().try_for_each(|item| writeln!(f, "  {item}"))?;
    if more > 0 { writeln!(f, "  and {more} more") } else { Ok(()) }
}
