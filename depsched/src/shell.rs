//! Writing for a POSIX shell.

use crate::task::Task;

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
