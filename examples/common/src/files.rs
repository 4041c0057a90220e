//! Input files, and output files that are written whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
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
        self.add_with(path, |out| Ok(out.write_all(contents.as_ref())?))
    }

    /// Like [`add`](Self::add), for contents that need not fit in memory.
    pub fn add_with(
        &mut self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        self.stage(&OpenOptions::new(), path.as_ref(), write)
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
        self.stage(options, path.as_ref(), |out| Ok(out.write_all(contents.as_ref())?))
    }

    /// Moves every file into place.
    pub fn commit(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(file, failure)| file.commit().context(failure))
    }

    fn stage(
        &mut self,
        options: &OpenOptions,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let failure = format!("cannot write {}", path.display());
        // A file is moved into place, which would replace a link or a device and not write to it.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        anyhow::ensure!(path.is_file() || !path.exists(), "{failure}: it is a folder or a device");
        let write = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let mut out = BufWriter::new(options.open(&path)?);
            write(&mut out)?;
            let file = out.into_inner().map_err(io::IntoInnerError::into_error)?;
            // Some file systems report a full disk only now.
            anyhow::Ok(file.sync_all().map(|()| file)?)
        };
        let explain = |error: anyhow::Error| {
            if error.is::<io::Error>() { error.context(failure.clone()) } else { error }
        };
        self.0.push((write().map_err(explain)?, failure));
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
    fn a_link_is_written_through_and_a_special_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link, socket] = ["file", "link", "socket"].map(|name| folder.path().join(name));
        write_file(&file, "old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        std::os::unix::net::UnixListener::bind(&socket).unwrap();

        write_file(&link, "new").unwrap();
        assert!(link.is_symlink() && fs::read_to_string(&file).unwrap() == "new");
        assert!(write_file(&socket, "new").is_err() && !socket.is_file());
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
