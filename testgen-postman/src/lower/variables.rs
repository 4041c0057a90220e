//! The variables that all tests share.

use foldhash::HashMap;
use trace_core::values::is_distinctive;

use super::names::Names;
use crate::parameterise::{Draft, Wanted};
use crate::plan::{Need, Values, Variable};
use crate::privacy::Privacy;

#[derive(Default)]
pub(crate) struct Variables {
    pub(crate) all: Vec<Variable>,
    pub(crate) recorded: Values,
    places: HashMap<Wanted, usize>,
    names: Names,
}

/// A credential or a long id is one variable wherever it is sent, but product 1 is not user 1.
fn key(wanted: &Wanted) -> Wanted {
    let is_short_id =
        matches!(wanted.need, Need::ExistingData | Need::Target) && !is_distinctive(&wanted.text);
    Wanted { name: if is_short_id { wanted.name.clone() } else { String::new() }, ..wanted.clone() }
}

impl Variables {
    /// Drafts must be added in order, since it decides the numbers in names.
    pub(crate) fn add(&mut self, draft: &Draft<'_>, privacy: &Privacy) {
        for (call, place, wanted) in draft.variables() {
            self.places.entry(key(wanted)).or_insert_with(|| {
                let Wanted { need, text, name } = wanted;
                let mut variable = Variable::new(self.names.fresh(&privacy.safe_name(name)), *need);
                variable.first_use = privacy.end(call, place).to_string();
                if *need == Need::ExistingData && privacy.is_public(text) {
                    variable.default.clone_from(text);
                }
                if !matches!(need, Need::Body | Need::Target) {
                    self.recorded.extend([(&variable.name, text)]);
                }
                self.all.push(variable);
                self.all.len() - 1
            });
        }
    }

    pub(super) fn name(&self, wanted: &Wanted) -> &str {
        &self.all[self.places[&key(wanted)]].name
    }
}
