//! Keeping what was known at ranking until its run is recorded.

use rusqlite::OptionalExtension;

use super::packed::{Names, pack, unpack};
use super::sqlite::if_writable;
use super::{HistoryError, SqliteStore};
use crate::prioritize::{Run, Test, TestResult, Verdict};

/// Made on first use, so that a history needs no write access to be ranked.
const TABLE: &str =
    "CREATE TABLE IF NOT EXISTS rankings (place TEXT PRIMARY KEY, tests BLOB NOT NULL) STRICT";

impl SqliteStore {
    /// Keeps what is known about tests that are about to run, in place of what was kept before.
    /// `place` tells apart jobs that share the history, as their working folders do.
    pub fn keep_ranked(&mut self, place: &str, tests: &[Test]) -> Result<(), HistoryError> {
        let known = tests
            .iter()
            .filter(|it| !it.columns.is_empty() || it.created.is_some() || it.estimate.is_some());
        let results = known.map(|test| TestResult {
            test: test.clone(),
            verdict: Verdict::Skipped,
            seconds: None,
        });
        let run = Run::new("", results);
        if run.results().is_empty() {
            return self.forget_ranked(place);
        }
        let (mut ids, mut columns) = (Names::default(), Names::default());
        let bytes = pack(&run, &mut ids, &mut columns)
            .and_then(|it| postcard::to_allocvec(&(ids, columns, it)));
        let bytes = bytes.map_err(|error| HistoryError::Store(error.into()))?;
        let replace =
            |_| self.connection.execute("REPLACE INTO rankings VALUES (?, ?)", (place, bytes));
        if_writable(self.connection.execute(TABLE, []).and_then(replace))
    }

    /// What was [kept](Self::keep_ranked) for a place, to [`describe`](Run::describe) its run with.
    pub fn ranked(&mut self, place: &str) -> Result<Vec<Test>, HistoryError> {
        if !self.connection.table_exists(None, "rankings")? {
            return Ok(Vec::new());
        }
        let select = "SELECT tests FROM rankings WHERE place = ?";
        let bytes: Option<Vec<u8>> =
            self.connection.query_one(select, [place], |row| row.get(0)).optional()?;
        let results = bytes.and_then(|bytes| {
            let (ids, columns, packed): (Names, Names, Vec<u8>) =
                postcard::from_bytes(&bytes).ok()?;
            unpack(&packed, &ids, &columns)
        });
        Ok(results.into_iter().flatten().map(|result| result.test).collect())
    }

    /// Drops what was kept, so that it describes no later run.
    pub fn forget_ranked(&mut self, place: &str) -> Result<(), HistoryError> {
        if !self.connection.table_exists(None, "rankings")? {
            return Ok(());
        }
        if_writable(self.connection.execute("DELETE FROM rankings WHERE place = ?", [place]))
    }
}
