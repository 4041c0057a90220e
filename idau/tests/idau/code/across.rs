//! Methods as tasks, and the change between two versions.

use std::sync::LazyLock;

use idau::code::Program;
use idau::{Change, CrudSource, Rule};

use super::compile;

const SHOP: &str = r#"
class Base { int total; void reset() { total = 0; } int fee() { return 1; } }
interface Step { void run(); }
class Cart extends Base implements Step {
  String note;
  void add(int price) { int sum = total + price; total = sum; }
  public void run() { add(5); }
  int fee() { return 2; }
  String show() { return "total: " + total; }
  void annotate() { note = "gift"; }
  String note() { return note; }
  int kind(int n) { switch (n) { case 1: case 2: return 7; case 3: return 8; default: return 0; } }
}
class Driver {
  void drive(Step step) { step.run(); }
  Runnable later(Cart cart) { return () -> cart.reset(); }
}"#;

static OLD: LazyLock<Program> = LazyLock::new(|| compile(SHOP, "-g"));

fn after(edits: &[(&str, &str)]) -> Program {
    compile(
        &edits.iter().fold(SHOP.to_owned(), |source, (old, new)| source.replace(old, new)),
        "-g",
    )
}

#[test]
#[ignore = "needs javac"]
fn calls_are_followed_through_interfaces_inheritance_and_lambdas() {
    let total = |depth, task: &str| {
        let matrix = OLD.fields(depth).matrix().unwrap();
        matrix.cell(task, "Base.total").map(|cell| cell.operations.to_string()).unwrap_or_default()
    };
    assert_eq!(total(0, "Cart.add(int)"), "RU");
    assert_eq!(
        [1, 2, usize::MAX].map(|depth| total(depth, "Driver.drive(Step)")),
        ["", "RU", "RU"]
    );
    assert_eq!(total(2, "Driver.later(Cart):java.lang.Runnable"), "U");
}

#[test]
#[ignore = "needs javac"]
fn a_name_may_leave_out_packages_but_no_part_of_a_word() {
    let names = ["show", "Cart.show():String", "Driver.later(Cart", "fee", "art.show", "add(long"];
    assert_eq!(names.map(|name| OLD.find(name).len()), [1, 1, 1, 2, 0, 0]);
}

#[test]
#[ignore = "needs javac"]
fn moved_lines_and_renamed_locals_are_no_change() {
    let new = after(&[("class Base", "\n\nclass Base"), ("sum", "amount")]);
    assert_eq!(new.changed_since(&OLD), Change::default());
}

#[test]
#[ignore = "needs javac"]
fn each_kind_of_edit_is_found_and_leads_to_cases() {
    let new = after(&[
        ("total + price", "total - price"),
        ("total: ", "sum: "),
        ("case 2: return 7; case 3:", "return 7; case 2: case 3:"),
        ("int fee() { return 2; }", ""),
        ("void annotate() { note = \"gift\"; }", ""),
    ]);
    let change = new.changed_since(&OLD);
    let expected =
        ["Base.fee():int", "Cart.add(int)", "Cart.kind(int):int", "Cart.show():java.lang.String"];
    assert_eq!(Vec::from_iter(&change.tasks), expected);
    assert_eq!(Vec::from_iter(&change.stores), ["Cart.note"]);

    let matrix = new.fields(0).matrix().unwrap();
    let impact = matrix.impact(&change, Rule::PUBLISHED).unwrap();
    let wanted = "Base.total: Cart.add(int) (U), then Cart.show():java.lang.String (R)";
    assert!(impact.cases().any(|case| case.to_string() == wanted));
}
