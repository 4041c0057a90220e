//! What a task probably reads, as far as its command shows.
//!
//! Few tasks declare all their `inputs`. So each word of the command that is the path of a file
//! counts as one, and so does each such word in the scripts among those files.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;
use std::{env, fs};

use foldhash::HashMap;
use regex_lite::{Captures, Regex};
use xxhash_rust::xxh3::xxh3_64;

use super::files::in_folder;
use crate::sources::WORK;
use crate::task::Task;

const SCRIPT_EXTENSIONS: [&str; 12] =
    ["", "sh", "bash", "mk", "cmake", "py", "rb", "pl", "js", "mjs", "ts", "R"];
const MAX_SCRIPT_BYTES: u64 = 256 << 10;
/// Each word of a script is looked for in this many of the folders that it names.
const MOST_FOLDERS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Footprint {
    /// The files that it names, each with its [stamp](Finder::stamp).
    pub(super) files: BTreeMap<PathBuf, String>,
    /// Its own folder, and those that its command names.
    pub(super) folders: BTreeSet<PathBuf>,
    /// Where it redirects output to.
    pub(super) outputs: BTreeSet<PathBuf>,
    /// Whether it names what cannot be watched: a URL, or an inherited variable, whose value may be
    /// a secret and so is not stored.
    pub(super) is_opaque: bool,
}

#[derive(Debug, Clone)]
enum Entry {
    Missing,
    Folder(PathBuf),
    File { stamp: String, script: Option<Rc<str>> },
}

/// Looks at each path once, since many tasks may name one.
pub(super) struct Finder {
    /// What is in it comes from tasks, which their dependants follow anyway.
    work: PathBuf,
    entries: HashMap<PathBuf, Entry>,
    programs: HashMap<String, Option<PathBuf>>,
}

impl Finder {
    pub(super) fn new(run_folder: &Path) -> Self {
        let (entries, programs) = Default::default();
        Self { work: real(run_folder).join(WORK), entries, programs }
    }

    pub(super) fn footprint(&mut self, task: &Task) -> Footprint {
        let mut found = Footprint::default();
        let Some(command) = &task.command else { return found };
        let own = in_folder(task, "".as_ref());
        if let Entry::Folder(folder) = self.entry(&own) {
            found.folders.extend(task.inputs.is_empty().then_some(folder));
        }
        // A variable may be read by any program, and not only where the command spells it.
        let values = task.env.keys().map(|name| format!(" ${{{name}}}"));
        let text: String = [command.clone(), "\n:".into()].into_iter().chain(values).collect();
        let mut folders = vec![own];
        let mut pending = vec![(None::<PathBuf>, Rc::from(text))];
        while let Some((script, text)) = pending.pop() {
            for word in words(&text) {
                let (name, inherits) = expand(word.text, task);
                let paths = self.candidates(&name, &word, &folders, script.as_deref());
                let is_path = || paths.iter().any(|path| path.exists());
                found.is_opaque |= script.is_none()
                    && !word.is_output
                    && (is_url(&name) || inherits && !is_path());
                for path in paths {
                    match self.entry(&path) {
                        _ if word.is_output => _ = found.outputs.insert(real(&path)),
                        Entry::Missing => {}
                        // The journal is JSON, which holds only Unicode.
                        Entry::File { .. } if tidy(&path).to_str().is_none() => {}
                        Entry::Folder(folder) => {
                            found.folders.extend(script.is_none().then(|| folder.clone()));
                            if folders.len() < MOST_FOLDERS && !folders.contains(&folder) {
                                folders.push(folder);
                            }
                        }
                        Entry::File { stamp, script } => {
                            let path = tidy(&path);
                            // What an installed program's text names is that program's business.
                            let is_own = !word.is_program || name.contains('/');
                            if found.files.insert(path.clone(), stamp).is_none() && is_own {
                                pending.extend(script.map(|text| (Some(path), text)));
                            }
                        }
                    }
                }
            }
        }
        found
            .files
            .retain(|path, _| found.outputs.is_empty() || !found.outputs.contains(&real(path)));
        found
    }

    /// Differs once the file has changed: by content for a script, and otherwise by size and time.
    pub(super) fn stamp(&mut self, path: &Path) -> Option<String> {
        if let Entry::File { stamp, .. } = self.entry(path) { Some(stamp) } else { None }
    }

    pub(super) fn is_script(&mut self, path: &Path) -> bool {
        matches!(self.entry(path), Entry::File { script: Some(_), .. })
    }

    fn candidates(
        &mut self,
        name: &str,
        word: &Word<'_>,
        folders: &[PathBuf],
        script: Option<&Path>,
    ) -> Vec<PathBuf> {
        if name.trim_matches('/').is_empty() {
            return Vec::new();
        }
        let mut paths: Vec<_> = folders.iter().map(|folder| folder.join(name)).collect();
        if let Some((script, beside)) = script.and_then(|it| Some((it, it.parent()?))) {
            // As in `$(dirname "$0")/common.sh`, and in `import helper`.
            let sibling = beside.join(name.trim_start_matches('/'));
            paths.extend(script.extension().map(|it| sibling.with_added_extension(it)));
            paths.push(sibling);
        }
        if word.is_program && !name.contains('/') && script.is_none() {
            let on_path = || {
                let folders = env::var_os("PATH")?;
                env::split_paths(&folders).map(|it| it.join(name)).find(|it| it.is_file())
            };
            paths.extend(self.programs.entry(name.into()).or_insert_with(on_path).clone());
        }
        paths
    }

    fn entry(&mut self, path: &Path) -> Entry {
        if let Some(known) = self.entries.get(path) {
            return known.clone();
        }
        let entry = match fs::metadata(path) {
            Err(_) => Entry::Missing,
            Ok(_) if real(path).starts_with(&self.work) => Entry::Missing,
            Ok(about) if about.is_dir() => Entry::Folder(real(path)),
            Ok(about) if about.is_file() => file_entry(path, &about),
            Ok(_) => Entry::Missing,
        };
        self.entries.insert(path.into(), entry.clone());
        entry
    }
}

fn file_entry(path: &Path, about: &fs::Metadata) -> Entry {
    let extension = path.extension().unwrap_or_default();
    let may_be_script =
        about.len() <= MAX_SCRIPT_BYTES && SCRIPT_EXTENSIONS.iter().any(|it| extension == *it);
    let script = may_be_script.then(|| fs::read_to_string(path).ok()).flatten();
    let facts = match &script {
        Some(text) => format!("{} {text}", about.mode()),
        None => format!("{:?}", (about.ino(), about.len(), about.ctime(), about.ctime_nsec())),
    };
    let stamp = format!("{:016x}", xxh3_64(facts.as_bytes()));
    Entry::File { stamp, script: script.map(Rc::from) }
}

/// Without links, if it exists.
pub(super) fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// One spelling for each file, which still follows a link that is pointed elsewhere.
fn tidy(path: &Path) -> PathBuf {
    let has_detour = path.components().any(|part| part.as_os_str() == "..");
    if has_detour { real(path) } else { path.components().collect() }
}

fn is_url(word: &str) -> bool {
    word.contains("://") || word.split_once(':').is_some_and(|(login, _)| login.contains('@'))
}

struct Word<'t> {
    text: &'t str,
    is_program: bool,
    is_output: bool,
}

/// Anything that could be a path, in any language. Too many only cost a look at the disk.
fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let commands = text.split(['\n', ';', '&', '|', '(', ')', '`']);
    let bare = commands.flat_map(|command| {
        command.split('>').enumerate().flat_map(|(redirections, part)| {
            let words = part.split([' ', '\t', '\r', '<', '=', ',', '[', ']']);
            words.filter(|word| !word.is_empty()).enumerate().map(move |(place, text)| Word {
                text,
                is_program: place == 0 && redirections == 0,
                is_output: place == 0 && redirections > 0,
            })
        })
    });
    let quoted = ['"', '\''].into_iter().flat_map(|mark| text.split(mark).skip(1).step_by(2));
    let spaced = quoted.filter(|it| it.contains(' ') && !it.contains('\n'));
    bare.chain(spaced.map(|text| Word { text, is_program: false, is_output: false }))
}

/// The word without quotes, and with the values of its variables; and whether any is inherited.
fn expand(word: &str, task: &Task) -> (String, bool) {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{(\w+)[^}]*\}|\$(\w+)").expect("the pattern is valid"));
    let word = word.replace(['"', '\''], "");
    if !word.contains('$') {
        return (word, false);
    }
    let mut inherits = false;
    let value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        match task.env.get(name) {
            Some(own) => own.clone(),
            None if name == "PWD" => ".".into(),
            None => env::var(name).inspect(|_| inherits = true).unwrap_or_default(),
        }
    };
    (VARIABLE.replace_all(&word, value).into(), inherits)
}
