//! A program as a CRUD matrix: methods are tasks, and fields are stores.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::hierarchy::Hierarchy;
use super::{Access, Method, Operation, Program, Variable};
use crate::{Change, CrudSource, Evidence, Matrix, Op, Position, SourceError};

/// The usual depth for [`Program::fields`]. It sees through an accessor and the helper behind it.
pub const CALL_DEPTH: usize = 2;

const MAX_CLAIMS: usize = 3_000_000;

/// What each method of a program does to each field. Made by [`Program::fields`].
#[derive(Debug, Clone, Copy)]
pub struct Fields<'a> {
    program: &'a Program,
    call_depth: usize,
}

impl Program {
    /// The program as a source of a matrix. A method also does what its callees within the program
    /// do, down to `call_depth` calls: 0 follows none, and `usize::MAX` all.
    pub fn fields(&self, call_depth: usize) -> Fields<'_> {
        Fields { program: self, call_depth }
    }
}

impl Fields<'_> {
    /// Adds the callers of each changed method that writes no field, since it acts through them.
    /// That goes on up to the first that writes one, within the call depth.
    #[must_use]
    pub fn with_callers(&self, mut change: Change) -> Change {
        let hierarchy = Hierarchy::of(self.program);
        let methods = &hierarchy.methods;
        let only_computes = |&number: &usize| {
            let is_field = |it: &Access| {
                matches!(methods[number].variables()[it.variable], Variable::Field(_))
            };
            !methods[number].accesses().iter().any(|it| it.op != Op::Read && is_field(it))
        };
        let mut callers = vec![Vec::new(); methods.len()];
        for (caller, called) in callees(&hierarchy).into_iter().enumerate() {
            called.into_iter().for_each(|callee| callers[callee].push(caller));
        }
        let name = |number: usize| methods[number].name().to_string();
        let mut level =
            Vec::from_iter((0..methods.len()).filter(|&it| change.tasks.contains(&name(it))));
        for _ in 0..self.call_depth.min(methods.len()) {
            let above = level.into_iter().filter(only_computes).flat_map(|it| &callers[it]);
            level = above.copied().filter(|&it| change.tasks.insert(name(it))).collect();
        }
        change
    }
}

/// A method's own use of a field.
struct Use {
    store: usize,
    op: Op,
    place: String,
}

impl CrudSource for Fields<'_> {
    fn fill(&self, matrix: &mut Matrix) -> Result<(), SourceError> {
        let hierarchy = Hierarchy::of(self.program);
        let tasks: Vec<_> = hierarchy.methods.iter().map(|m| m.name().to_string()).collect();
        let mut stores = IndexSet::new();
        let uses: Vec<_> =
            hierarchy.methods.iter().map(|m| own_uses(m, &hierarchy, &mut stores)).collect();
        let callees = callees(&hierarchy);

        // Claims are gathered as numbers first, so that too many are refused early.
        let (mut claims, mut claimed) = (Vec::new(), HashSet::default());
        for task in 0..tasks.len() {
            claimed.clear();
            for user in within_depth(task, &callees, self.call_depth) {
                let new = uses[user].iter().filter(|used| claimed.insert((used.store, used.op)));
                claims.extend(new.map(|used| (task, user, used)));
            }
            if claims.len() > MAX_CLAIMS {
                let problem =
                    format!("methods reach fields in over {MAX_CLAIMS} ways; lower the call depth");
                return Err(SourceError::in_input("the program", problem));
            }
        }

        tasks.iter().for_each(|task| matrix.add_task(task));
        for (task, user, Use { store, op, place }) in claims {
            let reason = if user == task { "in its own code" } else { "in a method that it calls" };
            let evidence = Evidence::inferred(*op, reason, Position::new(&tasks[user], place));
            matrix.add(&tasks[task], &stores[*store], evidence);
        }
        Ok(())
    }
}

/// The first access of each kind to each field.
fn own_uses<'a>(
    method: &'a Method,
    hierarchy: &Hierarchy<'a>,
    stores: &mut IndexSet<String>,
) -> Vec<Use> {
    let mut seen = HashSet::default();
    let field_use = |Access { statement, variable, op, .. }| {
        let Variable::Field(field) = &method.variables()[variable] else { return None };
        seen.insert((variable, op)).then(|| {
            let (store, _) = stores.insert_full(hierarchy.field(field));
            Use { store, op, place: method.place(statement) }
        })
    };
    method.accesses().into_iter().filter_map(field_use).collect()
}

/// For each method, the methods that it may call.
fn callees(hierarchy: &Hierarchy<'_>) -> Vec<Vec<usize>> {
    let mut known = HashMap::default();
    let mut all = Vec::new();
    for method in &hierarchy.methods {
        let mut callees = Vec::new();
        for statement in method.statements() {
            if let Operation::Call { ref callee, dynamic } = statement.operation {
                let targets = known.entry((callee, dynamic));
                callees.extend(&*targets.or_insert_with(|| hierarchy.targets(callee, dynamic)));
            }
        }
        callees.sort_unstable();
        callees.dedup();
        all.push(callees);
    }
    all
}

/// A method and all that it reaches by at most `depth` calls, the nearest first.
fn within_depth(start: usize, callees: &[Vec<usize>], depth: usize) -> Vec<usize> {
    let mut reached = IndexSet::<_, foldhash::fast::RandomState>::from_iter([start]);
    let mut expanded = 0;
    for _ in 0..depth {
        let level = expanded..reached.len();
        if level.is_empty() {
            break;
        }
        expanded = level.end;
        for caller in level {
            reached.extend(callees[reached[caller]].iter().copied());
        }
    }
    reached.into_iter().collect()
}
