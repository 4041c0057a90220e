//! A suite of tests, with what the planner knows about it.
//!
//! A plan holds no private value, except what [`Plan::recorded`] gives on request.

mod todo;

use std::collections::BTreeMap;
use std::ops::Deref;

use foldhash::HashSet;
pub use regkit_suite::{
    BodyKind, Capture, Check, Definition, Encoding, Extract, Landmark, Lookup, Need, Order, Part,
    Query, Request, Role, Shape, Step, Suite, Test, Text, TimeFormat, Values, Variable,
};
use regkit_suite::{Folder, StoreError, Update};
use serde::Serialize;
pub use todo::Summary;

pub use crate::decision::{Choice, Decision, Evidence};

/// A [`Suite`], which it dereferences to, and how it came about.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The tests, in the order in which they were asked for, and their variables.
    #[serde(flatten)]
    pub suite: Suite,
    /// What became of each value that is not simply sent as recorded.
    pub decisions: Vec<Decision>,
    /// How many requests were left out for each other host.
    pub other_hosts: BTreeMap<String, usize>,
    /// Whatever else a person should look at, each with how often it occurs.
    pub notes: BTreeMap<String, usize>,
    #[serde(skip)]
    pub(crate) recorded: Values,
}

impl Plan {
    /// The recorded values of the variables and of the tests' private values. They are secret.
    pub fn recorded(&self) -> &Values {
        &self.recorded
    }

    /// Takes in what a folder already holds: people's edits, their own tests, and the names of
    /// variables. The plan then has the merged suite, and [`Update::write`] stores it.
    ///
    /// `secrets` are those of the earlier suite, for the tests that stay without being generated
    /// again. With `prune`, those that nobody edited go.
    ///
    /// # Errors
    ///
    /// With every mistake in the folder's files.
    pub fn merge_with(
        &mut self,
        folder: &Folder,
        secrets: &Values,
        prune: bool,
    ) -> Result<Update, StoreError> {
        let update = folder.update(self.suite.clone(), prune)?;
        let edited: HashSet<&str> = update.changes.edited.iter().map(String::as_str).collect();
        for decision in &mut self.decisions {
            decision.uses.retain(|&(test, _)| !edited.contains(&*self.suite.tests[test].id));
        }
        self.suite = update.suite.clone();
        let renamed = self
            .recorded
            .iter()
            .map(|(name, value)| (update.renamed.get(name).map_or(name, String::as_str), value));
        // An edited test's private values are those of the recording that it was made from.
        let of_edited = secrets
            .iter()
            .filter(|(key, _)| key.rsplit_once('.').is_some_and(|(id, _)| edited.contains(id)));
        self.recorded = secrets.iter().chain(renamed).chain(of_edited).collect();
        Ok(update)
    }
}

impl Deref for Plan {
    type Target = Suite;

    fn deref(&self) -> &Suite {
        &self.suite
    }
}

/// For emitting a suite that was read from its folder.
impl From<Suite> for Plan {
    fn from(suite: Suite) -> Self {
        Self { suite, ..Self::default() }
    }
}
