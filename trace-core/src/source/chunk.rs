//! Cuts text into pieces that can be parsed independently.

use std::borrow::Cow;
use std::io::Read;
use std::ops::ControlFlow;

use super::input::Bytes;
use super::{MAX_RECORD_BYTES, Position};
use crate::{Problem, ReadError};

/// Small enough to stay in a core's cache between reading and parsing.
pub(super) const CHUNK_BYTES: usize = 256 << 10;

pub(super) struct Chunk {
    bytes: Vec<u8>,
    pub(super) first_line: u64,
    /// How many chunks came before.
    pub(super) index: u64,
    /// The last chunk is the text after the last terminator, and may be empty.
    pub(super) is_last: bool,
}

impl Chunk {
    pub(super) fn text(&self) -> Cow<'_, str> {
        lossy(&self.bytes)
    }
}

pub(super) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is many times faster than the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Hands over the text in chunks that end with `terminator`.
pub(super) fn for_each(
    bytes: &Bytes,
    terminator: &str,
    mut visit: impl FnMut(Chunk) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    let mut text = bytes.text()?;
    let (mut pending, mut line, mut index) = (Vec::new(), 1, 0);
    loop {
        let fail = |problem| bytes.error(problem).at(Position::Line(line));
        let wanted = CHUNK_BYTES.max(pending.len().min(16 << 20));
        pending.reserve_exact(wanted);
        let read = text.by_ref().take(wanted as u64).read_to_end(&mut pending);
        let is_last = read.map_err(|error| fail(error.into()))? == 0;
        let fresh = pending.len().saturating_sub(wanted + terminator.len());
        let rest = match memchr::memmem::rfind(&pending[fresh..], terminator.as_bytes()) {
            Some(at) => pending.split_off(fresh + at + terminator.len()),
            None if is_last => Vec::new(),
            None if pending.len() > MAX_RECORD_BYTES => return Err(fail(Problem::RecordTooLong)),
            None => continue,
        };
        let chunk = Chunk {
            bytes: std::mem::replace(&mut pending, rest),
            first_line: line,
            index,
            is_last,
        };
        line += memchr::memchr_iter(b'\n', &chunk.bytes).count() as u64;
        index += 1;
        if visit(chunk).is_break() || is_last {
            return Ok(());
        }
    }
}
