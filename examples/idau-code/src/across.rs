//! The cases between methods that share a field.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use idau::code::{CALL_DEPTH, Program};
use idau::{Change, CrudSource, Matrix, Rule};

use crate::input::{Input, find};
use crate::report::Report;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The earlier version; list the cases that the change since then calls for (repeatable)
    #[arg(long, value_name = "JAR|CLASS")]
    old: Vec<PathBuf>,
    /// A method that has changed, with all overloads that the name fits (repeatable)
    #[arg(long, value_name = "NAME")]
    changed: Vec<String>,
    /// How many calls deep a method's use of fields is followed
    #[arg(long, default_value_t = CALL_DEPTH, value_name = "CALLS")]
    depth: usize,
    /// Write the matrix of methods and fields to this CSV file, which idau-cases reads
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
}

impl Options {
    pub(crate) fn run(&self, program: &Program, input: &Input, rule: Rule, report: &mut Report) -> Result<()> {
        let change = self.change(program, input, report)?;
        if change.is_none() && self.matrix.is_none() {
            return Ok(());
        }
        let matrix = program.fields(self.depth).matrix()?;
        if let Some(change) = change {
            let impact = matrix.impact(&change, rule)?;
            report.list("changed_methods", "Changed methods", change.tasks.iter())?;
            report.list("changed_fields", "Fields that lost a writer", change.stores.iter())?;
            report.list("change_cases", "Cases that start with a change", impact.cases())?;
            report.list("incoming_cases", "Cases that end in one", impact.incoming())?;
        }
        if let Some(path) = &self.matrix {
            write_matrix(&matrix, path)?;
            report.line(format!("\nWrote {} cells to {}", matrix.cells().count(), path.display()));
        }
        Ok(())
    }

    fn change(&self, program: &Program, input: &Input, report: &mut Report) -> Result<Option<Change>> {
        if self.old.is_empty() && self.changed.is_empty() {
            return Ok(None);
        }
        let mut change = Change::default();
        if !self.old.is_empty() {
            let old = input.load(&self.old)?;
            ensure!(!old.program.classes.is_empty(), "the old version has no classes");
            let heading = "Old classes that could not be read, and so count as new";
            report.warnings("old_failures", heading, &old.failed)?;
            change = program.changed_since(&old.program);
        }
        for name in &self.changed {
            change.tasks.extend(find(program, name)?.iter().map(|method| method.name().to_string()));
        }
        Ok(Some(change))
    }
}
