//! Telling when two paths are one file.

use std::fs::{self, File};
use std::io;
use std::path::{self, Component, Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The absolute path without links or `..`, even if the file or its folders do not exist yet.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    follow(&path::absolute(path)?, &mut 0)
}

fn follow(path: &Path, links: &mut usize) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        let next = resolved.join(component);
        resolved = match (next.canonicalize(), next.read_link()) {
            (Ok(real), _) => real,
            // A link to a pipe, as /dev/stdout may be, leads to no path.
            (_, Ok(target)) if !next.exists() => {
                *links += 1;
                if *links > MOST_LINKS {
                    return Err(io::Error::other("its links form a loop"));
                }
                follow(&resolved.join(target), links)?
            }
            _ => next,
        };
    }
    Ok(resolved)
}

/// Whether two resolved paths are one file, as hard links are.
pub(super) fn is_same(a: &Path, b: &Path) -> bool {
    // The comparison opens both, which would block on a pipe.
    a == b || a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

pub(super) fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.len() > 0)
}

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Copies a file to the first free name of `NAME.bak`, `NAME.2.bak` and so on.
pub(super) fn back_up(path: &Path) -> io::Result<PathBuf> {
    let mut backup = path.with_added_extension("bak");
    let mut number = 1;
    while backup.symlink_metadata().is_ok() {
        number += 1;
        backup = path.with_added_extension(format!("{number}.bak"));
    }
    let mut copy = File::create_new(&backup)?;
    copy.set_permissions(fs::metadata(path)?.permissions())?;
    io::copy(&mut File::open(path)?, &mut copy)?;
    copy.sync_all().map(|()| backup)
}
