//! A suite on disk: `suite.toml`, and one TOML file for each test.

mod format;
mod read;
mod update;
mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use read::Reader;
pub use update::{Changes, Update};

use crate::template::Context;
use crate::{BodyKind, Need, Part, Request, Suite, Text, Variable};

const SUITE_FILE: &str = "suite.toml";

/// Something in a file that a person must mend.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// The file.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong, and what to do.
    pub problem: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.problem)
    }
}

/// Why a suite cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The file system refused.
    #[error("cannot use {}", path.display())]
    Io {
        /// The file or the folder.
        path: PathBuf,
        /// Its reason.
        source: io::Error,
    },
    /// Every mistake that was found, in all files.
    #[error("{}", Vec::from_iter(.0.iter().map(Mistake::to_string)).join("\n"))]
    Mistakes(Vec<Mistake>),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |source| StoreError::Io { path: path.into(), source }
}

/// The TOML files of a suite's folder, as they are.
#[derive(Debug, Clone, Default)]
pub struct Folder {
    path: PathBuf,
    files: BTreeMap<String, String>,
}

impl Folder {
    /// Reads the files. A folder that does not exist yet has none.
    ///
    /// # Errors
    ///
    /// If the folder or one of its files cannot be read.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, StoreError> {
        let (path, mut files) = (path.into(), BTreeMap::new());
        for entry in path
            .exists()
            .then(|| fs::read_dir(&path))
            .transpose()
            .map_err(at(&path))?
            .into_iter()
            .flatten()
        {
            let entry = entry.map_err(at(&path))?;
            let (name, file) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            if name.ends_with(".toml") && !name.starts_with('.') {
                files.insert(name, fs::read_to_string(&file).map_err(at(&file))?);
            }
        }
        Ok(Self { path, files })
    }

    /// The suite, with its tests in the order of their ids.
    ///
    /// # Errors
    ///
    /// With every mistake in its files.
    pub fn suite(&self) -> Result<Suite, StoreError> {
        let shown = |name: &str| self.path.join(name).display().to_string();
        let (name, source) = (shown(SUITE_FILE), self.files.get(SUITE_FILE));
        let mut reader = source.map(|source| Reader::new(&name, source, &[]));
        let shared = reader.as_mut().and_then(Reader::suite).unwrap_or_default();
        let mut mistakes = reader.map(|reader| reader.mistakes).unwrap_or_default();
        let variables =
            format::in_order(shared.variables).into_iter().map(|(name, entry)| Variable {
                name: name.into_inner(),
                need: entry.need,
                first_use: entry.first_use,
                default: entry.default.0,
            });
        let mut suite =
            Suite { tests: Vec::new(), variables: variables.collect(), table: shared.table };
        let groups: HashMap<&String, &String> = shared
            .groups
            .iter()
            .flat_map(|(group, ids)| ids.iter().map(move |id| (id, group)))
            .collect();

        let read = |(name, source): (&String, &String)| {
            let file = shown(name);
            let mut reader = Reader::new(&file, source, &suite.variables);
            (reader.test(name.strip_suffix(".toml").unwrap_or(name)), reader.mistakes)
        };
        let tests: Vec<_> =
            self.files.par_iter().filter(|(name, _)| *name != SUITE_FILE).map(read).collect();
        let mut declared: HashSet<String> =
            suite.variables.iter().map(|it| it.name.clone()).collect();
        for (test, found) in tests {
            mistakes.extend(found);
            let Some(mut test) = test else { continue };
            test.group = groups.get(&test.id).map(|&group| group.clone());
            let own = test.variables().filter(|&name| declared.insert(name.into()));
            suite.variables.extend(own.map(|name| Variable::new(name, Need::Credential)));
            suite.tests.push(test);
        }
        if mistakes.is_empty() { Ok(suite) } else { Err(StoreError::Mistakes(mistakes)) }
    }
}

impl Suite {
    /// Reads a suite's folder.
    ///
    /// # Errors
    ///
    /// If the folder cannot be read, and with every mistake in its files.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = path.as_ref();
        fs::metadata(path).map_err(at(path))?;
        Folder::open(path)?.suite()
    }

    /// Reads a suite from the names and contents of its files. `suite.toml` may be missing.
    ///
    /// # Errors
    ///
    /// With every mistake in them.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self, StoreError> {
        let files = files.into_iter().map(|(name, source)| (name.into(), source.into())).collect();
        Folder { path: PathBuf::new(), files }.suite()
    }

    /// The names and contents of its files. To keep what a folder already has, use [`Folder::update`].
    pub fn to_files(&self) -> Vec<(String, String)> {
        let tests = self.tests.iter().map(|test| (format!("{}.toml", test.id), write::test(test)));
        [(SUITE_FILE.into(), write::suite(self))].into_iter().chain(tests).collect()
    }
}

/// A step's name unless its file gives another.
fn activity(request: &Request) -> String {
    let parts = request.path.parts().iter().map(|part| match part {
        Part::Literal(text) => text,
        Part::Value(..) => "{id}",
    });
    format!("{} {}", request.method, String::from_iter(parts))
}

/// A body's kind unless its file gives another.
fn usual_body_kind(headers: &[(String, Text)], body: &str) -> BodyKind {
    let kind = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let kind = kind.map(|(_, text)| text.to_string());
    if body.trim_start().starts_with(['{', '[']) && !body.starts_with("{{") {
        BodyKind::Json
    } else if kind.is_some_and(|kind| kind.contains("urlencoded")) {
        BodyKind::Form
    } else {
        BodyKind::Text
    }
}

fn body_context(kind: BodyKind) -> Context {
    match kind {
        BodyKind::Json => Context::JSON,
        BodyKind::Form => Context::Url,
        BodyKind::Text | BodyKind::Binary => Context::Plain,
    }
}
