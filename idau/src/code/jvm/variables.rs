//! Telling a method's variables apart.
//!
//! Compilers give one slot to several locals in turn, and debugging information may be partial or
//! absent. So each access starts out as the local that is named there, or else as one of its own,
//! and those between which a value flows are then joined.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use noak::reader::attributes::{Code, LocalVariableTable};

use super::Defect;
use super::pool::Pool;
use crate::Op;
use crate::code::{Few, Member, Operand, Operation, Statement, Target, Variable, pairs};

/// Stands for a slot until the locals are joined.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Draft<'a> {
    Named(u16, Cow<'a, str>),
    Unnamed(u16),
    Field(Member),
}

impl Draft<'_> {
    fn slot(&self) -> Option<u16> {
        match *self {
            Self::Named(slot, _) | Self::Unnamed(slot) => Some(slot),
            Self::Field(_) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Variables<'a> {
    drafts: Vec<Draft<'a>>,
    numbers: HashMap<Draft<'a>, usize>,
    /// In the order of their slots.
    scopes: Vec<Scope>,
}

/// Where a slot holds a named local.
struct Scope {
    slot: u16,
    addresses: Range<u32>,
    variable: usize,
}

impl<'a> Variables<'a> {
    pub(super) fn enter_method(
        &mut self,
        code: &Code<'a>,
        pool: &Pool<'_, 'a>,
    ) -> Result<(), Defect> {
        self.drafts.clear();
        self.numbers.clear();
        self.scopes.clear();
        let table = code.attributes().find_attribute::<LocalVariableTable<'_>>(pool.items)?;
        for local in table.iter().flat_map(|table| table.locals()) {
            let local = local?;
            let slot = local.index();
            let variable = self.intern(Draft::Named(slot, pool.text(local.name())?));
            let addresses = local.range().start.as_u32()..local.range().end.as_u32();
            self.scopes.push(Scope { slot, addresses, variable });
        }
        self.scopes.sort_by_key(|scope| scope.slot);
        Ok(())
    }

    pub(super) fn field(&mut self, field: &Member) -> usize {
        self.intern(Draft::Field(field.clone()))
    }

    /// The local that a slot holds at an address.
    pub(super) fn local(&mut self, slot: u16, address: u32) -> usize {
        self.named(slot, |scope| scope.contains(&address)).unwrap_or_else(|| {
            self.drafts.push(Draft::Unnamed(slot));
            self.drafts.len() - 1
        })
    }

    /// The local whose scope opens at an address.
    pub(super) fn declared(&self, slot: u16, address: u32) -> Option<usize> {
        self.named(slot, |scope| scope.start == address)
    }

    /// Joins the locals, and renumbers all variables in the order of their first use.
    pub(super) fn finish(&self, statements: &mut [Statement]) -> Result<Vec<Variable>, Defect> {
        let mut leaders = self.join(statements)?;
        let (mut variables, mut numbers) = (Few::new(), Few::from_elem(None, self.drafts.len()));
        let mut renumber = |variable: &mut usize| {
            let leader = leader(&mut leaders, *variable);
            *variable = *numbers[leader].get_or_insert_with(|| {
                variables.push(match &self.drafts[leader] {
                    Draft::Named(_, name) => Variable::Local(name.as_ref().into()),
                    Draft::Unnamed(slot) => Variable::Local(format!("local{slot}")),
                    Draft::Field(field) => Variable::Field(field.clone()),
                });
                variables.len() - 1
            });
        };
        for statement in statements {
            for operand in &mut statement.operands {
                if let Operand::Variable(variable) = operand {
                    renumber(variable);
                }
            }
            statement.modifies.iter_mut().for_each(&mut renumber);
            if let Some(Target::Variable(variable, _)) = &mut statement.target {
                renumber(variable);
            }
        }
        Ok(variables.drain(..).collect())
    }

    /// A union-find forest. The lowest number leads, which is a named local if there is one.
    fn join(&self, statements: &[Statement]) -> Result<Few<usize>, Defect> {
        let slots: Few<_> = self.drafts.iter().map(Draft::slot).collect();
        let mut leaders: Few<_> = (0..slots.len()).collect();
        let mut shared: Few<_> = slots.iter().flatten().copied().collect();
        shared.sort_unstable();
        let shared: Few<_> =
            shared.chunk_by(u16::eq).filter_map(|tenants| tenants.get(1)).collect();
        if shared.is_empty() {
            return Ok(leaders);
        }
        let is_shared = |variable: usize| {
            slots[variable].is_some_and(|slot| shared.binary_search(&&slot).is_ok())
        };
        let flows = pairs::pairs(
            statements,
            |access| access.replaces && is_shared(access.variable),
            |a, b| slots[a] == slots[b],
        );
        for flow in flows.ok_or_else(|| Defect("it has too many pairs; split the method".into()))? {
            let operation = &statements[flow.second.statement].operation;
            if flow.second.op == Op::Read || matches!(operation, Operation::Increment(_)) {
                let [a, b] =
                    [flow.first, flow.second].map(|end| leader(&mut leaders, end.variable));
                leaders[a.max(b)] = a.min(b);
            }
        }
        Ok(leaders)
    }

    fn named(&self, slot: u16, fits: impl Fn(&Range<u32>) -> bool) -> Option<usize> {
        let first = self.scopes.partition_point(|scope| scope.slot < slot);
        let mut scopes = self.scopes[first..].iter().take_while(|scope| scope.slot == slot);
        scopes.find(|scope| fits(&scope.addresses)).map(|scope| scope.variable)
    }

    fn intern(&mut self, draft: Draft<'a>) -> usize {
        *self.numbers.entry(draft).or_insert_with_key(|draft| {
            self.drafts.push(draft.clone());
            self.drafts.len() - 1
        })
    }
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
