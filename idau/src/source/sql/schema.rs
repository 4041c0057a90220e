//! What definitions add to a statement's effect: views and foreign keys.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::scan::{Findings, Use};
use super::tokens::{Token, skip, spelling, table_name};
use crate::Op;

#[derive(Debug, Default)]
pub(super) struct Schema {
    tables: Vec<String>,
    /// The tables that each view selects from.
    views: BTreeMap<String, Vec<String>>,
    /// The spelling of each statement about a table or view: its own, an index, a trigger, a policy.
    definitions: BTreeMap<String, Vec<u64>>,
    /// For each table, the tables that a delete from it reaches, and what happens to them.
    dependants: BTreeMap<String, Vec<(String, Op)>>,
}

impl Schema {
    pub(super) fn tables(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(String::as_str)
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = (&str, &[u64])> {
        self.definitions.iter().map(|(name, parts)| (name.as_str(), parts.as_slice()))
    }

    /// The definition of a name, if that is a view's.
    pub(super) fn view(&self, name: &str) -> Option<&Vec<u64>> {
        self.definitions.get(name).filter(|_| self.views.contains_key(name))
    }

    fn note(&mut self, name: Option<(&str, &[Token])>, statement: &[Token]) {
        if let Some((name, _)) = name {
            self.definitions.entry(name.into()).or_default().push(spelling(statement));
        }
    }

    /// Takes in a statement if it defines something, and says whether it does. A routine's body
    /// is left to the caller, as the work of the file's task.
    pub(super) fn define(
        &mut self,
        statement: &[Token],
        doubts: &mut Vec<(u64, &'static str)>,
    ) -> bool {
        const KINDS: [&str; 8] =
            ["event", "function", "package", "proc", "procedure", "table", "trigger", "view"];
        let verb = statement[0].word();
        if !["alter", "create"].contains(&verb) {
            return ["comment", "grant", "pragma", "revoke"].contains(&verb)
                || ["drop", "use"].contains(&verb) && !has_work(statement);
        }
        // After `ON` stand the names of an index or a policy, which may be any word.
        let mut head = statement.iter().take_while(|it| it.word() != "on");
        let on = statement.iter().position(|it| it.word() == "on");
        let host = on.and_then(|on| table_name(skip(&statement[on + 1..], &["only"])));
        let Some(at) = head.position(|it| KINDS.contains(&it.word())) else {
            self.note(host, statement);
            return true;
        };
        let named = table_name(skip(&statement[at + 1..], &["exists", "if", "not", "only"]));
        match statement[at].word() {
            "table" | "view" => self.note(named, statement),
            "trigger" => self.note(host, statement),
            _ => {}
        }
        match (statement[at].word(), named) {
            ("table", Some((table, rest))) => {
                self.tables.extend((!table.starts_with('#')).then(|| table.into()));
                self.add_foreign_keys(table, rest);
                return !has_work(rest);
            }
            ("view", Some((view, query))) => {
                let mut findings = Findings::default();
                findings.scan(query, &[], false);
                self.views
                    .insert(view.into(), findings.uses.into_iter().map(|it| it.table).collect());
            }
            ("trigger", _) => doubts.push((
                statement[0].line,
                "a trigger's work is not added to the tasks that fire it",
            )),
            _ => return false,
        }
        true
    }

    fn add_foreign_keys(&mut self, table: &str, tokens: &[Token]) {
        let mut parent = None;
        for (at, token) in tokens.iter().enumerate() {
            let after = &tokens[at + 1..];
            self.add_foreign_keys(table, token.group().unwrap_or_default());
            let op = match (token.word(), after.first().map_or("", Token::word)) {
                ("references", _) => {
                    parent = table_name(after).map(|(name, _)| name);
                    continue;
                }
                ("delete", "cascade") => Op::Delete,
                ("delete", "set") => Op::Update,
                _ => continue,
            };
            if let Some(parent) = parent {
                self.dependants.entry(parent.into()).or_default().push((table.into(), op));
            }
        }
    }

    /// A use and all that it leads to: the tables behind views, and the cascades of a delete.
    pub(super) fn consequences(&self, first: Use) -> Vec<Use> {
        let mut seen = HashSet::from_iter([(first.table.clone(), first.op)]);
        let (mut uses, mut next) = (vec![first], 0);
        while let Some(Use { table, op, line, .. }) = uses.get(next).cloned() {
            let bases =
                self.views.get(&table).into_iter().flatten().map(|base| (base, op, "the view"));
            let dependants =
                self.dependants.get(&table).filter(|_| op == Op::Delete).into_iter().flatten();
            let cascades = dependants.map(|(child, op)| (child, *op, "a foreign key to"));
            for (reached, op, way) in bases.chain(cascades) {
                if seen.insert((reached.clone(), op)) {
                    uses.push(Use {
                        table: reached.clone(),
                        op,
                        reason: format!("through {way} {table}"),
                        line,
                    });
                }
            }
            next += 1;
        }
        uses
    }
}

/// `CREATE TABLE ... AS SELECT` reads, and SQL Server needs no semicolon before the next statement.
fn has_work(tokens: &[Token]) -> bool {
    tokens.array_windows().any(|[before, token]| {
        before.word() != "on" && ["delete", "insert", "select", "update"].contains(&token.word())
    })
}
