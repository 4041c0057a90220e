//! Telling a run's reports from those that earlier runs left in the same folder.

use rusqlite::OptionalExtension;

use super::{HistoryError, SqliteStore};

/// Made on first use, so that a history needs no write access to be ranked.
const TABLE: &str = "CREATE TABLE IF NOT EXISTS report_files
    (path TEXT PRIMARY KEY, state TEXT NOT NULL, run INTEGER NOT NULL) STRICT";

/// A report on disk.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReportFile {
    /// Where it is, spelt the same in every run.
    pub path: String,
    /// Any text that differs once the file is written again, such as its time and a digest.
    pub state: String,
}

impl SqliteStore {
    /// For each file, whether it is [noted](Self::note_files) for an earlier run than the others.
    ///
    /// Surefire, for one, never deletes the report of a class that is gone or was not run.
    pub fn left_over(&mut self, files: &[ReportFile]) -> Result<Vec<bool>, HistoryError> {
        self.connection.execute(TABLE, [])?;
        let select = "SELECT run FROM report_files WHERE path = ? AND state = ?";
        let mut select = self.connection.prepare(select)?;
        let run_of = |file: &ReportFile| {
            let run = select.query_one([&file.path, &file.state], |row| row.get(0)).optional()?;
            Ok(run.unwrap_or(u64::MAX))
        };
        let runs = files.iter().map(run_of).collect::<Result<Vec<u64>, HistoryError>>()?;
        let latest = runs.iter().max();
        Ok(runs.iter().map(|run| Some(run) < latest).collect())
    }

    /// Remembers that these files gave the recorded run with this id.
    pub fn note_files(&mut self, files: &[ReportFile], run: &str) -> Result<(), HistoryError> {
        let transaction = self.connection.transaction()?;
        transaction.execute(TABLE, [])?;
        let replace = "REPLACE INTO report_files SELECT ?, ?, position FROM runs WHERE id = ?";
        for file in files {
            transaction.prepare_cached(replace)?.execute([&file.path, &file.state, run])?;
        }
        Ok(transaction.commit()?)
    }
}
