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

#[test]
#[ignore = "needs javac"]
fn an_edited_modifier_or_annotation_is_a_change() {
    let source = "import java.lang.annotation.*;
        @Retention(RetentionPolicy.RUNTIME) @interface Tag { int[] value(); }
        @Tag(1) class A { @Tag({2, 3}) synchronized void a() {} void b(@Tag(4) int n) {} }";
    let old = compile(source, "-g");
    for (from, to, expected) in [
        ("synchronized", "", "A.a()"),
        ("{2, 3}", "{3, 2}", "A.a()"),
        ("@Tag(4)", "", "A.b(int)"),
        ("@Tag(1)", "@Tag(5)", "A.<init>() A.a() A.b(int)"),
        ("void b", "@Deprecated void b", ""),
    ] {
        let change = compile(&source.replace(from, to), "-g").changed_since(&old);
        assert_eq!(Vec::from_iter(change.tasks).join(" "), expected);
    }
}

#[test]
#[ignore = "needs javac"]
fn a_method_that_only_computes_passes_its_change_to_the_first_caller_that_writes() {
    let source = "class A { int total; int tax() { return 1; } int price() { return tax(); }
        void add() { total = price(); } void run() { add(); } }";
    let program = compile(source, "-g");
    let changed = |depth| program.fields(depth).with_callers(Change::tasks(["A.tax():int"])).tasks;
    assert_eq!(Vec::from_iter(changed(usize::MAX)), ["A.add()", "A.price():int", "A.tax():int"]);
    assert_eq!([0, 1].map(|depth| changed(depth).len()), [1, 2]);
}
