//! Compact adjacency, shared by component graphs and task graphs. Nothing here recurses.

use std::collections::VecDeque;

use foldhash::HashMap;

/// Nodes are numbered from 0. An edge says that a user needs another node, and carries an `E`.
#[derive(Debug, Clone)]
pub(crate) struct Digraph<E = ()> {
    needs: Rows<E>,
    users: Rows<E>,
}

/// Which way edges are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// From what is needed to its users.
    Forward,
    /// From users to what they need.
    Backward,
}

impl Direction {
    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
        }
    }
}

impl<E: Copy + Default> Digraph<E> {
    /// Takes edges as `(user, needed, payload)`.
    pub(crate) fn new(nodes: usize, edges: &[(u32, u32, E)]) -> Self {
        Self {
            needs: Rows::new(nodes, edges.iter().copied()),
            users: Rows::new(nodes, edges.iter().map(|&(user, needed, e)| (needed, user, e))),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.needs.starts.len() - 1
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.needs.cells.len()
    }

    pub(crate) fn needs(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, E)> {
        self.needs.row(node)
    }

    pub(crate) fn users(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, E)> {
        self.users.row(node)
    }

    /// The nodes that directly follow `node` in a direction.
    pub(crate) fn after(
        &self,
        node: usize,
        direction: Direction,
    ) -> impl ExactSizeIterator<Item = usize> {
        let rows = if direction == Direction::Forward { &self.users } else { &self.needs };
        rows.row(node).map(|(other, _)| other)
    }

    /// The nodes that directly precede `node` in a direction.
    pub(crate) fn before(
        &self,
        node: usize,
        direction: Direction,
    ) -> impl ExactSizeIterator<Item = usize> {
        self.after(node, direction.reversed())
    }

    /// Each node is one level above the highest that it needs. `None` if there is a cycle.
    pub(crate) fn levels(&self) -> Option<Vec<Vec<usize>>> {
        let mut waiting: Vec<u32> = (0..self.len()).map(|n| self.needs(n).len() as u32).collect();
        let mut level: Vec<usize> = (0..self.len()).filter(|&n| waiting[n] == 0).collect();
        let mut levels = Vec::new();
        while !level.is_empty() {
            let mut next = Vec::new();
            for &node in &level {
                for (user, _) in self.users(node) {
                    waiting[user] -= 1;
                    if waiting[user] == 0 {
                        next.push(user);
                    }
                }
            }
            next.sort_unstable();
            levels.push(std::mem::replace(&mut level, next));
        }
        waiting.iter().all(|&count| count == 0).then_some(levels)
    }

    /// The strongly connected groups, each sorted, and after every group that it needs.
    pub(crate) fn groups(&self) -> Vec<Vec<usize>> {
        if let Some(levels) = self.levels() {
            return levels.into_iter().flatten().map(|node| vec![node]).collect();
        }
        let mut graph = petgraph::Graph::<(), ()>::with_capacity(self.len(), self.edge_count());
        let nodes: Vec<_> = (0..self.len()).map(|_| graph.add_node(())).collect();
        for (user, &node) in nodes.iter().enumerate() {
            graph.extend_with_edges(self.needs(user).map(|(needed, _)| (node, nodes[needed])));
        }
        // Tarjan's method is faster, but petgraph's version of it recurses.
        let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
        groups.map(|group| sorted(group.into_iter().map(|node| node.index()))).collect()
    }

    /// The shortest cycle through a group's first node, which stands at both ends.
    pub(crate) fn cycle(&self, group: &[usize]) -> Option<Vec<usize>> {
        let first = *group.first()?;
        let mut leads_to: HashMap<usize, usize> = HashMap::default();
        let mut queue = VecDeque::from([first]);
        while !leads_to.contains_key(&first) {
            let node = queue.pop_front()?;
            for (user, _) in self.users(node) {
                if group.binary_search(&user).is_ok() && !leads_to.contains_key(&user) {
                    leads_to.insert(user, node);
                    queue.push_back(user);
                }
            }
        }
        let mut chain = vec![first, leads_to[&first]];
        while let Some(&last) = chain.last().filter(|&&last| last != first) {
            chain.push(leads_to[&last]);
        }
        Some(chain)
    }
}

/// The items in order, each once.
pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// Compressed sparse rows.
#[derive(Debug, Clone)]
struct Rows<E> {
    starts: Vec<u32>,
    cells: Vec<(u32, E)>,
}

impl<E: Copy + Default> Rows<E> {
    fn new(rows: usize, cells: impl Iterator<Item = (u32, u32, E)> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        cells.clone().for_each(|(row, ..)| starts[row as usize + 1] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let mut next = starts.clone();
        let mut placed = vec![Default::default(); starts[rows] as usize];
        for (row, column, payload) in cells {
            placed[next[row as usize] as usize] = (column, payload);
            next[row as usize] += 1;
        }
        Self { starts, cells: placed }
    }

    fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, E)> {
        let cells = &self.cells[self.starts[row] as usize..self.starts[row + 1] as usize];
        cells.iter().map(|&(column, payload)| (column as usize, payload))
    }
}
