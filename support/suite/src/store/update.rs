//! Brings newly generated tests into a folder, and keeps what people did there.
//!
//! A generated file has a line `generated = "DIGEST"`. If the rest no longer has that digest, a
//! person has edited it. A file without the line is their own.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::{fmt, fs};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Folder, SUITE_FILE, StoreError, at, write};
use crate::{Definition, Suite, Test};

const MARK: &str = "generated = \"";

/// What generating again does to a folder. Nothing is written until [`write`](Self::write).
#[derive(Debug)]
#[non_exhaustive]
pub struct Update {
    /// The suite as the folder will hold it.
    pub suite: Suite,
    /// What happens to each test.
    pub changes: Changes,
    /// The name in the folder of each variable that the generated suite called otherwise.
    pub renamed: BTreeMap<String, String>,
    folder: PathBuf,
    /// New contents, or nothing for a file that goes.
    files: Vec<(String, Option<String>)>,
}

/// The ids of tests, by what happens to them. `Display` counts them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// New tests.
    pub added: Vec<String>,
    /// Those that nobody had edited, and that are now generated differently.
    pub changed: Vec<String>,
    /// Those that a person edited or wrote. They stay as they are.
    pub edited: Vec<String>,
    /// Of the edited ones, those that would now be generated differently.
    pub outdated: Vec<String>,
    /// Those that nobody had edited, and that are no longer generated. They stay unless pruned.
    pub unused: Vec<String>,
    /// Those that were unused, and are pruned.
    pub removed: Vec<String>,
}

impl Folder {
    /// Merges a generated suite into this folder. Variables keep the names that they have here.
    /// With `prune`, unedited tests that are no longer generated are removed.
    ///
    /// # Errors
    ///
    /// With every mistake in the folder's files.
    pub fn update(&self, mut generated: Suite, prune: bool) -> Result<Update, StoreError> {
        let mut earlier = self.suite()?;
        let renamed = adopt_names(&mut generated, &mut earlier);
        let mut kept: BTreeMap<String, Test> =
            earlier.tests.into_iter().map(|test| (test.id.clone(), test)).collect();
        let (mut changes, mut files) = (Changes::default(), Vec::new());
        let file = |id: &str| (format!("{id}.toml"), self.files.get(&format!("{id}.toml")));
        let sources: Vec<String> = generated.tests.par_iter().map(write::test).collect();
        for (test, source) in generated.tests.iter_mut().zip(sources) {
            let (id, new_digest) = (test.id.clone(), digest(&source));
            let (name, old) = file(&id);
            match (old, kept.remove(&id)) {
                (Some(old), Some(own)) if is_edited(old) => {
                    changes
                        .outdated
                        .extend((marked_digest(old) != Some(&new_digest)).then(|| id.clone()));
                    changes.edited.push(id);
                    *test = Test { group: test.group.take(), ..own };
                    continue;
                }
                (Some(old), _) if digest(old) == new_digest => continue,
                (Some(_), _) => changes.changed.push(id),
                (None, _) => changes.added.push(id),
            }
            files
                .push((name, Some(source.replacen('\n', &format!("\n{MARK}{new_digest}\"\n"), 1))));
        }
        for (id, test) in kept {
            match file(&id) {
                (_, Some(old)) if is_edited(old) => changes.edited.push(id),
                (name, _) if prune => {
                    changes.removed.push(id);
                    files.push((name, None));
                    continue;
                }
                _ => changes.unused.push(id),
            }
            generated.tests.push(test);
        }

        let used: HashSet<&str> = generated.tests.iter().flat_map(Test::variables).collect();
        let mut variables = earlier.variables;
        // A variable without a first use is a person's own, and stays whether it is used or not.
        variables.retain(|it| used.contains(&*it.name) || it.first_use.is_empty());
        let known: HashSet<String> = variables.iter().map(|it| it.name.clone()).collect();
        let new = generated
            .variables
            .iter()
            .filter(|it| used.contains(&*it.name) && !known.contains(&it.name));
        variables.extend(new.cloned());
        generated.variables = variables;
        if generated.table.is_empty() {
            let has_columns = |test: &Test| {
                test.definitions.values().any(|it| matches!(it, Definition::Column(..)))
            };
            generated.table.extend(
                earlier.table.into_iter().filter(|_| generated.tests.iter().any(has_columns)),
            );
        }
        files.insert(0, (SUITE_FILE.into(), Some(write::suite(&generated))));
        Ok(Update { suite: generated, changes, renamed, folder: self.path.clone(), files })
    }
}

impl Update {
    /// Writes the files that change, each one whole or not at all.
    ///
    /// # Errors
    ///
    /// If the file system refuses.
    pub fn write(&self) -> Result<(), StoreError> {
        fs::create_dir_all(&self.folder).map_err(at(&self.folder))?;
        self.files.par_iter().try_for_each(|(name, source)| {
            let path = self.folder.join(name);
            let replace = |source: &String| {
                let mut draft = tempfile::Builder::new()
                    .make_in(&self.folder, |path| fs::File::create_new(path))?;
                draft.write_all(source.as_bytes())?;
                Ok(draft.persist(&path).map(drop)?)
            };
            source.as_ref().map_or_else(|| fs::remove_file(&path), replace).map_err(at(&path))
        })
    }
}

/// Of a file without its mark. Line ends do not count, since git may convert them.
fn digest(source: &str) -> String {
    let mut hasher = Xxh3Default::new();
    for line in source.lines().filter(|line| !line.starts_with(MARK)) {
        hasher.update(line.as_bytes());
        hasher.update(b"\n");
    }
    format!("{:016x}", hasher.digest())
}

fn marked_digest(source: &str) -> Option<&str> {
    source.lines().find_map(|line| line.strip_prefix(MARK)?.strip_suffix('"'))
}

fn is_edited(source: &str) -> bool {
    marked_digest(source) != Some(&digest(source))
}

/// Variables of one kind are numbered, as `password` and `password_2` are, and a number must not
/// come to mean another user when sessions come and go. So each variable takes the name that it has
/// in an earlier version of one of its tests, or else one that the folder does not use.
fn adopt_names(generated: &mut Suite, earlier: &mut Suite) -> BTreeMap<String, String> {
    let stem = |name: &str| {
        name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_').to_owned()
    };
    let in_order_of_use = |test: &mut Test| {
        let (variables, mut used) =
            (Vec::from_iter(test.variables().map(String::from)), Vec::new());
        test.visit_names(|name| {
            used.extend((variables.contains(name) && !used.contains(name)).then(|| name.clone()));
        });
        used
    };
    let uses: HashMap<String, Vec<String>> =
        earlier.tests.iter_mut().map(|test| (test.id.clone(), in_order_of_use(test))).collect();
    let (mut names, mut taken) = (BTreeMap::new(), HashSet::default());
    for test in &mut generated.tests {
        let mut old = uses.get(&test.id).cloned().unwrap_or_default();
        for new in in_order_of_use(test) {
            let same =
                old.iter().position(|old| stem(old) == stem(&new)).map(|place| old.remove(place));
            if let Some(old) =
                same.filter(|old| !names.contains_key(&new) && taken.insert(old.clone()))
            {
                names.insert(new, old);
            }
        }
    }
    // The only variable of its kind, before and now, is the same one.
    let alike = |suite: &Suite, name: &str| {
        suite.variables.iter().filter(|it| stem(&it.name) == stem(name)).count()
    };
    let is_only = |name: &str| alike(generated, name) == 1 && alike(earlier, name) == 1;
    let old_names: HashSet<&String> =
        earlier.variables.iter().map(|variable| &variable.name).collect();
    let local = generated.tests.iter().flat_map(|test| {
        let captures =
            test.steps.iter().flat_map(|step| &step.captures).map(|capture| &capture.name);
        captures.chain(test.definitions.keys())
    });
    let local: HashSet<&String> = local.collect();
    for name in generated.variables.iter().map(|variable| &variable.name) {
        if !names.contains_key(name)
            && old_names.contains(name)
            && (taken.contains(name) || !is_only(name))
        {
            let mut numbered = (2..).map(|number| format!("{}_{number}", stem(name)));
            let free = numbered.find(|it| {
                !old_names.contains(it) && !local.contains(it) && taken.insert(it.clone())
            });
            names.extend(free.map(|free| (name.clone(), free)));
        }
    }
    names.retain(|new, old| new != old);

    for test in &mut generated.tests {
        let own: HashSet<String> = test.variables().map(String::from).collect();
        let rename = |name: &mut String| {
            if let Some(other) = names.get(name).filter(|_| own.contains(name)) {
                name.clone_from(other);
            }
        };
        test.visit_names(rename);
        let mut definitions = Vec::from_iter(std::mem::take(&mut test.definitions));
        definitions.iter_mut().for_each(|(name, _)| rename(name));
        test.definitions.extend(definitions);
    }
    for variable in &mut generated.variables {
        variable.name = names.get(&variable.name).unwrap_or(&variable.name).clone();
    }
    names
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (&self.added, "added"),
            (&self.changed, "changed"),
            (&self.edited, "kept as you wrote them"),
            (&self.unused, "no longer used"),
            (&self.removed, "removed"),
        ];
        let counts = counts.iter().filter(|(ids, _)| !ids.is_empty());
        match Vec::from_iter(counts.map(|(ids, what)| format!("{} {what}", ids.len()))).join(", ") {
            counts if counts.is_empty() => f.write_str("unchanged"),
            counts => f.write_str(&counts),
        }
    }
}
