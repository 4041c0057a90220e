//! From a method's bytecode to three-address statements.

use noak::reader::attributes::Code;

use super::Defect;
use super::blocks::{self, Block};
use super::instruction::{self, Instruction};
use super::lines::Lines;
use super::pool::Pool;
use super::stack::{Origin, Shape, Stack};
use super::variables::Variables;
use crate::Op;
use crate::code::{Member, Method, Operand, Operation, Statement, Target};

/// The format's own limit.
const MAX_CODE_BYTES: u32 = 65_535;

/// What a method's declaration says.
pub(super) struct Head {
    pub(super) name: Member,
    pub(super) parameter_words: Vec<usize>,
    pub(super) has_this: bool,
}

/// Code that nothing reaches is left out.
pub(super) fn method<'a>(
    head: Head,
    code: &Code<'a>,
    bytes: &[u8],
    pool: &mut Pool<'_, 'a>,
) -> Result<Method, Defect> {
    let (mut instructions, mut addresses) = (Vec::new(), Vec::new());
    for raw in code.raw_instructions() {
        let (address, raw) = raw?;
        if address.as_u32() > MAX_CODE_BYTES {
            return Err(Defect::damaged("the code is longer than a JVM allows"));
        }
        addresses.push(address.as_u32());
        instructions.push(instruction::decode(raw, address.as_u32(), bytes, pool)?);
    }
    let blocks = blocks::split(&instructions, &addresses, code, pool)?;
    // Scala's tail calls overwrite `this`, which makes it a local like any other.
    let this_is_constant = head.has_this
        && !instructions.iter().any(|other| matches!(other, Instruction::Store(0, _)));
    let mut lowering = Lowering {
        head: &head,
        instructions: &instructions,
        addresses: &addresses,
        lines: Lines::new(code, pool)?,
        this_is_constant,
        variables: Variables::new(code, pool)?,
        stack: Stack::new(code.max_stack()),
    };
    let parameters = lowering.parameters();
    let bodies = lowering.reachable_blocks(&blocks)?;
    let mut statements = link(parameters, bodies, &blocks);
    let variables = lowering.variables.finish(&mut statements)?;
    Ok(Method::new(head.name, variables, statements)?)
}

/// Lays the blocks out in the order of the code, and draws the edges between statements.
fn link(
    parameters: Vec<Statement>,
    bodies: Vec<Vec<Statement>>,
    blocks: &[Block],
) -> Vec<Statement> {
    let mut starts = vec![parameters.len()];
    for body in &bodies {
        starts.push(starts[starts.len() - 1] + body.len());
    }
    let entries = |blocks: &[usize]| blocks.iter().map(|&block| starts[block]).collect();
    let mut statements = Vec::with_capacity(starts[bodies.len()]);
    for parameter in parameters {
        statements.push(Statement { next: vec![statements.len() + 1], ..parameter });
    }
    for ((body, block), &end) in bodies.into_iter().zip(blocks).zip(&starts[1..]) {
        for mut statement in body {
            let following = statements.len() + 1;
            statement.next = if following == end { entries(&block.next) } else { vec![following] };
            statement.handlers = entries(&block.handlers);
            statements.push(statement);
        }
    }
    statements
}

struct Lowering<'m> {
    head: &'m Head,
    instructions: &'m [Instruction],
    addresses: &'m [u32],
    lines: Lines,
    this_is_constant: bool,
    variables: Variables<'m>,
    stack: Stack,
}

impl Lowering<'_> {
    fn parameters(&mut self) -> Vec<Statement> {
        self.stack.line = self.lines.at(0);
        let mut slot = u16::from(self.this_is_constant);
        let this = (self.head.has_this && !self.this_is_constant).then_some(&1);
        for &words in this.into_iter().chain(&self.head.parameter_words) {
            let target = Target::Variable(self.variables.local(slot, 0), Op::Create);
            self.stack.emit(Some(target), Operation::Parameter, Vec::new());
            slot = slot.saturating_add(words as u16);
        }
        std::mem::take(&mut self.stack.statements)
    }

    /// Each block's statements. A block is lowered once another has shown what its stack holds.
    fn reachable_blocks(&mut self, blocks: &[Block]) -> Result<Vec<Vec<Statement>>, Defect> {
        let mut bodies = vec![Vec::new(); blocks.len()];
        let mut pending = vec![(0, Shape::new())];
        let mut queued: Vec<_> = (0..=blocks.len()).map(|number| number == 0).collect();
        while let Some((number, shape)) = pending.pop() {
            let block = blocks.get(number).ok_or_else(|| Defect::damaged("the code has no end"))?;
            let left = self.block(block, &shape)?;
            bodies[number] = std::mem::take(&mut self.stack.statements);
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
        if self.stack.statements.is_empty() || ends_silently && !block.handlers.is_empty() {
            self.stack.emit(None, Operation::Nop, Vec::new());
        }
        Ok(left)
    }

    /// Lowers one instruction. A jump is handed back, as it must be its block's last statement.
    fn instruction(&mut self, at: usize) -> Result<Option<(Operation, Vec<Operand>)>, Defect> {
        let (stack, address) = (&mut self.stack, self.addresses[at]);
        match self.instructions[at] {
            Instruction::Null => stack.push(Operand::Constant("null".into()), Origin::Null, 1)?,
            Instruction::Constant(ref text, words) => {
                stack.push(Operand::Constant(text.clone()), Origin::Other, words)?;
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
                let (object, _) = stack.pop(has_object.into())?;
                let operands = [vec![Operand::Variable(variable)], object].concat();
                let target = stack.push_result(Origin::Field(variable), field.yields)?;
                stack.emit(target, Operation::Get, operands);
            }
            Instruction::Put { ref field, has_object } => {
                let (value, origin) = stack.pop(field.yields)?;
                let operands = [value, stack.pop(has_object.into())?.0].concat();
                let initialiser = if has_object { "<init>" } else { "<clinit>" };
                let method = &self.head.name;
                let is_first =
                    method.bare_name() == initialiser && method.owner == field.member.owner;
                let target =
                    Target::Variable(self.variables.field(&field.member), label(is_first, origin));
                stack.emit(Some(target), Operation::Put, operands);
            }
            Instruction::Evaluate { ref operation, takes, yields, mutates } => {
                let (operands, receiver) = stack.pop(takes)?;
                let is_new = matches!(operation, Operation::Allocate(_));
                let target = stack
                    .push_result(if is_new { Origin::Allocation } else { Origin::Other }, yields)?;
                stack.emit(target, operation.clone(), operands).modifies = match receiver {
                    Origin::Field(field) if mutates => Some(field),
                    _ => None,
                };
            }
            Instruction::Shuffle(takes, order) => stack.shuffle(takes, order)?,
            Instruction::Jump { ref operation, takes, .. } => {
                return Ok(Some((operation.clone(), stack.pop(takes)?.0)));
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
