//! Cutting a method's instructions into basic blocks.

use std::ops::Range;

use indexmap::IndexSet;
use noak::reader::attributes::Code;
use smallvec::smallvec;

use super::Defect;
use super::instruction::Instruction;
use super::pool::Pool;
use crate::code::{Edges, Few};

/// Each instruction can have an edge to each handler, so their product is bounded.
const MAX_EXCEPTION_EDGES: usize = 20_000_000;

/// Instructions that run in a row, all under the same handlers.
#[derive(Default)]
pub(super) struct Block {
    pub(super) instructions: Range<usize>,
    /// Numbers of blocks. Falling off the end of the code gives one past the last.
    pub(super) next: Edges,
    pub(super) handlers: Edges,
    /// The exception types, if the block is a handler.
    pub(super) catches: Vec<String>,
}

/// `addresses` has each instruction's byte offset.
pub(super) fn split<'a>(
    instructions: &[Instruction],
    addresses: &[u32],
    code: &Code<'a>,
    pool: &mut Pool<'_, 'a>,
) -> Result<Vec<Block>, Defect> {
    if code.exception_handlers().count() * instructions.len() > MAX_EXCEPTION_EDGES {
        return Err(Defect("it has too many exception handlers; split the method".into()));
    }
    let listing = Listing { instructions, addresses };
    let mut guards = Vec::new();
    for entry in code.exception_handlers() {
        let [start, end] = [entry.start(), entry.end()]
            .map(|limit| addresses.partition_point(|&address| address < limit.as_u32()));
        let caught = entry.catch_type().map(|class| pool.class(class)).transpose()?;
        let caught = caught.as_deref().unwrap_or("anything").to_owned();
        guards.push((start..end, listing.at(entry.handler().as_u32())?, caught));
    }

    let mut starts: Few<_> = smallvec![0, instructions.len()];
    starts.extend(guards.iter().flat_map(|(range, handler, _)| [range.start, range.end, *handler]));
    for at in 0..instructions.len() {
        if let Some(targets) = listing.jumps(at)? {
            starts.push(at + 1);
            starts.extend(targets);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let block_at = |instruction: usize| starts.partition_point(|&start| start < instruction);

    let mut blocks = Vec::with_capacity(starts.len());
    for &[start, end] in starts.array_windows() {
        let next = listing.jumps(end - 1)?.unwrap_or_else(|| smallvec![end]);
        let next = next.into_iter().map(block_at).collect();
        blocks.push(Block { instructions: start..end, next, ..Block::default() });
    }
    for (range, handler, caught) in guards {
        let handler = block_at(handler);
        let guarded = blocks.get_mut(block_at(range.start)..block_at(range.end));
        guarded.into_iter().flatten().for_each(|block| block.handlers.push(handler));
        if !blocks[handler].catches.contains(&caught) {
            blocks[handler].catches.push(caught);
        }
    }
    for block in &mut blocks {
        drop_repeats(&mut block.next);
        drop_repeats(&mut block.handlers);
    }
    Ok(blocks)
}

fn drop_repeats(blocks: &mut Edges) {
    match blocks[..] {
        [] | [_] | [_, _] => blocks.dedup(),
        _ => *blocks = blocks.drain(..).collect::<IndexSet<_>>().into_iter().collect(),
    }
}

struct Listing<'l> {
    instructions: &'l [Instruction],
    addresses: &'l [u32],
}

impl Listing<'_> {
    fn at(&self, address: u32) -> Result<usize, Defect> {
        let missed = |_| Defect::damaged(format!("no instruction starts at byte {address}"));
        self.addresses.binary_search(&address).map_err(missed)
    }

    fn target(&self, from: usize, offset: i32) -> Result<usize, Defect> {
        self.at(self.addresses[from].wrapping_add_signed(offset))
    }

    /// The instructions that may follow one that ends a block.
    fn jumps(&self, at: usize) -> Result<Option<Edges>, Defect> {
        let targets = match self.instructions[at] {
            Instruction::Jump { ref offsets, falls_through, .. } => {
                let targets = offsets.iter().map(|&offset| self.target(at, offset));
                falls_through.then_some(Ok(at + 1)).into_iter().chain(targets).collect()
            }
            Instruction::EnterSubroutine(offset) => self.target(at, offset).map(|to| smallvec![to]),
            Instruction::LeaveSubroutine(slot) => Ok(self.return_points(at, slot)),
            _ => return Ok(None),
        };
        targets.map(Some)
    }

    /// What follows each call of a subroutine. It starts where its return address was last stored.
    fn return_points(&self, leave: usize, slot: u16) -> Edges {
        let stores_address =
            |at: usize| matches!(self.instructions[at], Instruction::Store(to, _) if to == slot);
        let calls = self.instructions.iter().enumerate().filter_map(|(at, call)| match *call {
            Instruction::EnterSubroutine(offset) => Some((at, self.target(at, offset).ok()?)),
            _ => None,
        });
        let calls: Vec<_> = calls.filter(|&(_, start)| stores_address(start)).collect();
        let own = calls.iter().map(|&(_, start)| start).filter(|&start| start <= leave).max();
        let own_calls = calls.iter().filter(|&&(_, start)| own.is_none_or(|own| own == start));
        own_calls.map(|&(at, _)| at + 1).collect()
    }
}
