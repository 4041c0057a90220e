//! Generating again loses nothing that a person wrote.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

const RECORDING: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../usage-coverage/recordings/kinto-tests.har.gz");

fn generate(out: &Path, secrets: &Path) -> Option<i32> {
    let mut program = Command::new(env!("CARGO_BIN_EXE_postman-suite"));
    program.args([RECORDING, "--variants", "--out"]).arg(out).arg("--secrets").arg(secrets);
    program.output().unwrap().status.code()
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn typed_values_stay_in_their_own_file_and_an_edited_collection_stops_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let [out, secrets] = ["out", "secrets.json"].map(|name| folder.path().join(name));
    let environment = out.join("environment.json");
    assert_eq!(generate(&out, &secrets), Some(0));

    let typed = [(&environment, "shared"), (&secrets, "private")].map(|(path, word)| {
        let mut file = read(path);
        file["values"][0]["value"] = word.into();
        file["values"].as_array_mut().unwrap().push(json!({"key": word, "value": "own"}));
        fs::write(path, file.to_string()).unwrap();
        file
    });
    assert_eq!(generate(&out, &secrets), Some(0));
    assert_eq!(generate(&folder.path().join("other"), &environment), Some(2));
    assert_eq!([read(&environment), read(&secrets)], typed);

    fs::write(out.join("collection.json"), "{}").unwrap();
    assert_eq!(generate(&out, &secrets), Some(2));
    assert_eq!(read(&out.join("collection.json")), json!({}));
}
