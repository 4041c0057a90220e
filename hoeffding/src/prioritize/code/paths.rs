//! Finding a repository's files by the names that coverage and test reports give them.

use foldhash::{HashMap, HashSet};
use regkit_results::split_id;

use crate::prioritize::Test;

/// Some files, which are known by their places in the list that was given.
#[derive(Debug, Clone)]
pub(super) struct Paths {
    /// By the file's name without its extension, and then by its innermost folder, if any: a
    /// repository may have thousands of `index.js`.
    by_stem: HashMap<String, HashMap<String, Vec<File>>>,
    go_tests: Vec<File>,
}

#[derive(Debug, Clone)]
struct File {
    folders: Vec<String>,
    extension: String,
    place: usize,
}

impl File {
    fn is_in(&self, folders: &[&str]) -> bool {
        self.folders.iter().rev().zip(folders.iter().rev()).all(|(a, b)| a == b)
    }
}

impl Paths {
    pub(super) fn new<'a>(files: impl IntoIterator<Item = &'a str>) -> Self {
        let mut paths = Self { by_stem: HashMap::default(), go_tests: Vec::new() };
        for (place, path) in files.into_iter().enumerate() {
            let (folders, stem, extension) = split(path);
            let innermost = folders.last().copied().unwrap_or_default().into();
            let folders = folders.into_iter().map(Into::into).collect();
            let file = File { folders, extension: extension.into(), place };
            paths.go_tests.extend(path.ends_with("_test.go").then(|| file.clone()));
            paths.by_stem.entry(stem.into()).or_default().entry(innermost).or_default().push(file);
        }
        paths
    }

    /// The files that a path may mean, as it may have more or fewer leading folders.
    pub(super) fn files(&self, path: &str) -> Vec<usize> {
        let (folders, stem, extension) = split(path);
        self.find(&folders, stem, Some(extension))
    }

    /// The files that may hold a test: the one that its id spells out, or else one that is named
    /// as Java, C#, Python, Rust or Go would name it.
    pub(super) fn holders(&self, test: &Test) -> Vec<usize> {
        let (class, name) = split_id(&test.id);
        let holder = class.unwrap_or(name);
        let spelt = test.selector.as_deref().into_iter().chain([holder]).filter_map(file_in);
        let holder = holder.split(['$', '+', '(', '[']).next().unwrap_or(holder);
        let packages: Vec<&str> = holder.split(['.', '/', '\\']).collect();
        let modules: Vec<&str> =
            name.rsplit_once("::").map_or(vec![], |(m, _)| m.split("::").collect());
        let innermost: Vec<&str> =
            class.into_iter().flat_map(|_| holder.rsplit(['.', ':']).next()).collect();
        // The last parts may be classes or modules inside the file.
        let named = [packages, modules, innermost].into_iter().flat_map(|parts| {
            (0..parts.len()).rev().map(move |stem| self.find(&parts[..stem], parts[stem], None))
        });
        let in_go_package = class.filter(|_| is_go_test(name)).into_iter().map(|package| {
            let folders: Vec<&str> = package.split('/').collect();
            self.go_tests
                .iter()
                .filter(|file| file.is_in(&folders))
                .map(|file| file.place)
                .collect()
        });
        // A Go package's other files are not its tests' own.
        let named = named.take_while(|_| !(is_go_test(name) && holder.contains('/')));
        let mut tries = spelt.map(|path| self.files(path)).chain(in_go_package).chain(named);
        tries.find(|files: &Vec<usize>| !files.is_empty()).unwrap_or_default()
    }

    /// The file that shares the most folders comes first.
    fn find(&self, folders: &[&str], stem: &str, extension: Option<&str>) -> Vec<usize> {
        let Some(by_folder) = self.by_stem.get(stem) else { return Vec::new() };
        let candidates: Vec<_> = match folders.last() {
            Some(&folder) => [folder, ""].iter().filter_map(|&key| by_folder.get(key)).collect(),
            None => by_folder.values().collect(),
        };
        let fits =
            |file: &&File| extension.is_none_or(|it| it == file.extension) && file.is_in(folders);
        let mut fitting: Vec<&File> = candidates.into_iter().flatten().filter(fits).collect();
        fitting.sort_by_key(|file| (folders.len().saturating_sub(file.folders.len()), file.place));
        fitting.into_iter().map(|file| file.place).collect()
    }
}

/// The path in a name such as `spec/cart_spec.rb:12`, `test_cart.py::adds` or `cart.test.ts > adds`.
pub(super) fn file_in(name: &str) -> Option<&str> {
    let path = name.split(" > ").next()?.split(['[', '(']).next()?;
    // The colon of a drive is part of the path.
    let path =
        &path[..path.match_indices(':').find(|(at, _)| *at != 1).map_or(path.len(), |it| it.0)];
    let (_, extension) = path.rsplit_once('.')?;
    let is_short = (1..=3).contains(&extension.len()) || path.contains(['/', '\\']);
    (is_short && extension.bytes().all(|byte| byte.is_ascii_lowercase())).then_some(path)
}

/// The name of a test's function, without its module, parameters or subtest.
pub(super) fn function_of(test: &Test) -> &str {
    let name = split_id(&test.id).1;
    let name = name.split(['[', '(', '/']).next().unwrap_or(name);
    name.rsplit([':', '.']).next().unwrap_or(name)
}

fn is_go_test(name: &str) -> bool {
    ["Test", "Example", "Fuzz"].iter().any(|prefix| name.starts_with(prefix))
}

/// The files that tests run. It errs the other way than [`Paths`]: in doubt a file is not among them.
pub(super) struct Covered<'a> {
    /// By stem and extension.
    files: HashMap<(&'a str, &'a str), Vec<Place<'a>>>,
    extensions: HashSet<&'a str>,
    /// How many of the absolute paths each folder holds.
    below: HashMap<Vec<&'a str>, usize>,
}

/// A file's folders, and whether its path is absolute.
type Place<'a> = (Vec<&'a str>, bool);

impl<'a> Covered<'a> {
    pub(super) fn new(paths: impl Iterator<Item = &'a str>) -> Self {
        let (files, extensions, below) = Default::default();
        let mut covered = Self { files, extensions, below };
        for path in paths {
            let (folders, stem, extension) = split(path);
            // Go names a file by its module's path and then its own.
            let is_absolute =
                path.starts_with(['/', '\\']) || path.get(1..2) == Some(":") || extension == "go";
            for depth in (0..=folders.len()).filter(|_| is_absolute) {
                *covered.below.entry(folders[..depth].to_vec()).or_default() += 1;
            }
            covered.extensions.insert(extension);
            covered.files.entry((stem, extension)).or_default().push((folders, is_absolute));
        }
        covered
    }

    /// Takes a path from the repository's root.
    pub(super) fn holds(&self, path: &'a str) -> bool {
        let (wanted, stem, extension) = split(path);
        // What precedes the path must be the root, which holds most files: the top `setup.py` is
        // not `src/shop/setup.py`.
        let is_root = |folder: &[&'a str]| 2 * self.below[folder] > self.below[&[][..]];
        self.files.get(&(stem, extension)).into_iter().flatten().any(|(folders, is_absolute)| {
            wanted.ends_with(folders)
                || *is_absolute && folders.strip_suffix(&wanted[..]).is_some_and(is_root)
        })
    }

    pub(super) fn has_language_of(&self, path: &str) -> bool {
        self.extensions.contains(split(path).2)
    }
}

/// The folders, the stem and the extension.
pub(super) fn split(path: &str) -> (Vec<&str>, &str, &str) {
    let mut parts: Vec<&str> =
        path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    // What stands before a `..` depends on where the tool ran.
    parts.drain(..parts.iter().rposition(|&part| part == "..").map_or(0, |up| up + 1));
    let name = parts.pop().unwrap_or_default();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (parts, stem, extension)
}
