//! What DynamoDB's actions do, as IAM and the SDKs name them.

use crate::Op::{Create, Delete, Read, Update};
use crate::{Op, Ops};

/// Each action with what it can do, the usual operation first.
const ACTIONS: [(&str, &[Op]); 15] = [
    ("getitem", &[Read]),
    ("batchgetitem", &[Read]),
    ("transactgetitems", &[Read]),
    ("query", &[Read]),
    ("scan", &[Read]),
    ("getrecords", &[Read]),
    ("partiqlselect", &[Read]),
    ("putitem", &[Create, Update]),
    ("partiqlinsert", &[Create]),
    ("updateitem", &[Update, Create]),
    ("partiqlupdate", &[Update]),
    ("deleteitem", &[Delete]),
    ("partiqldelete", &[Delete]),
    ("batchwriteitem", &[Create, Update, Delete]),
    ("transactwriteitems", &[Create, Update, Delete]),
];
/// The document clients' short names, which count only on a receiver that sounds like DynamoDB.
const SHORT_CALLS: [&str; 6] = ["get", "put", "update", "delete", "query", "scan"];
const RECEIVERS: [&str; 6] = ["client", "db", "doc", "dynamo", "table", "batch"];

/// What some actions do to a table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Effect {
    pub(super) possible: Ops,
    /// What they are normally for: `PutItem` creates, though it can also replace.
    pub(super) usual: Ops,
}

impl Effect {
    pub(super) const ANY: Self = Self::exactly(Ops::ALL);

    pub(super) const fn exactly(ops: Ops) -> Self {
        Self { possible: ops, usual: ops }
    }

    /// Of an action such as `PutItem`, which may have wildcards.
    pub(super) fn of_action(pattern: &str) -> Self {
        let pattern = pattern.to_lowercase();
        let actions = ACTIONS.into_iter().filter(|(action, _)| matches(&pattern, action));
        let effect = |(_, ops): (_, &[Op])| Self { possible: Ops::of(ops), usual: ops[0].into() };
        actions.map(effect).collect()
    }

    /// Of the SDK calls in a handler's source code.
    pub(super) fn of_code(code: &str) -> Self {
        let code = code.to_lowercase().replace('_', "");
        let is_word = |c: char| c.is_ascii_alphanumeric();
        let calls = code.split_inclusive('(').filter_map(|part| {
            let callee = part.strip_suffix('(')?;
            let (before, name) = callee.split_at(callee.trim_end_matches(is_word).len());
            let receiver = before
                .strip_suffix('.')
                .and_then(|it| it.trim_end().rsplit(|c| !is_word(c)).next());
            let is_client =
                receiver.is_some_and(|it| RECEIVERS.iter().any(|word| it.contains(word)));
            let command = name.strip_suffix("command");
            let name = command.unwrap_or(name).trim_end_matches("async");
            let is_sdk = !SHORT_CALLS.contains(&name) || is_client || command.is_some();
            is_sdk.then(|| [Self::of_action(name), Self::of_action(&format!("{name}item"))])
        });
        calls.flatten().collect()
    }

    pub(super) fn limited_to(self, ops: Ops) -> Self {
        Self { possible: self.possible & ops, usual: self.usual & ops }
    }
}

impl FromIterator<Effect> for Effect {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        let add =
            |a: Self, b: Self| Self { possible: a.possible | b.possible, usual: a.usual | b.usual };
        effects.into_iter().fold(Self::default(), add)
    }
}

/// Whether `name` fits a pattern in which `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1))
        })
        .is_some()
}
