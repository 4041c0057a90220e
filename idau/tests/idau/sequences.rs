use idau::{Change, Exercised, Matrix, Rule};
use proptest::prelude::*;

use crate::{any_matrix, any_rule, matrix_of, seeded};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn sequences_cover_every_case_once(matrix in any_matrix(), rule in any_rule(), length in 0..30usize) {
        let impact = matrix.impact(&Change::everything(), rule)?;
        let sequences = matrix.sequences(impact.cases(), length);
        let mut tested = Exercised::new(&matrix);
        sequences.iter().for_each(|it| tested.add(it.steps.iter().map(|step| step.task), 1));
        prop_assert!(impact.cases().all(|case| tested.contains(&case)));
        let covered = sequences.iter().flat_map(|it| &it.steps).map(|step| step.covers.len());
        prop_assert_eq!(covered.sum::<usize>(), impact.cases().count());
    }

    #[test]
    fn data_exists_exactly_when_a_step_needs_it(letters in prop::collection::vec("C|R|U|D|RU|RD|RC", 0..9)) {
        let rows = letters.iter().map(String::as_str).chain(["C"]).zip(0..);
        let matrix = Matrix::from_rows(rows.map(|(ops, task)| (task.to_string(), "s".into(), ops.into())))?;
        let impact = matrix.impact(&Change::everything(), Rule::PUBLISHED.without_self_pairs())?;
        // A read that is part of creating, after a write, asks for a second create on purpose.
        let ops = |task: &str| matrix.cell(task, "s").unwrap().operations.to_string();
        let cases = impact.cases().filter(|case| ops(case.second) != "CR" || ops(case.first).contains('D'));
        for sequence in matrix.sequences(cases, 50) {
            let mut exists = false;
            for step in &sequence.steps {
                prop_assert_eq!(exists, !ops(step.task).contains('C'), "{:?}", sequence);
                exists = !ops(step.task).contains('D');
            }
        }
    }
}

#[test]
fn other_stores_are_filled_first_and_again_when_used_up() {
    let matrix = matrix_of(&[
        ("order", "order", "C"),
        ("cancel", "order", "D"),
        ("fill", "cart", "C"),
        ("order", "cart", "RD"),
    ]);
    let impact = matrix.impact(&Change::stores(["order"]), Rule::PUBLISHED).unwrap();
    let [sequence] = &matrix.sequences(impact.cases(), 50)[..] else { panic!("one sequence") };
    let tasks: Vec<_> = sequence.steps.iter().map(|step| step.task).collect();
    assert_eq!(tasks, ["fill", "order", "cancel", "fill", "order"]);
}
