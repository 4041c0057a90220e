//! The gate, against an unchanged Kinto and a changed one.

use std::fs;
use std::process::Command;

use serde_json::Value;

#[test]
#[ignore = "needs Kinto"]
fn it_passes_an_unchanged_server_and_names_the_tests_that_a_change_breaks() {
    let out = tempfile::tempdir().unwrap();
    let gate = |flags: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_release-gate"))
            .args(["--json", "--out"])
            .arg(out.path())
            .args(flags)
            .output()
            .unwrap();
        let result: Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        (output.status.code(), result, fs::read_to_string(out.path().join("index.html")).unwrap())
    };

    let (status, result, page) = gate(&[]);
    assert_eq!((status, &result["ran"]), (Some(0), &result["tests"]), "{result}");
    assert!(["existing", "from usage", "assembled"].iter().all(|kind| page.contains(kind)));
    assert!(fs::read_to_string(out.path().join("cases.html")).unwrap().contains(">yes<"));
    for link in page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(
            !fs::read_to_string(out.path().join(link)).unwrap().contains(testbed::KINTO_PASSWORD),
            "{link}"
        );
    }

    let (status, result, page) = gate(&["--kinto-setting", "kinto.batch_max_requests = 10"]);
    let failed = result["failed"][0].as_str().unwrap();
    assert!(status == Some(1) && page.contains("Release gate: failed") && page.contains(failed));
    assert!(
        fs::read_to_string(out.path().join("run/report.html"))
            .unwrap()
            .contains("batch_max_requests")
    );
}
