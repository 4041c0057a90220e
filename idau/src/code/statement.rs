//! Three-address statements.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Member;
use crate::Op;

/// An operator, type or constant. It is shown and compared, never interpreted.
pub type Text = Cow<'static, str>;

/// Numbers of statements. Up to two take no allocation; make it with `vec![1].into()`.
pub type Edges = smallvec::SmallVec<[usize; 2]>;

/// One operation on simple operands, with at most one result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    /// Where the result goes.
    pub target: Option<Target>,
    /// What it does.
    pub operation: Operation,
    /// What it reads.
    pub operands: Vec<Operand>,
    /// The number of a variable whose contents change in place, as by adding to a list. That is an
    /// update which hides no earlier write.
    pub modifies: Option<usize>,
    /// The line in the source file.
    pub line: Option<u32>,
    /// The numbers of the statements that may run next.
    pub next: Edges,
    /// The statements that may run if this one throws, which it does before it writes its target.
    pub handlers: Edges,
}

/// What a statement does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Operation {
    /// Nothing.
    #[default]
    Nop,
    /// Receives an argument.
    Parameter,
    /// Yields its operand.
    Copy,
    /// Yields the field that is its first operand. A second is the object.
    Get,
    /// Writes its first operand to the target field. A second is the object.
    Put,
    /// Adds a constant to its target. That counts as one update, and not as a read.
    Increment(i32),
    /// Yields a new object or array of this type.
    Allocate(Text),
    /// Applies an operator.
    Compute(Text),
    /// Calls a method, or makes a closure that will.
    Call {
        /// The method as the call names it.
        callee: Member,
        /// Whether an override in a subtype may run instead.
        dynamic: bool,
    },
    /// Receives an exception of this type.
    Catch(Text),
    /// Branches on a relation of two operands, such as `<`, or a test of one, such as `== null`.
    If(Text),
    /// Passes control on in another way, as `goto`, `switch` and `return` do.
    Jump(Text),
}

/// What a statement reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    /// A local or field, by its place in [`Method::variables`](super::Method::variables).
    Variable(usize),
    /// An intermediate value, which is no store.
    Temporary(usize),
    /// A value that cannot change, such as `1` or `this`.
    Constant(Text),
}

/// What a statement writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// A local or field, and whether the write creates, updates or deletes it.
    Variable(usize, Op),
    /// An intermediate value.
    Temporary(usize),
}

impl Statement {
    /// The label of the published method: C for an allocation, U for any other assignment, and R
    /// for the rest.
    pub fn published_label(&self) -> Op {
        match (&self.operation, self.target) {
            (Operation::Allocate(_), _) => Op::Create,
            (_, Some(_)) => Op::Update,
            (_, None) => Op::Read,
        }
    }

    /// Where control may go, normally or by an exception.
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.next.iter().chain(&self.handlers).copied()
    }

    /// The variables among the operands.
    pub(super) fn reads(&self) -> impl Iterator<Item = usize> {
        self.operands.iter().filter_map(|operand| match *operand {
            Operand::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    pub(super) fn write(&self) -> Option<(usize, Op)> {
        match self.target? {
            Target::Variable(variable, op) => Some((variable, op)),
            Target::Temporary(_) => None,
        }
    }
}
