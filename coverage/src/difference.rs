//! Lines a session up with a test.

use serde::Serialize;

/// One step of a session that has been lined up with a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Difference<'a> {
    /// Both take it.
    Same(&'a str),
    /// Only users take it.
    Missing(&'a str),
    /// Only the test takes it.
    Extra(&'a str),
}

/// Keeps a longest common subsequence, as `diff` does.
pub(crate) fn align<'a>(session: &[&'a str], test: &[&'a str]) -> Vec<Difference<'a>> {
    let width = test.len() + 1;
    let mut common = vec![0_u16; (session.len() + 1) * width];
    for (i, step) in session.iter().enumerate().rev() {
        for (j, tested) in test.iter().enumerate().rev() {
            let at = i * width + j;
            common[at] = if step == tested {
                common[at + width + 1] + 1
            } else {
                common[at + width].max(common[at + 1])
            };
        }
    }
    let (mut i, mut j, mut lined_up) = (0, 0, Vec::new());
    loop {
        let at = i * width + j;
        let difference = match (session.get(i), test.get(j)) {
            (None, None) => return lined_up,
            (Some(step), Some(tested)) if step == tested => Difference::Same(step),
            (Some(step), None) => Difference::Missing(step),
            (Some(step), Some(_)) if common[at + width] >= common[at + 1] => {
                Difference::Missing(step)
            }
            (_, Some(tested)) => Difference::Extra(tested),
        };
        i += usize::from(!matches!(difference, Difference::Extra(_)));
        j += usize::from(!matches!(difference, Difference::Missing(_)));
        lined_up.push(difference);
    }
}
