//! Searches texts of a few bytes, where a call to `memchr` would cost more than the work.

use fearless_simd::{Level, dispatch, prelude::*, u8x16};

const BLOCK: usize = 16;

/// The first of the `marks` from `from` on.
#[inline(always)]
pub fn find<const N: usize>(marks: [u8; N], bytes: &[u8], from: usize) -> Option<usize> {
    let mut at = from;
    while let Some(block) = bytes.get(at..)?.first_chunk() {
        match places(marks, block) {
            0 => at += BLOCK,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    let Some(last_block) = bytes.last_chunk() else {
        return Some(at + bytes[at..].iter().position(|byte| marks.contains(byte))?);
    };
    let found = places(marks, last_block) >> (at + BLOCK - bytes.len());
    (found != 0).then(|| at + found.trailing_zeros() as usize)
}

/// A bit for each byte that is one of the marks. Only the baseline's instructions can be inlined.
#[inline]
fn places<const N: usize>(marks: [u8; N], block: &[u8; BLOCK]) -> u64 {
    dispatch!(Level::baseline(), simd => {
        let block = u8x16::from_slice(simd, block);
        marks.iter().fold(0, |found, &mark| found | block.simd_eq(u8x16::splat(simd, mark)).to_bitmask())
    })
}
