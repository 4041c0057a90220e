//! The cases between methods that share a field.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use common::Files;
use idau::code::{CALL_DEPTH, Fields, Program};
use idau::{Change, CrudSource, Matrix, Rule};

use crate::input::{Input, find};
use crate::report::Report;
use crate::tables;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = ArgGroup::new("change").args(["old", "changed", "all_changed"]).multiple(true))]
pub(crate) struct Options {
    /// The earlier version; list the cases that the change since then calls for (repeatable)
    #[arg(long, value_name = "JAR|CLASS")]
    pub(crate) old: Vec<PathBuf>,
    /// A method that has changed, with all overloads that the name fits (repeatable)
    #[arg(long, value_name = "NAME")]
    changed: Vec<String>,
    /// Take every method as changed
    #[arg(long, conflicts_with_all = ["old", "changed"])]
    all_changed: bool,
    /// How many calls deep a method's use of fields is followed
    #[arg(long, default_value_t = CALL_DEPTH, value_name = "CALLS")]
    depth: usize,
    /// Write the change's cases to this CSV file
    #[arg(long, value_name = "FILE", requires = "change")]
    cases: Option<PathBuf>,
    /// Write the matrix of methods and fields to this CSV file, which idau-cases reads
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
}

impl Options {
    pub(crate) fn run(
        &self,
        program: &Program,
        input: &Input,
        rule: Rule,
        report: &mut Report,
        files: &mut Files,
    ) -> Result<()> {
        let change = self.change(program, input, report)?;
        if change.is_none() && self.matrix.is_none() {
            return Ok(());
        }
        let fields = program.fields(self.depth);
        let matrix = fields.matrix()?;
        let cells = matrix.cells().count();
        report.line(format!(
            "\n{} fields, in {cells} cells at a call depth of {}",
            matrix.stores().len(),
            self.depth
        ));
        report.value("cells", cells)?;
        if let Some(path) = &self.matrix {
            files.add_as("matrix", path, tables::matrix(&matrix, path)?)?;
            report.line(format!("Wrote the matrix to {}", path.display()));
        }
        change
            .map_or(Ok(()), |change| self.list_cases(fields, &matrix, &change, rule, report, files))
    }

    fn list_cases(
        &self,
        fields: Fields<'_>,
        matrix: &Matrix,
        change: &Change,
        rule: Rule,
        report: &mut Report,
        files: &mut Files,
    ) -> Result<()> {
        let impact = matrix.impact(&fields.with_callers(change.clone()), rule)?;
        report.list_if_any("changed_methods", "Changed methods", &Vec::from_iter(&change.tasks))?;
        report.list_if_any(
            "changed_fields",
            "Fields that lost a writer",
            &Vec::from_iter(&change.stores),
        )?;
        if *change == Change::default() {
            report.line("No method's code has changed.");
        }
        report.list("change_cases", "Cases that start with a change", impact.cases())?;
        report.list("incoming_cases", "Cases that end in one", impact.incoming())?;
        if let Some(path) = &self.cases {
            files.add_as("cases", path, tables::cases(&impact, path)?)?;
            report.line(format!("\nWrote the cases to {}", path.display()));
        }
        Ok(())
    }

    fn change(
        &self,
        program: &Program,
        input: &Input,
        report: &mut Report,
    ) -> Result<Option<Change>> {
        if self.old.is_empty() && self.changed.is_empty() {
            return Ok(self.all_changed.then(Change::everything));
        }
        let mut change = Change::default();
        if !self.old.is_empty() {
            let old = input.load(&self.old)?;
            ensure!(!old.program.classes.is_empty(), "the old version has no classes");
            let heading = "Old classes that could not be read, and so count as new";
            report.list_if_any("old_failures", heading, &old.failed)?;
            change = program.changed_since(&old.program);
        }
        for name in &self.changed {
            change
                .tasks
                .extend(find(program, name)?.iter().map(|method| method.name().to_string()));
        }
        Ok(Some(change))
    }
}
