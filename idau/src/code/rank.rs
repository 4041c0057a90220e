//! Which of a method's cases to look at first.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::graph::{Centrality, Communities, GraphError};
use super::{Method, Pair};

/// A case with its place in the method's graph.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ranked {
    /// The case.
    #[serde(flatten)]
    pub case: Pair,
    /// The mean centrality of its two statements.
    pub weight: f64,
    /// The link community that holds most edges of its second statement, where a fault would show.
    pub community: Option<usize>,
}

/// A method's cases in the order of their centrality. Made by [`Method::rank`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranking<'a> {
    /// The method.
    pub method: &'a Method,
    /// The measure that gave the weights.
    pub centrality: Centrality,
    /// The centrality of each statement.
    pub weights: Vec<f64>,
    /// The link communities of the method's graph.
    pub communities: Communities,
    /// The heaviest first.
    pub cases: Vec<Ranked>,
}

impl Method {
    /// Orders some of its [`cases`](Self::cases).
    ///
    /// # Panics
    ///
    /// If a case is from another method, and names a statement that this one lacks.
    pub fn rank(&self, cases: &[Pair], centrality: Centrality) -> Result<Ranking<'_>, GraphError> {
        let graph = self.graph()?;
        let (weights, communities) = (graph.centrality(centrality)?, graph.communities()?);
        let homes = communities.of_nodes(weights.len());
        let rank = |&case: &Pair| Ranked {
            case,
            weight: weights[case.first.statement].midpoint(weights[case.second.statement]),
            community: homes[case.second.statement],
        };
        let mut cases: Vec<_> = cases.iter().map(rank).collect();
        cases.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(Ranking { method: self, centrality, weights, communities, cases })
    }
}

impl Ranking<'_> {
    /// Keeps only the heaviest case of each community.
    pub fn keep_one_per_community(&mut self) {
        let mut seen = HashSet::default();
        self.cases.retain(|case| seen.insert(case.community));
    }
}
