//! `impact`: what a change affects.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use common::Outcome;
use depsched::report;
use depsched::resolve::{HeldBack, Incompatible, Stack};
use serde::Serialize;

use crate::Printer;
use crate::input::{ChangeFlags, Input};

#[derive(Args)]
pub(crate) struct Impact {
    /// A spack.lock, Conan graph, CMake graph, cargo metadata, CycloneDX SBOM, saved index, or a
    /// folder of descriptors
    graph: PathBuf,
    /// Write impact.json, impact.dot and impact.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    change: ChangeFlags,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    impact: &'a depsched::Impact<'a>,
    incompatible: &'a [Incompatible],
    held_back: &'a [HeldBack],
}

impl Impact {
    pub(crate) fn run(self, printer: Printer) -> Result<Outcome> {
        ensure!(self.change.names_a_change(), "give --changed, --changed-file or --since");
        let stack = self.change.stack(Input::read(&self.graph)?)?;
        let Stack { graph, incompatible, held_back, .. } = &stack;
        let answer = Answer { impact: &self.change.impact(graph)?, incompatible, held_back };
        if let Some(out) = &self.out {
            let mut files = self.change.outputs(&self.graph);
            files.add(out.join("impact.json"), serde_json::to_vec(&answer)?)?;
            files.add(out.join("impact.dot"), report::impact_dot(answer.impact))?;
            files
                .add(out.join("impact.html"), report::impact_page(answer.impact, &stack.notes()))?;
            files.commit()?;
        }
        printer.show(&answer, || [answer.summary(), stack.notes()].concat())
    }
}

impl Answer<'_> {
    fn summary(&self) -> Vec<String> {
        let (affected, all) =
            (self.impact.affected().count(), self.impact.graph().components().len());
        let width =
            self.impact.affected().map(|it| it.to_string().len()).max().unwrap_or(0).min(40);
        let mut lines = vec![format!("{affected} of {all} components are affected. By level:")];
        for group in self.impact.order() {
            lines.extend(group.members.iter().map(|it| {
                let line =
                    format!("{:4}  {:7}  {it:width$}  {}", group.level, it.action(), it.reason());
                line.trim_end().to_owned()
            }));
        }
        [lines, self.impact.notes()].concat()
    }
}
