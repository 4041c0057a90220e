//! Folds variants into a tree with loops, and then merges equal endings.

use foldhash::HashMap;

use crate::{Activity, Variant};

#[derive(Default)]
pub(super) struct Folded {
    pub(super) nodes: Vec<Activity>,
    /// The nodes that each shown variant passes, and its sessions.
    pub(super) walks: Vec<(Vec<usize>, u64)>,
}

/// Folds as many of the variants as fit in `max_nodes`, preferring the earlier ones.
pub(super) fn fold(variants: &[&Variant], max_nodes: usize) -> Folded {
    let (mut best, mut budget) = (Folded::default(), max_nodes);
    // Merging endings frees nodes, so a larger tree may still fit.
    while best.walks.len() < variants.len() && (1..=max_nodes.saturating_mul(8)).contains(&budget) {
        let folded = Tree::grow(variants, budget).merge_endings();
        if folded.nodes.len() > max_nodes {
            break;
        }
        (best, budget) = (folded, budget.saturating_add(budget / 4 + 1));
    }
    best
}

/// Variants that begin alike share nodes. A step that is already on the way leads back to its node.
#[derive(Default)]
struct Tree {
    /// Each node's parent and activity. A parent comes before its children.
    nodes: Vec<(Option<usize>, Activity)>,
    children: HashMap<(Option<usize>, Activity), usize>,
    walks: Vec<(Vec<usize>, u64)>,
}

impl Tree {
    fn grow(variants: &[&Variant], budget: usize) -> Self {
        let mut tree = Self::default();
        for variant in variants {
            let before = tree.nodes.len();
            match tree.walk(&variant.steps, budget) {
                Some(walk) => tree.walks.push((walk, variant.sessions)),
                None => tree.nodes.drain(before..).for_each(|node| _ = tree.children.remove(&node)),
            }
        }
        tree
    }

    fn walk(&mut self, steps: &[Activity], budget: usize) -> Option<Vec<usize>> {
        let (mut way, mut walk) = (Vec::<usize>::new(), Vec::new());
        for &activity in steps {
            if let Some(depth) = way.iter().position(|&node| self.nodes[node].1 == activity) {
                way.truncate(depth + 1);
            } else {
                let node = (way.last().copied(), activity);
                if !self.children.contains_key(&node) {
                    (self.nodes.len() < budget).then_some(())?;
                    self.children.insert(node, self.nodes.len());
                    self.nodes.push(node);
                }
                way.push(self.children[&node]);
            }
            walk.extend(way.last());
        }
        Some(walk)
    }

    /// Nodes become one if they have the same activity and the same nodes below them.
    fn merge_endings(self) -> Folded {
        let mut below = vec![Vec::new(); self.nodes.len()];
        let (mut merged, mut numbers, mut nodes) =
            (vec![0; self.nodes.len()], HashMap::default(), Vec::new());
        for (node, &(parent, activity)) in self.nodes.iter().enumerate().rev() {
            let mut children = std::mem::take(&mut below[node]);
            children.sort_unstable();
            merged[node] = *numbers.entry((activity, children)).or_insert_with(|| {
                nodes.push(activity);
                nodes.len() - 1
            });
            parent.into_iter().for_each(|parent| below[parent].push(merged[node]));
        }
        let renumber = |(walk, sessions): (Vec<usize>, u64)| {
            (walk.into_iter().map(|node| merged[node]).collect(), sessions)
        };
        Folded { nodes, walks: self.walks.into_iter().map(renumber).collect() }
    }
}
