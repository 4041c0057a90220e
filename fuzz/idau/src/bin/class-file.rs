//! Class files. A method that was read can be paired and shown.
#![no_main]

use std::ops::ControlFlow;

use idau::code::jvm::Loader;
use idau::{Change, CrudSource, Rule};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let loaded = Loader::default().read("a.class", bytes, |_, _| ControlFlow::Continue(()));
    let program = loaded.unwrap().program;
    for method in program.methods() {
        method.statements().iter().for_each(|statement| drop(method.text(statement)));
        for case in method.cases(Rule::PUBLISHED).unwrap_or_default() {
            assert_eq!(case.first.variable, case.second.variable);
        }
    }
    program.fields(1).matrix().unwrap();
    assert_eq!(program.changed_since(&program), Change::default());
});
