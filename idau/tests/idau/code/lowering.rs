//! What javac's code becomes.

use std::sync::LazyLock;

use idau::Rule;
use idau::code::Program;

use super::{compile, only};

const SOURCE: &str = "class A {
  Object cache; java.util.List<String> names; long total;
  int sum(int a, int b) { int c = a + b; return c * c; }
  int swap(int a) { return a + (a = 2) + a++; }
  long chain(long[] cells, long v) { return cells[0] = total += v; }
  void cycle() {
    cache = null;
    cache = new Object();
    names.add(cache.toString());
    names.size();
  }
  int guarded() {
    int x = 1;
    try { x = hashCode();
      x = hashCode(); }
    catch (RuntimeException e) { return x; }
    return 0;
  }
  void reuse() {
    { int a = 1; total = a; }
    { int b = 2; total = b; }
  }
}";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| compile(SOURCE, "-g"));

fn listing(name: &str) -> Vec<String> {
    let method = only(&PROGRAM, name);
    method.statements().iter().map(|statement| method.text(statement)).collect()
}

fn cases(program: &Program, name: &str) -> Vec<String> {
    let method = only(program, name);
    method.cases(Rule::PUBLISHED).unwrap().into_iter().map(|case| method.describe(case)).collect()
}

#[test]
#[ignore = "needs javac"]
fn loads_and_stores_fold_into_statements() {
    let expected = ["a = parameter", "b = parameter", "c = a + b", "t3 = c * c", "return t3"];
    assert_eq!(listing("A.sum"), expected);
    assert_eq!(only(&PROGRAM, "A.sum").store_to_load_pairs(), Ok(2));
}

#[test]
#[ignore = "needs javac"]
fn a_load_is_saved_before_its_local_changes() {
    let expected = ["t3 = a", "a = 2", "t4 = t3 + 2", "t5 = a", "a = itself +1", "t6 = t4 + t5"];
    assert_eq!(listing("A.swap")[1..7], expected);
}

#[test]
#[ignore = "needs javac"]
fn long_values_survive_shuffles() {
    let expected = [
        "t7 = A.total of this",
        "t8 = t7 + v",
        "A.total = t8, in this",
        "t9 = cells",
        "set element t9, 0, t8",
        "return t8",
    ];
    assert_eq!(listing("A.chain")[2..], expected);
}

#[test]
#[ignore = "needs javac"]
fn fields_are_deleted_created_and_changed_in_place() {
    let expected = [
        "A.cache: line 7 (D), then line 8 (C)",
        "A.cache: line 8 (C), then line 9 (R)",
        "A.names: line 9 (U), then line 10 (R)",
    ];
    assert_eq!(cases(&PROGRAM, "A.cycle"), expected);
}

#[test]
#[ignore = "needs javac"]
fn a_handler_sees_each_value_but_the_last() {
    let mut seen = cases(&PROGRAM, "A.guarded");
    seen.retain(|case| case.ends_with("(R)"));
    assert_eq!(seen, ["x: line 13 (C), then line 16 (R)", "x: line 14 (U), then line 16 (R)"]);
}

#[test]
#[ignore = "needs javac"]
fn locals_that_share_a_slot_stay_apart_without_debugging_information() {
    let mut found = cases(&compile(SOURCE, "-g:none"), "A.reuse");
    found.retain(|case| case.starts_with("local"));
    let expected = [
        "local1: statement 0 (U), then statement 1 (R)",
        "local1: statement 3 (U), then statement 4 (R)",
    ];
    assert_eq!(found, expected);
}

#[cfg(feature = "code-page")]
#[test]
#[ignore = "needs javac"]
fn the_page_draws_every_statement_and_keeps_strings_as_text() {
    let program = compile(r#"class B { String f(int n) { String s = "<img>"; return s; } }"#, "-g");
    let method = only(&program, "B.f");
    let cases = method.cases(Rule::PUBLISHED).unwrap();
    let page = method.rank(&cases, Default::default()).unwrap().html();
    assert_eq!(page.matches("data-node=").count(), method.statements().len());
    assert!(page.contains("C s") && page.contains("img") && !page.contains("<img"));
}
