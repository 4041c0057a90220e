//! Who is behind the sessions, so that no class shows one person's value.

use std::collections::{BTreeMap, BTreeSet};

use trace_core::values::{self, Place, Value};
use trace_core::{Recording, Step};

pub(super) struct People {
    /// For each session of the usage, the first one with the same visitor, login or token.
    users: Vec<usize>,
    /// Logins and passwords, in lower case.
    credentials: BTreeSet<String>,
}

impl People {
    pub(super) fn of(usage: &[Recording], tests: &[Recording]) -> Self {
        let (mut credentials, mut by_identity, mut by_visitor) =
            (BTreeSet::new(), BTreeMap::new(), BTreeMap::new());
        let mut users = Vec::new();
        for (session, recording) in usage.iter().chain(tests).enumerate() {
            let mut identities = [None, None];
            for (place, text) in recording.steps.iter().flat_map(identifying_values) {
                let is_password = values::is_password_name(place.name());
                let is_token = matches!(place, Place::Header(_));
                if !is_password {
                    identities[usize::from(is_token)].get_or_insert_with(|| text.clone());
                }
                credentials.insert(text.to_lowercase());
            }
            let (identity, visitor) = (identities.into_iter().flatten().next(), recording.visitor);
            let user = identity
                .map_or(session, |identity| *by_identity.entry(identity).or_insert(session));
            let user = users.get(user).copied().unwrap_or(user);
            users.push(visitor.map_or(user, |visitor| *by_visitor.entry(visitor).or_insert(user)));
        }
        Self { users, credentials }
    }

    /// How many users these sessions of the usage have.
    pub(super) fn count(&self, sessions: impl Iterator<Item = usize>) -> usize {
        sessions.map(|session| self.users[session]).collect::<BTreeSet<_>>().len()
    }

    pub(super) fn is_credential(&self, text: &str) -> bool {
        self.credentials.contains(&text.to_lowercase())
    }

    /// A parameter with `*` for each key that may be data, as those of a map by user are.
    pub(super) fn shown_name(&self, parameter: &str) -> String {
        let (kind, path) = parameter.split_at(parameter.find(':').map_or(0, |at| at + 1));
        let keys = path.split_inclusive(['/', '[', ']']).enumerate().map(|(at, piece)| {
            let key = piece.trim_end_matches(['/', '[', ']']);
            let is_outermost = at <= usize::from(path.starts_with('/'));
            // A table's heading, or a parameter in another language, has no common word.
            let is_term = || {
                is_outermost
                    && !values::looks_random(key)
                    && !key.contains(['@', '.'])
                    && (kind.is_empty() || !key.contains(' '))
            };
            let is_name = values::is_common_word(key)
                || !self.is_credential(key) && (values::is_field_name(key) || is_term());
            if is_name { piece.into() } else { piece.replacen(key, "*", 1) }
        });
        values::redact(&(kind.to_owned() + &keys.collect::<String>())).into()
    }
}

/// The logins, passwords and tokens that a step sends.
fn identifying_values(step: &Step) -> Vec<(Place, String)> {
    let sent = step.exchange.as_ref().map(values::of_request).unwrap_or_default();
    let accounts = values::account_names(&sent);
    let identifies = |value: &&Value| {
        accounts.contains(value)
            || values::is_password_name(value.place.name())
            || matches!(&value.place, Place::Header(name) if name == "authorization")
    };
    sent.iter().filter(identifies).map(|value| (value.place.clone(), value.text.clone())).collect()
}
