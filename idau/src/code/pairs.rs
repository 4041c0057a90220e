//! Pairs of accesses within one method.

use serde::{Deserialize, Serialize};

use super::{Few, Member, Method, Operation, Statement, Variable};
use crate::{Op, Rule};

const MAX_STEPS: usize = 200_000_000;
const MAX_PAIRS: usize = 2_000_000;

/// One statement's use of one local or field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Access {
    /// Its place in [`Method::statements`].
    pub statement: usize,
    /// Its place in [`Method::variables`].
    pub variable: usize,
    /// What is done to the variable.
    pub op: Op,
    /// Whether the earlier value is gone afterwards.
    pub replaces: bool,
    /// The line in the source file.
    pub line: Option<u32>,
}

/// Two accesses to one variable, joined by a path on which nothing replaces its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pair {
    /// Where the path starts.
    pub first: Access,
    /// Where it ends.
    pub second: Access,
}

impl Pair {
    fn is_case(&self, rule: Rule) -> bool {
        rule.allows(self.first.op, self.second.op)
            && (rule.allows_self_pairs() || self.first.statement != self.second.statement)
    }
}

/// A method whose pairs would take too long to find, or too much memory to hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0} needs more than {MAX_STEPS} steps or {MAX_PAIRS} pairs; split the method")]
pub struct TooComplex(pub Member);

impl Method {
    /// Every access, in the order of the statements. Within one, reads come first.
    pub fn accesses(&self) -> Vec<Access> {
        accesses(self.statements()).into_vec()
    }

    /// The pairs that the rule allows, in the order of their statements.
    ///
    /// Paths are never listed: each first access costs at most one walk over the graph.
    pub fn cases(&self, rule: Rule) -> Result<Vec<Pair>, TooComplex> {
        let mut cases = self.pairs(|access| can_lead(access, rule))?;
        cases.retain(|pair| pair.is_case(rule));
        cases.sort_unstable();
        Ok(cases.into_vec())
    }

    /// How many pairs join an assignment to a local with a load of that value, whatever the rule.
    /// Receiving a parameter is no assignment, and `x * x` loads twice.
    pub fn store_to_load_pairs(&self) -> Result<usize, TooComplex> {
        Ok(self.count_pairs(Rule::from_pairs([]))?.0)
    }

    /// Takeda's published variant: the control-flow edges whose two
    /// [labels](Statement::published_label) the rule allows, whether or not they share a variable.
    pub fn flagged_edges(&self, rule: Rule) -> impl Iterator<Item = (usize, usize)> {
        let label = |statement: usize| self.statements()[statement].published_label();
        self.edges().filter(move |&(from, to)| rule.allows(label(from), label(to)))
    }

    /// One of its pairs as text, such as `total: line 12 (U), then line 15 (R)`.
    pub fn describe(&self, pair: Pair) -> String {
        let [first, second] = [pair.first, pair.second]
            .map(|access| format!("{} ({})", self.place(access.statement), access.op));
        format!("{}: {first}, then {second}", self.variables()[pair.first.variable])
    }

    /// The numbers of store-to-load pairs and of cases, from one search.
    pub(super) fn count_pairs(&self, rule: Rule) -> Result<(usize, usize), TooComplex> {
        let is_store = |access: &Access| {
            access.replaces
                && matches!(self.variables()[access.variable], Variable::Local(_))
                && self.statements()[access.statement].operation != Operation::Parameter
        };
        let loads = |Pair { second, .. }: &Pair| {
            let reads = self.statements()[second.statement].reads();
            reads.filter(|&variable| variable == second.variable).count()
        };
        let pairs = self.pairs(|access| is_store(access) || can_lead(access, rule))?;
        let flows = pairs.iter().filter(|pair| is_store(&pair.first) && pair.second.op == Op::Read);
        Ok((flows.map(loads).sum(), pairs.iter().filter(|pair| pair.is_case(rule)).count()))
    }

    fn pairs(&self, leads: impl Fn(&Access) -> bool) -> Result<Few<Pair>, TooComplex> {
        pairs(self.statements(), leads, |a, b| a == b)
            .ok_or_else(|| TooComplex(self.name().clone()))
    }
}

fn can_lead(access: &Access, rule: Rule) -> bool {
    Op::ALL.iter().any(|&second| rule.allows(access.op, second))
}

fn accesses(statements: &[Statement]) -> Few<Access> {
    let mut accesses = Few::with_capacity(statements.len());
    for (at, statement) in statements.iter().enumerate() {
        let access = |variable, op, replaces| Access {
            statement: at,
            variable,
            op,
            replaces,
            line: statement.line,
        };
        let start = accesses.len();
        for read in statement.reads().map(|variable| access(variable, Op::Read, false)) {
            if !accesses[start..].contains(&read) {
                accesses.push(read);
            }
        }
        if let Some(variable) = statement.modifies {
            accesses.push(access(variable, Op::Update, false));
        }
        if let Some((variable, op)) = statement.write() {
            accesses.push(access(variable, op, true));
        }
    }
    accesses
}

/// Pairs each access that `leads` with those that it reaches in the `same` storage.
/// Gives `None` past the limits.
pub(super) fn pairs(
    statements: &[Statement],
    leads: impl Fn(&Access) -> bool,
    same: impl Fn(usize, usize) -> bool,
) -> Option<Few<Pair>> {
    let accesses = accesses(statements);
    if !accesses.iter().any(&leads) {
        return Some(Few::new());
    }
    let mut by_statement = Few::<&[Access]>::from_elem(&[], statements.len());
    let by_statement = &mut by_statement[..];
    for group in accesses.chunk_by(|a, b| a.statement == b.statement) {
        by_statement[group[0].statement] = group;
    }
    let (mut pairs, mut pending, mut steps) = (Few::new(), Few::new(), 0);
    let mut last_walk = Few::from_elem(usize::MAX, statements.len());
    let last_walk = &mut last_walk[..];
    for (walk, &first) in accesses.iter().enumerate().filter(|(_, access)| leads(access)) {
        let home = by_statement[first.statement];
        let (until_first, after_first) = home.split_at(home.iter().position(|a| *a == first)? + 1);
        // Control enters a statement, meets some of its accesses, and may leave with the value.
        let mut pass = |at: usize, met: &[Access], pending: &mut Few<usize>| {
            let is_ours = |access: &&Access| same(first.variable, access.variable);
            met.iter().filter(is_ours).for_each(|&second| pairs.push(Pair { first, second }));
            statements[at].handlers.iter().for_each(|&to| pending.push(to));
            if !by_statement[at].iter().filter(is_ours).any(|access| access.replaces) {
                statements[at].next.iter().for_each(|&to| pending.push(to));
            }
        };
        if first.replaces {
            pending.extend_from_slice(&statements[first.statement].next);
        } else {
            pass(first.statement, after_first, &mut pending);
        }
        while let Some(at) = pending.pop() {
            steps += 1;
            if std::mem::replace(&mut last_walk[at], walk) != walk {
                let met = if at == first.statement { until_first } else { by_statement[at] };
                pass(at, met, &mut pending);
            }
        }
        if steps > MAX_STEPS || pairs.len() > MAX_PAIRS {
            return None;
        }
    }
    Some(pairs)
}
