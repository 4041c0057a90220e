//! A tree's nodes, in one vector. Nothing that walks, drops or saves them recurses.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

use super::leaf::Leaf;
use super::monitor::Monitor;
use crate::Example;

pub(super) const ROOT: usize = 0;
/// How many rows are routed together.
pub(super) const ROUTED: usize = 64;

/// How a split sends a known value to a branch.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum Rule {
    /// Branch 0 up to this value, and branch 1 above it.
    Threshold(f64),
    /// Branch 0 for this category, and branch 1 for the others.
    Category(u16),
    /// A branch for each of this many categories, and a last one for all later categories.
    EachCategory(u16),
}

impl Rule {
    pub(super) fn branches(self) -> usize {
        if let Self::EachCategory(known) = self { usize::from(known) + 1 } else { 2 }
    }

    #[inline]
    pub(super) fn branch(self, value: f64) -> usize {
        match self {
            Self::Threshold(threshold) => usize::from(value > threshold),
            Self::Category(category) => usize::from(value as u16 != category),
            Self::EachCategory(known) => usize::from(known.min(value as u16)),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Split {
    pub(super) feature: usize,
    pub(super) rule: Rule,
    /// The branch for a missing value.
    pub(super) heaviest: usize,
    pub(super) first_child: usize,
    pub(super) monitor: Option<Box<Monitor>>,
}

impl Split {
    pub(super) fn children(&self) -> Range<usize> {
        self.first_child..self.first_child.saturating_add(self.rule.branches())
    }

    #[inline]
    pub(super) fn branch(&self, row: &[f64]) -> usize {
        let value = row[self.feature];
        if value.is_nan() { self.heaviest } else { self.rule.branch(value) }
    }

    #[inline]
    pub(super) fn child(&self, row: &[f64]) -> usize {
        self.first_child + self.branch(row)
    }

    /// The root of its rival, if that is the one to predict.
    #[inline]
    pub(super) fn leading_rival(&self) -> Option<usize> {
        let rival = self.monitor.as_ref()?.rival.as_ref()?;
        (rival.lead > 0.0).then_some(rival.root)
    }

    /// The root of the subtree that may replace this one.
    pub(super) fn rival(&self) -> Option<usize> {
        Some(self.monitor.as_ref()?.rival.as_ref()?.root)
    }
}

/// A plain tag is quicker to test than one that hides in a split's rule.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[repr(u8)]
pub(super) enum Node {
    Split(Split),
    Leaf(Box<Leaf>),
}

impl Node {
    /// Includes a second place in the vector of nodes, which grows by doubling.
    pub(super) fn bytes(&self) -> usize {
        2 * size_of::<Self>()
            + match self {
                Self::Split(split) => split.monitor.as_deref().map_or(0, Monitor::bytes),
                Self::Leaf(leaf) => leaf.bytes(),
            }
    }
}

/// Siblings stand together, and they and a rival stand after their parent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Nodes(pub(super) Vec<Node>);

/// A node, as a walk from the root meets it.
#[derive(Debug)]
pub(super) struct Visit<'a> {
    pub(super) index: usize,
    pub(super) node: &'a Node,
    pub(super) depth: usize,
    /// The parent's index, its split, and the branch that leads here.
    pub(super) from: Option<(usize, &'a Split, usize)>,
}

impl Nodes {
    /// Follows a row down from a node. `next` picks the node that comes after a split.
    #[inline]
    pub(super) fn descend(
        &self,
        mut index: usize,
        mut next: impl FnMut(&Split) -> usize,
    ) -> (usize, &Leaf) {
        loop {
            match &self[index] {
                Node::Split(split) => index = next(split),
                Node::Leaf(leaf) => return (index, leaf),
            }
        }
    }

    /// Finds the leaves of up to [`ROUTED`] examples, a level at a time. Their steps overlap in the
    /// processor and take no unpredictable jumps, which makes this faster than `descend`.
    #[inline]
    pub(super) fn route(&self, examples: &[Example<'_>], leaves: &mut [usize; ROUTED]) {
        leaves.fill(ROOT);
        let mut walking: [u8; ROUTED] = std::array::from_fn(|place| place as u8);
        let mut remaining = examples.len();
        while remaining > 0 {
            for slot in 0..std::mem::take(&mut remaining) {
                let place = usize::from(walking[slot]);
                if let Node::Split(split) = &self[leaves[place]] {
                    leaves[place] = split.child(examples[place].row);
                    walking[remaining] = walking[slot];
                    remaining += usize::from(matches!(self[leaves[place]], Node::Split(_)));
                }
            }
        }
    }

    /// Visits all nodes but rivals, each before its children.
    pub(super) fn walk(&self) -> impl Iterator<Item = Visit<'_>> {
        let mut pending = vec![Visit { index: ROOT, node: &self[ROOT], depth: 0, from: None }];
        std::iter::from_fn(move || {
            let visit = pending.pop()?;
            if let Node::Split(split) = visit.node {
                pending.extend(split.children().enumerate().rev().map(|(branch, index)| Visit {
                    index,
                    node: &self[index],
                    depth: visit.depth + 1,
                    from: Some((visit.index, split, branch)),
                }));
            }
            Some(visit)
        })
    }

    /// Drops the nodes that the root no longer leads to, and renumbers the others.
    pub(super) fn compact(&mut self) {
        let mut old: Vec<_> = std::mem::take(&mut self.0).into_iter().map(Some).collect();
        let mut order = vec![ROOT];
        while let Some(mut node) = order.get(self.0.len()).and_then(|&index| old[index].take()) {
            if let Node::Split(split) = &mut node {
                let children = split.children();
                split.first_child = order.len();
                order.extend(children);
                if let Some(rival) = split.monitor.as_mut().and_then(|m| m.rival.as_mut()) {
                    let index = std::mem::replace(&mut rival.root, order.len());
                    order.push(index);
                }
            }
            self.0.push(node);
        }
        self.0.shrink_to_fit();
    }
}

impl Index<usize> for Nodes {
    type Output = Node;

    fn index(&self, index: usize) -> &Node {
        &self.0[index]
    }
}

impl IndexMut<usize> for Nodes {
    fn index_mut(&mut self, index: usize) -> &mut Node {
        &mut self.0[index]
    }
}
