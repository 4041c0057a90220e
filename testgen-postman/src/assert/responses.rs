//! What the responses of each activity have in common, over all sessions.

use foldhash::{HashMap, HashSet};
use trace_core::values::{self, Carrier, Place};

use super::lists;
use crate::plan::{Check, Order};
use crate::trace::{Call, Effect, Offer, Operation, Trace};

/// A value is constant, and a list's items are known, once this many sessions agree.
const SESSIONS: u32 = 3;

#[derive(Default)]
pub(crate) struct Responses {
    activities: HashMap<String, HashMap<Option<u16>, Alike>>,
    /// The names and ids under which sessions stored something.
    given_names: HashSet<String>,
    /// The fields that some request changes.
    written: HashSet<String>,
}

/// The responses of one activity that have one status.
#[derive(Default)]
struct Alike {
    count: u32,
    secret_fields: HashSet<String>,
    /// By JSON pointer, with `*` for an index.
    fields: HashMap<String, Field>,
    /// For each field of a list's items, its order unless that varies, and how many neighbours show it.
    orders: HashMap<String, (Option<Order>, usize)>,
}

pub(super) struct Field {
    /// How often it occurs, which in a list is once for each item.
    pub(super) occurrences: u32,
    responses: u32,
    sessions: u32,
    /// The session and the call that were counted last.
    last: (usize, usize),
    pub(super) has_one_type: bool,
    has_one_value: bool,
    first: Offer,
}

impl Responses {
    pub(crate) fn learn(traces: &[Trace<'_>]) -> Self {
        let mut learned = Self::default();
        for (session, trace) in traces.iter().enumerate() {
            for (number, call) in trace.calls.iter().enumerate() {
                let names = call.sent.iter().enumerate().filter(|(index, value)| {
                    let field = value.place.name();
                    call.wrote()
                        && (call.is_parameter(*index)
                            || values::words(field).len() == 1
                                && (call.words.identifies(field)
                                    || field.eq_ignore_ascii_case("name")))
                });
                learned.given_names.extend(names.map(|(_, value)| value.text.clone()));
                if call.wrote() && Operation::of(call).effect == Effect::Changes {
                    let fields = call.sent.iter().filter(|value| value.carrier == Carrier::Body);
                    learned.written.extend(fields.map(|value| value.place.name().to_owned()));
                }
                let responses = learned
                    .activities
                    .entry(call.activity.into())
                    .or_default()
                    .entry(call.exchange.status)
                    .or_default();
                responses.count += 1;
                for (pattern, column) in
                    lists::columns(call).into_iter().filter(|(_, it)| it.len() > 1)
                {
                    let order = lists::order(&column);
                    let known = responses.orders.entry(pattern).or_insert((order, 0));
                    *known = (known.0.filter(|_| known.0 == order), known.1 + column.len() - 1);
                }
                for offer in call.offers.iter().filter(|offer| offer.pointer().is_some()) {
                    let Place::Json(pattern) = offer.place.pattern() else { continue };
                    let new = || Field {
                        occurrences: 0,
                        responses: 0,
                        sessions: 0,
                        last: (usize::MAX, 0),
                        has_one_type: true,
                        has_one_value: true,
                        first: offer.clone(),
                    };
                    responses
                        .fields
                        .entry(pattern)
                        .or_insert_with(new)
                        .add(offer, (session, number));
                }
            }
        }
        for alike in learned.activities.values_mut().flat_map(HashMap::values_mut) {
            let keys = alike.fields.values().map(|field| field.first.place.name());
            alike.secret_fields =
                keys.filter(|key| Check::is_secret_field(key)).map(Into::into).collect();
        }
        learned
    }

    fn responses(&self, call: &Call<'_>) -> Option<&Alike> {
        self.activities.get(call.activity)?.get(&call.exchange.status)
    }

    pub(super) fn field(&self, call: &Call<'_>, pattern: &str) -> Option<&Field> {
        self.responses(call)?.fields.get(pattern)
    }

    /// Whether some responses like this call's lack the field.
    pub(super) fn is_optional(&self, call: &Call<'_>, pattern: &str) -> Option<bool> {
        Some(self.field(call, pattern)?.responses < self.responses(call)?.count)
    }

    pub(super) fn order(&self, call: &Call<'_>, pattern: &str) -> Option<Order> {
        let &(order, neighbours) = self.responses(call)?.orders.get(pattern)?;
        order.filter(|_| neighbours >= 2)
    }

    /// The pointers of the fields that any response like this call's has.
    pub(super) fn patterns(&self, call: &Call<'_>) -> impl Iterator<Item = &String> {
        self.responses(call).into_iter().flat_map(|alike| alike.fields.keys())
    }

    /// The keys among them, and in this call's own response, that are named like secrets.
    pub(super) fn secret_fields(&self, call: &Call<'_>) -> Vec<String> {
        let known = self
            .responses(call)
            .into_iter()
            .flat_map(|alike| &alike.secret_fields)
            .map(String::as_str);
        let own = call
            .offers
            .iter()
            .filter(|offer| offer.pointer().is_some())
            .map(|offer| offer.place.name());
        let keys: std::collections::BTreeSet<&str> =
            known.chain(own.filter(|key| Check::is_secret_field(key))).collect();
        keys.into_iter().map(Into::into).collect()
    }

    pub(super) fn is_written(&self, field: &str) -> bool {
        self.written.contains(field)
    }

    pub(super) fn is_given_name(&self, text: &str) -> bool {
        self.given_names.contains(text)
    }

    pub(super) fn is_constant(&self, call: &Call<'_>, pattern: &str) -> bool {
        let has_it = |field: &Field| call.offers.iter().any(|offer| offer.text == field.first.text);
        self.field(call, pattern)
            .is_some_and(|field| field.has_one_value && field.is_well_known() && has_it(field))
    }
}

impl Field {
    fn add(&mut self, offer: &Offer, place: (usize, usize)) {
        let kind = |offer: &Offer| {
            (
                offer.is_string,
                !offer.is_string && offer.text == "null",
                !offer.is_string && offer.text.ends_with('e'),
            )
        };
        self.occurrences += 1;
        self.responses += u32::from(self.last != place);
        self.sessions += u32::from(self.last.0 != place.0);
        self.last = place;
        self.has_one_type &= kind(offer) == kind(&self.first);
        self.has_one_value &= offer.text == self.first.text;
    }

    pub(super) fn is_well_known(&self) -> bool {
        self.sessions >= SESSIONS
    }
}
