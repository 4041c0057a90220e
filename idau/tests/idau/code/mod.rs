//! IDAU on code. The ignored tests need the programs of `.ci/install/idau-code.sh`.

mod across;
mod asm;
mod bad_input;
#[cfg(feature = "code-defects")]
mod defects;
#[cfg(feature = "code-metrics")]
mod graph;
mod lowering;
mod pairs;

use std::process::Command;

use idau::code::jvm::Loader;
use idau::code::{Method, Program};

const CATALINA: &str = "/usr/share/java/tomcat10-catalina.jar";

/// Runs a program to its end, and gives what it printed.
fn output(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// The class files that javac makes of a source, with `-g` or `-g:none`.
fn class_files(source: &str, debug: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Source.java"), source).unwrap();
    output(Command::new("javac").args([debug, "-d", "out", "Source.java"]).current_dir(&folder));
    let files = std::fs::read_dir(folder.path().join("out")).unwrap();
    files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect()
}

fn compile(source: &str, debug: &str) -> Program {
    let mut program = Program::default();
    for bytes in class_files(source, debug) {
        let loaded = Loader::default().read("a.class", &bytes, carry_on).unwrap();
        assert_eq!(loaded.failed, []);
        program.classes.extend(loaded.program.classes);
    }
    program
}

fn carry_on(_done: u64, _total: u64) -> std::ops::ControlFlow<()> {
    std::ops::ControlFlow::Continue(())
}

fn only<'a>(program: &'a Program, name: &str) -> &'a Method {
    let [method] = program.find(name)[..] else { panic!("{name} is not one method") };
    method
}
