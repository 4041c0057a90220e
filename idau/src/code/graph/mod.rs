//! Metrics of any directed graph, such as a method's control flow.
//!
//! ```
//! use idau::code::graph::{Centrality, Graph};
//!
//! let diamond = Graph::new(5, [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)])?;
//! assert_eq!(diamond.density(), 0.25);
//! assert_eq!(diamond.centrality(Centrality::Betweenness)?, [0.0, 1.0, 1.0, 3.0, 0.0]);
//! # Ok::<(), idau::code::graph::GraphError>(())
//! ```

mod centrality;
mod communities;
mod power;

pub use centrality::{Centrality, UnknownCentrality};
pub use communities::Communities;

use super::Method;

const MAX_NODES: usize = 5_000;
const MAX_EDGES: usize = 50_000;

/// Why a metric has no value.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// An edge's end is not below the number of nodes.
    #[error("an edge refers to node {0}, which does not exist; nodes are counted from 0")]
    MissingNode(usize),
    /// The metric would take too long.
    #[error("the graph has more than {limit} {what}; measure a part of it")]
    TooLarge {
        /// What there are too many of.
        what: &'static str,
        /// How many there may be.
        limit: usize,
    },
    /// Bonacich's equations have no single solution.
    #[error(
        "Bonacich power is undefined at exponent {exponent}, where this graph's system is \
         singular; try an exponent nearer to 0"
    )]
    Singular {
        /// The exponent that was asked for.
        exponent: f64,
    },
    /// The iteration for eigenvector centrality did not settle.
    #[error("eigenvector centrality does not converge on this graph; try PageRank")]
    NoConvergence,
}

/// A directed graph without self-loops or repeated edges. Its nodes are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Graph {
    nodes: usize,
    /// In ascending order.
    edges: Vec<(usize, usize)>,
}

impl Graph {
    /// Drops self-loops and repeats. It takes up to 5,000 nodes and 50,000 edges. For an undirected
    /// graph, give each edge both ways.
    pub fn new(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, GraphError> {
        at_most(MAX_NODES, "nodes", nodes)?;
        let edges = distinct(edges.into_iter().filter(|(from, to)| from != to));
        at_most(MAX_EDGES, "edges", edges.len())?;
        match edges.iter().map(|&(from, to)| from.max(to)).find(|&node| node >= nodes) {
            Some(node) => Err(GraphError::MissingNode(node)),
            None => Ok(Self { nodes, edges }),
        }
    }

    /// The share of all possible edges that exist.
    pub fn density(&self) -> f64 {
        self.edges.len() as f64 / (self.nodes * self.nodes.saturating_sub(1)).max(1) as f64
    }

    /// The edges without their direction, the lower node first.
    fn links(&self) -> Vec<(usize, usize)> {
        distinct(self.edges.iter().map(|&(from, to)| (from.min(to), from.max(to))))
    }

    fn out_degrees(&self) -> Vec<f64> {
        let mut degrees = vec![0.0; self.nodes];
        self.edges.iter().for_each(|&(from, _)| degrees[from] += 1.0);
        degrees
    }
}

impl Method {
    /// Its control-flow graph, with a node for each statement.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        Graph::new(self.statements().len(), self.edges())
    }
}

fn distinct(edges: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn at_most(limit: usize, what: &'static str, count: usize) -> Result<(), GraphError> {
    if count > limit { Err(GraphError::TooLarge { what, limit }) } else { Ok(()) }
}
