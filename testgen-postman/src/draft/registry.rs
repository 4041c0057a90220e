//! What all tests share: variables, and stand-ins for personal values.

use foldhash::{HashMap, HashSet};
use trace_core::values::{Place, is_distinctive, looks_random, redact};

use super::names::Names;
use super::{Draft, Piece, Symbol};
use crate::plan::{Need, Variable};
use crate::privacy::{Privacy, stand_in};

const LONGEST_STAND_IN: usize = 200;

#[derive(Default)]
pub(crate) struct Registry {
    pub(crate) variables: Vec<Variable>,
    places: HashMap<(Need, String, String), usize>,
    names: Names,
    stand_ins: HashMap<String, String>,
}

/// A credential or a long id is one variable wherever it is sent, but product 1 is not user 1.
fn key(need: Need, text: &str, name: &str) -> (Need, String, String) {
    (
        need,
        text.into(),
        if matches!(need, Need::ExistingData | Need::Target) && !is_distinctive(text) {
            name.into()
        } else {
            String::new()
        },
    )
}

impl Registry {
    /// Drafts must be added in order, since it decides the numbers in names.
    pub(crate) fn add(&mut self, draft: &Draft<'_>, privacy: &Privacy) {
        let mut used = HashSet::default();
        for (number, (call, pieces)) in draft.trace.calls.iter().zip(&draft.pieces).enumerate() {
            let (body, root) = (&draft.missing_bodies[number], &draft.root_targets[number]);
            let of_values = call
                .sent
                .iter()
                .zip(pieces)
                .flat_map(|(value, pieces)| pieces.iter().map(move |piece| (value, piece)));
            let symbols = of_values.filter_map(|(value, piece)| {
                if let Piece::Symbol(symbol, _) = piece {
                    Some((Some(&value.place), symbol))
                } else {
                    None
                }
            });
            for (place, symbol) in symbols
                .chain(body.iter().map(|symbol| (Some(&Place::Body), symbol)))
                .chain(root.iter().map(|symbol| (None, symbol)))
            {
                match symbol {
                    Symbol::Variable(need, text, name) => {
                        let first_use = || {
                            format!(
                                "{} {}",
                                redact(call.activity),
                                place.map_or("path".into(), |place| privacy
                                    .masked(place)
                                    .as_ref()
                                    .unwrap_or(place)
                                    .to_string())
                            )
                        };
                        used.insert(self.register(*need, text, name, first_use, privacy));
                    }
                    Symbol::StandIn(text, name) => {
                        let number = self.stand_ins.len() + 1;
                        self.stand_ins
                            .entry(text.clone())
                            .or_insert_with(|| stand_in(text, &name.to_lowercase(), number));
                    }
                    _ => {}
                }
            }
        }
        used.into_iter().for_each(|variable| self.variables[variable].tests += 1);
    }

    fn register(
        &mut self,
        need: Need,
        text: &str,
        name: &str,
        first_use: impl FnOnce() -> String,
        privacy: &Privacy,
    ) -> usize {
        *self.places.entry(key(need, text, name)).or_insert_with(|| {
            let recorded = if matches!(need, Need::Body | Need::Target) { "" } else { text };
            self.variables.push(Variable {
                name: self.names.fresh(&privacy.safe_name(name)),
                default: default(need, text, name, self.variables.len(), privacy),
                need,
                first_use: first_use(),
                tests: 0,
                recorded: recorded.into(),
            });
            self.variables.len() - 1
        })
    }

    pub(super) fn variable(&self, need: Need, text: &str, name: &str) -> &str {
        &self.variables[self.places[&key(need, text, name)]].name
    }

    pub(super) fn stand_in(&self, text: &str) -> &str {
        &self.stand_ins[text]
    }
}

/// What the shared environment holds for a variable.
fn default(need: Need, text: &str, name: &str, number: usize, privacy: &Privacy) -> String {
    // A stand-in for a key or a document would only be refused, for a reason that is hard to see.
    let has_stand_in = || {
        let is_key = text.len() >= 16 && !text.contains(' ') && looks_random(text);
        text.len() <= LONGEST_STAND_IN && !is_key && !text.contains(char::is_control)
    };
    match need {
        Need::ExistingData if privacy.is_public(text) => text.into(),
        Need::Private if has_stand_in() => stand_in(text, name, number),
        _ => String::new(),
    }
}
