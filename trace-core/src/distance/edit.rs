//! Levenshtein's distance to 32 sequences at once.
//!
//! This is Myers' bit-parallel algorithm (1999) in Hyyrö's form for several words (2003). Each
//! sequence has one 16-bit lane of a vector, and the vector instructions are chosen at run time.

use std::borrow::Cow;

use fearless_simd::{Level, Simd, dispatch, prelude::*, u16x32};
use foldhash::HashMap;

use super::{Comparer, collapse};
use crate::Activity;

const LANES: usize = 32;
const WORD_BITS: usize = 16;
/// Edit distances compare this many steps at the start of each sequence.
pub const MAX_STEPS: usize = 10_000;
/// Activities below this are looked up in a list, and others by hashing.
const LISTED: usize = 1024;

/// Beyond this many words, a row for every activity could take gigabytes.
const LONG: usize = 16;

type Word = [u16; LANES];

pub(super) struct Patterns {
    blocks: Vec<Block>,
    collapsed: bool,
    level: Level,
}

/// Up to 32 sequences.
struct Block {
    words: usize,
    lengths: [u16; LANES],
    /// Rows of `words` words. The first row is empty, the second has a bit for every step, and the
    /// others have a bit for each step that is one activity.
    rows: Vec<Word>,
    listed_rows: Vec<u32>,
    other_rows: HashMap<Activity, u32>,
    /// In long sequences, the places and lanes of activities that are too rare to be worth a row.
    rare: HashMap<Activity, Vec<(usize, usize)>>,
}

impl Patterns {
    pub(super) fn new(many: &[&[Activity]], collapsed: bool) -> Self {
        let highest = many.iter().filter_map(|steps| steps.iter().max()).max();
        let listed = highest.map_or(0, |&highest| LISTED.min(highest as usize + 1));
        let block = |chunk: &[&[Activity]]| {
            Block::new(
                &chunk.iter().map(|steps| compared(steps, collapsed)).collect::<Vec<_>>(),
                listed,
            )
        };
        Self { blocks: many.chunks(LANES).map(block).collect(), collapsed, level: Level::new() }
    }
}

fn compared(steps: &[Activity], collapsed: bool) -> Cow<'_, [Activity]> {
    let steps = &steps[..steps.len().min(MAX_STEPS)];
    if collapsed { collapse(steps).into() } else { steps.into() }
}

impl Comparer for Patterns {
    fn compare(&self, one: &[Activity], first: usize, out: &mut [f32]) {
        let one = compared(one, self.collapsed);
        dispatch!(self.level, simd => compare(simd, &self.blocks, &one, first, out));
    }
}

#[inline(always)]
fn compare<S: Simd>(
    simd: S,
    blocks: &[Block],
    one: &[Activity],
    first: usize,
    mut out: &mut [f32],
) {
    let (mut skipped, mut long_state, mut spare_row) = (first % LANES, Vec::new(), Vec::new());
    let start = (u16x32::splat(simd, !0), u16x32::splat(simd, 0));
    for block in blocks.iter().skip(first / LANES) {
        let Some(filled) =
            out.split_off_mut(..out.len().min(LANES - skipped)).filter(|part| !part.is_empty())
        else {
            break;
        };

        // With a known number of words the state stays in registers.
        let edits = match block.words {
            1 => block.edits(simd, one, &mut [start; 1], &mut []),
            2 => block.edits(simd, one, &mut [start; 2], &mut []),
            3 => block.edits(simd, one, &mut [start; 3], &mut []),
            words => {
                long_state.clear();
                long_state.resize(words, start);
                spare_row.resize(if words > LONG { words } else { 0 }, [0; LANES]);
                block.edits(simd, one, &mut long_state, &mut spare_row)
            }
        };
        let mut distances = [0.0; LANES];
        for lane in 0..LANES {
            distances[lane] = f32::from(edits[lane])
                / f32::from(block.lengths[lane].max(one.len() as u16).max(1));
        }
        filled.copy_from_slice(&distances[skipped..][..filled.len()]);
        skipped = 0;
    }
}

fn flip(row: &mut [Word], (place, lane): (usize, usize)) {
    row[place / WORD_BITS][lane] ^= 1 << (place % WORD_BITS);
}

impl Block {
    fn new(sequences: &[Cow<'_, [Activity]>], listed: usize) -> Self {
        let words =
            sequences.iter().map(|steps| steps.len().div_ceil(WORD_BITS)).max().unwrap_or(0).max(1);
        let mut block = Self {
            words,
            lengths: [0; LANES],
            rows: vec![[0; LANES]; 2 * words],
            listed_rows: vec![0; listed],
            other_rows: HashMap::default(),
            rare: HashMap::default(),
        };
        let mut uses = HashMap::<Activity, usize>::default();
        if words > LONG {
            sequences
                .iter()
                .flat_map(|steps| &**steps)
                .for_each(|&step| *uses.entry(step).or_default() += 1);
        }
        for (lane, steps) in sequences.iter().enumerate() {
            block.lengths[lane] = steps.len() as u16;
            for (place, &activity) in steps.iter().enumerate() {
                flip(&mut block.rows[words..], (place, lane));
                if uses.get(&activity).is_some_and(|&uses| uses < words) {
                    block.rare.entry(activity).or_default().push((place, lane));
                    continue;
                }
                let row = match block.listed_rows.get_mut(activity as usize) {
                    Some(row) => row,
                    None => block.other_rows.entry(activity).or_default(),
                };
                if *row == 0 {
                    *row = block.rows.len() as u32;
                    block.rows.resize(block.rows.len() + words, [0; LANES]);
                }
                flip(&mut block.rows[*row as usize..], (place, lane));
            }
        }
        block
    }

    /// `state` has, for each word, where the last column of the table rises and where it falls.
    /// `spare_row` is all zero for a long block, and else empty.
    #[inline(always)]
    fn edits<S: Simd>(
        &self,
        simd: S,
        one: &[Activity],
        state: &mut [(u16x32<S>, u16x32<S>)],
        spare_row: &mut [Word],
    ) -> Word {
        for activity in one {
            let row = match self.listed_rows.get(*activity as usize) {
                Some(row) => *row,
                None => self.other_rows.get(activity).copied().unwrap_or(0),
            };
            let (mut rise_in, mut fall_in) = (u16x32::splat(simd, 1), u16x32::splat(simd, 0));
            let rare = if spare_row.is_empty() || row > 0 { None } else { self.rare.get(activity) };
            rare.into_iter().flatten().for_each(|&step| flip(spare_row, step));
            let matches = &rare.map_or(&self.rows[row as usize..], |_| spare_row)[..state.len()];
            for ((rises, falls), matches) in state.iter_mut().zip(matches) {
                let equal = u16x32::from_slice(simd, matches) | fall_in;
                let diagonal = (((equal & *rises) + *rises) ^ *rises) | equal | *falls;
                let (rise, fall) = (*falls | !(diagonal | *rises), diagonal & *rises);
                let (shifted_rise, shifted_fall) =
                    ((rise + rise) | rise_in, (fall + fall) | fall_in);
                (rise_in, fall_in) = (rise >> 15, fall >> 15);
                (*rises, *falls) =
                    (shifted_fall | !(diagonal | shifted_rise), shifted_rise & diagonal);
            }
            rare.into_iter().flatten().for_each(|&step| flip(spare_row, step));
        }
        let mut edits = u16x32::splat(simd, one.len() as u16);
        for (&(rises, falls), steps) in state.iter().zip(&self.rows[self.words..]) {
            let steps = u16x32::from_slice(simd, steps);
            edits = edits + (rises & steps).count_ones() - (falls & steps).count_ones();
        }
        edits.into()
    }
}
