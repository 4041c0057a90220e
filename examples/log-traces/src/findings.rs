//! What the program prints, as text or as JSON.

use std::fmt;

use common::counted;
use serde::Serialize;
use trace_core::cluster::Clustering;
use trace_core::distance::collapse;
use trace_core::{Summary, Variant, VariantSet, values};

const VARIANTS_SHOWN: usize = 5;
const STEPS_SHOWN: usize = 8;

#[derive(Serialize)]
pub(crate) struct Findings<'a> {
    #[serde(skip)]
    set: &'a VariantSet,
    events: u64,
    sessions: u64,
    activities: usize,
    variants: usize,
    edges: usize,
    #[serde(flatten)]
    reading: Option<&'a Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clusters: Vec<Cluster<'a>>,
}

#[derive(Serialize)]
struct Cluster<'a> {
    name: &'a str,
    sessions: u64,
    representative: Vec<&'a str>,
    variants: Vec<Vec<&'a str>>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(
        set: &'a VariantSet,
        reading: Option<&'a Summary>,
        clustering: Option<&'a Clustering>,
    ) -> Self {
        let names = |variant: usize| set.names(&set.variants()[variant]).collect();
        let clusters =
            clustering.iter().flat_map(|clustering| &clustering.clusters).map(|cluster| Cluster {
                name: &cluster.name,
                sessions: cluster.sessions,
                representative: names(cluster.representative),
                variants: cluster.variants.iter().copied().map(names).collect(),
            });
        Self {
            set,
            events: set.events(),
            sessions: set.sessions(),
            activities: set.activities().len(),
            variants: set.variants().len(),
            edges: set.edges().len(),
            reading,
            exact: clustering.map(|clustering| clustering.exact),
            clusters: clusters.collect(),
        }
    }

    fn outline(&self, variant: &Variant) -> String {
        let runs = variant.steps.chunk_by(|a, b| a == b).map(|run| {
            let name = values::redact(&self.set.activities()[run[0] as usize]);
            if run.len() > 1 { format!("{name} ×{}", run.len()) } else { name.into() }
        });
        let more = (collapse(&variant.steps).len() > STEPS_SHOWN).then(|| "…".to_owned());
        runs.take(STEPS_SHOWN).chain(more).collect::<Vec<_>>().join(" → ")
    }
}

impl fmt::Display for Findings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { events, sessions, activities, variants, edges, .. } = self;
        self.reading.map_or(Ok(()), |summary| writeln!(f, "{summary}\n"))?;
        writeln!(
            f,
            "{} in {}: {}, {}, {}\n",
            counted(events, "event"),
            counted(sessions, "session"),
            counted(activities, "activity"),
            counted(edges, "edge"),
            counted(variants, "variant")
        )?;
        if self.clusters.is_empty() {
            write!(f, "Sessions  Most used variants")?;
            let mut shown = self.set.variants().iter().take(VARIANTS_SHOWN);
            return shown.try_for_each(|variant| {
                write!(f, "\n{:8}  {}", variant.sessions, self.outline(variant))
            });
        }
        write!(
            f,
            "Sessions  Variants  Cluster{}",
            if self.exact == Some(false) { " (approximate)" } else { "" }
        )?;
        self.clusters.iter().try_for_each(|cluster| {
            write!(f, "\n{:8}  {:8}  {}", cluster.sessions, cluster.variants.len(), cluster.name)
        })
    }
}
