//! The command line, and the library's values that it stands for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use idau::report::{ReportConfig, Wording};
use idau::source::{Files, TableConfig, TasksIn};
use idau::{Change, CrudSource, Exercised, Matrix, Rule};

/// Lists the ordered pairs of operations that a change puts at risk through shared data.
#[derive(Debug, clap::Parser)]
#[command(version)]
pub(crate) struct Arguments {
    /// CRUD tables (CSV, Markdown, workbook), OpenAPI documents, SAM or CloudFormation templates,
    /// and SQL files, MyBatis mappers or folders of them. A table overrides the rest
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A task that has changed [default: all of them]
    #[arg(long, value_name = "TASK")]
    changed: Vec<String>,
    /// A store that has changed
    #[arg(long, value_name = "STORE")]
    changed_store: Vec<String>,
    /// An input of the earlier version; what differs from it has changed
    #[arg(long, value_name = "INPUT")]
    before: Vec<PathBuf>,
    /// published, read-after-delete, or your own pairs, such as CR,UR,DC
    #[arg(long, default_value = "published")]
    rule: Rule,
    /// Let no task follow itself
    #[arg(long)]
    no_self_pairs: bool,
    /// A table with one row of task names for each existing test
    #[arg(long, value_name = "FILE")]
    tests: Vec<PathBuf>,
    /// Which way a grid runs, if its headings do not say
    #[arg(long, value_parser = PossibleValuesParser::new(["rows", "columns"])
        .map(|way| if way == "rows" { TasksIn::Rows } else { TasksIn::Columns }))]
    tasks_in: Option<TasksIn>,
    /// The store that a table of names and descriptions is about
    #[arg(long)]
    store: Option<String>,
    /// A sequence takes no further case once it has this many steps
    #[arg(long, value_name = "STEPS", default_value_t = ReportConfig::default().sequence_length)]
    sequence_length: usize,
    /// en, ja, or a TOML file of your own words
    #[arg(long, default_value = "en")]
    wording: String,
    /// Write a page, a workbook and CSV files here
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Print one JSON object instead of the summary
    #[arg(long)]
    pub(crate) json: bool,
}

impl Arguments {
    pub(crate) fn matrix(&self) -> Result<Matrix> {
        self.read(&self.inputs)
    }

    pub(crate) fn change(&self, matrix: &Matrix) -> Result<Change> {
        let mut change = Change::default();
        if self.before.is_empty() {
            change.everything = self.changed.is_empty() && self.changed_store.is_empty();
        } else {
            change = Change::between(&self.read(&self.before)?, matrix);
        }
        change.tasks.extend(self.changed.clone());
        change.stores.extend(self.changed_store.clone());
        Ok(change)
    }

    pub(crate) fn rule(&self) -> Rule {
        if self.no_self_pairs { self.rule.without_self_pairs() } else { self.rule }
    }

    pub(crate) fn tested<'a>(&self, matrix: &'a Matrix) -> Result<Option<Exercised<'a>>> {
        let mut tested = Exercised::new(matrix);
        for path in &self.tests {
            let sheets =
                regkit_table::read(&read(path)?).with_context(|| path.display().to_string())?;
            for row in sheets.iter().flat_map(|sheet| &sheet.rows) {
                tested.add(row.cells.iter().filter(|cell| !cell.is_empty()), 1);
            }
        }
        Ok((!self.tests.is_empty()).then_some(tested))
    }

    pub(crate) fn report_config(&self) -> Result<ReportConfig> {
        let mut config = ReportConfig::default();
        config.sequence_length = self.sequence_length;
        config.wording = match self.wording.as_str() {
            "en" => Wording::english(),
            "ja" => Wording::japanese(),
            path => toml::from_str(&regkit_table::decode(&read(Path::new(path))?))
                .context(path.to_owned())?,
        };
        Ok(config)
    }

    pub(crate) fn outputs(&self) -> common::Files {
        let inputs = self.inputs.iter().chain(&self.before).chain(&self.tests);
        // Of a folder only SQL and mappers are read, and no output is one of those.
        common::Files::reading(inputs.filter(|path| !path.is_dir())).and_reading([&self.wording])
    }

    pub(crate) fn is_worded_by(&self, file: &Path) -> bool {
        file.canonicalize().is_ok_and(|file| fs::canonicalize(&self.wording).ok() == Some(file))
    }

    fn read(&self, inputs: &[PathBuf]) -> Result<Matrix> {
        let mut config = TableConfig::default();
        (config.tasks_in, config.store) = (self.tasks_in, self.store.clone());
        Ok(Files::open(inputs, &config)?.matrix()?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
