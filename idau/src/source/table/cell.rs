//! What the text of one cell means.

use crate::source::words;
use crate::{Op, Ops};

const NOTHING: [&str; 15] =
    ["-", "--", "ー", "―", "‐", "−", "–", "—", "×", "n/a", "none", "no", "false", "0", "なし"];
const MARKS: [&str; 17] =
    ["○", "◯", "〇", "●", "◎", "△", "✓", "✔", "✅", "☑", "レ", "x", "o", "y", "yes", "true", "1"];
const WORDS: [(&str, Op); 7] = [
    ("create", Op::Create),
    ("insert", Op::Create),
    ("read", Op::Read),
    ("retrieve", Op::Read),
    ("select", Op::Read),
    ("update", Op::Update),
    ("delete", Op::Delete),
];
/// Longer text that is not an operation is taken for a name or a remark, not for a slip.
const LONGEST_SLIP: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Empty,
    /// Operations in letters or words. A dash is the empty set.
    Ops(Ops),
    /// A circle or tick, whose heading says what it stands for.
    Mark,
    /// Almost operations, such as `CX`.
    Slip,
    Number,
    Text,
}

impl Content {
    pub(super) fn of(text: &str) -> Self {
        if text.is_empty() {
            return Self::Empty;
        }
        let text = normalise(text);
        let bare = text.split(['※', '*']).next().unwrap_or("").trim();
        let unremarked = bare.split('(').next().unwrap_or("").trim();
        let strangers = || bare.chars().filter(|&c| Op::from_letter(c).is_none());
        if NOTHING.contains(&bare) {
            Self::Ops(Ops::NONE)
        } else if MARKS.contains(&unremarked.trim_end_matches('\u{fe0f}')) {
            Self::Mark
        } else if let Some(ops) = operations(bare).or_else(|| operations(unremarked)) {
            Self::Ops(ops)
        } else if text.chars().all(|c| c.is_ascii_digit() || ".-".contains(c)) {
            Self::Number
        } else if bare.len() <= LONGEST_SLIP
            && strangers().filter(|c| c.is_alphanumeric()).count() <= 1
        {
            Self::Slip
        } else {
            Self::Text
        }
    }

    /// The operation that a heading such as `C` or `登録` stands for.
    pub(super) fn single_op(self) -> Option<Op> {
        Op::ALL.into_iter().find(|&op| self == Self::Ops(op.into()))
    }

    pub(super) fn has_ops(self) -> bool {
        matches!(self, Self::Ops(ops) if !ops.is_empty())
    }

    /// Whether it belongs in the body of a grid, rightly or by a slip.
    pub(super) fn is_entry(self) -> bool {
        matches!(self, Self::Ops(_) | Self::Mark | Self::Slip)
    }
}

/// Without differences of width, spacing and case.
pub(super) fn normalise(text: &str) -> String {
    regkit_table::tidy(text).to_lowercase()
}

/// Reads `cr`, `c/r`, `create, read` and `登録参照`.
fn operations(text: &str) -> Option<Ops> {
    let parts = text.split(|c: char| c.is_whitespace() || "/,、・+&|;()-_".contains(c));
    let mut ops = Ops::NONE;
    for mut part in parts {
        // No letter comes twice, which keeps names such as `add` and `ddc` out.
        let letters = part.parse::<Ops>().ok().filter(|ops| ops.iter().count() == part.len());
        ops = ops | letters.unwrap_or_default();
        while letters.is_none() && !part.is_empty() {
            let mut known = WORDS.into_iter().chain(words::japanese_verbs());
            let (rest, op) = known.find_map(|(word, op)| Some((part.strip_prefix(word)?, op)))?;
            (part, ops) = (rest, ops | op);
        }
    }
    Some(ops).filter(|ops| !ops.is_empty())
}
