//! Store-to-load pairs against ASM's analyser, method by method.

use std::process::Command;

use idau::code::jvm::Loader;

use super::{CATALINA, output};

const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/idau/code/StoreToLoad.java");

fn agrees_with_asm(jar: &str) {
    let theirs =
        output(Command::new("java").args(["-cp", "/usr/share/java/asm-all.jar", PEER, jar]));
    let loaded = Loader::default().open(jar).unwrap();
    assert_eq!(loaded.failed, []);
    assert_eq!(loaded.program.methods().count(), theirs.lines().count());
    assert!(theirs.lines().count() > 1_000);
    for (method, expected) in loaded.program.methods().zip(theirs.lines()) {
        assert_eq!(
            format!("{} {}", method.store_to_load_pairs().unwrap(), method.name()),
            expected
        );
    }
}

#[test]
#[ignore = "needs Java, ASM and Tomcat"]
fn every_method_of_catalina_agrees() {
    agrees_with_asm(CATALINA);
}

#[test]
#[ignore = "needs Java, ASM and Scala's library"]
fn every_method_of_the_scala_library_agrees() {
    agrees_with_asm("/usr/share/java/scala-library.jar");
}
