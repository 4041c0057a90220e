//! What differs between two versions of a program.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::hierarchy::Hierarchy;
use super::{Member, Method, Program, Statement, Variable};
use crate::{Change, Op};

impl Program {
    /// The change from an older version, named as the matrix of [`fields`](Self::fields) names it.
    ///
    /// A method has changed if it is new, if its statements differ in more than their lines and the
    /// names of locals, if its modifiers or annotations differ, or if it now runs in place of an override that is gone. A field has changed
    /// if a method no longer writes it, since its other users may have relied on that write.
    pub fn changed_since(&self, old: &Self) -> Change {
        let (now, before) = (Hierarchy::of(self), Hierarchy::of(old));
        let (new_versions, old_versions) = (versions(self), versions(old));
        let mut change = Change::default();
        for method in self.methods().filter(|method| !is_among(method, &old_versions)) {
            change.tasks.insert(method.name().to_string());
        }
        for method in old.methods().filter(|method| !is_among(method, &new_versions)) {
            let Member { owner, name } = method.name();
            let successor = now.method(owner, name).map(|number| now.methods[number]);
            change.tasks.extend(successor.map(|method| method.name().to_string()));
            let still_written = successor.map(|m| written(m, &now)).unwrap_or_default();
            change.stores.extend(&written(method, &before) - &still_written);
        }
        if !change.stores.is_empty() {
            let variables = self.methods().flat_map(Method::variables);
            let in_use: BTreeSet<_> =
                variables.filter_map(|v| Some(now.field(field(v)?))).collect();
            change.stores.retain(|store| in_use.contains(store));
        }
        change
    }
}

/// A jar can hold a method several times, once for each release of the platform.
type Versions<'a> = HashMap<&'a Member, Vec<&'a Method>>;

fn versions(program: &Program) -> Versions<'_> {
    let mut versions = Versions::default();
    program.methods().for_each(|method| versions.entry(method.name()).or_default().push(method));
    versions
}

fn is_among(method: &Method, versions: &Versions<'_>) -> bool {
    versions.get(method.name()).into_iter().flatten().any(|other| same_code(method, other))
}

fn same_code(a: &Method, b: &Method) -> bool {
    let without_line = |statement: &Statement| Statement { line: None, ..statement.clone() };
    let same = |(a, b)| a == b || without_line(a) == without_line(b);
    a.declaration == b.declaration
        && a.variables().iter().map(field).eq(b.variables().iter().map(field))
        && a.statements().len() == b.statements().len()
        && a.statements().iter().zip(b.statements()).all(same)
}

fn written<'a>(method: &'a Method, hierarchy: &Hierarchy<'a>) -> BTreeSet<String> {
    let writes = method.accesses().into_iter().filter(|access| access.op != Op::Read);
    let fields = writes.filter_map(|access| field(&method.variables()[access.variable]));
    fields.map(|field| hierarchy.field(field)).collect()
}

fn field(variable: &Variable) -> Option<&Member> {
    match variable {
        Variable::Field(field) => Some(field),
        Variable::Local(_) => None,
    }
}
