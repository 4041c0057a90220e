//! The flags and settings that say how to cluster.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use trace_core::VariantSet;
use trace_core::cluster::{Clusterer, Clustering, Cut, Linkage};
use trace_core::distance::Measure;

use super::{Setup, choice};
use crate::ProgressBar;

/// Flags that win over the settings' `[clusters]`.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Clustering")]
pub struct ClusterFlags {
    /// How many clusters to make, or auto
    #[arg(long, value_name = "K", value_parser = count)]
    clusters: Option<Cut>,
    /// Join clusters that are at most this far apart
    #[arg(long, conflicts_with = "clusters")]
    height: Option<f32>,
    /// single, complete, average or ward [default: ward]
    #[arg(long, value_parser = choice::<Linkage>)]
    linkage: Option<Linkage>,
    /// edit, collapsed-edit, activities or edges [default: edit]
    #[arg(long, value_parser = choice::<Measure>)]
    distance: Option<Measure>,
}

fn count(text: &str) -> Result<Cut, std::num::ParseIntError> {
    if text == "auto" { Ok(Cut::Auto) } else { text.parse().map(Cut::Count) }
}

/// The `[clusters]` table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    cut: Option<Cut>,
    linkage: Option<Linkage>,
    distance: Option<Measure>,
}

impl ClusterSettings {
    /// The settings file's choices, with the flags applied.
    pub fn new(flags: ClusterFlags, setup: &mut Setup) -> Result<Self> {
        let saved: Self = setup.section("clusters")?;
        let settings = Self {
            cut: flags.clusters.or(flags.height.map(Cut::Height)).or(saved.cut),
            linkage: flags.linkage.or(saved.linkage),
            distance: flags.distance.or(saved.distance),
        };
        if settings.is_asked_for() {
            setup.set_section("clusters", &settings)?;
        }
        Ok(settings)
    }

    /// Whether any choice was made.
    pub fn is_asked_for(&self) -> bool {
        *self != Self::default()
    }

    /// Clusters, and shows the progress.
    pub fn cluster(&self, variants: &VariantSet) -> Result<Clustering> {
        let bar = ProgressBar::new("Clustering");
        let clusterer = Clusterer::default()
            .cut(self.cut.unwrap_or_default())
            .linkage(self.linkage.unwrap_or_default());
        Ok(clusterer
            .distance(self.distance.unwrap_or_default())
            .progress(move |done, total| bar.update(done, total))
            .cluster(variants)?)
    }
}
