//! What all tests share: variables, and stand-ins for personal values.

use foldhash::{HashMap, HashSet};
use trace_core::values::{Sensitivity, is_distinctive, redact};

use super::names::Names;
use super::{Draft, Piece, Symbol};
use crate::plan::{Need, Variable};
use crate::trace::masked;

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
        if need == Need::ExistingData && !is_distinctive(text) {
            name.into()
        } else {
            String::new()
        },
    )
}

impl Registry {
    /// Drafts must be added in order, since it decides the numbers in names.
    pub(crate) fn add(&mut self, draft: &Draft<'_>) {
        let mut used = HashSet::default();
        for ((call, pieces), body) in
            draft.trace.calls.iter().zip(&draft.pieces).zip(&draft.missing_bodies)
        {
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
            for (place, symbol) in symbols.chain(body.iter().map(|symbol| (None, symbol))) {
                match symbol {
                    Symbol::Variable(need, text, name) => {
                        let first_use = || {
                            format!(
                                "{} {}",
                                redact(call.activity),
                                place.map_or("body".into(), |place| masked(place)
                                    .as_ref()
                                    .unwrap_or(place)
                                    .to_string())
                            )
                        };
                        used.insert(self.register(*need, text, name, first_use));
                    }
                    Symbol::StandIn(kind, text, name) => {
                        let number = self.stand_ins.len() + 1;
                        self.stand_ins
                            .entry(text.clone())
                            .or_insert_with(|| stand_in(*kind, text, name, number));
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
    ) -> usize {
        *self.places.entry(key(need, text, name)).or_insert_with(|| {
            let recorded = if need == Need::Body { String::new() } else { text.into() };
            self.variables.push(Variable {
                name: self.names.fresh(name),
                need,
                first_use: first_use(),
                tests: 0,
                recorded,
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

/// A value of the same kind that belongs to nobody, and that validation will most likely accept.
fn stand_in(kind: Sensitivity, text: &str, name: &str, number: usize) -> String {
    match kind {
        Sensitivity::Email => format!("person{number}@example.com"),
        Sensitivity::Card => {
            // The card networks' numbers for testing. Real traffic may hold them too, so each has a spare.
            let numbers = match text.as_bytes()[0] {
                b'3' => ["378282246310005", "371449635398431"],
                b'2' | b'5' => ["5555555555554444", "5105105105105100"],
                b'6' => ["6011111111111117", "6011000990139424"],
                _ => ["4242424242424242", "4111111111111111"],
            };
            numbers[usize::from(text.replace([' ', '-'], "") == numbers[0])].into()
        }
        _ if name.contains("iban") => "GB33BUKB20201555555555".into(),
        _ if name.contains("birth") || name == "dob" => with_digits(
            text,
            if text.find(['-', '/', '.']).is_some_and(|at| at < 4) {
                "01011990"
            } else {
                "19900101"
            },
        ),
        _ if !text.contains(char::is_alphabetic) => {
            // A country's or an area's code stays, since validation looks at it.
            let kept = text
                .char_indices()
                .filter(|(_, c)| c.is_ascii_digit())
                .nth(if name.contains("ssn") { 0 } else { 3 })
                .map_or(0, |(at, _)| at);
            format!(
                "{}{}",
                &text[..kept],
                with_digits(&text[kept..], &format!("555{:04}", 100 + number))
            )
        }
        _ if text.contains(|c: char| c.is_ascii_digit()) => format!("{number} Example Street"),
        _ => format!(
            "Example{}",
            number
                .to_string()
                .bytes()
                .map(|digit| char::from(digit - b'0' + b'a'))
                .collect::<String>()
        ),
    }
}

/// The text's punctuation, with other digits.
fn with_digits(text: &str, digits: &str) -> String {
    let mut digits = digits.chars().chain(std::iter::repeat('0'));
    text.chars().map(|c| if c.is_ascii_digit() { digits.next().unwrap_or(c) } else { c }).collect()
}
