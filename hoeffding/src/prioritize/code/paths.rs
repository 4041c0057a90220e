//! Finding a repository's files by the names that coverage and test reports give them.

use foldhash::{HashMap, HashSet};
use regkit_results::split_id;

/// A value for each of some files.
#[derive(Debug, Clone)]
pub(super) struct Paths {
    /// By the file's name without its extension, and then by its innermost folder, if any: a
    /// repository may have thousands of `index.js`.
    by_stem: HashMap<String, HashMap<String, Vec<File>>>,
}

#[derive(Debug, Clone)]
struct File {
    folders: Vec<String>,
    extension: String,
    value: f64,
}

impl Paths {
    pub(super) fn new(files: impl IntoIterator<Item = (String, f64)>) -> Self {
        let mut by_stem = HashMap::<String, HashMap<String, Vec<File>>>::default();
        for (path, value) in files {
            let (folders, stem, extension) = split(&path);
            let innermost = folders.last().copied().unwrap_or_default().into();
            let folders = folders.into_iter().map(Into::into).collect();
            by_stem.entry(stem.into()).or_default().entry(innermost).or_default().push(File {
                folders,
                extension: extension.into(),
                value,
            });
        }
        Self { by_stem }
    }

    /// The value of a file whose path may have more or fewer leading folders; 0 if there is none.
    pub(super) fn of_file(&self, path: &str) -> f64 {
        let (folders, stem, extension) = split(path);
        self.find(&folders, stem, Some(extension)).unwrap_or(0.0)
    }

    /// The value of the file that holds a test, as Java, C#, Python and Rust name their files.
    pub(super) fn holder_of(&self, id: &str) -> Option<f64> {
        let (class, name) = split_id(id);
        let class = class.unwrap_or_default();
        let class = class.split(['$', '+']).next().unwrap_or(class);
        let packages: Vec<&str> = class.split(['.', '/', '\\']).collect();
        let modules: Vec<&str> =
            name.rsplit_once("::").map_or(vec![], |(m, _)| m.split("::").collect());
        let innermost: Vec<&str> = class.rsplit(['.', ':']).take(1).collect();
        // The last parts may be classes or modules inside the file.
        let holder = |parts: &[&str]| {
            (0..parts.len()).rev().find_map(|stem| self.find(&parts[..stem], parts[stem], None))
        };
        holder(&packages).or_else(|| holder(&modules)).or_else(|| holder(&innermost))
    }

    /// Where several files fit, the highest value stands, so that no change is overlooked.
    fn find(&self, folders: &[&str], stem: &str, extension: Option<&str>) -> Option<f64> {
        let by_folder = self.by_stem.get(stem)?;
        let candidates: Vec<_> = match folders.last() {
            Some(&folder) => [folder, ""].iter().filter_map(|&key| by_folder.get(key)).collect(),
            None => by_folder.values().collect(),
        };
        let fitting = candidates.into_iter().flatten().filter(|file| {
            extension.is_none_or(|extension| extension == file.extension)
                && file.folders.iter().rev().zip(folders.iter().rev()).all(|(a, b)| a == b)
        });
        fitting.map(|file| file.value).reduce(f64::max)
    }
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
            let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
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

fn split(path: &str) -> (Vec<&str>, &str, &str) {
    let mut parts: Vec<&str> =
        path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    // What stands before a `..` depends on where the tool ran.
    parts.drain(..parts.iter().rposition(|&part| part == "..").map_or(0, |up| up + 1));
    let name = parts.pop().unwrap_or_default();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (parts, stem, extension)
}
