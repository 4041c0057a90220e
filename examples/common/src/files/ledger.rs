//! The hidden file in which a folder lists its outputs, each with a digest of what was written.
//!
//! It holds bare names, so the folder can move. Failing to keep it is no error: a file that it
//! does not list is only treated with more care.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::paths;

const NAME: &str = ".regkit-files";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Digest(pub(super) u64);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) kind: String,
    /// Two while the file is being replaced, and none if people are meant to fill it in.
    digests: Vec<Digest>,
}

impl Entry {
    pub(super) fn new(kind: &str, digest: Option<Digest>) -> Self {
        Self { kind: kind.into(), digests: digest.into_iter().collect() }
    }

    pub(super) fn allows(&self, digest: Digest) -> bool {
        self.digests.is_empty() || self.digests.contains(&digest)
    }
}

type Entries = BTreeMap<String, Entry>;

pub(super) fn entry(path: &Path) -> Option<Entry> {
    let mut file = File::open(path.with_file_name(NAME)).ok()?;
    let _ = file.lock_shared();
    read(&mut file).ok()?.remove(&paths::name(path))
}

/// Allows the coming contents beside the present ones, in case the program is killed halfway.
pub(super) fn announce(files: &[(PathBuf, Entry)]) {
    let listed = files.iter().filter(|(path, _)| path.with_file_name(NAME).exists());
    edit(listed.map(|(path, new)| (&**path, new)), |entries, name, new| {
        entries.entry(name).and_modify(|old| old.digests.extend(&new.digests));
    });
}

pub(super) fn record(files: &[(PathBuf, Entry)]) {
    edit(files.iter().map(|(path, new)| (&**path, new)), |entries, name, new| {
        entries.insert(name, new.clone());
    });
}

pub(super) fn forget<'a>(files: impl Iterator<Item = &'a Path>) {
    let listed = files.filter(|path| path.with_file_name(NAME).exists());
    for path in listed {
        edit([(path, ())].into_iter(), |entries, name, ()| _ = entries.remove(&name));
        // An empty ledger would keep its folder from being removed.
        let ledger = path.with_file_name(NAME);
        if !paths::has_contents(&ledger) {
            let _ = fs::remove_file(ledger);
        }
    }
}

/// Rewrites each folder's ledger once, under a lock, since several programs may share a folder.
fn edit<'a, T>(
    files: impl Iterator<Item = (&'a Path, T)>,
    change: impl Fn(&mut Entries, String, T),
) {
    let mut by_ledger = BTreeMap::<_, Vec<_>>::new();
    for (path, value) in files {
        by_ledger.entry(path.with_file_name(NAME)).or_default().push((paths::name(path), value));
    }
    for (ledger, files) in by_ledger.into_iter().filter(|(ledger, _)| !ledger.is_symlink()) {
        let rewrite = || {
            let mut file = File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&ledger)?;
            // Some network file systems have no locks.
            let _ = file.lock();
            let mut entries = read(&mut file)?;
            files.into_iter().for_each(|(name, value)| change(&mut entries, name, value));
            entries.retain(|name, _| fs::exists(ledger.with_file_name(name)).unwrap_or(true));
            let mut text = String::new();
            for line in &entries {
                let _ = writeln!(text, "{}", serde_json::to_string(&line)?);
            }
            file.rewind()?;
            file.write_all(text.as_bytes())?;
            file.set_len(text.len() as u64)
        };
        let _: io::Result<()> = rewrite();
    }
}

/// One entry a line, so that git merges it and a damaged line spoils no other.
fn read(file: &mut File) -> io::Result<Entries> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let lines = bytes.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(|line| serde_json::from_slice::<(String, Entry)>(line).ok()).collect())
}
