//! A directed graph for display, and its text formats.

use std::fmt::Write;

/// A colour that reads well in light and dark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Tone {
    /// Grey.
    #[default]
    Plain,
    /// Covered.
    Violet,
    /// Not covered.
    Pink,
    /// Passed.
    Green,
    /// Failed.
    Red,
    /// Needs attention.
    Amber,
    /// Under way.
    Blue,
}

impl Tone {
    /// The CSS class that sets `--tone` to this colour.
    pub fn class(self) -> &'static str {
        self.names().0
    }

    pub(crate) fn hex(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Plain => ("plain", "#5f5c70"),
            Self::Violet => ("violet", "#6d3fd1"),
            Self::Pink => ("pink", "#d6247e"),
            Self::Green => ("green", "#1a7f45"),
            Self::Red => ("red", "#c62f28"),
            Self::Amber => ("amber", "#9a6200"),
            Self::Blue => ("blue", "#1766c2"),
        }
    }
}

/// A box.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// The main text. A drawing wraps it.
    pub label: String,
    /// A fainter line below the label.
    pub detail: String,
    /// Shown under the pointer, in place of the label.
    pub tooltip: String,
    /// The colour.
    pub tone: Tone,
    /// Whether the outline is dashed.
    pub dashed: bool,
}

impl Node {
    /// A plain box.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }
}

/// An arrow.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edge {
    /// The index of the node that it leaves.
    pub from: usize,
    /// The index of the node that it enters.
    pub to: usize,
    /// Short text beside it.
    pub label: String,
    /// Shown under the pointer.
    pub tooltip: String,
    /// The colour.
    pub tone: Tone,
    /// Whether the line is dashed.
    pub dashed: bool,
    /// From 0 to 1. Heavier arrows are drawn thicker, and kept shorter and straighter.
    pub weight: f64,
}

impl Edge {
    /// A thin, plain arrow.
    pub fn new(from: usize, to: usize) -> Self {
        Self { from, to, ..Self::default() }
    }

    pub(crate) fn thickness(&self) -> f64 {
        1.25 + 2.75 * self.weight.clamp(0.0, 1.0)
    }
}

/// A directed graph. A drawing stays legible up to about 80 nodes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Graph {
    /// The boxes.
    pub nodes: Vec<Node>,
    /// The arrows.
    pub edges: Vec<Edge>,
    /// Flow from left to right, rather than downwards. A drawing does so only where that fits.
    pub sideways: bool,
}

impl Graph {
    /// Adds a node and returns its index.
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The graph in Graphviz's language.
    pub fn dot(&self) -> String {
        let attributes = |label: &str, tone: Tone, dashed: bool, solid: &str| {
            let label = label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            let style = if dashed { "dashed" } else { solid };
            let label = crate::one_line(&label.replace(['\n', '\r'], "\\n"));
            format!("label=\"{label}\", color=\"{}\", style={style}", tone.hex())
        };
        let mut dot = format!("digraph {{\n  rankdir={};\n  node [shape=box];\n", self.direction());
        for (index, node) in self.nodes.iter().enumerate() {
            let attributes = attributes(&node.text(), node.tone, node.dashed, "rounded");
            let _ = writeln!(dot, "  n{index} [{attributes}];");
        }
        for edge @ Edge { from, to, .. } in &self.edges {
            let attributes = attributes(&edge.label, edge.tone, edge.dashed, "solid");
            let _ = writeln!(
                dot,
                "  n{from} -> n{to} [{attributes}, penwidth={:.1}];",
                edge.thickness()
            );
        }
        dot + "}\n"
    }

    /// The graph as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let quoted = |text: &str| -> String {
            let escaped = text.chars().map(|c| match c {
                '\n' => "<br>".to_owned(),
                c if c.is_alphanumeric() || " /.,_-".contains(c) => c.to_string(),
                c => format!("#{};", u32::from(c)),
            });
            // Mermaid takes any line with `direction TB` in it for that statement.
            let escaped = escaped.collect::<String>().replace("direction ", "direction#32;");
            format!("\"{}\"", if text.is_empty() { " " } else { &escaped })
        };
        let mut chart = format!("flowchart {}\n", self.direction());
        for (index, node) in self.nodes.iter().enumerate() {
            let _ = writeln!(chart, "  n{index}[{}]", quoted(&node.text()));
            if node.tone != Tone::Plain || node.dashed {
                let dashes = if node.dashed { ",stroke-dasharray:7 4" } else { "" };
                let _ = writeln!(chart, "  style n{index} stroke:{}{dashes}", node.tone.hex());
            }
        }
        for (index, edge @ Edge { from, to, label, .. }) in self.edges.iter().enumerate() {
            let arrow = if edge.dashed { "-.->" } else { "-->" };
            let label =
                if label.is_empty() { String::new() } else { format!("|{}|", quoted(label)) };
            let _ = writeln!(chart, "  n{from} {arrow}{label} n{to}");
            if edge.tone != Tone::Plain {
                let _ = writeln!(chart, "  linkStyle {index} stroke:{}", edge.tone.hex());
            }
        }
        chart
    }

    fn direction(&self) -> &'static str {
        if self.sideways { "LR" } else { "TB" }
    }
}

impl Node {
    fn text(&self) -> String {
        format!("{}\n{}", self.label, self.detail).trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_cannot_end_their_quotes() {
        let mut graph = Graph::default();
        let node = graph.add(Node::new("a\"] b\\"));
        graph.edges.push(Edge { label: "|".into(), dashed: true, ..Edge::new(node, node) });
        assert!(graph.dot().contains(r#"n0 [label="a\"] b\\", "#));
        assert!(graph.mermaid().contains("n0[\"a#34;#93; b#92;\"]\n  n0 -.->|\"#124;\"| n0"));
    }

    #[test]
    fn labels_hold_no_statement_and_no_control_character() {
        let graph = Graph { nodes: vec![Node::new("go direction TB\u{1}")], ..Graph::default() };
        assert!(graph.mermaid().contains("go direction#32;TB#1;"));
        assert!(graph.dot().contains("go direction TB \""));
    }
}
