//! A tree in words: one prediction's path, all rules as text, and DOT.

use std::fmt::{self, Display, Formatter};

use regkit_page::{Edge, Graph, Node as Shape, Tone};
use serde::{Deserialize, Serialize};

use super::leaf::Leaf;
use super::model::HoeffdingTree;
use super::node::{Node, ROOT, Rule, Split};
use crate::{OnlineClassifier, RowError, likeliest};

/// Deeper levels are indented no further, so that the text stays linear in size.
const MAX_INDENT: usize = 64;

/// What holds for a feature on a branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Condition {
    /// The number is at most this.
    AtMost(f64),
    /// The number is above this.
    Above(f64),
    /// The category is this one.
    Is(String),
    /// The category is any but this one.
    IsNot(String),
    /// The category first appeared after the split was made.
    IsOther,
    /// The value is missing, so the row went where most rows do.
    Missing,
}

/// One split on a row's path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The feature's name.
    pub feature: String,
    /// What holds for it.
    pub condition: Condition,
}

/// Why a tree predicts what it does for one row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The splits passed, from the root down.
    pub path: Vec<Step>,
    /// The weight of the rows that have reached the same leaf.
    pub support: f64,
    /// The name of the likeliest class.
    pub class: String,
    /// What `predict` gives.
    pub probabilities: Vec<f64>,
}

impl HoeffdingTree {
    /// Predicts a row, and tells the path that it took.
    pub fn explain(&self, row: &[f64]) -> Result<Explanation, RowError> {
        let (mut path, mut probabilities) = (Vec::new(), Vec::new());
        self.predict(row, &mut probabilities)?;
        let leaf = self.tree().predicting_leaf(row, |split| {
            let mut step = self.step(split, split.branch(row));
            if row[split.feature].is_nan() {
                step.condition = Condition::Missing;
            }
            path.push(step);
        });
        let class = self.schema().class_name(likeliest(&probabilities));
        Ok(Explanation { path, support: leaf.weight, class, probabilities })
    }

    /// The tree in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut graph = Graph::default();
        let mut drawn = vec![0; self.tree().nodes.0.len()];
        for visit in self.tree().nodes.walk() {
            drawn[visit.index] = graph.add(match visit.node {
                Node::Split(split) => Shape::new(self.step(split, 0).feature),
                Node::Leaf(leaf) => Shape { tone: Tone::Blue, ..Shape::new(self.summary(leaf)) },
            });
            if let Some((parent, split, branch)) = visit.from {
                let label = self.step(split, branch).condition.to_string();
                graph.edges.push(Edge { label, ..Edge::new(drawn[parent], drawn[visit.index]) });
            }
        }
        graph.dot()
    }

    fn step(&self, split: &Split, branch: usize) -> Step {
        let feature = &self.schema().features()[split.feature];
        let condition = match (split.rule, branch) {
            (Rule::Threshold(threshold), 0) => Condition::AtMost(threshold),
            (Rule::Threshold(threshold), _) => Condition::Above(threshold),
            (Rule::Category(one), 0) => Condition::Is(feature.category_name(one.into())),
            (Rule::Category(one), _) => Condition::IsNot(feature.category_name(one.into())),
            (Rule::EachCategory(known), _) if branch == usize::from(known) => Condition::IsOther,
            (Rule::EachCategory(_), _) => Condition::Is(feature.category_name(branch)),
        };
        Step { feature: feature.name().into(), condition }
    }

    fn summary(&self, leaf: &Leaf) -> String {
        let class = self.schema().class_name(leaf.majority);
        format!("{class} ({:.0} of {:.0})", leaf.count(leaf.majority), leaf.weight)
    }
}

/// One indented line for each branch. A leaf shows its majority class and that class's weight.
impl Display for HoeffdingTree {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for visit in self.tree().nodes.walk() {
            if let Some((_, split, branch)) = visit.from {
                let indent = 2 * (visit.depth - 1).min(MAX_INDENT);
                write!(f, "{:indent$}{}", "", self.step(split, branch))?;
            }
            match (visit.node, visit.index) {
                (Node::Leaf(leaf), ROOT) => writeln!(f, "{}", self.summary(leaf))?,
                (Node::Leaf(leaf), _) => writeln!(f, ": {}", self.summary(leaf))?,
                (Node::Split(_), ROOT) => {}
                (Node::Split(_), _) => writeln!(f)?,
            }
        }
        Ok(())
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            // Single precision has all the digits that a reader wants.
            Self::AtMost(threshold) => write!(f, "<= {:?}", *threshold as f32),
            Self::Above(threshold) => write!(f, "> {:?}", *threshold as f32),
            Self::Is(category) => write!(f, "is {category}"),
            Self::IsNot(category) => write!(f, "is not {category}"),
            Self::IsOther => f.write_str("is anything else"),
            Self::Missing => f.write_str("is missing"),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.feature, self.condition)
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let probability = self.probabilities.iter().copied().fold(0.0, f64::max);
        write!(f, "{} ({:.0}%)", self.class, 100.0 * probability)?;
        for (index, step) in self.path.iter().enumerate() {
            write!(f, "{}{step}", if index == 0 { ", as " } else { " and " })?;
        }
        Ok(())
    }
}
