//! Damaged classes and archives, and code that javac no longer writes.

use std::io::{Cursor, Write};
use std::ops::ControlFlow;

use idau::Rule;
use idau::code::jvm::{LoadError, Loaded, Loader};
use zip::write::SimpleFileOptions;

use super::{CATALINA, carry_on};

const RETURN: u8 = 0xb1;

/// A class `A` whose one method, `static void f()`, has this code.
fn class(major_version: u8, code: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, major_version, 0, 6];
    for text in ["A", "f", "()V", "Code"] {
        bytes.extend([1, 0, text.len() as u8].iter().chain(text.as_bytes()));
    }
    bytes.extend([7, 0, 1]);
    // Flags, this class, and no superclass, interface or field; one method with one attribute.
    bytes.extend([0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 1, 0, 8, 0, 2, 0, 3, 0, 1, 0, 4]);
    let length = code.len() as u32;
    bytes.extend([(length + 12).to_be_bytes(), [0, 4, 0, 4], length.to_be_bytes()].concat());
    bytes.extend(code.iter().chain(&[0; 6]));
    bytes
}

fn jar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        jar.start_file(*name, SimpleFileOptions::default()).unwrap();
        jar.write_all(bytes).unwrap();
    }
    jar.finish().unwrap().into_inner()
}

fn read(bytes: &[u8]) -> Result<Loaded, LoadError> {
    Loader::default().read("input", bytes, carry_on)
}

#[test]
fn bad_classes_are_named_and_the_rest_is_read() {
    let sound = class(52, &[RETURN]);
    let loaded = read(&jar(&[
        ("Cut.class", &sound[..40]),
        ("New.class", &class(99, &[RETURN])),
        ("A.class", &sound),
        ("Underflow.class", &class(52, &[0x57, RETURN])),
        ("Endless.class", &class(52, &[0])),
        ("Astray.class", &class(52, &[0xa7, 0, 9])),
        ("lib/inner.jar", b""),
    ]))
    .unwrap();
    let failures: Vec<_> = loaded.failed.iter().map(ToString::to_string).collect();
    assert!(failures[0].starts_with("Cut.class: damaged"));
    let expected = [
        "New.class: too new (Java 55); compile it for Java 27 or earlier",
        "Underflow.class: f(): damaged (the stack underflows); compile it again",
        "Endless.class: f(): damaged (the code has no end); compile it again",
        "Astray.class: f(): damaged (no instruction starts at byte 9); compile it again",
    ];
    assert_eq!(failures[1..], expected);
    assert_eq!((loaded.program.classes.len(), loaded.nested_jars.len()), (1, 1));
}

#[test]
fn an_archive_cannot_expand_past_the_limit() {
    let mut bomb = jar(&[("A.class", &vec![0; 100_000])]);
    let mut loader = Loader::default();
    loader.max_expanded_bytes = 1_000;
    assert!(matches!(loader.read("a.jar", &bomb, carry_on), Err(LoadError::TooLarge { .. })));

    // Nor by understating its size.
    while let Some(at) = bomb.windows(4).position(|size| size == 100_000_u32.to_le_bytes()) {
        bomb[at..at + 4].copy_from_slice(&10_u32.to_le_bytes());
    }
    assert_eq!(loader.read("a.jar", &bomb, carry_on).unwrap().failed.len(), 1);
}

#[test]
fn reading_can_be_cancelled_and_other_files_are_refused() {
    let jar = jar(&[("A.class", &class(52, &[RETURN]))]);
    let cancelled = Loader::default().read("a.jar", &jar, |_, _| ControlFlow::Break(()));
    assert!(matches!(cancelled, Err(LoadError::Cancelled)));
    assert!(matches!(read(&jar[..jar.len() / 2]), Err(LoadError::NotAnArchive(_))));
}

#[test]
fn a_value_flows_through_a_subroutine() {
    // x = 0; jsr; load x; return; and the subroutine: keep the address; x = 1; ret.
    let code = [0x03, 0x3b, 0xa8, 0, 6, 0x1a, 0x57, RETURN, 0x4c, 0x04, 0x3b, 0xa9, 1];
    let program = read(&class(46, &code)).unwrap().program;
    let counts = program.counts(Rule::PUBLISHED);
    assert_eq!((counts.methods, counts.local_pairs), (1, 1));
}

#[test]
fn a_switch_may_end_at_the_largest_int() {
    let words = [19, i32::MAX, i32::MAX, 20].map(i32::to_be_bytes).concat();
    let loaded =
        read(&class(52, &[&[0x03, 0xaa, 0, 0], &words[..], &[RETURN; 2]].concat())).unwrap();
    assert_eq!(loaded.failed, []);
    assert_eq!(loaded.program.methods().next().unwrap().statements()[0].next[..], [2, 1]);
}

#[test]
#[ignore = "needs Tomcat"]
fn no_damaged_byte_of_a_real_class_causes_a_panic() {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(CATALINA).unwrap()).unwrap();
    let mut entry = archive.by_name("org/apache/catalina/util/ServerInfo.class").unwrap();
    let mut sound = Vec::new();
    std::io::copy(&mut entry, &mut sound).unwrap();
    let mut refused = 0;
    for at in 4..sound.len() {
        let mut damaged = sound.clone();
        damaged[at] ^= [0x01, 0x80, 0xff, 0x10][at % 4];
        let loaded = read(&damaged).unwrap();
        refused += loaded.failed.len();
        loaded.program.counts(Rule::PUBLISHED);
    }
    assert!(refused > 0 && refused < sound.len() - 4);
}
