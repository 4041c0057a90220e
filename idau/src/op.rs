//! The four operations, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a task does to a store. It is written as its letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Brings data into being.
    #[serde(rename = "C")]
    Create,
    /// Looks at it.
    #[serde(rename = "R")]
    Read,
    /// Changes it.
    #[serde(rename = "U")]
    Update,
    /// Removes it.
    #[serde(rename = "D")]
    Delete,
}

impl Op {
    /// In the order C, R, U, D.
    pub const ALL: [Self; 4] = [Self::Create, Self::Read, Self::Update, Self::Delete];

    /// `"C"`, `"R"`, `"U"` or `"D"`.
    pub fn letter(self) -> &'static str {
        ["C", "R", "U", "D"][self as usize]
    }

    pub(crate) fn from_letter(letter: char) -> Option<Self> {
        "CRUD".find(letter.to_ascii_uppercase()).map(|index| Self::ALL[index])
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.letter())
    }
}

/// A set of operations, written as its letters: `"CR"`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Ops(u8);

impl Ops {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// All four operations.
    pub const ALL: Self = Self::of(&Op::ALL);

    pub(crate) const fn of(mut ops: &[Op]) -> Self {
        let mut bits = 0;
        while let [op, rest @ ..] = ops {
            bits |= 1 << *op as u8;
            ops = rest;
        }
        Self(bits)
    }

    /// Whether `op` is in the set.
    pub fn contains(self, op: Op) -> bool {
        self.0 & (1 << op as u8) != 0
    }

    /// Whether the set has no operation.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether it creates, updates or deletes.
    pub fn writes(self) -> bool {
        !(self - Op::Read).is_empty()
    }

    /// The operations, in the order C, R, U, D.
    pub fn iter(self) -> impl Iterator<Item = Op> + Clone {
        Op::ALL.into_iter().filter(move |&op| self.contains(op))
    }
}

impl From<Op> for Ops {
    fn from(op: Op) -> Self {
        Self::of(&[op])
    }
}

impl<T: Into<Ops>> BitOr<T> for Ops {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Ops>> BitAnd<T> for Ops {
    type Output = Self;

    fn bitand(self, other: T) -> Self {
        Self(self.0 & other.into().0)
    }
}

impl<T: Into<Ops>> Sub<T> for Ops {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self(self.0 & !other.into().0)
    }
}

impl<T: Into<Ops>> FromIterator<T> for Ops {
    fn from_iter<I: IntoIterator<Item = T>>(ops: I) -> Self {
        ops.into_iter().fold(Self::NONE, Self::bitor)
    }
}

/// A letter that stands for no operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an operation; use C, R, U or D")]
pub struct UnknownOp(pub char);

impl FromStr for Ops {
    type Err = UnknownOp;

    fn from_str(letters: &str) -> Result<Self, UnknownOp> {
        letters.chars().map(|letter| Op::from_letter(letter).ok_or(UnknownOp(letter))).collect()
    }
}

impl TryFrom<String> for Ops {
    type Error = UnknownOp;

    fn try_from(letters: String) -> Result<Self, UnknownOp> {
        letters.parse()
    }
}

impl From<Ops> for String {
    fn from(ops: Ops) -> Self {
        ops.iter().map(Op::letter).collect()
    }
}

impl fmt::Display for Ops {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from(*self))
    }
}

impl fmt::Debug for Ops {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ops({self})")
    }
}
