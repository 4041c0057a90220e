//! The change and the project's files, from git.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use hoeffding::prioritize::{Change, Sources};

/// A larger file is generated or data, and is not read as source.
const MAX_SOURCE_BYTES: u64 = 2 << 20;
/// The user's settings must not change the form of a patch, or run a program.
const PLAIN_PATCH: [&str; 9] = [
    "diff",
    "--unified=0",
    "--find-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--submodule=short",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

pub(crate) struct Repository {
    root: PathBuf,
}

impl Repository {
    /// The repository that holds the working folder.
    pub(crate) fn find() -> Result<Self> {
        let root = Self { root: ".".into() }.text(&["rev-parse", "--show-toplevel"])?;
        Ok(Self { root: root.trim_end_matches(['\n', '\r']).into() })
    }

    /// All that differs from where this branch left `base`, committed or not, but for the files
    /// that `is_own` claims.
    pub(crate) fn change_since(
        &self,
        base: &str,
        is_own: impl Fn(&Path) -> bool,
    ) -> Result<Change> {
        let fork = self.text(&["merge-base", "--end-of-options", base, "HEAD"]).with_context(|| {
            format!("cannot tell where HEAD left {base}; in a shallow clone, fetch that revision and more history")
        })?;
        let patch = self.git(&[&PLAIN_PATCH[..], &[fork.trim(), "--"]].concat())?;
        let mut change = Change::read(&patch[..])?;
        self.list(&["--others"])?.into_iter().for_each(|path| change.add_path(path));
        change.retain(|path| !is_own(&self.root.join(path)));
        Ok(change)
    }

    fn list(&self, kinds: &[&str]) -> Result<Vec<String>> {
        let names = self.text(&[&["ls-files", "-z", "--exclude-standard"], kinds].concat())?;
        Ok(names.split_terminator('\0').map(Into::into).collect())
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(arguments)?).into())
    }

    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.arg("--literal-pathspecs").args(arguments).current_dir(&self.root);
        let output = git.output().context("cannot start git")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "git {} failed: {}", arguments[0], complaint.trim());
        Ok(output.stdout)
    }
}

impl Sources for Repository {
    fn paths(&self) -> Vec<String> {
        self.list(&["--cached", "--others", "--deduplicate"]).unwrap_or_default()
    }

    fn read(&self, path: &str) -> Option<String> {
        // A patch may name any path.
        let path = self.root.join(path).canonicalize().ok()?;
        let facts = path.metadata().ok()?;
        let is_inside = path.starts_with(self.root.canonicalize().ok()?);
        let is_source = is_inside && facts.is_file() && facts.len() <= MAX_SOURCE_BYTES;
        let bytes = is_source.then(|| fs::read(path).ok())?.filter(|bytes| !bytes.contains(&0))?;
        Some(String::from_utf8_lossy(&bytes).into())
    }

    fn earlier<'a>(&'a self, path: &'a str) -> Box<dyn Iterator<Item = String> + 'a> {
        let commits = std::iter::once_with(move || {
            let commits = self.text(&["rev-list", "--max-count=50", "HEAD", "--", path]);
            Vec::from_iter(commits.unwrap_or_default().lines().map(String::from))
        });
        let show = move |commit| self.text(&["cat-file", "blob", &format!("{commit}:{path}")]).ok();
        Box::new(commits.flatten().filter_map(show))
    }
}
