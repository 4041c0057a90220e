use std::collections::BTreeSet;

use idau::*;
use proptest::prelude::*;

use crate::{any_matrix, any_rule, cells, matrix_of, seeded};

/// Every ordered combination, by brute force.
fn combinations(matrix: &Matrix) -> Vec<Case<'_>> {
    let accesses =
        || matrix.cells().flat_map(|cell| cell.operations.iter().map(move |op| (cell, op)));
    let pairs = accesses().flat_map(|(a, first_op)| {
        accesses().filter(move |(b, _)| a.store == b.store).map(move |(b, second_op)| Case {
            first: a.task,
            first_op,
            store: a.store,
            second: b.task,
            second_op,
        })
    });
    pairs.collect()
}

fn sorted<'a>(cases: impl Iterator<Item = Case<'a>>) -> Vec<Case<'a>> {
    let mut cases: Vec<_> = cases.collect();
    cases.sort();
    cases
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn cases_are_those_of_brute_force(matrix in any_matrix(), rule in any_rule(), tasks: u8, stores: u8) {
        let pick = |names: Vec<&str>, bits: u8| -> BTreeSet<String> {
            (0..).zip(names).filter(|(at, _)| bits >> at & 1 == 1).map(|(_, name)| name.into()).collect()
        };
        let mut change = Change::tasks(pick(matrix.tasks().collect(), tasks));
        change.stores = pick(matrix.stores().collect(), stores & stores >> 4);
        let impact = matrix.impact(&change, rule)?;

        let all = combinations(&matrix);
        let starts = |case: &Case<'_>| change.tasks.contains(case.first) || change.stores.contains(case.store);
        let allowed = all.iter().copied().filter(|case| {
            rule.allows(case.first_op, case.second_op) && (rule.allows_self_pairs() || case.first != case.second)
        });
        let cases = sorted(allowed.clone().filter(starts));
        let incoming = sorted(allowed.filter(|case| !starts(case) && change.tasks.contains(case.second)));
        prop_assert_eq!(&sorted(impact.cases()), &cases);
        prop_assert_eq!(&sorted(impact.incoming()), &incoming);
        prop_assert_eq!(impact.why_empty().is_some(), cases.is_empty());
        prop_assert_eq!(sorted(impact.diagram().map(|(case, _)| case)), sorted(all.iter().copied().filter(starts)));
        for (case, verdict) in impact.diagram() {
            prop_assert_eq!(verdict == Verdict::Case, cases.contains(&case));
        }
        for case in &all {
            prop_assert_eq!(impact.explain(case).is_some(), cases.contains(case) || incoming.contains(case));
        }
    }

    #[test]
    fn a_case_is_exercised_when_no_write_comes_between(matrix in any_matrix(), steps in prop::collection::vec(0..9, 0..12)) {
        let steps: Vec<_> = steps.iter().map(|task| format!("task {task}")).collect();
        let mut tested = Exercised::new(&matrix);
        tested.add(&steps, 3);
        for case in combinations(&matrix) {
            let writes = |task: &String| matrix.cell(task, case.store).is_some_and(|it| it.operations.writes());
            let is_run = (0..steps.len()).any(|end| (0..end).any(|start| {
                steps[start] == case.first && steps[end] == case.second && !steps[start + 1..end].iter().any(writes)
            }));
            prop_assert_eq!(tested.weight(&case), if is_run { 3 } else { 0 });
        }
    }
}

fn shop() -> Matrix {
    matrix_of(&[
        ("register", "user", "C"),
        ("order", "user", "R"),
        ("order", "order", "C"),
        ("order", "price", "R"),
        ("amend", "order", "U"),
        ("report", "order", "R"),
        ("audit", "log", "C"),
        ("help", "log", ""),
    ])
}

#[test]
fn named_rules_have_their_pairs() {
    let pairs = |text: &str| text.parse::<Rule>().map(|rule| rule.to_string());
    assert_eq!(pairs("published").unwrap(), "CR, CU, CD, UR, UU, UD, DC");
    assert_eq!(pairs("read-after-delete").unwrap(), "CR, CU, CD, UR, UU, UD, DC, DR");
    assert_eq!(pairs("ur, CR").unwrap(), "CR, UR");
    assert_eq!(pairs("CR,UX"), Err(InvalidRule("UX".into())));
}

#[test]
fn a_case_says_what_must_run_first() {
    let matrix = shop();
    let impact = matrix.impact(&Change::tasks(["report"]), Rule::PUBLISHED).unwrap();
    let case = impact.incoming().find(|case| case.first == "amend").unwrap();
    let Explanation { reason, set_up, fixtures, check, .. } = impact.explain(&case).unwrap();
    assert_eq!((reason, check), (Reason::SecondChanged, Check::SeesData));
    assert_eq!((set_up, fixtures), (vec!["register", "order"], vec!["price"]));
}

#[test]
fn data_that_rests_on_the_first_step_is_made_after_it() {
    let matrix = matrix_of(&[
        ("register", "user", "C"),
        ("order", "user", "R"),
        ("order", "order", "C"),
        ("move", "user", "U"),
        ("move", "order", "U"),
    ]);
    let impact = matrix.impact(&Change::tasks(["register"]), Rule::PUBLISHED).unwrap();
    let case = impact.cases().find(|case| case.second == "move").unwrap();
    let Explanation { set_up, between, .. } = impact.explain(&case).unwrap();
    assert_eq!((set_up, between), (vec![], vec!["order"]));
}

#[test]
fn data_that_is_circular_or_too_deep_is_left_to_a_fixture() {
    let link = |at: usize, needed: usize| {
        [(at, "C"), (needed, "R")]
            .map(|(store, ops)| (format!("make {at}"), store.to_string(), ops.to_owned()))
    };
    let chain = Matrix::from_rows((1..40).flat_map(|at| link(at, at - 1))).unwrap();
    let circle = Matrix::from_rows((0..40).flat_map(|at| link(at, (at + 39) % 40))).unwrap();
    let explain = |matrix: &Matrix, task: &str| {
        let impact = matrix.impact(&Change::tasks([task]), Rule::PUBLISHED).unwrap();
        let explanation = impact.explain(&impact.cases().next().unwrap()).unwrap();
        (explanation.set_up.len(), explanation.fixtures.join(" "))
    };
    assert_eq!(explain(&chain, "make 10"), (9, "0".into()));
    assert_eq!(explain(&chain, "make 30"), (0, "29".into()));
    assert_eq!(explain(&circle, "make 10"), (0, "9".into()));
}

#[test]
fn an_empty_result_says_why() {
    let why =
        |matrix: &Matrix, change| matrix.impact(&change, Rule::PUBLISHED).unwrap().why_empty();
    assert_eq!(why(&Matrix::default(), Change::everything()), Some(NoCases::EmptyMatrix));
    assert_eq!(why(&shop(), Change::default()), Some(NoCases::NothingChanged));
    assert_eq!(why(&shop(), Change::tasks(["help"])), Some(NoCases::NoDataTouched));
    assert_eq!(why(&shop(), Change::tasks(["report"])), Some(NoCases::OnlyReads));
    assert_eq!(why(&shop(), Change::tasks(["audit"])), Some(NoCases::NoPartner));
}

#[test]
fn incomplete_life_cycles_are_pointed_out() {
    let gaps: Vec<_> =
        shop().gaps().iter().map(|gap| format!("{} {}", gap.store, gap.missing)).collect();
    assert_eq!(gaps, ["user D", "order D", "price CD", "log RD"]);
}

#[test]
fn two_versions_give_the_change() {
    let old = matrix_of(&[("a", "x", "C"), ("b", "x", "R"), ("c", "y", "R"), ("gone", "y", "U")]);
    let new = matrix_of(&[("a", "x", "C"), ("b", "x", "RU"), ("c", "y", "R"), ("new", "x", "D")]);
    let mut change = Change::tasks(["b", "new"]);
    change.stores.insert("y".into());
    assert_eq!(Change::between(&old, &new), change);
}

#[test]
fn only_the_strongest_evidence_counts_in_any_order() {
    let at = Position::default;
    let mut claims = [
        Evidence::suggested(Op::Create, "", at()),
        Evidence::inferred(Op::Delete, "", at()),
        Evidence::stated(Op::Read, at()),
        Evidence::stated(Op::Update, at()),
    ];
    for _ in 0..claims.len() {
        let mut matrix = Matrix::default();
        claims.iter().for_each(|claim| matrix.add("t", "s", claim.clone()));
        assert_eq!(cells(&matrix), ["t s RU"]);
        assert_eq!(matrix.cell("t", "s").unwrap().evidence, claims);
        claims.rotate_left(1);
    }
}

#[test]
fn http_tasks_match_without_parameter_names_and_base_path() {
    let mut matrix = matrix_of(&[("GET /pets/{id}", "pet", "R"), ("GET /api/v2/toys", "toy", "R")]);
    matrix.add_base_path("/shop");
    for name in ["get /pets/{petId}", "GET /v1/pets/{x}", "GET /shop/pets/{id}"] {
        assert_eq!(matrix.find_task(name), Some("GET /pets/{id}"), "{name}");
    }
    assert_eq!(matrix.find_task("GET /toys"), Some("GET /api/v2/toys"));
    for name in ["GET /admin/pets/{id}", "PUT /pets/{id}", "GET /v1/toys", "GET /"] {
        assert_eq!(matrix.find_task(name), None, "{name}");
    }
}

#[test]
fn an_unknown_task_suggests_near_names() {
    let error = shop().impact(&Change::tasks(["Regsiter"]), Rule::PUBLISHED).unwrap_err();
    assert_eq!(error.to_string(), r#"the matrix has no task "Regsiter"; did you mean "register"?"#);
}
