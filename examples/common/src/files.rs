//! Input files, and output files that are written whole or not at all.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::{AtomicWriteFile, OpenOptions};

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

/// Writes one file, creating its folder. On an error the earlier file stays as it was.
pub fn write_file(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let mut files = Files::default();
    files.add(path, contents)?;
    files.commit()
}

/// Files that belong together. None replaces an earlier one until all are on disk.
#[derive(Debug, Default)]
pub struct Files(Vec<(AtomicWriteFile, String)>);

impl Files {
    /// Writes a file aside, creating its folder.
    pub fn add(&mut self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        self.stage(&OpenOptions::new(), path.as_ref(), contents.as_ref())
    }

    /// Like [`add`](Self::add), but on Unix only the owner may read the file.
    pub fn add_private(
        &mut self,
        path: impl AsRef<Path>,
        contents: impl AsRef<[u8]>,
    ) -> Result<()> {
        let options = &mut OpenOptions::new();
        #[cfg(unix)]
        {
            atomic_write_file::unix::OpenOptionsExt::preserve_mode(options, false);
            std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        }
        self.stage(options, path.as_ref(), contents.as_ref())
    }

    /// Moves every file into place.
    pub fn commit(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(file, failure)| file.commit().context(failure))
    }

    fn stage(&mut self, options: &OpenOptions, path: &Path, contents: &[u8]) -> Result<()> {
        let failure = format!("cannot write {}", path.display());
        anyhow::ensure!(!path.is_dir(), "{failure}: it is a folder");
        let write = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let mut file = options.open(path)?;
            file.write_all(contents).map(|()| file)
        };
        self.0.push((write().with_context(|| failure.clone())?, failure));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_failure_leaves_every_earlier_file_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let report = folder.path().join("out/report.html");
        write_file(&report, "old").unwrap();

        let mut files = Files::default();
        files.add(&report, "new").unwrap();
        assert!(files.add(report.join("below-a-file"), "new").is_err());
        drop(files);

        assert_eq!(fs::read_to_string(&report).unwrap(), "old");
        assert_eq!(fs::read_dir(report.parent().unwrap()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_private_file_does_not_inherit_wider_permissions() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("secrets.json");
        write_file(&path, "public").unwrap();

        let mut files = Files::default();
        files.add_private(&path, "private").unwrap();
        files.commit().unwrap();

        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
