//! Turns a linked trace into a test.

mod decide;
mod names;
mod registry;
mod render;
mod time;
mod withhold;

pub(crate) use decide::Decider;
pub(crate) use names::title;
pub(crate) use registry::Registry;
pub(crate) use render::render;

use crate::plan::{Encoding, Need, TimeFormat};
use crate::trace::{Origin, Trace};

/// A trace, with what becomes of each value that its requests send.
pub(crate) struct Draft<'a> {
    pub(crate) trace: Trace<'a>,
    /// For each call and each of its values. An empty list sends the value as recorded.
    pub(crate) pieces: Vec<Vec<Vec<Piece>>>,
    /// For each call, what stands in for a body that the log lacks.
    pub(crate) missing_bodies: Vec<Option<Symbol>>,
    /// For each call, what stands in for the path `/` where that is its target.
    pub(crate) root_targets: Vec<Option<Symbol>>,
}

#[derive(Clone)]
pub(crate) enum Piece {
    Literal(String),
    /// With the encoding that it has inside its value, if that is a URL.
    Symbol(Symbol, Option<Encoding>),
}

impl Piece {
    fn encoded(self, encoding: Option<Encoding>) -> Self {
        match self {
            Self::Symbol(symbol, _) => Self::Symbol(symbol, encoding),
            literal => literal,
        }
    }

    /// Whether it is the same in every run.
    pub(crate) fn is_fixed(&self) -> bool {
        use Symbol::{StandIn, Variable};
        matches!(
            self,
            Self::Literal(_) | Self::Symbol(StandIn(..) | Variable(Need::Private, ..), _)
        )
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    /// Captured, or made unique.
    Linked(Origin),
    /// The name of a captured cookie.
    CookieName(Origin),
    /// A recorded text that a person replaces, and a name for it.
    Variable(Need, String, String),
    /// A personal text, and its field's name.
    StandIn(String, String),
    /// The test's own session id, as long as the recorded one or a UUID.
    Marker(String),
    /// The server's address.
    Origin,
    Time(i64, TimeFormat),
    /// A column of the table, and the text for a run without it.
    Column(String, String),
}
