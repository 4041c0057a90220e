//! The files in a jar.

use std::io::Cursor;

use flate2::{Crc, Decompress, FlushDecompress};
use zip::{CompressionMethod, ZipArchive};

use super::Defect;

/// A file as it lies in the archive.
pub(super) struct Packed<'a> {
    bytes: &'a [u8],
    is_deflated: bool,
    /// As declared, which is what the limit is checked against.
    pub(super) size: u64,
    crc32: u32,
}

impl<'a> Packed<'a> {
    pub(super) fn find(
        archive: &mut ZipArchive<Cursor<&'a [u8]>>,
        whole: &'a [u8],
        index: usize,
    ) -> Result<Self, Defect> {
        let entry = archive.by_index_raw(index)?;
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::STORE) {
            return Err(Defect("encrypted, or packed as no JVM reads it; pack it with jar".into()));
        }
        let bytes = (entry.data_start())
            .and_then(|start| whole.get(start as usize..)?.get(..entry.compressed_size() as usize));
        let bytes = bytes.ok_or_else(|| Defect::damaged("it ends outside the archive"))?;
        Ok(Self { bytes, is_deflated, size: entry.size(), crc32: entry.crc32() })
    }
}

/// Expands one file after another. The zip reader would set up a decompressor for each, which
/// costs as much as expanding a small class does.
pub(super) struct Expander {
    decompressor: Decompress,
    buffer: Vec<u8>,
}

impl Expander {
    pub(super) fn new() -> Self {
        Self { decompressor: Decompress::new(false), buffer: Vec::new() }
    }

    pub(super) fn expand<'a>(&'a mut self, file: &Packed<'a>) -> Result<&'a [u8], Defect> {
        let mut bytes = file.bytes;
        if file.is_deflated {
            self.buffer.resize(file.size as usize, 0);
            self.decompressor.reset(false);
            self.decompressor.decompress(bytes, &mut self.buffer, FlushDecompress::Finish)?;
            bytes = &self.buffer[..self.decompressor.total_out() as usize];
        }
        let mut checksum = Crc::new();
        checksum.update(bytes);
        let is_whole = checksum.sum() == file.crc32 && bytes.len() as u64 == file.size;
        is_whole
            .then_some(bytes)
            .ok_or_else(|| Defect::damaged("it is not as the archive declares"))
    }
}
