//! Matrices from the SQL that each task runs.

mod mybatis;
mod names;
mod scan;
mod schema;
mod tokens;

use std::io::Read;
use std::path::Path;

use self::mybatis::Mappers;
#[cfg(feature = "files")]
pub(super) use self::mybatis::is_mapper;
use self::scan::Findings;
use self::schema::Schema;
use super::{CrudSource, SourceError, read_all};
use crate::definition::digest;
use crate::{Evidence, Matrix, Position};

/// SQL files, sqlc query files and MyBatis mappers. Tables are the stores.
///
/// A task is a whole file, a block under `-- name:`, or a mapper's statement. Add the schema too,
/// and views and cascading deletes are followed. Tasks of one name in different files get part of
/// their paths before it, as in `users/create`.
///
/// ```
/// use idau::{CrudSource, source::Sql};
///
/// let mut sql = Sql::default();
/// sql.add("close.sql", "DELETE FROM carts USING users WHERE users.closed".as_bytes())?;
/// let matrix = sql.matrix()?;
/// assert_eq!(matrix.cell("close", "carts").unwrap().operations.to_string(), "D");
/// assert_eq!(matrix.cell("close", "users").unwrap().operations.to_string(), "R");
/// # Ok::<(), idau::SourceError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Sql {
    scripts: Vec<Script>,
    mappers: Mappers,
}

/// The SQL of one task.
#[derive(Debug, Clone)]
struct Script {
    task: String,
    input: String,
    /// Where `text` starts, counted from 1.
    line: u64,
    text: String,
}

impl Script {
    /// The position of a line of the text, counted from 1.
    fn position(&self, line: u64) -> Position {
        Position::new(&self.input, format!("line {}", self.line + line.max(1) - 1))
    }
}

impl Sql {
    /// Adds a file in any encoding. `name` stands in evidence, and its stem names a plain file's task.
    pub fn add(&mut self, name: &str, input: impl Read) -> Result<(), SourceError> {
        let bytes = read_all(name, input)?;
        let text = regkit_table::decode(&bytes);
        if text.trim_start().starts_with('<') {
            return self.mappers.add(name, &text);
        }
        let script = |task: &str, line| Script {
            task: task.into(),
            input: name.into(),
            line,
            text: String::new(),
        };
        let mut current =
            script(&Path::new(name).file_stem().unwrap_or_default().to_string_lossy(), 1);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            if let Some(task) = block_name(line) {
                self.scripts.push(std::mem::replace(&mut current, script(task, number)));
            }
            current.text.push_str(line);
        }
        self.scripts.push(current);
        Ok(())
    }
}

/// The name in sqlc's `-- name: GetAuthor :one`.
fn block_name(line: &str) -> Option<&str> {
    let comment =
        ["--", "/*", "#"].iter().find_map(|start| line.trim_start().strip_prefix(start))?;
    comment.trim_start().strip_prefix("name:")?.split_whitespace().next()
}

impl CrudSource for Sql {
    fn fill(&self, matrix: &mut Matrix) -> Result<(), SourceError> {
        let statements = self.mappers.scripts()?;
        let mut schema = Schema::default();
        let mut scanned = Vec::new();
        for script in self.scripts.iter().chain(&statements) {
            let tokens = tokens::read(&script.text)
                .map_err(|(line, problem)| SourceError::new(script.position(line), problem))?;
            // The line that names a sqlc block also says what it returns.
            let heading = script.text.lines().next().filter(|line| block_name(line).is_some());
            let heading = Vec::from_iter(heading.into_iter().flat_map(str::split_whitespace));
            let definition =
                digest((tokens::spelling(&tokens), tokens::asides(&script.text), heading));
            scanned.push((script, definition, Findings::of(&tokens, &mut schema)));
        }
        scanned.retain(|(.., found)| !(found.uses.is_empty() && found.doubts.is_empty()));
        let tasks = names::distinct(&Vec::from_iter(scanned.iter().map(|&(script, ..)| script)));
        for (task, (script, definition, Findings { uses, doubts })) in tasks.iter().zip(scanned) {
            matrix.define_task(task, definition);
            for used in uses.into_iter().flat_map(|used| schema.consequences(used)) {
                if let Some(view) = schema.view(&used.table) {
                    matrix.define_task(task, view);
                    continue;
                }
                let evidence = Evidence::inferred(used.op, used.reason, script.position(used.line));
                matrix.add(task, &used.table, evidence);
            }
            for (line, doubt) in doubts {
                matrix.add_unclassified(task, doubt, script.position(line));
            }
        }
        schema.tables().for_each(|table| matrix.add_store(table));
        schema.definitions().for_each(|(table, part)| matrix.define_store(table, part));
        Ok(())
    }
}
