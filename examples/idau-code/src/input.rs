//! Finding and reading the inputs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use common::ProgressBar;
use idau::code::jvm::{Loaded, Loader};
use idau::code::{Method, Program};
use walkdir::{DirEntry, WalkDir};

const CANDIDATES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Input {
    /// Refuse an archive whose classes expand to more than this
    #[arg(long, value_name = "MIB", default_value_t = Loader::default().max_expanded_bytes >> 20)]
    max_expanded: u64,
}

impl Input {
    pub(crate) fn load(&self, paths: &[PathBuf]) -> Result<Loaded> {
        let mut all = Loaded::default();
        for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
            let entry = entry?;
            if is_input(&entry) {
                let path = entry.path();
                all.append(self.read(path).with_context(|| path.display().to_string())?);
            }
        }
        match (&all.program.classes[..], &all.failed[..], &all.nested_jars[..]) {
            ([], [failure, ..], _) => bail!("no class could be read: {failure}"),
            ([], [], [jar, ..]) => bail!("the input holds only jars, such as {jar}; unpack it"),
            _ => Ok(all),
        }
    }

    fn read(&self, path: &Path) -> Result<Loaded> {
        let mut loader = Loader::default();
        loader.max_expanded_bytes = self.max_expanded.saturating_mul(1 << 20);
        let (bytes, bar) = (std::fs::read(path)?, ProgressBar::new("Reading"));
        Ok(loader
            .read(&path.display().to_string(), &bytes, |done, total| bar.update(done, total))?)
    }
}

/// Any file that the user named, and the classes and jars in a folder.
fn is_input(entry: &DirEntry) -> bool {
    let is_code = entry.path().extension().is_some_and(|end| end == "class" || end == "jar");
    (entry.depth() == 0 || is_code) && !entry.path().is_dir()
}

/// The methods that a name may mean, of which there is at least one.
pub(crate) fn find<'a>(program: &'a Program, name: &str) -> Result<Vec<&'a Method>> {
    let found = program.find(name);
    if !found.is_empty() {
        return Ok(found);
    }
    let path = name.split('(').next().unwrap_or(name);
    match &program.find(path.rsplit('.').next().unwrap_or(path))[..] {
        [] => bail!("no method with code is named {name:?}; write it as Class.method"),
        near => bail!("no method with code is named {name:?}; these are near:{}", candidates(near)),
    }
}

pub(crate) fn candidates(methods: &[&Method]) -> String {
    methods.iter().take(CANDIDATES_SHOWN).map(|method| format!("\n  {}", method.name())).collect()
}
