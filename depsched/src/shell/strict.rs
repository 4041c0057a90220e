//! Making a script fail when any of its lines does.
//!
//! `set -e` alone misses a failure before a pipe, before `&&` and after `!`. So pipelines run under
//! `pipefail`, and a check is added after the other two.

use super::quote;
use super::tokens::{self, Tokens};

/// Fails with the given status where `set -e` applies, and elsewhere only passes that status on.
const CHECK: &str = "depsched_check";
/// Debian's `sh` may lack `pipefail`. Bash stands in, with the options that make it most alike.
const WITH_PIPEFAIL: &str = "set -- /bin/sh
(set -o pipefail) 2>/dev/null || set -- bash +B -O xpg_echo -O inherit_errexit
exec \"$@\" -o pipefail -c";
/// `A && B` is an idiom for `if A; then B; fi` when A is one of these...
const QUESTIONS: [&str; 7] = ["[", "[[", "test", "grep", "command", "type", "which"];
/// ...or when B is, or holds, one of these.
const JUMPS: [&str; 4] = ["exit", "return", "break", "continue"];
/// These may stop reading, which ends the writer before them by SIGPIPE: status 141.
const EARLY_READERS: [&str; 2] = ["head", "grep"];

/// A script for `/bin/sh` that does the same, and stops with the status of the first failure.
pub(crate) fn strict(script: &str) -> String {
    // A script that does not scan is left for the shell to complain about.
    let lists = tokens::read(script).unwrap_or_default();
    let mut insertions: Vec<_> = lists.iter().flat_map(|list| insertions(script, list)).collect();
    insertions.sort_by_key(|&(at, _)| at);
    // All on the script's first line, so that the shell's messages count lines as its author does.
    let mut text = String::from("set -e; ");
    if !insertions.is_empty() {
        text += &format!("{CHECK}() {{ return \"$1\"; }}; ");
    }
    let mut done = 0;
    for (at, inserted) in &insertions {
        text.extend([&script[std::mem::replace(&mut done, *at)..*at], inserted]);
    }
    text += &script[done..];
    let may_have_pipe = script.split("||").any(|part| part.contains('|'));
    if may_have_pipe { format!("{WITH_PIPEFAIL} {}", quote(&text)) } else { text }
}

/// The script itself, or a compound command that is open in it.
#[derive(Default)]
struct Block<'s> {
    /// The word that opened it.
    opener: &'s str,
    /// Between `if` and `then`, or `while` and `do`.
    is_condition: bool,
    line: Line,
}

/// Pipelines joined by `&&` and `||`.
#[derive(Default)]
struct Line {
    hides_failure: bool,
    is_idiom: bool,
    pipeline: Pipeline,
}

#[derive(Default)]
struct Pipeline {
    start: Option<usize>,
    is_negated: bool,
    has_pipe: bool,
    ends_in_question: bool,
    has_early_reader: bool,
}

type Insertions = Vec<(usize, String)>;

fn insertions(script: &str, tokens: &Tokens) -> Insertions {
    let (mut block, mut outer) = (Block::default(), Vec::<Block<'_>>::new());
    let mut insertions = Insertions::new();
    let (mut previous, mut end, mut starts_command) = ("", 0, true);
    for place in tokens {
        let token = &script[place.clone()];
        let is_operator = tokens::is_operator(token);
        match token {
            _ if !is_operator && !starts_command => {}
            "\n" if ["|", "&&", "||"].contains(&previous) => continue,
            "|" => block.line.pipeline.has_pipe = true,
            "&&" | "||" => block.end_pipeline(end, token == "&&", &mut insertions),
            "\n" | ";" | ";;" => block.end_line(end, &mut insertions),
            "&" => block.line = Line::default(),
            // It ends a pattern.
            ")" if block.opener == "case" => block.line = Line::default(),
            "then" | "do" | "else" | "elif" => block.is_condition = token == "elif",
            "!" => block.line.pipeline.is_negated = true,
            "(" | "{" | "if" | "while" | "until" | "for" | "case" => {
                block.line.pipeline.start.get_or_insert(place.start);
                let is_condition = ["if", "while", "until"].contains(&token);
                let inner = Block { opener: token, is_condition, line: Line::default() };
                outer.push(std::mem::replace(&mut block, inner));
            }
            ")" | "}" | "fi" | "done" | "esac" => {
                block.end_pipeline(end, false, &mut insertions);
                block = outer.pop().unwrap_or_default();
            }
            name => {
                let pipeline = &mut block.line.pipeline;
                pipeline.start.get_or_insert(place.start);
                pipeline.ends_in_question = QUESTIONS.contains(&name);
                pipeline.has_early_reader |= pipeline.has_pipe && EARLY_READERS.contains(&name);
                if JUMPS.contains(&name) {
                    let around = outer.last_mut().filter(|_| block.opener == "{");
                    around.into_iter().for_each(|around| around.line.is_idiom = true);
                    block.line.is_idiom = true;
                }
            }
        }
        let precedes_command =
            ["then", "do", "else", "elif", "!", "{", "if", "while", "until"].contains(&token);
        starts_command = is_operator || starts_command && precedes_command;
        (previous, end) = (token, place.end);
    }
    block.end_pipeline(end, false, &mut insertions);
    insertions
}

impl Block<'_> {
    fn end_pipeline(&mut self, end: usize, is_before_and: bool, insertions: &mut Insertions) {
        let pipeline = std::mem::take(&mut self.line.pipeline);
        self.line.hides_failure |=
            pipeline.is_negated || is_before_and && !pipeline.ends_in_question;
        self.line.is_idiom |= is_before_and && pipeline.ends_in_question;
        let Some(start) = pipeline.start.filter(|_| pipeline.has_early_reader) else { return };
        let is_asked = self.is_condition || pipeline.is_negated || is_before_and;
        let (before, after) = if is_asked && pipeline.ends_in_question {
            // In `if make | grep -q error`, a failing `make` must not turn the answer into no.
            ("( set +o pipefail; ", " )".into())
        } else {
            ("{ ", format!(" || {CHECK} $(($? == 141 ? 0 : $?)); }}"))
        };
        insertions.extend([(start, before.into()), (end, after)]);
    }

    fn end_line(&mut self, end: usize, insertions: &mut Insertions) {
        self.end_pipeline(end, false, insertions);
        let line = std::mem::take(&mut self.line);
        if line.hides_failure && !line.is_idiom && !self.is_condition {
            insertions.push((end, format!("; {CHECK} $?")));
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::*;

    fn run(script: &str) -> (Option<i32>, String) {
        let output = Command::new("/bin/sh").args(["-c", script]).output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stdout).into())
    }

    /// The line at the top, and inside each kind of compound command.
    fn placed(line: &str) -> [String; 7] {
        [
            format!("{line}\necho end"),
            format!("echo start; {line} # it's a | b && c\necho end"),
            format!("if true && true\nthen\n{line}\necho end\nfi"),
            format!("for x in 1; do {line}\necho end; done"),
            format!("case head in tail|head) {line}\necho end;; esac"),
            format!("f() {{\n{line}\necho end\n}}\nf"),
            format!("x=\"$( {line}\necho end)\"; echo \"$x\""),
        ]
    }

    #[test]
    fn a_failing_line_fails_the_script_wherever_it_stands() {
        for (line, status) in [
            ("false", 1),
            ("sh -c 'exit 3' | cat", 3),
            ("sh -c 'echo ok; exit 3' | grep -q ok", 3),
            ("sh -c 'exit 3' 2>&1 |\n  head -1", 3),
            ("echo no | grep -q yes", 1),
            ("sh -c 'exit 3' && true", 3),
            ("true &&\n false &&\n true", 1),
            ("(exit 3) && { true; }", 3),
            ("false | cat && true", 1),
            ("! true", 1),
            ("! yes error | grep -q error", 1),
            ("y=$(false | cat)", 1),
            ("if sh -c 'echo error; exit 2' | grep -q error; then exit 4; fi", 4),
            ("sh -c 'echo error; exit 2' | grep -q error && exit 4", 4),
            ("if false | cat; then :; else exit 4; fi", 4),
        ] {
            for script in placed(line) {
                let (found, output) = run(&strict(&script));
                assert!(found == Some(status) && !output.contains("end"), "{found:?}: {script}");
            }
        }
    }

    #[test]
    fn a_script_that_handles_its_failures_does_what_it_did() {
        for line in [
            "false || true",
            "false | cat || true",
            "false && true || echo other",
            "yes | head -1",
            "yes | grep -q y",
            "y=$(yes | head -1); echo $y",
            "[ -e /nowhere ] && echo found",
            "echo a | grep -q b && echo found",
            "false && exit 1",
            "false && { echo wrong; exit 1; }",
            "! false",
            "while false && true; do :; done",
            "set +e; false && true; echo $?; set -e",
            "true && for y in 1 2\ndo echo $y; done",
            "echo 'a && b' \"c | head\" d\\|e $((1 | 2 && 1 << 2)) `echo f | cat` if '{é,ü}'",
            "cat <<END | head -1 && true\na && b\nEND\n:",
            "echo 'a\\tb' | cat",
        ] {
            for script in placed(line) {
                assert_eq!(run(&strict(&script)), (Some(0), run(&script).1), "{script}");
            }
        }
    }
}
