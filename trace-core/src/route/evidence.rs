//! What a sample of requests shows: the paths, who asked for them, and the names that stand in them.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;

use super::{names, segments};
use crate::Visitor;
use crate::http::Exchange;
use crate::values::{is_password_name, of_request};

/// So many of a path's visitors are remembered.
const VISITORS: usize = 8;
/// A longer body is a document, not a login or a new thing's name.
const MAX_FORM_BYTES: usize = 16 << 10;

/// The account that a segment would name.
pub(super) fn account_in(segment: &str) -> Visitor {
    Visitor::named(&percent_decode_str(names::holder(segment)).decode_utf8_lossy())
}

#[derive(Default)]
pub(crate) struct Evidence {
    /// Each path with the least of its visitors, so that their order does not matter.
    pub(super) paths: HashMap<String, Vec<Visitor>>,
    /// The identifiers that the server issued.
    pub(super) issued: HashSet<String>,
    /// The names that clients gave to what they created.
    pub(super) chosen: HashSet<String>,
    /// The segments that the server's own templates have.
    pub(super) declared: HashSet<String>,
    pub(super) accounts: HashSet<Visitor>,
    /// As the visitors that such names would be.
    pub(super) passwords: HashSet<Visitor>,
    /// The account that a session logged in to, or the session itself if there were several.
    logins: HashMap<Visitor, Visitor>,
}

impl Evidence {
    pub(crate) fn add_path(&mut self, path: &str, visitor: Visitor) {
        match self.paths.get_mut(path) {
            Some(visitors) => remember(visitors, visitor),
            None => drop(self.paths.insert(path.into(), vec![visitor])),
        }
    }

    /// A logged route without a parameter may be a copy of the path.
    pub(crate) fn add_route(&mut self, route: &str) {
        if super::table::has_parameter(route) {
            for segment in segments(route) {
                if !self.declared.contains(segment) {
                    self.declared.insert(segment.into());
                }
            }
        }
    }

    pub(crate) fn add_account(&mut self, name: &str, password: Option<&str>) {
        if name.contains(char::is_alphabetic) && self.accounts.insert(Visitor::named(name)) {
            self.accounts.extend(name.split_once('@').map(|(mailbox, _)| Visitor::named(mailbox)));
        }
        self.passwords.extend(password.map(Visitor::named));
    }

    pub(crate) fn add_exchange(&mut self, exchange: &Exchange, visitor: Visitor) {
        for (text, is_account) in names::issued(exchange) {
            if is_account {
                self.add_account(&text, None);
            }
            self.issued.insert(text);
        }
        if exchange.method == "GET" || exchange.request.body.text().len() > MAX_FORM_BYTES {
            return;
        }
        let sent = of_request(exchange);
        self.chosen.extend(names::chosen(exchange, &sent).map(String::from));
        let passwords = sent.iter().filter(|value| is_password_name(value.place.name()));
        self.passwords.extend(passwords.map(|value| Visitor::named(&value.text)));
        if let Some(account) = names::account(exchange, &sent) {
            self.add_account(account, None);
            if visitor != Visitor::TESTS {
                self.add_login(visitor, Visitor::named(account));
            }
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (path, visitors) in other.paths {
            let known = self.paths.entry(path).or_default();
            visitors.into_iter().for_each(|visitor| remember(known, visitor));
        }
        self.issued.extend(other.issued);
        self.chosen.extend(other.chosen);
        self.declared.extend(other.declared);
        self.accounts.extend(other.accounts);
        self.passwords.extend(other.passwords);
        other.logins.into_iter().for_each(|(session, account)| self.add_login(session, account));
    }

    fn add_login(&mut self, session: Visitor, account: Visitor) {
        let known = self.logins.entry(session).or_insert(account);
        *known = if *known == account { account } else { session };
    }

    /// Sessions that logged in to one account are one user. Counting stops once there are enough.
    pub(super) fn users<'a>(
        &self,
        visitors: impl Iterator<Item = &'a Visitor>,
    ) -> BTreeSet<Visitor> {
        let mut users = BTreeSet::new();
        for visitor in visitors {
            if users.insert(*self.logins.get(visitor).unwrap_or(visitor)) && users.len() == VISITORS
            {
                break;
            }
        }
        users
    }

    pub(super) fn is_chosen(&self, name: &str) -> bool {
        self.chosen.contains(&*percent_decode_str(name).decode_utf8_lossy())
    }

    pub(super) fn is_issued(&self, name: &str) -> bool {
        self.issued.contains(&*percent_decode_str(name).decode_utf8_lossy())
    }
}

fn remember(visitors: &mut Vec<Visitor>, visitor: Visitor) {
    if let Err(at @ ..VISITORS) = visitors.binary_search(&visitor) {
        visitors.truncate(VISITORS - 1);
        visitors.insert(at, visitor);
    }
}
