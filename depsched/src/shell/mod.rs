//! Reading and writing for a POSIX shell.

mod strict;
mod tokens;

pub(crate) use self::strict::strict;
pub(crate) use self::tokens::ends_unexpanded;
use crate::task::{Task, Tasks};

/// Whether a script holds nothing but blank lines and comments.
pub(crate) fn is_blank(script: &str) -> bool {
    script.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}

/// Whether there are tasks, and yet nothing to run, so that a pass would mean nothing.
pub(crate) fn lack_commands(tasks: &Tasks) -> bool {
    !tasks.tasks.is_empty()
        && tasks.tasks.iter().all(|it| it.command.as_deref().is_none_or(is_blank))
}

/// One word that stands for exactly this text. It holds no CR LF, which `sbatch` refuses.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace("\r\n", "\r''\n"))
}

/// Lines that give a shell the task's variables and folder. `word` quotes a value.
pub(crate) fn preamble(task: &Task, word: impl Fn(&str) -> String) -> Vec<String> {
    let exports =
        task.env.iter().map(|(name, value)| format!("export {}={}", quote(name), word(value)));
    let folder = task.folder.iter().map(|folder| word(&folder.to_string_lossy()));
    exports
        .chain(folder.flat_map(|it| [format!("mkdir -p -- {it}"), format!("cd -- {it}")]))
        .collect()
}
