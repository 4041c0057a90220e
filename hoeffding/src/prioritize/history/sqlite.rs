//! A history in one SQLite file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use super::packed::{Names, pack, unpack};
use super::{HistoryError, HistoryStore};
use crate::prioritize::{Run, Test};

/// "RKTH", as the first migration sets it.
const APPLICATION_ID: i64 = 0x524b_5448;
const MIGRATIONS: &[M<'_>] = &[M::up(
    "PRAGMA application_id = 0x524b5448;
     CREATE TABLE tests (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
     CREATE TABLE columns (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
     CREATE TABLE runs (
         position INTEGER PRIMARY KEY,
         id TEXT NOT NULL UNIQUE,
         started INTEGER,
         crc32 INTEGER NOT NULL,
         results BLOB NOT NULL
     ) STRICT;
     CREATE TABLE checkpoint (one INTEGER PRIMARY KEY CHECK (one = 1), state BLOB NOT NULL) STRICT;",
)];
/// Made on first use, so that a history needs no write access to be ranked.
const FORMER_IDS: &str = "CREATE TABLE IF NOT EXISTS former_ids
    (run TEXT, test TEXT, former TEXT NOT NULL, PRIMARY KEY (run, test)) STRICT";
/// How long to wait for another process that is writing.
const PATIENCE: Duration = Duration::from_secs(120);
/// A file up to this size is checked whole when it is opened, and a larger one as it is read.
const FULL_CHECK_BYTES: u64 = 64 << 20;

/// A history in one SQLite file, which several processes may use at once.
///
/// A run is one transaction, synced to disk before `record` returns. Between transactions the
/// file stands alone, so a CI cache needs nothing else. It must be on a local disk.
#[derive(Debug)]
pub struct SqliteStore {
    pub(super) connection: Connection,
    /// The first rows of the tables of these names, which only ever grow.
    pub(super) tests: Names,
    pub(super) columns: Names,
}

impl SqliteStore {
    /// Opens a history, or creates it. A file that is newer, damaged or something else is refused
    /// and left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, HistoryError> {
        // The leading "./" keeps SQLite from reading a name as ":memory:" or as a URI.
        let mut connection = Connection::open(Path::new(".").join(path))?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        if check(&connection)? < MIGRATIONS.len() as u32 {
            let migrations = Migrations::from_slice(MIGRATIONS);
            // If another process migrates at the same moment, the second try finds it done.
            let outcome = migrations.to_latest(&mut connection);
            let outcome = outcome.or_else(|_| migrations.to_latest(&mut connection));
            outcome.map_err(|error| HistoryError::Store(error.into()))?;
        }
        Ok(Self { connection, tests: Names::default(), columns: Names::default() })
    }

    /// Returns the position of the run that has this one's id, if there is one.
    fn insert(&mut self, run: &Run) -> Result<Option<u64>, HistoryError> {
        let Self { connection, tests, columns } = self;
        let transaction = connection.transaction()?;
        let find = "SELECT position FROM runs WHERE id = ?";
        if let taken @ Some(_) =
            transaction.query_one(find, [&run.id], |row| row.get(0)).optional()?
        {
            return Ok(taken);
        }
        let results = store_names(&transaction, run, tests, columns)?;
        transaction.execute(
            "INSERT INTO runs SELECT coalesce(max(position) + 1, 0), ?, ?, ?, ? FROM runs",
            (&run.id, run.started, crc32fast::hash(&results), &results),
        )?;
        transaction.commit()?;
        Ok(None)
    }
}

impl HistoryStore for SqliteStore {
    fn count(&mut self) -> Result<u64, HistoryError> {
        let count = "SELECT coalesce(max(position) + 1, 0) FROM runs";
        Ok(self.connection.query_one(count, [], |row| row.get(0))?)
    }

    fn run(&mut self, position: u64) -> Result<Option<Run>, HistoryError> {
        let select = "SELECT id, started, crc32, results FROM runs WHERE position = ?";
        let row = self.connection.query_one(select, [position], |row| row.try_into()).optional()?;
        let Some((id, started, crc32, results)): Option<(String, _, u32, Vec<u8>)> = row else {
            return if position < self.count()? { Err(damaged_run(position)) } else { Ok(None) };
        };
        load(&self.connection, "tests", &mut self.tests)?;
        load(&self.connection, "columns", &mut self.columns)?;
        let is_whole = crc32fast::hash(&results) == crc32;
        let results = is_whole.then(|| unpack(&results, &self.tests, &self.columns)).flatten();
        let mut results = results.ok_or_else(|| damaged_run(position))?;
        let mut former = former_ids(&self.connection, &id)?;
        results.iter_mut().for_each(|it| it.test.former_id = former.remove(&it.test.id));
        let mut run = Run::new(id, results);
        run.started = started;
        Ok(Some(run))
    }

    fn append(&mut self, run: &Run) -> Result<Option<Run>, HistoryError> {
        self.insert(run)?.map_or(Ok(None), |position| self.run(position))
    }

    fn columns(&mut self) -> Result<BTreeSet<String>, HistoryError> {
        load(&self.connection, "columns", &mut self.columns)?;
        Ok(self.columns.iter().cloned().collect())
    }

    fn checkpoint(&mut self) -> Result<Option<Vec<u8>>, HistoryError> {
        let select = "SELECT state FROM checkpoint";
        Ok(self.connection.query_one(select, [], |row| row.get(0)).optional()?)
    }

    fn save_checkpoint(&mut self, checkpoint: &[u8]) -> Result<(), HistoryError> {
        if_writable(self.connection.execute("REPLACE INTO checkpoint VALUES (1, ?)", [checkpoint]))
    }
}

/// For a write that ranking can do without, so that a history that cannot be written still ranks.
pub(super) fn if_writable(written: rusqlite::Result<usize>) -> Result<(), HistoryError> {
    use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
    match written.as_ref().err().and_then(rusqlite::Error::sqlite_error_code) {
        Some(CannotOpen | DiskFull | ReadOnly | SystemIoFailure) => Ok(()),
        _ => Ok(written.map(drop)?),
    }
}

/// Stores the run's new names, and returns its results packed.
pub(super) fn store_names(
    transaction: &Connection,
    run: &Run,
    tests: &mut Names,
    columns: &mut Names,
) -> Result<Vec<u8>, HistoryError> {
    let stored = [load(transaction, "tests", tests)?, load(transaction, "columns", columns)?];
    for Test { id, former_id, .. } in run.results().iter().map(|result| &result.test) {
        if let Some(former) =
            former_id.as_ref().filter(|it| tests.contains(*it) && !tests.contains(id))
        {
            transaction.execute(FORMER_IDS, [])?;
            transaction
                .execute("REPLACE INTO former_ids VALUES (?, ?, ?)", [&run.id, id, former])?;
        }
    }
    let results = pack(run, tests, columns).map_err(|error| HistoryError::Store(error.into()));
    // New names leave memory again, in case the transaction fails.
    let added = [("tests", tests.split_off(stored[0])), ("columns", columns.split_off(stored[1]))];
    for ((table, names), first) in added.iter().zip(stored) {
        let mut insert = transaction.prepare(&format!("INSERT INTO {table} VALUES (?, ?)"))?;
        (first..).zip(names).try_for_each(|row| insert.execute(row).map(drop))?;
    }
    results
}

/// The former id of each test that a run was the first to name anew.
fn former_ids(connection: &Connection, run: &str) -> rusqlite::Result<BTreeMap<String, String>> {
    if !connection.table_exists(None, "former_ids")? {
        return Ok(BTreeMap::new());
    }
    let mut select =
        connection.prepare_cached("SELECT test, former FROM former_ids WHERE run = ?")?;
    select.query_map([run], |row| row.try_into())?.collect()
}

/// Refuses a file that must not be written to, and returns the format of any other.
fn check(connection: &Connection) -> Result<u32, HistoryError> {
    let (application, found, tables, bytes): (i64, u32, u64, u64) = connection.query_one(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), page_count * page_size
         FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size",
        [],
        |row| row.try_into(),
    )?;
    let known = MIGRATIONS.len() as u32;
    match (application, found) {
        (0, 0) if tables == 0 => return Ok(0),
        (APPLICATION_ID, 0) => return Err(damaged("it states no format")),
        (APPLICATION_ID, _) if found > known => return Err(HistoryError::Newer { found, known }),
        (APPLICATION_ID, _) if bytes > FULL_CHECK_BYTES => return Ok(found),
        (APPLICATION_ID, _) => {}
        _ => return Err(HistoryError::Foreign),
    }
    let verdict: String =
        connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(damaged(verdict.lines().last().unwrap_or_default()));
    }
    let mut select = connection.prepare("SELECT position, crc32, results FROM runs")?;
    for run in select.query_map([], |row| <(u64, u32, Vec<u8>)>::try_from(row))? {
        let (position, crc32, results) = run?;
        if crc32fast::hash(&results) != crc32 {
            return Err(damaged_run(position));
        }
    }
    Ok(found)
}

/// Adds the names that have been stored since the last call, and returns how many there are.
fn load(connection: &Connection, table: &str, names: &mut Names) -> Result<usize, HistoryError> {
    let select = format!("SELECT number, name FROM {table} WHERE number >= ? ORDER BY number");
    let mut select = connection.prepare_cached(&select)?;
    for row in select.query_map([names.len()], |row| <(usize, String)>::try_from(row))? {
        let (number, name) = row?;
        if names.insert_full(name) != (number, true) {
            return Err(damaged(format!("the table of {table} has a gap")));
        }
    }
    Ok(names.len())
}

fn damaged(reason: impl Into<String>) -> HistoryError {
    HistoryError::Damaged { reason: reason.into() }
}

fn damaged_run(position: u64) -> HistoryError {
    damaged(format!("run {} is not as it was written", position + 1))
}

#[doc(hidden)]
impl From<rusqlite::Error> for HistoryError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt) => damaged(error.to_string()),
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            _ => Self::Store(error.into()),
        }
    }
}
