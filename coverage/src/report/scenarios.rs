//! The dendrogram, beside the workflow of the chosen cluster.

use askama::Template;
use rayon::prelude::*;
use regkit_page::{Html, Table, Tone, counted};
use trace_core::cluster::{Cluster, Clustering};
use trace_core::values::redact;
use trace_core::workflow::{Workflow, WorkflowConfig};

use super::Report;
use crate::Ratio;
use crate::level::percent;

/// The largest clusters get a workflow each.
const CLUSTERS_SHOWN: usize = 30;
/// These match `report.css`.
const ROW_HEIGHT: f32 = 72.0;
const TREE_WIDTH: f32 = 64.0;

#[derive(Template)]
#[template(path = "scenarios.html")]
struct Scenarios {
    /// All usage, and then the clusters as the tree orders them.
    scenarios: Vec<Scenario>,
    branches: String,
    note: String,
}

struct Scenario {
    name: String,
    size: String,
    /// Sessions whose every edge a test takes.
    covered: Ratio,
    typical: Option<Html>,
    hidden: Option<String>,
    drawing: Html,
    table: Html,
}

impl Report<'_> {
    pub(super) fn scenarios(&self) -> Html {
        let all: Vec<usize> = (0..self.coverage.usage().variants().len()).collect();
        let is_of_this_usage = |clustering: &&Clustering| {
            clustering.clusters.iter().map(|cluster| cluster.variants.len()).sum::<usize>()
                == all.len()
        };
        let clustering = self
            .clustering
            .filter(is_of_this_usage)
            .filter(|clustering| clustering.clusters.len() > 1);
        let (clusters, branches) = clustering.map(tree).unwrap_or_default();
        let mut note = String::new();
        if let Some(clustering) = clustering {
            note += if clustering.exact {
                ""
            } else {
                "There are too many variants to cluster exactly, so rare ones joined their nearest common one. "
            };
            note += &if clusters.len() < clustering.clusters.len() {
                format!("The {CLUSTERS_SHOWN} largest clusters are shown.")
            } else {
                String::new()
            };
        }
        let chosen: Vec<Option<&Cluster>> =
            [None].into_iter().chain(clusters.into_iter().map(Some)).collect();
        let scenarios =
            chosen.into_par_iter().map(|cluster| self.scenario(cluster, &all)).collect();
        Html::of(&Scenarios { scenarios, branches, note })
    }

    fn scenario(&self, cluster: Option<&Cluster>, all: &[usize]) -> Scenario {
        let (usage, members) =
            (&self.coverage.usage, cluster.map_or(all, |cluster| &cluster.variants));
        let mut config = WorkflowConfig::default();
        (config.max_nodes, config.max_edges) = (30, 60);
        let of_paths =
            cluster.map(|_| Workflow::of_paths(usage.set, members.iter().copied(), &config));
        // Where paths are too varied to draw, one node for each activity shows more.
        let of_paths = of_paths.filter(|paths| {
            5 * paths.hidden_sessions <= paths.sessions && paths.edges.len() <= config.max_edges
        });
        let workflow = of_paths.unwrap_or_else(|| {
            Workflow::of_activities(usage.set, members.iter().copied(), &config)
        });
        let flags = &self.coverage.tally.covered;
        let is_covered = |&&variant: &&usize| {
            flags.activities[usage.steps(variant)[0] as usize]
                && usage.edges_of(usage.steps(variant)).all(|edge| flags.edges[edge])
        };
        let name = cluster.map_or("All usage", |cluster| &cluster.name);
        let (drawing, table) = self.draw(&workflow, name);
        Scenario {
            name: name.into(),
            size: counted(workflow.sessions, "session"),
            covered: Ratio {
                covered: members
                    .iter()
                    .filter(is_covered)
                    .map(|&variant| usage.sessions(variant))
                    .sum(),
                total: workflow.sessions,
            },
            typical: cluster.map(|cluster| self.outline(cluster.representative)),
            hidden: (workflow.hidden_sessions > 0)
                .then(|| percent(workflow.hidden_sessions as f64 / workflow.sessions as f64)),
            drawing,
            table,
        }
    }

    /// The workflow in violet and pink, and the same as a table.
    fn draw(&self, workflow: &Workflow, title: &str) -> (Html, Html) {
        let style = |covered| {
            if covered {
                (Tone::Violet, false, "covered")
            } else {
                (Tone::Pink, true, "not covered")
            }
        };
        let (mut graph, mut table) =
            (workflow.graph(), Table::new(["From", "To", "Sessions", "Tests"]));
        for (node, name) in graph.nodes.iter_mut().zip(&workflow.nodes) {
            (node.tone, node.dashed, _) = style(self.coverage.tests().activity(name).is_some());
        }
        for (arrow, edge) in graph.edges.iter_mut().zip(&workflow.edges) {
            let (Some(from), Some(to)) = (edge.from, edge.to) else { continue };
            let (from, to) = (&workflow.nodes[from], &workflow.nodes[to]);
            let (tone, dashed, word) = style(self.coverage.covers_edge(from, to));
            (arrow.tone, arrow.dashed) = (tone, dashed);
            arrow.tooltip = format!(
                "{} → {}: {}, {word}",
                redact(from),
                redact(to),
                counted(edge.sessions, "session")
            );
            table.row([
                Html::code(redact(from)),
                Html::code(redact(to)),
                Html::text(edge.sessions),
                Html::badge(word, tone),
            ]);
        }
        (graph.svg(&format!("Workflow of {title}")), table.html())
    }
}

/// The clusters from top to bottom, and the SVG path of the merges above them.
fn tree(clustering: &Clustering) -> (Vec<&Cluster>, String) {
    let (tree, largest) = (
        &clustering.dendrogram,
        &clustering.clusters[..clustering.clusters.len().min(CLUSTERS_SHOWN)],
    );
    let in_order = tree
        .cut(clustering.clusters.len())
        .into_iter()
        .filter_map(|node| largest.iter().find(|cluster| cluster.node == node));
    let clusters: Vec<&Cluster> = in_order.collect();
    let mut places: foldhash::HashMap<usize, (f32, f32)> = clusters
        .iter()
        .enumerate()
        .map(|(row, cluster)| (cluster.node, (TREE_WIDTH, (row as f32 + 0.5) * ROW_HEIGHT)))
        .collect();
    let top = tree.merges.last().map_or(1.0, |merge| merge.height.max(f32::EPSILON));
    let mut path = String::new();
    for (node, merge) in (tree.leaves.len()..).zip(&tree.merges) {
        let place = match merge.children.map(|child| places.get(&child).copied()) {
            [Some((x1, y1)), Some((x2, y2))] => {
                let x = 2.0 + (TREE_WIDTH - 8.0) * (1.0 - merge.height / top);
                path += &format!("M{x1:.0} {y1:.0}H{x:.0}V{y2:.0}H{x2:.0}");
                Some((x, (y1 + y2) / 2.0))
            }
            [one, other] => one.or(other),
        };
        places.extend(place.map(|place| (node, place)));
    }
    (clusters, path)
}
