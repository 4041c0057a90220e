//! The requirements that another tool states beside its resolved graph.

use foldhash::HashMap;

use crate::graph::{Requirement, Version};

/// Parses and tries each text once for each version, as most recur on many edges.
#[derive(Default)]
pub(super) struct Ranges<'t>(HashMap<(&'t str, &'t str), Option<Requirement>>);

impl<'t> Ranges<'t> {
    /// `None` unless it admits the version that the graph has. One that was overridden, or whose
    /// notation means something else to us, says nothing of the next version either.
    pub(super) fn admitting(&mut self, text: &'t str, version: &'t str) -> Option<Requirement> {
        let parse =
            || text.parse().ok().filter(|it: &Requirement| it.admits(&Version::from(version)));
        self.0.entry((text, version)).or_insert_with(parse).clone()
    }
}
