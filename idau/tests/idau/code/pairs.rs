//! Pairs in the language-neutral form, against a search of every path.

use std::collections::BTreeSet;

use idau::code::{Member, Method, Operand, Operation, Statement, Target, Variable};
use idau::{Op, Rule};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const STATEMENTS: usize = 6;

pub(super) fn method(statements: Vec<Statement>) -> Method {
    let variables = vec![Variable::Local("x".into()), Variable::Local("y".into())];
    Method::new(Member::new("m", "f"), variables, statements).unwrap()
}

fn statement() -> impl Strategy<Value = Statement> {
    let op = prop::sample::select(vec![Op::Create, Op::Update, Op::Delete]);
    let target = prop::option::of((0..2_usize, op).prop_map(|(v, op)| Target::Variable(v, op)));
    let operands = vec((0..2_usize).prop_map(Operand::Variable), 0..3);
    (target, operands, vec(0..STATEMENTS, 0..3), vec(0..STATEMENTS, 0..2)).prop_map(
        |(target, operands, next, handlers)| Statement {
            target,
            operands,
            next: next.into(),
            handlers: handlers.into(),
            ..Statement::default()
        },
    )
}

/// Whether a simple path that has arrived at `at` can go on to `goal` with the variable unwritten.
fn arrives(code: &[Statement], variable: usize, at: usize, goal: usize, path: u32) -> bool {
    at == goal
        || path & 1 << at == 0
            && exits(&code[at], variable)
                .any(|to| arrives(code, variable, to, goal, path | 1 << at))
}

fn exits(statement: &Statement, variable: usize) -> impl Iterator<Item = usize> {
    let writes = matches!(statement.target, Some(Target::Variable(to, _)) if to == variable);
    statement.next.iter().filter(move |_| !writes).chain(&statement.handlers).copied()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cases_are_the_allowed_pairs_with_no_write_between(
        code in vec(statement(), STATEMENTS),
        allowed in vec((0..4_usize, 0..4_usize), 0..16),
    ) {
        let rule = Rule::from_pairs(allowed.iter().map(|&(a, b)| (Op::ALL[a], Op::ALL[b])));
        let method = method(code.clone());
        let mut expected = BTreeSet::new();
        for first in method.accesses() {
            for second in method.accesses() {
                let (from, variable, goal) = (&code[first.statement], first.variable, second.statement);
                let starts = if first.op == Op::Read { exits(from, variable).collect() } else { from.next.clone() };
                let at_once = first.statement == goal && first.op == Op::Read && second.op != Op::Read;
                let joined = at_once || starts.iter().any(|&at| arrives(&code, variable, at, goal, 0));
                if joined && variable == second.variable && rule.allows(first.op, second.op) {
                    expected.insert((first, second));
                }
            }
        }
        let found: Vec<_> = method.cases(rule)?.iter().map(|case| (case.first, case.second)).collect();
        prop_assert_eq!(found, Vec::from_iter(expected));
    }
}

#[test]
fn the_published_variant_flags_edges_that_share_no_variable() {
    let step = |operation, target, next: Vec<_>| Statement {
        operation,
        target,
        next: next.into(),
        ..Statement::default()
    };
    let method = method(vec![
        step(Operation::Allocate("A".into()), Some(Target::Variable(0, Op::Create)), vec![1]),
        step(Operation::Copy, Some(Target::Variable(1, Op::Update)), vec![2]),
        step(Operation::Nop, None, vec![3]),
        step(Operation::Nop, None, vec![]),
    ]);
    assert_eq!(Vec::from_iter(method.flagged_edges(Rule::PUBLISHED)), [(0, 1), (1, 2)]);
    assert_eq!(method.cases(Rule::PUBLISHED), Ok(vec![]));
}

#[test]
fn too_many_pairs_are_refused() {
    // Every write can be skipped, so each of 2,100 reaches all the later ones.
    let write = Some(Target::Variable(0, Op::Update));
    let optional = |at: usize| Statement {
        target: write,
        next: vec![at + 1].into(),
        handlers: vec![at + 1].into(),
        ..Statement::default()
    };
    let method = method((0..2_100).map(optional).chain([Statement::default()]).collect());
    assert!(method.cases(Rule::PUBLISHED).unwrap_err().to_string().starts_with("m.f needs more"));
}

#[test]
fn a_dangling_edge_is_named() {
    let statements = vec![Statement { next: vec![7].into(), ..Statement::default() }];
    let error = Method::new(Member::new("m", "f"), Vec::new(), statements).unwrap_err();
    assert_eq!(error.to_string(), "m.f: statement 0 refers to statement 7, which does not exist");
}
