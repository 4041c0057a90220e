//! The program as users run it.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const CART: &str = "class Cart {
  int total;
  void add(int price) { int sum = total + price; total = sum; }
  void add(String code) { add(code.length()); }
  int show() { return total; }
}";

fn run(folder: &Path, arguments: &str) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_idau-code"));
    program.args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

fn refusal(folder: &Path, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[ignore = "needs javac"]
fn two_builds_give_cases_a_page_and_features() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (version, source) in [("old", CART.into()), ("new", CART.replace('+', "-"))] {
        std::fs::write(folder.join("Cart.java"), source).unwrap();
        let mut javac = Command::new("javac");
        assert!(
            javac
                .args(["-g", "-d", version, "Cart.java"])
                .current_dir(folder)
                .status()
                .unwrap()
                .success()
        );
    }
    std::fs::write(folder.join("new/Broken.class"), "").unwrap();

    let output =
        run(folder, "new --old old --method Cart.add(int) --html m.html --features f.csv --json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let counts = ["classes", "methods", "failed", "local_pairs", "cases"].map(|key| &report[key]);
    assert_eq!(counts, [2, 4, 1, 1, 3]);
    assert_eq!(report["changed_methods"][0], "Cart.add(int)");
    assert!(
        report["change_cases"]
            .as_array()
            .unwrap()
            .iter()
            .any(|case| case["second"] == "Cart.show():int")
    );
    assert_eq!(report["method_cases"][0]["first"]["line"], 3);
    assert!(std::fs::read_to_string(folder.join("m.html")).unwrap().contains("<svg"));
    assert_eq!(std::fs::read_to_string(folder.join("f.csv")).unwrap().lines().count(), 5);

    assert!(run(folder, "new --changed Cart.show --matrix m.csv --cases c.csv").status.success());
    let read = |file| std::fs::read_to_string(folder.join(file)).unwrap();
    assert!(read("m.csv").contains("\nCart.add(java.lang.String),Cart.total,RU\n"));
    assert!(read("c.csv").contains("\nCart.add(int),U,Cart.total,Cart.show():int,R\n"));

    assert!(refusal(folder, "new --cases c.csv").contains("--old"));
    assert!(refusal(folder, "new --method Cart.add").contains("Cart.add(java.lang.String)"));
    assert!(refusal(folder, "new --changed Kart.show").contains("Cart.show():int"));
}

#[test]
fn an_input_without_classes_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["notes.txt", "A.class"] {
        std::fs::write(folder.path().join(file), "text").unwrap();
        assert!(refusal(folder.path(), file).contains(file));
    }
    assert!(refusal(folder.path(), "missing.jar").contains("missing.jar"));
}
