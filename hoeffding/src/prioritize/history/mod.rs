//! Keeping the raw results of past runs.

#[cfg(feature = "sqlite")]
mod amend;
#[cfg(feature = "sqlite")]
mod leftovers;
#[cfg(feature = "sqlite")]
mod packed;
#[cfg(feature = "sqlite")]
mod pending;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::collections::BTreeSet;

use indexmap::IndexMap;
#[cfg(feature = "sqlite")]
pub use {leftovers::ReportFile, sqlite::SqliteStore};

use super::Run;

/// Why a history could not be read or added to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum HistoryError {
    #[error("run {id:?} is already recorded, with other results; give this one another id")]
    Conflict { id: String },
    #[error(
        "the history has format {found}, and this release reads up to {known}; use a newer one"
    )]
    Newer { found: u32, known: u32 },
    #[error("the history is damaged ({reason}); restore a copy, or start a new file")]
    Damaged { reason: String },
    #[error("the file is not a history of test runs; name another file")]
    Foreign,
    /// What the store rests on has failed.
    #[error(transparent)]
    Store(Box<dyn std::error::Error + Send + Sync>),
}

/// Runs in the order of their recording, and one checkpoint of a ranker.
pub trait HistoryStore {
    /// The number of runs.
    fn count(&mut self) -> Result<u64, HistoryError>;

    /// The run at a position counted from 0, or `None` past the last.
    fn run(&mut self, position: u64) -> Result<Option<Run>, HistoryError>;

    /// Adds a run, whole or not at all. If its id is taken, adds nothing and returns that run.
    fn append(&mut self, run: &Run) -> Result<Option<Run>, HistoryError>;

    /// The names of the [`columns`](super::Test::columns) in any run.
    fn columns(&mut self) -> Result<BTreeSet<String>, HistoryError>;

    /// What was last saved. A store that keeps nothing is correct, but slower to rank from.
    fn checkpoint(&mut self) -> Result<Option<Vec<u8>>, HistoryError> {
        Ok(None)
    }

    /// Replaces the checkpoint.
    fn save_checkpoint(&mut self, _checkpoint: &[u8]) -> Result<(), HistoryError> {
        Ok(())
    }

    /// Adds a run. Returns false, and changes nothing, if it was there already.
    fn record(&mut self, run: &Run) -> Result<bool, HistoryError> {
        match self.append(run)? {
            None => Ok(true),
            Some(stored) if stored.has_same_results(run) => Ok(false),
            Some(stored) => Err(HistoryError::Conflict { id: stored.id }),
        }
    }
}

/// A history that lasts as long as the value does.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore {
    runs: IndexMap<String, Run>,
    columns: BTreeSet<String>,
    checkpoint: Option<Vec<u8>>,
}

impl HistoryStore for MemoryStore {
    fn count(&mut self) -> Result<u64, HistoryError> {
        Ok(self.runs.len() as u64)
    }

    fn run(&mut self, position: u64) -> Result<Option<Run>, HistoryError> {
        let found = usize::try_from(position).ok().and_then(|index| self.runs.get_index(index));
        Ok(found.map(|(_, run)| run.clone()))
    }

    fn append(&mut self, run: &Run) -> Result<Option<Run>, HistoryError> {
        if let Some(stored) = self.runs.get(&run.id) {
            return Ok(Some(stored.clone()));
        }
        self.columns.extend(run.results().iter().flat_map(|r| r.test.columns.keys()).cloned());
        Ok(self.runs.insert(run.id.clone(), run.clone()))
    }

    fn columns(&mut self) -> Result<BTreeSet<String>, HistoryError> {
        Ok(self.columns.clone())
    }

    fn checkpoint(&mut self) -> Result<Option<Vec<u8>>, HistoryError> {
        Ok(self.checkpoint.clone())
    }

    fn save_checkpoint(&mut self, checkpoint: &[u8]) -> Result<(), HistoryError> {
        self.checkpoint = Some(checkpoint.into());
        Ok(())
    }
}
