//! A log before its format is known.

use std::collections::HashSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::file::LogFile;
use super::{EventSource, detect, embedded};
use crate::{Problem, ReadError, SourceSettings};

/// A log to read: a file, bytes, a stream, or an [`EventSource`]. Clones share it.
///
/// Gzip and Zstandard are recognised by content, as is the format.
#[derive(Clone)]
pub struct Input(Kind);

#[derive(Clone)]
enum Kind {
    Bytes(Arc<Bytes>),
    Source(Arc<dyn EventSource>),
}

impl Input {
    /// A file. A pipe is read at once, as by [`reader`](Self::reader).
    pub fn path(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        let failed = |error| ReadError::new(&name, Problem::Io(error));
        let file = File::open(path).map_err(failed)?;
        match file.metadata().map_err(failed)? {
            about if about.is_file() => Ok(Self::of(name, Store::Path(path.into()), about.len())),
            _ => Self::reader(name, file),
        }
    }

    /// Files, and the files in folders at any depth in order of name, each once.
    ///
    /// Within folders, hidden files and empty files (as log rotation leaves them) are passed over.
    pub fn paths(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Vec<Self>, ReadError> {
        let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
        for path in paths {
            if !Self::gather(path.as_ref(), &mut seen, &mut inputs)? {
                return Err(ReadError::new(path.as_ref().display().to_string(), Problem::Empty));
            }
        }
        Ok(inputs)
    }

    /// A log in memory.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let size = bytes.len() as u64;
        Self::of(name.into(), Store::Memory(bytes), size)
    }

    /// Copies a stream to a temporary file that has no name, so that it can be read again.
    pub fn reader(name: impl Into<String>, mut reader: impl Read) -> Result<Self, ReadError> {
        Self::spool(name.into(), |file| io::copy(&mut reader, file).map(drop).map_err(Problem::Io))
    }

    /// A source of your own.
    pub fn source(source: impl EventSource + 'static) -> Self {
        Self(Kind::Source(Arc::new(source)))
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        match &self.0 {
            Kind::Bytes(bytes) => &bytes.name,
            Kind::Source(source) => source.name(),
        }
    }

    /// The stored bytes, or 0 for a source of the caller's.
    pub(crate) fn size(&self) -> u64 {
        if let Kind::Bytes(bytes) = &self.0 { bytes.size } else { 0 }
    }

    pub(super) fn spool(
        name: String,
        fill: impl FnOnce(&mut File) -> Result<(), Problem>,
    ) -> Result<Self, ReadError> {
        let filled = tempfile::tempfile().map_err(Problem::Io).and_then(|mut file| {
            fill(&mut file)?;
            Ok((file.stream_position()?, file))
        });
        let (size, file) = filled.map_err(|problem| match problem {
            Problem::Io(error) if error.kind() == io::ErrorKind::StorageFull => ReadError::new(
                &name,
                Problem::Source(
                    "does not fit in the temporary folder; make room, or set TMPDIR".into(),
                ),
            ),
            problem => ReadError::new(&name, problem),
        })?;
        Ok(Self::of(name, Store::Spooled(Mutex::new(file)), size))
    }

    /// Opens the log. Unless the settings are `complete`, what they leave open about its format is
    /// found first.
    pub(crate) fn open(&self, given: &SourceSettings, complete: bool) -> Result<Opened, ReadError> {
        let mut settings = given.clone();
        let source = match &self.0 {
            Kind::Source(source) => Arc::clone(source),
            Kind::Bytes(bytes) => {
                let format = match settings.format.take() {
                    Some(format) => format,
                    None => detect::format(bytes)?,
                };
                settings.format = Some(format.clone());
                Arc::new(LogFile::new(Arc::clone(bytes), format, given.named_fields())?)
            }
        };
        if !complete && settings.embedded.is_none() {
            settings.embedded = embedded::find(source.as_ref())?;
        }
        let source = match &settings.embedded {
            Some(embedded) => embedded.open(source)?,
            None => source,
        };
        Ok(Opened { source, settings })
    }

    fn of(name: String, store: Store, size: u64) -> Self {
        Self(Kind::Bytes(Arc::new(Bytes { name, store, size, read: AtomicU64::new(0) })))
    }

    /// Returns whether the path leads to a file, new or not.
    fn gather(
        path: &Path,
        seen: &mut HashSet<PathBuf>,
        inputs: &mut Vec<Self>,
    ) -> Result<bool, ReadError> {
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            return Ok(true);
        }
        if !path.is_dir() {
            inputs.push(Self::path(path)?);
            return Ok(true);
        }
        let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries =
            entries.map_err(|error| ReadError::new(path.display().to_string(), error))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut has_files = false;
        for entry in entries {
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let empty =
                entry.path().metadata().is_ok_and(|about| !about.is_dir() && about.len() == 0);
            if !hidden && !empty {
                has_files |= Self::gather(&entry.path(), seen, inputs)?;
            }
        }
        Ok(has_files)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name()).finish()
    }
}

/// A source, with the settings that opened it.
pub(crate) struct Opened {
    pub(crate) source: Arc<dyn EventSource>,
    pub(crate) settings: SourceSettings,
}

/// Bytes that can be read again from the start.
pub(super) struct Bytes {
    pub(super) name: String,
    store: Store,
    size: u64,
    /// How far the latest reader has come.
    read: AtomicU64,
}

enum Store {
    Path(PathBuf),
    Memory(Vec<u8>),
    Spooled(Mutex<File>),
}

impl Bytes {
    pub(super) fn error(&self, problem: impl Into<Problem>) -> ReadError {
        ReadError::new(&self.name, problem)
    }

    pub(super) fn progress(&self) -> f64 {
        self.read.load(Relaxed) as f64 / self.size.max(1) as f64
    }

    pub(super) fn decompressed(&self) -> Result<Box<dyn Read + '_>, ReadError> {
        let raw: Box<dyn Read> = match &self.store {
            Store::Path(path) => Box::new(File::open(path).map_err(|error| self.error(error))?),
            Store::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Store::Spooled(file) => Box::new(SharedFile { file, offset: 0 }),
        };
        // Lines that a server appends meanwhile would make one scan differ from the next.
        let counted = Counted { inner: raw.take(self.size), done: 0, shared: &self.read };
        let mut raw = BufReader::with_capacity(32 << 10, counted);
        Ok(match raw.fill_buf().map_err(|error| self.error(error))? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(raw)),
            #[cfg(feature = "zstd")]
            [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                Box::new(zstd::Decoder::with_buffer(raw).map_err(|error| self.error(error))?)
            }
            #[cfg(not(feature = "zstd"))]
            [0x28, 0xb5, 0x2f, 0xfd, ..] => return Err(self.error(Problem::FeatureOff("zstd"))),
            _ => Box::new(raw),
        })
    }

    pub(super) fn text(&self) -> Result<impl Read + '_, ReadError> {
        regkit_table::decode_stream(self.decompressed()?).map_err(|error| self.error(error))
    }
}

struct Counted<'a, R> {
    inner: R,
    done: u64,
    shared: &'a AtomicU64,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.done += count as u64;
        self.shared.store(self.done, Relaxed);
        Ok(count)
    }
}

/// One of several readers of an open file, each with its own offset.
struct SharedFile<'a> {
    file: &'a Mutex<File>,
    offset: u64,
}

impl Read for SharedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let count = file.read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}
