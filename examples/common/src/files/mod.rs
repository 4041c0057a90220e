//! Input files, and output files that are written whole and destroy nothing.
//!
//! Every program writes through [`Files`]. `docs/files.md` gives its rules to users.

mod ledger;
mod likeness;
mod paths;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::{AtomicWriteFile, OpenOptions};

use self::ledger::{Digest, Entry};
use self::likeness::{Contents, Observed};

/// Opens a file, a `.gz` file, or `-` as standard input.
pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(match path.extension() {
        _ if path == "-" => Box::new(io::stdin()),
        Some(ending) if ending == "gz" => {
            Box::new(flate2::read::MultiGzDecoder::new(File::open(path)?))
        }
        _ => Box::new(File::open(path)?),
    })
}

/// Who may read a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// Those whom the earlier file or the umask allows.
    Anyone,
    /// On Unix, only its owner.
    Owner,
}

/// A program's outputs. None replaces an earlier file until all are checked and on disk.
///
/// Each output has a *kind*, such as "model", and replaces only an untouched output of that kind.
/// An input, an edited file and anybody else's file are refused.
#[derive(Debug)]
pub struct Files {
    inputs: Vec<Input>,
    staged: Vec<Staged>,
}

#[derive(Debug)]
struct Input {
    path: PathBuf,
    /// The kind of output that is meant to replace it.
    updated_by: Option<&'static str>,
}

#[derive(Debug)]
struct Staged {
    draft: AtomicWriteFile,
    target: Target,
    digest: Option<Digest>,
    needs_backup: bool,
}

/// Where an output goes.
#[derive(Debug)]
struct Target {
    given: PathBuf,
    /// Without links, since moving a file into place would replace a link and not write to it.
    path: PathBuf,
    kind: String,
    standing: Standing,
}

/// What is known of the file that an output would replace.
#[derive(Debug)]
enum Standing {
    /// There is none, it is empty, or it is an earlier output that may go.
    Free,
    /// An input that the user asked to update, but that holds somebody's own work.
    Updated(Contents),
    /// The folder's ledger does not list it, so only its contents can tell.
    Unlisted(Contents),
}

impl Files {
    /// Starts with the files and folders that the program reads.
    pub fn reading(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { inputs: Vec::new(), staged: Vec::new() }.and_reading(inputs)
    }

    /// Starts for a program that reads no file.
    pub fn without_inputs() -> Self {
        Self::reading(None::<&Path>)
    }

    /// Names further inputs.
    pub fn and_reading(self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.with_inputs(inputs, None)
    }

    /// Names inputs that an output of this kind may replace, as a model that is saved again does.
    pub fn updating(
        self,
        kind: &'static str,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        self.with_inputs(inputs, Some(kind))
    }

    /// Adds a file whose name the program chose. That name is its kind.
    pub fn add(&mut self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        self.add_as(&paths::name(path.as_ref()), path, contents)
    }

    /// Adds a file whose name the user chose.
    pub fn add_as(
        &mut self,
        kind: &str,
        path: impl AsRef<Path>,
        contents: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.add_with(kind, path, |out| Ok(out.write_all(contents.as_ref())?))
    }

    /// Like [`add_as`](Self::add_as), for contents that need not fit in memory.
    pub fn add_with(
        &mut self,
        kind: &str,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        self.add_for(Readers::Anyone, kind, path, write)
    }

    /// Like [`add_with`](Self::add_with), for a file that not everyone may read.
    pub fn add_for(
        &mut self,
        readers: Readers,
        kind: &str,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let target = self.target(kind, path.as_ref())?;
        let (draft, new) = target.draft(readers, write)?;
        target.recognise(&new)?;
        let needs_backup = match &target.standing {
            Standing::Free => false,
            Standing::Updated(old) | Standing::Unlisted(old) => old.digest != new.digest,
        };
        self.staged.push(Staged { draft, target, digest: Some(new.digest), needs_backup });
        Ok(())
    }

    /// Adds a file that people fill in. `merge` gets the earlier file, if there is one, and must
    /// keep what they typed.
    pub fn add_merged(
        &mut self,
        kind: &str,
        path: impl AsRef<Path>,
        readers: Readers,
        merge: impl Fn(Option<&str>) -> Result<String>,
    ) -> Result<()> {
        let target = self.target(kind, path.as_ref())?;
        let blank = merge(None)?;
        target.recognise(&Contents::read(blank.as_bytes())?)?;
        let merged = if paths::has_contents(&target.path) {
            let earlier = || merge(Some(&regkit_table::decode(&fs::read(&target.path)?)));
            earlier().with_context(|| target.failure())?
        } else {
            blank
        };
        let (draft, _) = target.draft(readers, |out| Ok(out.write_all(merged.as_bytes())?))?;
        // A digest in the ledger would let its readers test guesses of a password.
        self.staged.push(Staged { draft, target, digest: None, needs_backup: false });
        Ok(())
    }

    /// Moves every file into place.
    pub fn commit(self) -> Result<()> {
        for Staged { target, .. } in self.staged.iter().filter(|file| file.needs_backup) {
            let backup = paths::back_up(&target.path).with_context(|| target.failure())?;
            let (given, backup) = (target.given.display(), paths::name(&backup));
            let _ = writeln!(io::stderr(), "note: the earlier {given} is kept as {backup}");
        }
        let entry = |Staged { target, digest, .. }: &Staged| {
            (target.path.clone(), Entry::new(&target.kind, *digest))
        };
        let entries: Vec<_> = self.staged.iter().map(entry).collect();
        ledger::announce(&entries);
        for Staged { draft, target, .. } in self.staged {
            draft.commit().with_context(|| target.failure())?;
        }
        ledger::record(&entries);
        Ok(())
    }

    /// Guards files that a library writes by itself, such as a run's reports. Refuses inputs and
    /// edited files before `work` starts; whose an unlisted file is, the library decides.
    pub fn delegate<T>(self, paths: &[PathBuf], work: impl FnOnce() -> Result<T>) -> Result<T> {
        let targets = paths.iter().map(|path| self.target(&paths::name(path), path));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        // If the program is killed, what the library had written by then must not look edited.
        ledger::forget(targets.iter().map(|target| &*target.path));
        let result = work()?;
        let entry = |Target { path, kind, .. }: Target| {
            let digest = Contents::of_file(&path).ok()?.digest;
            Some((path, Entry::new(&kind, Some(digest))))
        };
        ledger::record(&targets.into_iter().filter_map(entry).collect::<Vec<_>>());
        Ok(result)
    }

    fn with_inputs(
        mut self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        updated_by: Option<&'static str>,
    ) -> Self {
        let inputs = inputs.into_iter().filter_map(|path| paths::resolve(path.as_ref()).ok());
        self.inputs.extend(inputs.map(|path| Input { path, updated_by }));
        self
    }

    fn target(&self, kind: &str, given: &Path) -> Result<Target> {
        let find = || {
            let path = paths::resolve(given)?;
            let standing = self.standing(kind, &path)?;
            anyhow::Ok(Target { given: given.into(), path, kind: kind.into(), standing })
        };
        find().with_context(|| format!("cannot write {}", given.display()))
    }

    fn standing(&self, kind: &str, path: &Path) -> Result<Standing> {
        ensure!(path.is_file() || !path.exists(), "it is a folder or a device");
        ensure!(
            !self.staged.iter().any(|other| other.target.path == path),
            "two outputs would go there; give each its own path"
        );
        let read_as: Vec<_> =
            self.inputs.iter().filter(|input| paths::is_same(&input.path, path)).collect();
        ensure!(
            read_as.iter().all(|input| input.updated_by == Some(kind)),
            "it is also an input; choose another path"
        );
        if !paths::has_contents(path) {
            return Ok(Standing::Free);
        }
        let (old, entry) = (Contents::of_file(path)?, ledger::entry(path));
        match entry {
            Some(entry) if entry.kind == kind && entry.allows(old.digest) => Ok(Standing::Free),
            _ if !read_as.is_empty() => Ok(Standing::Updated(old)),
            Some(entry) if entry.kind != kind => {
                bail!("it holds another output ({}); choose another path", entry.kind)
            }
            Some(_) => bail!("it was edited after it was written; {ADVICE}"),
            None if self.inputs.iter().any(|input| path.starts_with(&input.path)) => {
                bail!("it is in a folder of inputs; {ADVICE}")
            }
            None => Ok(Standing::Unlisted(old)),
        }
    }
}

const ADVICE: &str = "move it away, or choose another path";

impl Target {
    fn failure(&self) -> String {
        format!("cannot write {}", self.given.display())
    }

    /// Refuses an unlisted file, unless it looks like an earlier version of the new one.
    fn recognise(&self, new: &Contents) -> Result<()> {
        if let Standing::Unlisted(old) = &self.standing {
            let failure = self.failure();
            ensure!(new.resembles(old), "{failure}: this program did not write it; {ADVICE}");
        }
        Ok(())
    }

    /// Writes the new contents aside, creating the folder.
    fn draft(
        &self,
        readers: Readers,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<(AtomicWriteFile, Contents)> {
        let options = &mut OpenOptions::new();
        #[cfg(unix)]
        if readers == Readers::Owner {
            atomic_write_file::unix::OpenOptionsExt::preserve_mode(options, false);
            std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        }
        let write = || {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut out = BufWriter::new(Observed::new(options.open(&self.path)?));
            write(&mut out)?;
            let (file, contents) =
                out.into_inner().map_err(io::IntoInnerError::into_error)?.finish();
            // Some file systems report a full disk only now.
            anyhow::Ok(file.sync_all().map(|()| (file, contents))?)
        };
        write().map_err(
            |error| {
                if error.is::<io::Error>() { error.context(self.failure()) } else { error }
            },
        )
    }
}
