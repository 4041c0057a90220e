//! The source line of each instruction.

use noak::reader::attributes::Code;

use super::Defect;
use super::pool::Pool;
use crate::code::Few;

/// The address at which each line starts, and the line, in the order of the addresses.
pub(super) struct Lines(Few<(u16, u16)>);

impl Lines {
    /// Reads the tables' bytes itself, because the parser takes their addresses for 32 bits wide.
    pub(super) fn new<'a>(code: &Code<'a>, pool: &Pool<'_, 'a>) -> Result<Self, Defect> {
        let mut lines = Few::new();
        for attribute in code.attributes() {
            let attribute = attribute?;
            if pool.text(attribute.name())? == "LineNumberTable"
                && let [_count, numbers @ ..] = attribute.content().as_chunks().0
            {
                let entries = numbers.as_chunks::<2>().0.iter();
                lines
                    .extend(entries.map(|entry| <(u16, u16)>::from(entry.map(u16::from_be_bytes))));
            }
        }
        lines.sort_by_key(|&(address, _)| address);
        Ok(Self(lines))
    }

    pub(super) fn at(&self, address: u32) -> Option<u32> {
        let passed = self.0.partition_point(|&(start, _)| u32::from(start) <= address);
        self.0[..passed].last().map(|&(_, line)| line.into())
    }
}
