use depsched::baseline::{BaselineError, Comparison, compare};
use depsched::task::{Tolerance, Tolerances};
use proptest::prelude::*;

fn within(absolute: f64, relative: f64) -> Tolerances {
    let mut tolerances = Tolerances::default();
    (tolerances.absolute, tolerances.relative) = (absolute, relative);
    tolerances
}

fn compared(found: &str, expected: &str, tolerances: Option<&Tolerances>) -> Comparison {
    compare(found.as_bytes(), expected.as_bytes(), tolerances).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn the_count_and_the_worst_line_are_those_of_the_formula(
        pairs in prop::collection::vec((-9.0..9.0f64, -0.1..0.1f64), 1..20)
    ) {
        let expected: String = pairs.iter().map(|(x, _)| format!("{x:E}\n").replace('E', "D")).collect();
        let found: String = pairs.iter().map(|(x, off)| format!("  {}\r\n", x + off)).collect();
        let excess: Vec<_> = pairs.iter().map(|(x, off)| (x + off - x).abs() / (0.02 + 0.01 * x.abs())).collect();
        let result = compared(&found, &expected, Some(&within(0.02, 0.01)));
        prop_assert_eq!(result.differences as usize, excess.iter().filter(|&&it| it > 1.0).count());
        let worst = excess[result.worst.unwrap().line as usize - 1];
        prop_assert!(excess.iter().all(|&it| it <= worst));
    }
}

#[test]
fn a_value_that_is_not_finite_matches_only_its_like_whatever_the_tolerance() {
    let values = ["1.0", "NaN", "Infinity", "-inf", "********"];
    for (found, expected) in values.iter().flat_map(|a| values.map(|b| (*a, b))) {
        let result = compared(found, expected, Some(&within(f64::INFINITY, 1.0)));
        assert_eq!(result.differences == 0, found == expected, "{found} against {expected}");
    }
    assert_eq!(compared("-nan +Inf", "NaN Infinity", Some(&within(0.0, 0.0))).differences, 0);
}

#[test]
fn a_column_has_its_own_tolerance_by_heading_or_number() {
    let (found, expected) = ("# time energy\n9.9 1.5\n", "# time energy\n1.0 1.0\n");
    for key in ["time", "Time", "1"] {
        let mut tolerances = within(0.0, 0.1);
        tolerances.columns.insert(key.into(), Tolerance { absolute: f64::INFINITY, relative: 0.0 });
        let text = "differs at line 2, column energy: expected 1.0, found 1.5 (off by 5.00e-1, relative 5.00e-1)";
        assert_eq!(compared(found, expected, Some(&tolerances)).to_string(), text);
    }
    let mut misspelt = within(9.0, 0.0);
    misspelt.columns.insert("enrgy".into(), Tolerance::default());
    let result = compare(found.as_bytes(), expected.as_bytes(), Some(&misspelt));
    assert!(matches!(result, Err(BaselineError::UnknownColumn(name)) if name.near == ["energy"]));
}

#[test]
fn a_value_in_another_column_differs() {
    for (found, expected) in [("1,,2", "1,2,"), (";1", "1;"), ("1, ,2", "1,2")] {
        assert_ne!(compared(found, expected, Some(&within(9.0, 9.0))).differences, 0, "{found}");
    }
}

#[test]
fn exact_means_all_but_line_endings_and_a_missing_part_never_passes() {
    assert_eq!(compared("a 1\r\nb\r\n", "a 1\nb", None).differences, 0);
    for found in ["a 1.0\nb", "a  1\nb", "a 1\n\nb"] {
        assert_ne!(compared(found, "a 1\nb", None).differences, 0, "{found:?}");
    }
    for found in ["", "1 2", "1 2\n3", "1 2\n3 4\n5", "1 2\n3 x"] {
        assert_ne!(
            compared(found, "1 2\n3 4", Some(&within(9.0, 9.0))).differences,
            0,
            "{found:?}"
        );
    }
    assert_eq!(compare(&b"\xff"[..], &b"\xfe"[..], None).unwrap().differences, 1);
}

#[test]
fn a_comma_that_can_be_read_in_two_ways_must_match_in_both() {
    for (found, expected, matches) in [
        ("total\t1,000", "total\t1,400", false),
        ("total;-12,000", "total;-12,400", false),
        ("1;1,000", "1;1", false),
        ("total 1,999, so far", "total 2,999, so far", false),
        ("1,000,000.5", "2,000,000.5", false),
        ("total 1,000.0", "total 1,000.5", true),
        ("a;b\n0,5;1\n1,000;2", "a;b\n0,5;1\n1,400;2", true),
        ("a,b\n100,200", "a,b\n101,200", true),
    ] {
        let result = compared(found, expected, Some(&within(1.0, 0.0)));
        assert_eq!(result.differences == 0, matches, "{found} against {expected}");
    }
    assert_eq!(compared("x 1,05", "x 1,5", Some(&within(0.1, 0.0))).differences, 1);
}

#[test]
fn a_difference_counts_even_where_a_float_would_lose_it() {
    for (found, expected, matches) in [
        ("9007199254740993", "9007199254740992", false),
        ("0.100000000000000000001", "1D-1", false),
        ("1e-400", "0", false),
        ("-1e-400", "1e-400", false),
        ("1e-99999999999", "0", false),
        ("(5)", "5", false),
        ("[1, 2], [3]", "[1], [2, 3]", false),
        ("0900719925474099.30e1", "9007199254740993", true),
        ("-0.0", "0e5", true),
    ] {
        let result = compared(found, expected, Some(&within(0.0, 0.0)));
        assert_eq!(result.differences == 0, matches, "{found} against {expected}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn whole_numbers_of_any_size_compare_exactly(a: i128, off in -9..9i128, limit in 0..9u8) {
        let (found, expected) = ((a / 2 + off).to_string(), (a / 2).to_string());
        let result = compared(&found, &expected, Some(&within(limit.into(), 0.0)));
        prop_assert_eq!(result.differences == 0, off.abs() <= limit.into());
    }
}
