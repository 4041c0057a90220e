//! Which ordered pairs of operations are test cases.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Op::{self, Create, Delete, Read, Update};
use crate::Ops;

/// Says which operation is worth testing after which.
///
/// It parses from `published`, `read-after-delete`, or a list of pairs such as `CR,UR,DC`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// What may come second, for each first operation.
    followers: [Ops; 4],
    self_pairs: bool,
}

const USES: Ops = Ops::of(&[Read, Update, Delete]);

impl Rule {
    /// The rule of Tomohiro Takeda's implementation: CR, CU, CD, UR, UU, UD and DC.
    pub const PUBLISHED: Self =
        Self { followers: [USES, Ops::NONE, USES, Ops::of(&[Create])], self_pairs: true };

    /// [`PUBLISHED`](Self::PUBLISHED), and DR: deleted data must no longer be seen.
    pub const READ_AFTER_DELETE: Self =
        Self { followers: [USES, Ops::NONE, USES, Ops::of(&[Create, Read])], self_pairs: true };

    /// A rule of exactly these pairs. A task may follow itself.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (Op, Op)>) -> Self {
        let mut followers = [Ops::NONE; 4];
        for (first, second) in pairs {
            followers[first as usize] = followers[first as usize] | second;
        }
        Self { followers, self_pairs: true }
    }

    /// The same rule, but no task follows itself.
    #[must_use]
    pub fn without_self_pairs(self) -> Self {
        Self { self_pairs: false, ..self }
    }

    /// Whether `second` after `first` is a case.
    pub fn allows(self, first: Op, second: Op) -> bool {
        self.followers[first as usize].contains(second)
    }

    /// Whether a task may follow itself.
    pub fn allows_self_pairs(self) -> bool {
        self.self_pairs
    }

    /// The pairs that it allows.
    pub fn pairs(self) -> impl Iterator<Item = (Op, Op)> + Clone {
        Op::ALL.into_iter().flat_map(move |first| {
            self.followers[first as usize].iter().map(move |second| (first, second))
        })
    }
}

impl Default for Rule {
    fn default() -> Self {
        Self::PUBLISHED
    }
}

/// Lists the pairs.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> =
            self.pairs().map(|(first, second)| format!("{first}{second}")).collect();
        f.write_str(&pairs.join(", "))
    }
}

/// Text that is neither a rule's name nor a pair.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a pair rule; use published, read-after-delete, or pairs such as CR,UR,DC")]
pub struct InvalidRule(pub String);

impl FromStr for Rule {
    type Err = InvalidRule;

    fn from_str(text: &str) -> Result<Self, InvalidRule> {
        let pair = |pair: &str| match pair.trim().chars().map(Op::from_letter).collect::<Vec<_>>()[..]
        {
            [Some(first), Some(second)] => Ok((first, second)),
            _ => Err(InvalidRule(pair.into())),
        };
        match text.to_ascii_lowercase().as_str() {
            "published" => Ok(Self::PUBLISHED),
            "read-after-delete" => Ok(Self::READ_AFTER_DELETE),
            _ => text.split(',').map(pair).collect::<Result<Vec<_>, _>>().map(Self::from_pairs),
        }
    }
}
