//! Telling when two files have the same contents, or the same format.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::ledger::Digest;

const HEAD_BYTES: usize = 512;
/// A zip archive's first header, up to the checksum of its first member.
const ZIP_HEADER_BYTES: usize = 18;
/// Every page opens with a doctype. The programs' pages go on alike for this many words.
const PAGE_WORDS: usize = 32;

/// What is kept of a file's contents.
#[derive(Debug)]
pub(super) struct Contents {
    pub(super) digest: Digest,
    head: Vec<u8>,
}

impl Contents {
    pub(super) fn of_file(path: &Path) -> io::Result<Self> {
        Self::read(File::open(path)?)
    }

    pub(super) fn read(mut input: impl Read) -> io::Result<Self> {
        let mut observed = Observed::new(io::sink());
        io::copy(&mut input, &mut observed)?;
        Ok(observed.finish().1)
    }

    /// Whether `old` opens as this does: with the same header row, title or first keys.
    pub(super) fn resembles(&self, old: &Self) -> bool {
        let head = &self.head;
        if head.starts_with(b"PK\x03\x04") {
            return head.get(..ZIP_HEADER_BYTES) == old.head.get(..ZIP_HEADER_BYTES);
        }
        let telling = match head.first() {
            Some(b'<') => PAGE_WORDS,
            Some(b'{' | b'[') => 2,
            _ => words(head.split(|&byte| byte == b'\n').next().unwrap_or(head)).count().max(2),
        };
        self.digest == old.digest
            || words(head).next().is_some()
                && words(head).take(telling).eq(words(&old.head).take(telling))
    }
}

/// Without the numbers, which differ from run to run.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic()).filter(|it| !it.is_empty())
}

/// A writer that notes the [`Contents`] that pass through it.
pub(super) struct Observed<W> {
    inner: W,
    hasher: Xxh3,
    head: Vec<u8>,
}

impl<W> Observed<W> {
    pub(super) fn new(inner: W) -> Self {
        Self { inner, hasher: Xxh3::new(), head: Vec::new() }
    }

    pub(super) fn finish(self) -> (W, Contents) {
        (self.inner, Contents { digest: Digest(self.hasher.digest()), head: self.head })
    }
}

impl<W: Write> Write for Observed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..self.inner.write(bytes)?];
        self.head.extend(bytes.iter().take(HEAD_BYTES - self.head.len()));
        // Git may convert line ends, which is no edit.
        let mut start = 0;
        for end in memchr::memchr_iter(b'\r', bytes).chain([bytes.len()]) {
            self.hasher.update(&bytes[start..end]);
            start = end + 1;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
