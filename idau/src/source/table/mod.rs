//! Matrices from the tables that people keep.

mod cell;
mod descriptions;
mod grid;
mod heading;
mod layout;
mod markdown;
mod writer;

use std::io::Read;

use regkit_table::Sheet;

use self::grid::Grid;
use self::writer::Writer;
use super::{CrudSource, SourceError, read_all};
use crate::Matrix;

/// A CSV file, Markdown page or workbook. What it states overrides every other source.
///
/// Each sheet may be a grid of tasks and stores, or rows of `task,store,operations`. If no sheet is
/// either, tables of names and descriptions give [suggestions](crate::Basis::Suggested).
///
/// ```
/// use idau::{CrudSource, source::Table};
///
/// let csv = "\
/// No,機能名,注文,在庫,備考
/// 1,注文登録,Ｃ,参照/更新,要確認
/// ";
/// let matrix = Table::read("crud.csv", csv.as_bytes())?.matrix()?;
/// assert_eq!(matrix.cell("注文登録", "在庫").unwrap().operations.to_string(), "RU");
/// # Ok::<(), idau::SourceError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table {
    name: String,
    sheets: Vec<Sheet>,
    config: TableConfig,
}

/// What a table may leave unsaid.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TableConfig {
    /// Which way a grid runs. By default its headings tell, or else the verbs in its names; if
    /// neither does, the tasks are in rows.
    pub tasks_in: Option<TasksIn>,
    /// The store that described operations work on. By default it is the object of each verb.
    pub store: Option<String>,
}

/// Which way a grid runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TasksIn {
    /// Each task has a row.
    Rows,
    /// Each task has a column.
    Columns,
}

impl Table {
    /// Reads a table in any encoding. `name` stands in evidence and errors.
    pub fn read(name: &str, input: impl Read) -> Result<Self, SourceError> {
        let bytes = read_all(name, input)?;
        let mut sheets = Vec::new();
        if !regkit_table::is_workbook(&bytes) {
            sheets = markdown::tables(&regkit_table::decode(&bytes));
        }
        if sheets.is_empty() {
            sheets =
                regkit_table::read(&bytes).map_err(|error| SourceError::in_input(name, error))?;
        }
        Ok(Self { name: name.into(), sheets, config: TableConfig::default() })
    }

    /// The same table, read with these settings.
    #[must_use]
    pub fn with_config(self, config: TableConfig) -> Self {
        Self { config, ..self }
    }
}

impl CrudSource for Table {
    fn fill(&self, matrix: &mut Matrix) -> Result<(), SourceError> {
        let sheets = self.sheets.iter().filter(|sheet| !sheet.rows.is_empty());
        let grids: Vec<_> = sheets.map(|sheet| Grid::new(&self.name, sheet)).collect();
        let mut writer = Writer::new(matrix);
        let mut unread = Vec::new();
        for grid in &grids {
            if !layout::read(grid, self.config.tasks_in, &mut writer)? {
                unread.push(grid);
            }
        }
        // Beside a matrix, a list of functions would only add guesses to what is stated.
        if unread.len() == grids.len() {
            unread.retain(|grid| {
                !descriptions::read(grid, self.config.store.as_deref(), &mut writer)
            });
        }
        if unread.len() == grids.len() {
            let problem = "no CRUD table found; it needs the columns task, store and operations, \
                           a grid of the letters C, R, U and D, or the columns name and description";
            return Err(SourceError::in_input(&self.name, problem));
        }
        for grid in unread {
            matrix.add_unclassified(grid.name(), "no CRUD table on this sheet", grid.position());
        }
        Ok(())
    }
}
