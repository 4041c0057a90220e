//! Pieces that error messages share.

use std::fmt::{self, Display};

use crate::digraph::sorted;

/// Comparing takes time with the square of the length, and nobody mistypes a longer name.
const LONGEST_TYPED: usize = 100;

/// A name that was not found, with the known names most like it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct UnknownName {
    /// The name as it was given.
    pub name: String,
    /// Up to three known names, the likeliest first.
    pub near: Vec<String>,
}

impl UnknownName {
    pub(crate) fn among<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let wanted = name.to_lowercase();
        let scored = known.into_iter().filter_map(|known| {
            let folded = known.as_ref().to_lowercase();
            let (most, apart) = (wanted.len().div_ceil(3), wanted.len().abs_diff(folded.len()));
            let edits = match folded.contains(&wanted) {
                true => apart,
                false if apart > most || wanted.len() > LONGEST_TYPED => return None,
                false => Some(strsim::osa_distance(&wanted, &folded)).filter(|&it| it <= most)?,
            };
            Some((edits, known.as_ref().to_owned()))
        });
        let near = sorted(scored).into_iter().take(3).map(|(_, known)| known).collect();
        Self { name: name.to_owned(), near }
    }
}

impl Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name)?;
        if !self.near.is_empty() {
            let near: Vec<_> = self.near.iter().map(|name| format!("{name:?}")).collect();
            write!(f, "; did you mean {}?", near.join(" or "))?;
        }
        Ok(())
    }
}

/// Joins items, leaving out the middle of a list too long to read.
pub(crate) fn abridged(items: &[impl Display], separator: &str) -> String {
    const ENDS: usize = 10;
    let join = |items: &[_]| items.iter().map(ToString::to_string).collect::<Vec<_>>();
    if items.len() <= 3 * ENDS {
        return join(items).join(separator);
    }
    let gap = vec![format!("({} more)", items.len() - 2 * ENDS)];
    [join(&items[..ENDS]), gap, join(&items[items.len() - ENDS..])].concat().join(separator)
}
