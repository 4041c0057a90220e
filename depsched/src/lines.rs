//! Reading lines in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

/// A longer line comes in pieces.
const LONGEST: u64 = 16 << 20;

/// Lines of bytes, without their endings.
pub(crate) struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// The number of the line last read, from 1.
    pub(crate) number: u64,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, input), line: Vec::new(), number: 0 }
    }

    /// Moves to the next line, and tells whether there is one.
    pub(crate) fn advance(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.number += 1;
        Ok(self.input.by_ref().take(LONGEST).read_until(b'\n', &mut self.line)? > 0)
    }

    pub(crate) fn line(&self) -> &[u8] {
        let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
        line.strip_suffix(b"\r").unwrap_or(line)
    }
}
