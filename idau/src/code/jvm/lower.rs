//! From a method's bytecode to three-address statements.

use std::mem::take;
use std::ops::Range;

use noak::reader::attributes::Code;
use smallvec::{SmallVec, smallvec};

use super::Defect;
use super::blocks::{self, Block};
use super::instruction::{self, Instruction};
use super::lines::Lines;
use super::pool::Pool;
use super::stack::{Origin, Shape, Stack};
use super::variables::Variables;
use crate::Op;
use crate::code::{Few, Member, Method, Operand, Operation, Statement, Target};

/// The format's own limit.
const MAX_CODE_BYTES: u32 = 65_535;

/// What a method's declaration says.
pub(super) struct Head {
    pub(super) name: Member,
    pub(super) parameter_words: SmallVec<[u8; 16]>,
    pub(super) has_this: bool,
}

/// Memory that serves one method after another.
#[derive(Default)]
pub(super) struct Workspace {
    instructions: Vec<Instruction>,
    addresses: Vec<u32>,
    stack: Stack,
}

/// Code that nothing reaches is left out.
pub(super) fn method<'a>(
    head: &Head,
    code: &Code<'a>,
    bytes: &[u8],
    pool: &mut Pool<'_, 'a>,
    variables: &mut Variables<'a>,
    Workspace { instructions, addresses, stack }: &mut Workspace,
) -> Result<Method, Defect> {
    instructions.clear();
    addresses.clear();
    for raw in code.raw_instructions() {
        let (address, raw) = raw?;
        if address.as_u32() > MAX_CODE_BYTES {
            return Err(Defect::damaged("the code is longer than a JVM allows"));
        }
        addresses.push(address.as_u32());
        instructions.push(instruction::decode(raw, address.as_u32(), bytes, pool)?);
    }
    let blocks = blocks::split(instructions, addresses, code, pool)?;
    // Scala's tail calls overwrite `this`, which makes it a local like any other.
    let this_is_constant = head.has_this
        && !instructions.iter().any(|other| matches!(other, Instruction::Store(0, _)));
    variables.enter_method(code, pool)?;
    stack.enter_method(code.max_stack());
    let lines = Lines::new(code, pool)?;
    let mut lowering =
        Lowering { head, instructions, addresses, lines, this_is_constant, variables, stack };
    let parameters = lowering.parameters();
    let bodies = lowering.reachable_blocks(&blocks)?;
    let mut statements = link(&mut stack.statements, parameters, &bodies, &blocks);
    let variables = variables.finish(&mut statements)?;
    Ok(Method::new(head.name.clone(), variables, statements)?)
}

/// Lays the blocks out in the order of the code, and draws the edges between statements.
fn link(
    lowered: &mut Vec<Statement>,
    parameters: usize,
    bodies: &[Range<usize>],
    blocks: &[Block],
) -> Vec<Statement> {
    let mut starts: Few<_> = smallvec![parameters];
    for body in bodies {
        starts.push(starts[starts.len() - 1] + body.len());
    }
    let mut statements = Vec::with_capacity(lowered.len());
    if bodies.is_sorted_by_key(|body| body.start) {
        statements.append(lowered);
    } else {
        let order = (0..parameters).chain(bodies.iter().cloned().flatten());
        statements.extend(order.map(|at| take(&mut lowered[at])));
    }
    (1..).zip(&mut statements).for_each(|(following, statement)| statement.next.push(following));
    let entries = |blocks: &[usize]| blocks.iter().map(|&block| starts[block]).collect();
    for (block, &[start, end]) in blocks.iter().zip(starts.array_windows()) {
        let body = &mut statements[start..end];
        if !block.handlers.is_empty() {
            body.iter_mut().for_each(|statement| statement.handlers = entries(&block.handlers));
        }
        if let Some(last) = body.last_mut() {
            last.next = entries(&block.next);
        }
    }
    statements
}

struct Lowering<'m, 'a> {
    head: &'m Head,
    /// Each is lowered once, and gives up its text then.
    instructions: &'m mut [Instruction],
    addresses: &'m [u32],
    lines: Lines,
    this_is_constant: bool,
    variables: &'m mut Variables<'a>,
    stack: &'m mut Stack,
}

impl Lowering<'_, '_> {
    /// Returns how many there are.
    fn parameters(&mut self) -> usize {
        self.stack.line = self.lines.at(0);
        let mut slot = u16::from(self.this_is_constant);
        let this = (self.head.has_this && !self.this_is_constant).then_some(&1);
        for &words in this.into_iter().chain(&self.head.parameter_words) {
            let target = Target::Variable(self.variables.local(slot, 0), Op::Create);
            self.stack.emit(Some(target), Operation::Parameter, Vec::new());
            slot = slot.saturating_add(words.into());
        }
        self.stack.statements.len()
    }

    /// Each block's statements. A block is lowered once another has shown what its stack holds.
    fn reachable_blocks(&mut self, blocks: &[Block]) -> Result<Few<Range<usize>>, Defect> {
        let mut bodies = Few::from_elem(0..0, blocks.len());
        let mut pending: SmallVec<[_; 4]> = smallvec![(0, Shape::new())];
        let mut queued: Few<_> = (0..=blocks.len()).map(|number| number == 0).collect();
        while let Some((number, shape)) = pending.pop() {
            let block = blocks.get(number).ok_or_else(|| Defect::damaged("the code has no end"))?;
            let left = self.block(block, &shape)?;
            bodies[number] = self.stack.block();
            for &successor in block.next.iter().chain(&block.handlers).rev() {
                if !std::mem::replace(&mut queued[successor], true) {
                    pending.push((successor, left.clone()));
                }
            }
        }
        Ok(bodies)
    }

    fn block(&mut self, block: &Block, shape: &Shape) -> Result<Shape, Defect> {
        if block.catches.is_empty() {
            self.stack.enter_block(shape);
        } else {
            self.stack.enter_block(&Shape::new());
            self.stack.line = self.lines.at(self.addresses[block.instructions.start]);
            let caught = self.stack.push_result(Origin::Other, 1)?;
            self.stack.emit(
                caught,
                Operation::Catch(block.catches.join(" or ").into()),
                Vec::new(),
            );
        }
        for at in block.instructions.clone() {
            self.stack.line = self.lines.at(self.addresses[at]);
            if let Some((jump, operands)) = self.instruction(at)? {
                let left = self.stack.hand_over()?;
                self.stack.emit(None, jump, operands);
                return Ok(left);
            }
        }
        let left = self.stack.hand_over()?;
        // An edge needs a statement to enter, and one to leave if an exception follows a write.
        let ends_silently =
            matches!(self.instructions[block.instructions.end - 1], Instruction::Shuffle(..));
        if self.stack.block().is_empty() || ends_silently && !block.handlers.is_empty() {
            self.stack.emit(None, Operation::Nop, Vec::new());
        }
        Ok(left)
    }

    /// Lowers one instruction. A jump is handed back, as it must be its block's last statement.
    fn instruction(&mut self, at: usize) -> Result<Option<(Operation, Vec<Operand>)>, Defect> {
        let (stack, address) = (&mut *self.stack, self.addresses[at]);
        match self.instructions[at] {
            Instruction::Null => stack.push(Operand::Constant("null".into()), Origin::Null, 1)?,
            Instruction::Constant(ref mut text, words) => {
                stack.push(Operand::Constant(take(text)), Origin::Other, words)?;
            }
            Instruction::Load(0, words) if self.this_is_constant => {
                stack.push(Operand::Constant("this".into()), Origin::Other, words)?;
            }
            Instruction::Load(slot, words) => {
                let local = self.variables.local(slot, address);
                stack.push(Operand::Variable(local), Origin::Local(slot), words)?;
            }
            Instruction::Store(slot, words) => {
                let (value, origin) = stack.pop(words)?;
                let following = self.addresses.get(at + 1);
                let declared = following.and_then(|&scope| self.variables.declared(slot, scope));
                let local = declared.unwrap_or_else(|| self.variables.local(slot, address));
                stack.save_loads(slot);
                stack.assign(local, label(declared.is_some(), origin), value);
            }
            Instruction::Increment(slot, step) => {
                let target = Target::Variable(self.variables.local(slot, address), Op::Update);
                stack.save_loads(slot);
                stack.emit(Some(target), Operation::Increment(step), Vec::new());
            }
            Instruction::Get { ref field, has_object } => {
                let variable = self.variables.field(&field.member);
                let mut operands = Vec::with_capacity(1 + usize::from(has_object));
                operands.push(Operand::Variable(variable));
                stack.pop_into(has_object.into(), &mut operands)?;
                let target = stack.push_result(Origin::Field(variable), field.yields)?;
                stack.emit(target, Operation::Get, operands);
            }
            Instruction::Put { ref field, has_object } => {
                let mut operands = Vec::with_capacity(1 + usize::from(has_object));
                let origin = stack.pop_into(field.yields, &mut operands)?;
                stack.pop_into(has_object.into(), &mut operands)?;
                let initialiser = if has_object { "<init>" } else { "<clinit>" };
                let method = &self.head.name;
                let is_first =
                    method.bare_name() == initialiser && method.owner == field.member.owner;
                let target =
                    Target::Variable(self.variables.field(&field.member), label(is_first, origin));
                stack.emit(Some(target), Operation::Put, operands);
            }
            Instruction::Evaluate { ref mut operation, takes, yields, mutates } => {
                let (operands, receiver) = stack.pop(takes)?;
                let is_new = matches!(operation, Operation::Allocate(_));
                let target = stack
                    .push_result(if is_new { Origin::Allocation } else { Origin::Other }, yields)?;
                stack.emit(target, take(operation), operands).modifies = match receiver {
                    Origin::Field(field) if mutates => Some(field),
                    _ => None,
                };
            }
            Instruction::Shuffle(takes, order) => stack.shuffle(takes, order)?,
            Instruction::Jump { ref mut operation, takes, .. } => {
                return Ok(Some((take(operation), stack.pop(takes)?.0)));
            }
            Instruction::EnterSubroutine(_) => {
                stack.push(Operand::Constant("return address".into()), Origin::Other, 1)?;
                return Ok(Some((Operation::Jump("enter subroutine".into()), Vec::new())));
            }
            Instruction::LeaveSubroutine(_) => {
                return Ok(Some((Operation::Jump("leave subroutine".into()), Vec::new())));
            }
        }
        Ok(None)
    }
}

fn label(is_first_value: bool, origin: Origin) -> Op {
    match origin {
        _ if is_first_value => Op::Create,
        Origin::Null => Op::Delete,
        Origin::Allocation => Op::Create,
        _ => Op::Update,
    }
}
