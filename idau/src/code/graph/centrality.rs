//! How central each node is.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use petgraph::{Directed, EdgeType, Undirected};
use rustworkx_core::centrality::{
    betweenness_centrality, closeness_centrality, eigenvector_centrality,
};
use serde::{Deserialize, Serialize};

use super::{Graph, GraphError};

/// rustworkx's parallel sums depend on the order in which threads finish.
const NEVER_PARALLEL: usize = usize::MAX;
const EIGENVECTOR_ROUNDS: usize = 100_000;
const EIGENVECTOR_TOLERANCE: f64 = 1e-7;
const DAMPING: f64 = 0.85;
/// Each round shrinks the error by [`DAMPING`], so these leave less than 1e-10.
const PAGERANK_ROUNDS: usize = 150;

/// A measure of a node's importance. It parses from its name, or from `bonacich=0.5`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Centrality {
    /// The number of edges that enter or leave it.
    Degree,
    /// The reciprocal of its mean distance from the nodes that reach it; 0 if none does.
    Closeness,
    /// The leading eigenvector, of length 1. Directions are ignored, since a graph without loops
    /// would have none.
    Eigenvector,
    /// PageRank with a damping of 0.85. The values sum to 1.
    PageRank,
    /// The number of shortest paths through it, where ties share one.
    #[default]
    Betweenness,
    /// Bonacich power with this exponent b: (I − bA)⁻¹ A 1, scaled so that the squares sum to the
    /// number of nodes.
    Bonacich(f64),
}

impl Centrality {
    /// All six, with the exponent of Takeda's study.
    pub const ALL: [Self; 6] = [
        Self::Degree,
        Self::Closeness,
        Self::Eigenvector,
        Self::PageRank,
        Self::Betweenness,
        Self::Bonacich(0.2),
    ];
}

impl fmt::Display for Centrality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Degree => "degree",
            Self::Closeness => "closeness",
            Self::Eigenvector => "eigenvector",
            Self::PageRank => "pagerank",
            Self::Betweenness => "betweenness",
            Self::Bonacich(_) => "bonacich",
        })
    }
}

/// Text that names no [`Centrality`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a centrality; use degree, closeness, eigenvector, pagerank, betweenness, \
     bonacich or bonacich=EXPONENT"
)]
pub struct UnknownCentrality(pub String);

impl FromStr for Centrality {
    type Err = UnknownCentrality;

    fn from_str(text: &str) -> Result<Self, UnknownCentrality> {
        let name = text.to_ascii_lowercase();
        let found = match name.strip_prefix("bonacich=") {
            Some(exponent) => {
                exponent.parse().ok().filter(|b: &f64| b.is_finite()).map(Self::Bonacich)
            }
            None => Self::ALL.into_iter().find(|centrality| centrality.to_string() == name),
        };
        found.ok_or_else(|| UnknownCentrality(text.into()))
    }
}

impl Graph {
    /// One value for each node.
    pub fn centrality(&self, centrality: Centrality) -> Result<Vec<f64>, GraphError> {
        let directed = || self.petgraph::<Directed>(&self.edges);
        let of_all = |values: Vec<Option<f64>>| Ok(values.into_iter().flatten().collect());
        match centrality {
            _ if self.nodes == 0 => Ok(Vec::new()),
            Centrality::Degree => Ok(self.degrees()),
            Centrality::Closeness => {
                of_all(closeness_centrality(&directed(), false, NEVER_PARALLEL))
            }
            Centrality::Eigenvector => self.eigenvector(),
            Centrality::PageRank => Ok(self.page_rank()),
            Centrality::Betweenness => {
                of_all(betweenness_centrality(&directed(), false, false, NEVER_PARALLEL))
            }
            Centrality::Bonacich(exponent) => self.power(exponent),
        }
    }

    fn degrees(&self) -> Vec<f64> {
        let mut degrees = self.out_degrees();
        self.edges.iter().for_each(|&(_, to)| degrees[to] += 1.0);
        degrees
    }

    fn eigenvector(&self) -> Result<Vec<f64>, GraphError> {
        let Ok(values) = eigenvector_centrality(
            &self.petgraph::<Undirected>(&self.links()),
            |_| Ok::<_, Infallible>(1.0),
            Some(EIGENVECTOR_ROUNDS),
            Some(EIGENVECTOR_TOLERANCE),
        );
        values.ok_or(GraphError::NoConvergence)
    }

    /// petgraph's `page_rank` is quadratic in each round, and makes no random jump along an edge
    /// or from a dead end, so its values are not Brin and Page's.
    fn page_rank(&self) -> Vec<f64> {
        let (nodes, out_degrees) = (self.nodes as f64, self.out_degrees());
        let (mut ranks, mut next) = (vec![1.0 / nodes; self.nodes], vec![0.0; self.nodes]);
        for _ in 0..PAGERANK_ROUNDS {
            let dead_ends = ranks.iter().zip(&out_degrees).filter(|&(_, &degree)| degree == 0.0);
            let stranded: f64 = dead_ends.map(|(rank, _)| rank).sum();
            next.fill((1.0 - DAMPING + DAMPING * stranded) / nodes);
            for &(from, to) in &self.edges {
                next[to] += DAMPING * ranks[from] / out_degrees[from];
            }
            std::mem::swap(&mut ranks, &mut next);
        }
        ranks
    }

    fn petgraph<D: EdgeType>(&self, edges: &[(usize, usize)]) -> petgraph::Graph<(), (), D, usize> {
        let mut graph = petgraph::Graph::with_capacity(self.nodes, edges.len());
        for _ in 0..self.nodes {
            graph.add_node(());
        }
        graph.extend_with_edges(edges);
        graph
    }
}
