//! A checklist that is recorded again as it fills up is still one run.

use rusqlite::OptionalExtension;

use super::sqlite::store_names;
use super::{HistoryError, HistoryStore, SqliteStore};
use crate::prioritize::{Run, Test};

/// Made on first use, so that a history needs no write access to be ranked.
const TABLE: &str =
    "CREATE TABLE IF NOT EXISTS checklists (title TEXT PRIMARY KEY, run INTEGER NOT NULL) STRICT";

impl SqliteStore {
    /// Like [`record`](HistoryStore::record). But if the latest checklist with this title has the
    /// same tests, and this one only fills in more of them, it takes the place of that run.
    pub fn record_checklist(&mut self, run: &Run, title: &str) -> Result<bool, HistoryError> {
        self.connection.execute(TABLE, [])?;
        let select = "SELECT run FROM checklists WHERE title = ?1 AND ?2 NOT IN (SELECT id FROM runs WHERE position != run)";
        let position =
            self.connection.query_one(select, [title, &run.id], |row| row.get(0)).optional()?;
        if let Some(position) = position
            && let Some(earlier) = self.run(position)?
            && run.continues(&earlier)
        {
            // What was known before the run came with its first recording.
            let known: Vec<Test> = earlier.results().iter().map(|it| it.test.clone()).collect();
            let mut run = run.clone();
            run.describe(&known);
            return self.replace(position, &run).map(|()| true);
        }
        let is_new = self.record(run)?;
        let note = "REPLACE INTO checklists SELECT ?, position FROM runs WHERE id = ?";
        self.connection.execute(note, [title, &run.id])?;
        Ok(is_new)
    }

    fn replace(&mut self, position: u64, run: &Run) -> Result<(), HistoryError> {
        let transaction = self.connection.transaction()?;
        let results = store_names(&transaction, run, &mut self.tests, &mut self.columns)?;
        transaction.execute(
            "UPDATE runs SET id = ?, crc32 = ?, results = ? WHERE position = ?",
            (&run.id, crc32fast::hash(&results), &results, position),
        )?;
        transaction.execute("DELETE FROM checkpoint", [])?;
        Ok(transaction.commit()?)
    }
}
