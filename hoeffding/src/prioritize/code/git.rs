//! What `git log --numstat` and `git diff` print.

use std::collections::BTreeMap;
use std::io::Read;

/// Why git's output could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum GitError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the log names no changed file; write it with git log --numstat")]
    NoNumstat,
    #[error("this is a summary; give the patch, or the names of git diff --name-only")]
    NotNames,
    #[error("line {line}: the hunk does not have the lines that it counts; write the patch again")]
    Patch { line: usize },
}

pub(super) fn read(mut input: impl Read) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(regkit_table::decode(&bytes).into())
}

pub(super) struct Log {
    /// Each file's change rate, under its latest name.
    pub(super) rates: BTreeMap<String, f64>,
    /// The latest name for each name that a file had and none has now.
    pub(super) renamed: BTreeMap<String, String>,
}

pub(super) fn log(input: impl Read) -> Result<Log, GitError> {
    let log = read(input)?;
    let (mut rates, mut renamed) = (BTreeMap::new(), BTreeMap::<String, String>::new());
    // The newest commit comes first, so a rename is met before the commits under the old name.
    for (lines, path) in log.lines().filter_map(numstat) {
        let (old, new) = names(path);
        let latest = renamed.get(&new).cloned().unwrap_or(new);
        renamed.extend(old.map(|old| (old, latest.clone())));
        *rates.entry(latest).or_default() += (2.0 + lines).ln();
    }
    if rates.is_empty() && !log.trim().is_empty() {
        return Err(GitError::NoNumstat);
    }
    renamed.retain(|old, _| !rates.contains_key(old));
    Ok(Log { rates, renamed })
}

/// Both names of a renamed file count as changed.
pub(super) fn changed_files(text: &str) -> Result<Vec<String>, GitError> {
    let mut files = Vec::new();
    let lines = text.split(['\n', '\0']).map(str::trim).filter(|line| !line.is_empty());
    // `A b.txt` may be a file or a line of `git status`. Among other names it counts as both.
    let is_status = lines.clone().all(|line| after_status(line).is_some());
    for line in lines {
        if line.contains(" | ") {
            return Err(GitError::NotNames);
        } else if let Some((_, path)) = numstat(line) {
            let (old, new) = names(path);
            files.extend(old.into_iter().chain([new]));
        } else {
            let paths = line.split_once('\t').map_or(line, |(_status, paths)| paths);
            files.extend(paths.split('\t').filter(|_| !is_status).map(unquote));
            files.extend(after_status(line).iter().flat_map(|p| p.split(" -> ")).map(unquote));
        }
    }
    Ok(files)
}

/// The path in a line of `git status --short`.
fn after_status(line: &str) -> Option<&str> {
    let (status, path) = line.split_once(' ')?;
    (status.len() <= 2 && status.chars().all(|c| "MTADRCU?".contains(c))).then(|| path.trim_start())
}

/// The lines added and removed, and the path. A binary file has `-` for both counts.
fn numstat(line: &str) -> Option<(f64, &str)> {
    let count =
        |text: &str| if text == "-" { Some(0.0) } else { text.parse::<u32>().ok().map(f64::from) };
    let mut fields = line.splitn(3, '\t');
    Some((count(fields.next()?)? + count(fields.next()?)?, fields.next()?))
}

/// The old name, if any, and the new one, of `a => b` or `dir/{a => b}/file`.
fn names(path: &str) -> (Option<String>, String) {
    let Some((before, after)) = path.split_once(" => ") else { return (None, unquote(path)) };
    let (Some((prefix, old)), Some((new, suffix))) =
        (before.rsplit_once('{'), after.split_once('}'))
    else {
        return (Some(unquote(before)), unquote(after));
    };
    let join = |middle| format!("{prefix}{middle}{suffix}").replace("//", "/");
    (Some(join(old)), join(new))
}

/// Git quotes a path that is not plain ASCII, and writes such bytes in octal.
pub(super) fn unquote(path: &str) -> String {
    let Some(quoted) = path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return path.into();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, tail) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), tail)
            }
            [b'\\', byte, tail @ ..] | [byte, tail @ ..] => (*byte, tail),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
        rest = tail;
    }
}
