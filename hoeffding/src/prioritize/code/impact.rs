//! The columns that tie each test to today's change.

use std::collections::BTreeMap;

use super::change::ChangedFile;
use super::coverage::{Measured, Reach, Reaches};
use super::edit::Edit;
use super::likeness;
use super::paths::{self, Paths};
use super::sources::{Project, Sources};
use crate::prioritize::Test;
use crate::prioritize::metric::code;

/// What an identifier on a changed line counts, beside a name whose definition changed.
const USED_NAME: f64 = 0.3;

pub(super) struct Impact<'a> {
    paths: Vec<&'a str>,
    edits: Vec<Edit>,
    /// For each covered file, the changed file that it is.
    changed_as: Vec<Option<usize>>,
    /// Whether each changed file was loaded before any test started.
    is_preloaded: Vec<bool>,
    /// The changed files under all their names, and the file that each name belongs to.
    names: (Paths, Vec<usize>),
    coverage: &'a Reaches,
}

impl<'a> Impact<'a> {
    /// `names` has each file's present and former names, with its place in `files`.
    pub(super) fn new(
        files: &'a [ChangedFile],
        names: &[(&str, usize)],
        coverage: &'a Reaches,
        sources: &dyn Sources,
    ) -> Self {
        let index = Paths::new(names.iter().map(|&(name, _)| name));
        let owners: Vec<usize> = names.iter().map(|&(_, file)| file).collect();
        let changed_as: Vec<_> = coverage
            .files
            .keys()
            .map(|path| index.files(path).first().map(|&name| owners[name]))
            .collect();
        let nothing = Measured::default();
        let mut measured = vec![&nothing; files.len()];
        for (file, covered) in changed_as.iter().zip(coverage.files.values()) {
            file.inspect(|&file| measured[file] = covered);
        }
        Self {
            paths: files.iter().map(|file| file.path.as_str()).collect(),
            edits: files
                .iter()
                .zip(&measured)
                .map(|(file, it)| Edit::of(file, it, sources))
                .collect(),
            changed_as,
            is_preloaded: measured.iter().map(|it| !it.outside_tests.is_empty()).collect(),
            names: (index, owners),
            coverage,
        }
    }

    pub(super) fn describe(
        &self,
        tests: &mut [Test],
        reaches: &[Option<&[Reach]>],
        sources: &dyn Sources,
    ) {
        let defined: Vec<&str> =
            self.edits.iter().flat_map(|it| &it.defined).map(|it| &**it).collect();
        likeness::describe(tests, &self.paths, &defined);
        let project = Project::read(sources, tests, &self.paths);
        let mut holds_tests = vec![false; self.paths.len()];
        for ((test, reaches), home) in tests.iter_mut().zip(reaches).zip(&project.homes) {
            reaches.inspect(|reaches| self.describe_coverage(test, reaches));
            let (index, owners) = &self.names;
            let names =
                home.map_or_else(|| index.holders(test), |it| index.files(project.path(it)));
            test.set(code::TEST_CHANGED, f64::from(!names.is_empty()));
            if let Some(file) = names.first().map(|&name| owners[name]) {
                holds_tests[file] = true;
                test.explain(
                    code::TEST_CHANGED,
                    format!("is in `{}`, which changed", self.paths[file]),
                );
                if self.edits[file].defined.contains(paths::function_of(test)) {
                    test.set(
                        code::CHANGED_FUNCTIONS,
                        test.columns.get(code::CHANGED_FUNCTIONS).map_or(1.0, |it| it.max(1.0)),
                    );
                    test.explain(code::CHANGED_FUNCTIONS, "was itself edited".into());
                }
            }
        }
        self.describe_sources(tests, reaches, &project, &holds_tests);
    }

    fn describe_coverage(&self, test: &mut Test, reaches: &[Reach]) {
        let [mut files, mut in_files, mut lines, mut functions, mut branches] = [0.0; 5];
        for reach in reaches {
            let Some(file) = self.changed_as[reach.file] else { continue };
            let (edit, path) = (&self.edits[file], self.paths[file]);
            let runs = |line: &&u32| reach.lines.binary_search(line).is_ok();
            (files, in_files) = (files + 1.0, in_files + reach.lines.len() as f64);
            let reason = format!("covers `{path}`, which changed");
            test.explain(code::CHANGED_FILES, reason.clone());
            test.explain(code::IN_CHANGED_FILES, reason.clone());
            test.explain(code::SHARE_CHANGED, reason);
            lines += edit.lines.iter().filter(runs).count() as f64;
            if let Some(line) = edit.lines.iter().find(runs) {
                test.explain(
                    code::CHANGED_LINES,
                    format!("covers line {line} of `{path}`, which changed"),
                );
            }
            for (name, body) in
                edit.functions.iter().filter(|(_, body)| body.iter().any(|it| runs(&it)))
            {
                let within = reach.branches.iter().filter(|(line, _)| body.contains(line));
                branches += within.map(|&(_, taken)| taken as f64).sum::<f64>();
                functions += 1.0;
                let is_edited = edit.defined.contains(name) || name.starts_with("__");
                let why = if is_edited { "which changed" } else { "which uses a changed name" };
                let reason = format!("covers `{name}()`, {why}");
                test.explain(code::CHANGED_FUNCTIONS, reason.clone());
                test.explain(code::CHANGED_BRANCHES, reason.clone());
                if is_edited && edit.lines.iter().filter(runs).any(|line| body.contains(line)) {
                    test.explain(code::CHANGED_LINES, reason);
                }
            }
        }
        test.set(code::CHANGED_FILES, files);
        test.set(code::IN_CHANGED_FILES, in_files);
        let all: usize = reaches.iter().map(|reach| reach.lines.len()).sum();
        test.set(code::SHARE_CHANGED, in_files / all.max(1) as f64);
        if self.edits.iter().any(|edit| !edit.lines.is_empty() || !edit.functions.is_empty()) {
            test.set(code::CHANGED_LINES, lines);
            test.set(code::CHANGED_FUNCTIONS, functions);
            test.set(code::CHANGED_BRANCHES, branches);
        }
    }

    fn describe_sources(
        &self,
        tests: &mut [Test],
        reaches: &[Option<&[Reach]>],
        project: &Project,
        holds_tests: &[bool],
    ) {
        let used = self.edits.iter().flat_map(|it| &it.used).map(|name| (&**name, USED_NAME));
        let defined = self.edits.iter().flat_map(|it| &it.defined).map(|name| (&**name, 1.0));
        let names: BTreeMap<&str, f64> = used.chain(defined).collect();
        let imports = project.imports(&self.paths, names.keys().copied());
        let (uses, to_changed) = (imports.uses(tests, &names), imports.distances(&self.paths));

        let on_import: Vec<usize> =
            (0..self.paths.len()).filter(|&it| self.edits[it].runs_on_import).collect();
        let to_loaded =
            imports.distances(&Vec::from_iter(on_import.iter().map(|&it| self.paths[it])));
        let loaded_by_covered: Vec<Option<&str>> =
            (self.coverage.files.keys().zip(&self.changed_as))
                .map(|(path, changed)| {
                    let itself = changed
                        .filter(|&it| self.edits[it].runs_on_import)
                        .map(|it| self.paths[it]);
                    itself.or_else(|| {
                        project.index.files(path).iter().find_map(|&it| Some(to_loaded[it]?.1))
                    })
                })
                .collect();
        let shared = || on_import.iter().filter(|&&file| !holds_tests[file]);
        // What the runner loads before the tests, each of them has loaded.
        let by_all = shared().find(|&&file| self.is_preloaded[file]).map(|&file| self.paths[file]);

        for (((test, reaches), home), uses) in
            tests.iter_mut().zip(reaches).zip(&project.homes).zip(uses)
        {
            if let Some(file) = *home {
                test.set(
                    code::NAMES_FILE,
                    to_changed[file].map_or(0.0, |(steps, _)| 1.0 / f64::from(steps).powi(2)),
                );
                if let Some((steps, path)) = to_changed[file] {
                    let how = if steps == 1 { "names" } else { "imports code that uses" };
                    test.explain(code::NAMES_FILE, format!("{how} `{path}`, which changed"));
                }
            }
            if let Some((sum, best)) = uses.filter(|_| !names.is_empty()) {
                test.set(code::NAMES_USED, sum);
                best.inspect(|(_, name)| {
                    test.explain(
                        code::NAMES_USED,
                        format!("uses `{name}`, which the change touches"),
                    )
                });
            }
            let through_code =
                || reaches.iter().copied().flatten().find_map(|it| loaded_by_covered[it.file]);
            // Without its source, nothing shows that it does not load the file.
            let through_source = || match *home {
                Some(file) => to_loaded[file].map(|(_, path)| path),
                None => shared().next().map(|&file| self.paths[file]),
            };
            if !on_import.is_empty() {
                let loaded = by_all.or_else(through_code).or_else(through_source);
                test.set(code::LOADS, f64::from(loaded.is_some()));
                loaded.inspect(|path| {
                    test.explain(
                        code::LOADS,
                        format!("loads `{path}`, whose top-level code changed"),
                    )
                });
            }
        }
    }
}
