//! Features, and what the regression makes of labels whose cause is known.

use idau::code::defects::{DefectError, Labels, evaluate, read_labels};
use idau::code::features::{self, Row};
use idau::code::{Class, Member, Method, Program, Statement};

/// 200 classes of one method, of many sizes. Every third has branches.
fn rows() -> Vec<Row> {
    let class = |number: usize| {
        let size = 5 + number * 7 % 20;
        let next = |at: usize| {
            let skip = (number.is_multiple_of(3) && at.is_multiple_of(3)).then_some(at + 2);
            [at + 1].into_iter().chain(skip).filter(|&to| to < size).collect::<Vec<_>>()
        };
        let code = (0..size)
            .map(|at| Statement { next: next(at).into(), ..Statement::default() })
            .collect();
        let method = Method::new(Member::new(format!("C{number}"), "f"), Vec::new(), code).unwrap();
        Class { name: format!("C{number}"), methods: vec![method], ..Class::default() }
    };
    features::of_methods(&Program { classes: (0..200).map(class).collect() })
}

fn aucs(is_defective: impl Fn(usize, &Row) -> bool) -> (f64, f64) {
    let rows = rows();
    let labels = rows.iter().enumerate().map(|(at, row)| (row.name.clone(), is_defective(at, row)));
    let evaluation = evaluate(&rows, &labels.collect()).unwrap();
    (evaluation.with_metrics.mean, evaluation.size_alone.mean)
}

#[test]
fn the_metrics_win_only_where_shape_is_the_cause() {
    let (metrics, size) = aucs(|number, _| number.is_multiple_of(3));
    assert!(metrics > 0.95 && size < 0.65, "{metrics} {size}");
    let (metrics, size) = aucs(|_, row| row.statements > 15);
    assert!(size == 1.0 && metrics <= size, "{metrics} {size}");
    let (metrics, _) = aucs(|number, _| (number * number * 7919 + number) % 101 < 50);
    assert!((0.3..0.7).contains(&metrics), "{metrics}");
}

#[test]
fn a_row_holds_the_density_and_sample_variances() {
    let mut csv = Vec::new();
    features::write_csv(&features::of_classes(&rows()[..1]), &mut csv).unwrap();
    // The edges are 0-1, 0-2, 1-2, 2-3 and 3-4, so the degrees are 2, 2, 3, 2 and 1.
    assert!(String::from_utf8(csv).unwrap().lines().nth(1).unwrap().starts_with("C0,5,0.25,0.5,"));
}

#[test]
fn labels_are_read_as_people_save_them() {
    let saved = "\u{feff}Bugs in 1.4\r\n\r\nId;Class;BUGS\r\n1;A;2\r\n2;B;No\r\n3;C;\r\n4;A;0\r\n";
    let expected = Labels::from([("A".into(), true), ("B".into(), false)]);
    assert_eq!(read_labels(saved.as_bytes()), Ok(expected.clone()));
    assert!(matches!(evaluate(&rows(), &expected), Err(DefectError::TooFew { .. })));
    let error = read_labels(b"name,defective\nA,maybe\n").unwrap_err();
    assert!(error.to_string().starts_with("row 2: \"maybe\" is not a label"));
}
