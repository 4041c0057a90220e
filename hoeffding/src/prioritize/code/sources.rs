//! What the sources of the tests name.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};

use super::outline::{Outline, identifiers};
use super::paths::{self, Paths};
use crate::prioritize::Test;

/// Files that code imports by the name of their folder.
const FOLDER_MODULES: [&str; 4] = ["__init__", "index", "mod", "lib"];
/// What a name counts if the test's file has it, or a file that this imports, and not the test itself.
const IN_FILE: f64 = 0.2;
const IN_IMPORT: f64 = 0.05;

/// A project's files, by their paths from the root of its repository.
pub trait Sources {
    /// Every file.
    fn paths(&self) -> Vec<String>;

    /// A file as it is now. `None` if it is missing or is no text.
    fn read(&self, path: &str) -> Option<String>;

    /// Its former versions, the newest first. They are read only for coverage that is out of date.
    fn earlier<'a>(&'a self, _path: &'a str) -> Box<dyn Iterator<Item = String> + 'a> {
        Box::new(std::iter::empty())
    }
}

impl Sources for BTreeMap<String, String> {
    fn paths(&self) -> Vec<String> {
        self.keys().cloned().collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.get(path).cloned()
    }
}

/// The files in the languages of the tests and of the change.
pub(super) struct Project {
    files: Vec<(String, String)>,
    pub(super) index: Paths,
    /// Each test's own file, if it is found.
    pub(super) homes: Vec<Option<usize>>,
}

/// A file imports another if it has that module's name as a word. This errs towards too many.
pub(super) struct Imports<'a> {
    project: &'a Project,
    /// The files that have each word of interest.
    users: HashMap<&'a str, Vec<usize>>,
}

/// How strongly some text uses the changed names, and the name that counts most.
pub(super) type Use<'a> = (f64, Option<(f64, &'a str)>);

impl Project {
    pub(super) fn read(sources: &dyn Sources, tests: &[Test], changed: &[&str]) -> Self {
        let all = sources.paths();
        let index = Paths::new(all.iter().map(String::as_str));
        let holders = tests.iter().filter(|_| !all.is_empty()).flat_map(|test| index.holders(test));
        let known = holders.map(|file| &*all[file]).chain(changed.iter().copied());
        let languages: HashSet<&str> = known.map(|path| paths::split(path).2).collect();
        let wanted = all.iter().filter(|path| languages.contains(paths::split(path).2));
        let files: Vec<_> = wanted.filter_map(|it| Some((it.clone(), sources.read(it)?))).collect();
        let index = Paths::new(files.iter().map(|(path, _)| path.as_str()));
        let home = |test: &Test| match index.holders(test)[..] {
            [] => None,
            [only] => Some(only),
            ref several => {
                let name = paths::function_of(test);
                let has_test = |file: &usize| {
                    files[*file].1.contains(name)
                        && identifiers(&files[*file].1).any(|it| it == name)
                };
                several.iter().copied().find(has_test)
            }
        };
        let homes =
            tests.iter().map(|test| if files.is_empty() { None } else { home(test) }).collect();
        Self { files, index, homes }
    }

    pub(super) fn path(&self, file: usize) -> &str {
        &self.files[file].0
    }

    pub(super) fn imports<'a>(
        &'a self,
        changed: &[&'a str],
        names: impl Iterator<Item = &'a str>,
    ) -> Imports<'a> {
        let paths = self.files.iter().map(|(path, _)| &**path).chain(changed.iter().copied());
        let mut users: HashMap<_, Vec<usize>> =
            paths.map(module_name).chain(names).map(|it| (it, Vec::new())).collect();
        for (file, (_, text)) in self.files.iter().enumerate() {
            for word in identifiers(text) {
                if let Some(users) = users.get_mut(word).filter(|it| it.last() != Some(&file)) {
                    users.push(file);
                }
            }
        }
        Imports { project: self, users }
    }
}

impl<'a> Imports<'a> {
    /// For each file: after how many imports it reaches one of `targets`, and which.
    pub(super) fn distances(&self, targets: &[&'a str]) -> Vec<Option<(u32, &'a str)>> {
        let (mut found, mut seen) = (vec![None; self.project.files.len()], HashSet::default());
        let mut pending: VecDeque<_> = targets.iter().map(|&path| (path, 1, path)).collect();
        while let Some((path, steps, target)) = pending.pop_front() {
            let name = module_name(path);
            for &user in self.users.get(name).filter(|_| seen.insert(name)).into_iter().flatten() {
                if found[user].is_none() {
                    found[user] = Some((steps, target));
                    pending.push_back((self.project.path(user), steps + 1, target));
                }
            }
        }
        found
    }

    /// For each test with a known file: its use of these names, each with a weight. A name that
    /// few files have counts more.
    pub(super) fn uses(
        &self,
        tests: &[Test],
        names: &BTreeMap<&'a str, f64>,
    ) -> Vec<Option<Use<'a>>> {
        let files = &self.project.files;
        let users = |name: &str| self.users.get(name).map_or(&[][..], Vec::as_slice);
        let weight =
            |name: &str| names[name] * (files.len() as f64 / users(name).len() as f64).ln();
        let mut of_file = vec![Use::default(); files.len()];
        for &name in names.keys() {
            users(name).iter().for_each(|&file| add(&mut of_file[file], weight(name), name));
        }
        let mut of_imports = vec![Use::default(); files.len()];
        for (file, own) in of_file.iter().enumerate().filter(|(_, own)| own.0 > 0.0) {
            for &user in users(module_name(&files[file].0)).iter().filter(|&&user| user != file) {
                if own.0 > of_imports[user].0 {
                    of_imports[user] = *own;
                }
            }
        }
        let of_functions = |file: usize| {
            let (outline, mut uses) =
                (Outline::of(&files[file].1), HashMap::<_, Use<'a>>::default());
            for function in &outline.functions {
                let words = outline.lines[function.lines.clone()]
                    .iter()
                    .flat_map(|it| identifiers(it.text));
                for (&name, _) in
                    BTreeMap::from_iter(words.filter_map(|it| names.get_key_value(it)))
                {
                    add(uses.entry(function.name).or_default(), weight(name), name);
                }
            }
            uses
        };
        let mut by_file = HashMap::default();
        let of_test = |(test, home): (&Test, &Option<usize>)| {
            let file = (*home)?;
            let functions = by_file.entry(file).or_insert_with(|| {
                if of_file[file].0 > 0.0 { of_functions(file) } else { HashMap::default() }
            });
            let own = functions.get(paths::function_of(test)).copied().unwrap_or_default();
            let sum = own.0 + IN_FILE * of_file[file].0 + IN_IMPORT * of_imports[file].0;
            Some((sum, own.1.or(of_file[file].1)))
        };
        tests.iter().zip(&self.project.homes).map(of_test).collect()
    }
}

fn add<'a>((sum, best): &mut Use<'a>, weight: f64, name: &'a str) {
    *sum += weight;
    if weight > best.map_or(0.0, |(highest, _)| highest) {
        *best = Some((weight, name));
    }
}

/// A word that any import of the file must have.
fn module_name(path: &str) -> &str {
    let (folders, stem, extension) = paths::split(path);
    let is_folder =
        FOLDER_MODULES.contains(&stem) || (extension == "go" && !stem.ends_with("_test"));
    let name = folders.last().filter(|_| is_folder).unwrap_or(&stem);
    identifiers(name).max_by_key(|word| word.len()).unwrap_or(name)
}
