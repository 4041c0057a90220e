//! JVM class files and jars, from any compiler.
//!
//! A write is labelled by the first of these that applies:
//!
//! | Label | Write |
//! |---|---|
//! | C | a parameter, a local's declaration, or a constructor's write to a field of its class |
//! | D | of `null` |
//! | C | of a new object or array |
//! | U | any other; also a change to the array or standard collection that a field holds |

mod archive;
mod blocks;
mod class;
mod declaration;
mod descriptor;
mod instruction;
mod lines;
mod lower;
mod pool;
mod stack;
mod variables;

use std::fmt;
use std::io::{self, Cursor};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zip::ZipArchive;

use self::archive::{Expander, Packed};
use self::lower::Workspace;
use super::{Class, Program};

/// Reads class files and jars.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Loader {
    /// An archive whose classes expand to more bytes is refused. The default is 512 MiB.
    pub max_expanded_bytes: u64,
}

impl Default for Loader {
    fn default() -> Self {
        Self { max_expanded_bytes: 512 << 20 }
    }
}

/// What could be read, and what could not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// Every sound class but `module-info`, in the archive's order.
    pub program: Program,
    /// The damaged and too-new classes.
    pub failed: Vec<Failure>,
    /// The jars inside the archive, which are not opened.
    pub nested_jars: Vec<String>,
}

impl Loaded {
    /// Adds another input, so that calls between the two are followed.
    pub fn append(&mut self, other: Self) {
        self.program.classes.extend(other.program.classes);
        self.failed.extend(other.failed);
        self.nested_jars.extend(other.nested_jars);
    }

    fn add(&mut self, file: &str, class: Result<Class, Defect>) {
        match class {
            Ok(class) if class.name == "module-info" => {}
            Ok(class) => self.program.classes.push(class),
            Err(Defect(problem)) => self.failed.push(Failure { file: file.into(), problem }),
        }
    }
}

/// A class that was left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its path in the archive, or the input's name.
    pub file: String,
    /// What is wrong with it.
    pub problem: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.problem)
    }
}

/// Why an input gives no classes at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is something else, or a jar that has lost its end.
    #[error("it is neither a class file nor a whole jar ({0}); build or download it again")]
    NotAnArchive(String),
    /// It exceeds [`Loader::max_expanded_bytes`].
    #[error(
        "its classes expand to {size} bytes, past the limit of {limit}; raise it if you trust the jar"
    )]
    TooLarge {
        /// What the archive declares.
        size: u64,
        /// The limit.
        limit: u64,
    },
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
}

/// What is wrong with one class.
#[derive(Debug, Clone)]
struct Defect(String);

impl Defect {
    fn damaged(how: impl fmt::Display) -> Self {
        Self(format!("damaged ({how}); compile it again"))
    }
}

impl<E: std::error::Error> From<E> for Defect {
    fn from(error: E) -> Self {
        Self::damaged(error)
    }
}

impl Loader {
    /// Reads a class file, or a jar, war or other zip archive.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Loaded, LoadError> {
        let name = path.as_ref().display().to_string();
        self.read(&name, &std::fs::read(path)?, |_, _| ControlFlow::Continue(()))
    }

    /// Like [`open`](Self::open), from memory. `progress` hears of classes done and in all, and can
    /// cancel.
    pub fn read(
        &self,
        name: &str,
        bytes: &[u8],
        progress: impl Fn(u64, u64) -> ControlFlow<()> + Sync,
    ) -> Result<Loaded, LoadError> {
        let mut loaded = Loaded::default();
        if bytes.starts_with(class::MAGIC) || name.ends_with(".class") {
            loaded.add(name, class::read(bytes, &mut Workspace::default()));
            return Ok(loaded);
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| LoadError::NotAnArchive(error.to_string()))?;
        let (mut entries, mut size) = (Vec::new(), 0_u64);
        for index in 0..archive.len() {
            let Some(Ok(file)) = archive.name_for_index(index) else { continue };
            let file = file.into_owned();
            if file.ends_with(".jar") {
                loaded.nested_jars.push(file);
            } else if file.ends_with(".class") && !file.starts_with("__MACOSX/") {
                let packed = Packed::find(&mut archive, bytes, index);
                size = size.saturating_add(packed.as_ref().map_or(0, |packed| packed.size));
                entries.push((file, packed));
            }
        }
        if size > self.max_expanded_bytes {
            return Err(LoadError::TooLarge { size, limit: self.max_expanded_bytes });
        }

        let (done, total) = (AtomicU64::new(0), entries.len() as u64);
        let read = |(expander, workspace): &mut (Expander, _), (_, packed): &(_, Result<_, _>)| {
            let packed = packed.as_ref().map_err(Defect::clone);
            let class = packed.and_then(|packed| class::read(expander.expand(packed)?, workspace));
            let verdict = progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            verdict.is_continue().then_some(class).ok_or(LoadError::Cancelled)
        };
        let tools = || (Expander::new(), Workspace::default());
        let classes: Vec<_> = entries.par_iter().map_init(tools, read).collect::<Result<_, _>>()?;
        entries.iter().zip(classes).for_each(|((file, _), class)| loaded.add(file, class));
        Ok(loaded)
    }
}
