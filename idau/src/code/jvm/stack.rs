//! The operand stack as names of values, and the statements that are made from it.
//!
//! A load only puts the local's name on the stack, so `iload a; iload b; iadd; istore c` becomes the
//! one statement `c = a + b`. A name is copied to a temporary wherever waiting would move, repeat
//! or lose the read.

use std::ops::Range;

use super::Defect;
use crate::Op;
use crate::code::{Operand, Operation, Statement, Target};

/// Compilers need a few dozen words. The bound keeps a crafted method from filling memory.
const MAX_WORDS: usize = 2048;
const MAX_STATEMENTS: usize = 500_000;

/// Where a value came from, as far as that decides a label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Null,
    Allocation,
    /// The number of a variable.
    Field(usize),
    Local(u16),
    Other,
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) operand: Operand,
    pub(super) origin: Origin,
}

/// The stack between blocks. `None` is the second word of a `long` or `double`.
pub(super) type Shape = smallvec::SmallVec<[Option<Origin>; 2]>;

#[derive(Default)]
pub(super) struct Stack {
    words: Vec<Option<Value>>,
    /// Lower numbers are kept for passing values between blocks, each in that of its depth.
    first_fresh: usize,
    temporaries: usize,
    /// In the order in which the blocks were lowered.
    pub(super) statements: Vec<Statement>,
    block_start: usize,
    pub(super) line: Option<u32>,
}

impl Stack {
    pub(super) fn enter_method(&mut self, max_words: u16) {
        (self.first_fresh, self.temporaries) = (usize::from(max_words).min(MAX_WORDS), 0);
        self.statements.clear();
    }

    /// The statements of the latest block.
    pub(super) fn block(&self) -> Range<usize> {
        self.block_start..self.statements.len()
    }

    pub(super) fn enter_block(&mut self, shape: &Shape) {
        let value = |depth, origin| Value { operand: Operand::Temporary(depth), origin };
        let words = shape.iter().enumerate().map(|(depth, word)| word.map(|o| value(depth, o)));
        self.block_start = self.statements.len();
        self.words.clear();
        self.words.extend(words);
    }

    /// Moves what is left on the stack to where the next blocks expect it.
    pub(super) fn hand_over(&mut self) -> Result<Shape, Defect> {
        if self.statements.len() > MAX_STATEMENTS {
            return Err(Defect("it has too many statements; split the method".into()));
        }
        let mut shape = Shape::new();
        for depth in 0..self.words.len() {
            shape.push(self.words[depth].take().map(|Value { operand, origin }| {
                if operand != Operand::Temporary(depth) {
                    self.emit(Some(Target::Temporary(depth)), Operation::Copy, vec![operand]);
                }
                // Another path into the next block may bring something else.
                if matches!(origin, Origin::Null | Origin::Local(_)) {
                    Origin::Other
                } else {
                    origin
                }
            }));
        }
        Ok(shape)
    }

    pub(super) fn emit(
        &mut self,
        target: Option<Target>,
        operation: Operation,
        operands: Vec<Operand>,
    ) -> &mut Statement {
        let statement =
            Statement { target, operation, operands, line: self.line, ..Statement::default() };
        self.statements.push_mut(statement)
    }

    pub(super) fn push(
        &mut self,
        operand: Operand,
        origin: Origin,
        words: usize,
    ) -> Result<(), Defect> {
        self.words.push(Some(Value { operand, origin }));
        self.words.extend((words == 2).then_some(None));
        self.check_depth()
    }

    /// Pushes a fresh temporary for a result of so many words, if there is one.
    pub(super) fn push_result(
        &mut self,
        origin: Origin,
        words: usize,
    ) -> Result<Option<Target>, Defect> {
        if words == 0 {
            return Ok(None);
        }
        let temporary = self.fresh();
        self.push(Operand::Temporary(temporary), origin, words)?;
        Ok(Some(Target::Temporary(temporary)))
    }

    /// The values in the top `words`, the deepest first, and where that one came from.
    pub(super) fn pop(&mut self, words: usize) -> Result<(Vec<Operand>, Origin), Defect> {
        // Statements keep this list, so it gets no spare room.
        let mut operands = Vec::with_capacity(words);
        self.pop_into(words, &mut operands).map(|origin| (operands, origin))
    }

    pub(super) fn pop_into(
        &mut self,
        words: usize,
        operands: &mut Vec<Operand>,
    ) -> Result<Origin, Defect> {
        let start = self.below(words)?;
        let origin =
            self.words[start..].iter().flatten().next().map_or(Origin::Other, |v| v.origin);
        self.words.drain(start..).flatten().for_each(|value| operands.push(value.operand));
        Ok(origin)
    }

    pub(super) fn shuffle(&mut self, takes: usize, order: &[usize]) -> Result<(), Defect> {
        let start = self.below(takes)?;
        let first_fresh = self.first_fresh;
        self.copy_where(start, |value| match value.operand {
            Operand::Variable(_) => true,
            Operand::Temporary(number) => number < first_fresh && !order.is_empty(),
            Operand::Constant(_) => false,
        });
        let taken: smallvec::SmallVec<[_; 4]> = self.words.drain(start..).collect();
        self.words.extend(order.iter().map(|&place| taken[place].clone()));
        self.check_depth()
    }

    /// Saves the loads of a slot that still wait on the stack, before it is overwritten.
    pub(super) fn save_loads(&mut self, slot: u16) {
        self.copy_where(0, |value| value.origin == Origin::Local(slot));
    }

    /// Assigns to a local, by redirecting the last statement if that computed the value.
    pub(super) fn assign(&mut self, variable: usize, op: Op, value: Vec<Operand>) {
        let target = Some(Target::Variable(variable, op));
        if let [Operand::Temporary(number)] = value[..]
            && let Some(last) = self.statements[self.block_start..].last_mut()
            && last.target == Some(Target::Temporary(number))
            && !self.words.iter().flatten().any(|waiting| waiting.operand == value[0])
        {
            last.target = target;
        } else {
            self.emit(target, Operation::Copy, value);
        }
    }

    fn copy_where(&mut self, start: usize, needs_copy: impl Fn(&Value) -> bool) {
        for depth in start..self.words.len() {
            if let Some(Value { operand, origin }) = self.words[depth].take_if(|v| needs_copy(v)) {
                let copy = self.fresh();
                self.emit(Some(Target::Temporary(copy)), Operation::Copy, vec![operand]);
                let origin = if let Origin::Local(_) = origin { Origin::Other } else { origin };
                self.words[depth] = Some(Value { operand: Operand::Temporary(copy), origin });
            }
        }
    }

    fn fresh(&mut self) -> usize {
        self.temporaries += 1;
        self.first_fresh + self.temporaries - 1
    }

    fn below(&self, words: usize) -> Result<usize, Defect> {
        self.words.len().checked_sub(words).ok_or_else(|| Defect::damaged("the stack underflows"))
    }

    fn check_depth(&self) -> Result<(), Defect> {
        let fits = self.words.len() <= self.first_fresh;
        fits.then_some(()).ok_or_else(|| Defect::damaged("the stack overflows"))
    }
}
