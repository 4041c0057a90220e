//! A change: its files and, where a patch gives them, its lines.

use std::io::Read;

use super::git::{self, GitError};

/// The files and lines that differ from a base revision.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Change {
    pub(super) files: Vec<ChangedFile>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct ChangedFile {
    pub(super) path: String,
    /// Its name in the base, if it was renamed.
    pub(super) former: Option<String>,
    /// Empty if only the name is known.
    pub(super) hunks: Vec<Hunk>,
}

/// Adjacent changed lines, without context. Places count from 0.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Hunk {
    pub(super) old_start: usize,
    pub(super) new_start: usize,
    pub(super) removed: Vec<String>,
    pub(super) added: Vec<String>,
}

impl Change {
    /// A change of which only the files are known.
    pub fn of_paths(paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let file = |path: String| ChangedFile { path, ..ChangedFile::default() };
        Self { files: paths.into_iter().map(Into::into).map(file).collect() }
    }

    /// Reads a unified patch, the output of `git diff` with `--name-only`, `--name-status` or
    /// `--numstat`, or that of `git status --short`.
    pub fn read(input: impl Read) -> Result<Self, GitError> {
        let text = git::read(input)?;
        if text.lines().any(|line| line.starts_with("diff --git ") || line.starts_with("@@ -")) {
            Ok(Self { files: patch(&text)? })
        } else {
            git::changed_files(&text).map(Self::of_paths)
        }
    }

    /// Adds a file whose lines are unknown, such as one that git does not track yet.
    pub fn add_path(&mut self, path: impl Into<String>) {
        self.files.push(ChangedFile { path: path.into(), ..ChangedFile::default() });
    }

    /// Keeps the files whose paths `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.files.retain(|file| keep(&file.path) || file.former.as_deref().is_some_and(&keep));
    }

    /// The changed files, under their new names.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// Whether it knows any changed line, and not only names.
    pub fn has_lines(&self) -> bool {
        self.files.iter().any(|file| !file.hunks.is_empty())
    }
}

impl ChangedFile {
    /// The file before and after the change, given either of them. `None` if the patch fits neither.
    pub(super) fn versions(&self, text: &str) -> Option<[String; 2]> {
        let undone = self.hunks.iter().map(|it| (it.new_start, &it.added, &it.removed));
        let applied = self.hunks.iter().map(|it| (it.old_start, &it.removed, &it.added));
        let before = replace_lines(text, undone).map(|before| [before, text.into()]);
        before.or_else(|| Some([text.into(), replace_lines(text, applied)?]))
    }
}

fn replace_lines<'a>(
    text: &'a str,
    edits: impl Iterator<Item = (usize, &'a Vec<String>, &'a Vec<String>)>,
) -> Option<String> {
    let (lines, mut result, mut done) = (Vec::from_iter(text.lines()), Vec::new(), 0);
    for (start, present, wanted) in edits {
        result.extend(lines.get(done..start)?.iter().copied());
        done = start + present.len();
        if lines.get(start..done)? != present.as_slice() {
            return None;
        }
        result.extend(wanted.iter().map(String::as_str));
    }
    result.extend(&lines[done..]);
    Some(result.iter().flat_map(|line| [line, "\n"]).collect())
}

fn patch(text: &str) -> Result<Vec<ChangedFile>, GitError> {
    let (mut files, mut lines) = (Vec::<ChangedFile>::new(), (1..).zip(text.lines()));
    // Whether a `diff --git` line has opened a file whose `+++` line is still to come.
    let (mut is_open, mut old_name) = (false, None);
    while let Some((number, line)) = lines.next() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            // Both names are equal, unless a `rename to` line follows.
            let second = names.get(names.len() / 2 + 1..).unwrap_or(names);
            let path = name(second).unwrap_or_default();
            files.push(ChangedFile { path, ..ChangedFile::default() });
            is_open = true;
        } else if let Some(old) = line.strip_prefix("--- ") {
            old_name = name(old);
        } else if let Some(new) = line.strip_prefix("+++ ") {
            if !std::mem::take(&mut is_open) {
                let path = name(new).or(old_name.take()).unwrap_or_default();
                files.push(ChangedFile { path, ..ChangedFile::default() });
            }
        } else if let Some(header) = line.strip_prefix("@@ -") {
            let body = lines.by_ref().map(|(_, line)| line);
            let file = files.last_mut().ok_or(GitError::Patch { line: number })?;
            file.hunks.extend(hunks(header, body).ok_or(GitError::Patch { line: number })?);
        } else if let Some(file) = files.last_mut().filter(|_| is_open) {
            if let Some(old) = line.strip_prefix("rename from ") {
                file.former = Some(git::unquote(old));
            } else if let Some(new) =
                line.strip_prefix("rename to ").or(line.strip_prefix("copy to "))
            {
                file.path = git::unquote(new);
            }
        }
    }
    Ok(files)
}

/// The path in a header, without git's prefix or diff's date. `None` for a file that is not there.
fn name(header: &str) -> Option<String> {
    let path = git::unquote(header.split('\t').next()?);
    let bare = path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(&path);
    (path != "/dev/null").then(|| bare.into())
}

/// Reads as many lines as a header such as `3,2 +3,4 @@` counts, and splits them at their context.
fn hunks<'a>(header: &str, mut body: impl Iterator<Item = &'a str>) -> Option<Vec<Hunk>> {
    let range = |text: &str| {
        let (first, count) = text.split_once(',').unwrap_or((text, "1"));
        let (first, count) =
            (first.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize);
        // An empty range is named after the line before it.
        let start = if count == 0 { first } else { first.checked_sub(1)? };
        Some(start..start + count)
    };
    let (old, new) = header.split_once(" @@")?.0.split_once(" +")?;
    let (mut old, mut new) = (range(old)?, range(new)?);
    let (mut hunks, mut open) = (Vec::new(), None);
    while !(old.is_empty() && new.is_empty()) {
        let (old_start, new_start, line) = (old.start, new.start, body.next()?);
        let fresh = || Hunk { old_start, new_start, ..Hunk::default() };
        match line.split_at_checked(1).unwrap_or((" ", "")) {
            ("-", text) => {
                old.next().map(|_| open.get_or_insert_with(fresh).removed.push(text.into()))?
            }
            ("+", text) => {
                new.next().map(|_| open.get_or_insert_with(fresh).added.push(text.into()))?
            }
            (" ", _) => old.next().and(new.next()).map(|_| hunks.extend(open.take()))?,
            ("\\", _) => {}
            _ => return None,
        }
    }
    hunks.extend(open);
    Some(hunks)
}
