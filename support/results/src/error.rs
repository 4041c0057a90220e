//! Why a file could not be read.

use std::io::Read;

/// Why a report or a table could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the fields; all positions count from 1")]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Table(#[from] regkit_table::TableError),
    #[error("line {line}, column {column}: {problem}")]
    Syntax { line: usize, column: usize, problem: String },
    #[error("row {row}, column {column:?}: {found:?} {problem}")]
    Cell { row: u64, column: String, found: String, problem: String },
    #[error("expected {expected}, but found {found}")]
    Format { expected: String, found: String },
}

impl ReadError {
    pub(crate) fn at(text: &str, offset: usize, problem: impl ToString) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self::Syntax {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            problem: problem.to_string(),
        }
    }

    pub(crate) fn format(expected: impl Into<String>, found: impl Into<String>) -> Self {
        Self::Format { expected: expected.into(), found: found.into() }
    }
}

/// Reads an input whole. An empty one is what a crashed tool leaves, and is refused.
pub(crate) fn read_all(mut input: impl Read, expected: &str) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    if bytes.trim_ascii().is_empty() {
        return Err(ReadError::format(expected, "an empty file"));
    }
    Ok(bytes)
}
