//! What a change does to one file, in the line numbers of its coverage.

use std::collections::{BTreeMap, BTreeSet};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::change::ChangedFile;
use super::coverage::Measured;
use super::outline::{Outline, identifiers};
use super::sources::Sources;

/// How many former versions of a file are tried for the one that its coverage was measured on.
const EARLIER_VERSIONS: usize = 50;

/// The effect of a change on one file. Lines count from 1.
#[derive(Debug, Default)]
pub(super) struct Edit {
    /// The changed lines, and those next to an insertion.
    pub(super) lines: BTreeSet<u32>,
    /// The changed functions, and those that use a changed top-level name, with their bodies.
    pub(super) functions: Vec<(String, BTreeSet<u32>)>,
    /// The names of the functions, constants and classes whose definitions changed.
    pub(super) defined: BTreeSet<String>,
    /// The identifiers that only one side of a hunk has.
    pub(super) used: BTreeSet<String>,
    /// Whether changed code runs when the file is loaded.
    pub(super) runs_on_import: bool,
}

impl Edit {
    pub(super) fn of(file: &ChangedFile, measured: &Measured, sources: &dyn Sources) -> Self {
        let text = sources.read(&file.path);
        // A deleted file has no text, and its patch holds all of it.
        let versions = file.versions(text.as_deref().unwrap_or_default());
        let mut edit = match versions {
            // Any line may have changed.
            _ if file.hunks.is_empty() => Self {
                runs_on_import: text.is_some() || !measured.outside_tests.is_empty(),
                ..Self::default()
            },
            Some([before, after]) => Self::in_source(file, &before, &after, measured, sources),
            None => Self::without_source(file, measured),
        };
        let mut bodies = edit.functions.iter().map(|(_, body)| body);
        edit.runs_on_import |= bodies.any(|body| !body.is_disjoint(&measured.outside_tests));
        edit.runs_on_import |= file.former.is_some();
        for hunk in &file.hunks {
            let [old, new] = [&hunk.removed, &hunk.added]
                .map(|lines| BTreeSet::from_iter(lines.iter().flat_map(|line| identifiers(line))));
            edit.used.extend(old.symmetric_difference(&new).map(|&name| name.into()));
        }
        edit
    }

    /// Trusts the patch's line numbers, and takes the functions from the coverage report.
    fn without_source(file: &ChangedFile, measured: &Measured) -> Self {
        let mut edit = Self { runs_on_import: true, ..Self::default() };
        for hunk in &file.hunks {
            let (first, count) = (hunk.old_start as u32, hunk.removed.len() as u32);
            let from = first.saturating_add(count.min(1));
            edit.lines.extend(from..=first.saturating_add(count.max(1)));
        }
        let starts = &measured.functions;
        let changed = edit.lines.iter().filter_map(|line| starts.range(..=line).next_back());
        for (&start, name) in BTreeMap::from_iter(changed) {
            let end = starts.range(start..).nth(1).map_or(u32::MAX, |(&next, _)| next);
            edit.functions
                .push((name.clone(), measured.lines.range(start..end).copied().collect()));
            edit.defined.insert(name.clone());
        }
        edit
    }

    fn in_source(
        file: &ChangedFile,
        before: &str,
        after: &str,
        measured: &Measured,
        sources: &dyn Sources,
    ) -> Self {
        let (old, new) = (Outline::of(before), Outline::of(after));
        let (mut edit, mut scopes, mut top_level) =
            (Self::default(), BTreeSet::new(), BTreeSet::new());
        let mut old_lines = BTreeSet::new();
        for hunk in &file.hunks {
            let removed = hunk.old_start..hunk.old_start + hunk.removed.len();
            let added = hunk.new_start..hunk.new_start + hunk.added.len();
            let mut has_code = false;
            for (outline, places) in [(&old, removed.clone()), (&new, added)] {
                for line in places.filter_map(|it| outline.lines.get(it)).filter(|it| it.is_code) {
                    has_code = true;
                    match line.function {
                        Some(function) => _ = scopes.insert(&outline.functions[function].scope),
                        None => {
                            edit.runs_on_import = true;
                            top_level.extend(line.subject);
                        }
                    }
                }
            }
            let is_code = |place: &usize| old.lines.get(*place).is_some_and(|line| line.is_code);
            if removed.clone().any(|place| is_code(&place)) {
                old_lines.extend(removed.filter(is_code));
            } else if has_code {
                let neighbours = [
                    (0..removed.start).rfind(is_code),
                    (removed.end..old.lines.len()).find(is_code),
                ];
                let is_in_changed = |place: &usize| {
                    old.lines[*place]
                        .function
                        .is_some_and(|it| scopes.contains(&old.functions[it].scope))
                };
                old_lines.extend(neighbours.into_iter().flatten().filter(is_in_changed));
            }
        }
        let names =
            scopes.iter().filter_map(|scope| scope.iter().rfind(|name| !name.starts_with("__")));
        edit.defined = names.chain(&top_level).map(|&name| name.into()).collect();

        let earlier = sources.earlier(file.former.as_ref().unwrap_or(&file.path));
        let versions =
            [before.into(), after.into()].into_iter().chain(earlier.take(EARLIER_VERSIONS));
        let version = measured_version(&measured.lines, versions);
        let then = Outline::of(&version);
        edit.lines = moved(&old, &then, &old_lines);
        for (index, function) in then.functions.iter().enumerate() {
            let mut words = then.body(index).flat_map(|line| identifiers(then.lines[line].text));
            if scopes.contains(&function.scope) || words.any(|word| top_level.contains(word)) {
                let body = then.body(index).map(|place| place as u32 + 1).collect();
                edit.functions.push((function.name.into(), body));
            }
        }
        edit
    }
}

/// The version in which the covered lines fit best: a stretch of them never starts or ends on a
/// blank line, but after lines have moved some do.
fn measured_version(covered: &BTreeSet<u32>, versions: impl Iterator<Item = String>) -> String {
    let is_inner = |line: u32| {
        [line.wrapping_sub(1), line.wrapping_add(1)].iter().all(|next| covered.contains(next))
    };
    let edges: Vec<usize> =
        covered.iter().filter(|&&it| it > 0 && !is_inner(it)).map(|&it| it as usize - 1).collect();
    let mut best = (usize::MAX, String::new());
    for version in versions {
        let lines: Vec<&str> = version.lines().collect();
        let is_misfit =
            |place: &&usize| lines.get(**place).is_none_or(|line| line.trim().is_empty());
        let misfits = edges.iter().filter(is_misfit).count();
        if misfits < best.0 {
            best = (misfits, version);
        }
        if misfits == 0 {
            break;
        }
    }
    best.1
}

/// Where some lines of one version stand in another. A rewritten line stands for all that replace it.
fn moved(from: &Outline<'_>, to: &Outline<'_>, places: &BTreeSet<usize>) -> BTreeSet<u32> {
    let [from, to] = [from, to].map(|it| Vec::from_iter(it.lines.iter().map(|line| line.text)));
    let mut lines = BTreeSet::new();
    for step in capture_diff_slices(Algorithm::Patience, &from, &to) {
        let (tag, old, new) = step.as_tag_tuple();
        let mut within = places.range(old.clone());
        if tag == DiffTag::Equal {
            lines.extend(within.map(|place| place - old.start + new.start));
        } else if within.next().is_some() {
            lines.extend(new);
        }
    }
    lines.into_iter().map(|place| place as u32 + 1).collect()
}
