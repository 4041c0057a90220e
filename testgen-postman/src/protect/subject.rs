//! Finds the values by which a request says what it acts on.

use std::collections::BTreeMap;

use trace_core::values::{self, Carrier, Place, Sensitivity, Value};

use crate::trace::{Call, Effect, Link, Operation, Slot, is_operation_field};
use crate::vocabulary::{Vocabulary, WordList, noun};

/// A value that identifies something.
#[derive(Clone)]
pub(super) struct Identifier {
    pub(super) slot: Slot,
    pub(super) text: String,
    /// What kind of thing, in the singular.
    pub(super) resource: String,
}

/// How directly a field names what the request acts on. The first kind that a request has decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// `id`, or `customer_id` in `deleteCustomer`.
    Id,
    /// `slug`, `key`, or `order_number` in `cancelOrder`.
    Key,
    /// The id of another kind of thing.
    Reference,
    /// A name, or an argument that is known by its position alone.
    Name,
}

impl Identifier {
    pub(super) fn of_segment(call: &Call<'_>, value: usize) -> Self {
        let (slot, text) = (call.slot_of_stem(value), call.stem(value).into());
        Self { slot, text, resource: call.resource(value) }
    }

    pub(super) fn links<'a>(&'a self, call: &'a Call<'_>) -> impl Iterator<Item = &'a Link> {
        call.links_of(self.slot.values.start).iter().filter(|link| link.slot.overlaps(&self.slot))
    }

    /// Whether it is a list of ids of which some have no link.
    pub(super) fn is_partly_recorded(&self, call: &Call<'_>) -> bool {
        let is_linked = |at: usize| {
            self.links(call).any(|link| link.slot.inside.as_ref().is_none_or(|to| to.contains(&at)))
        };
        self.slot.inside.is_none()
            && self.text.contains(',')
            && self.text.match_indices(|c: char| c.is_ascii_digit()).any(|(at, _)| !is_linked(at))
    }
}

/// The parameters of the path, and its other segments that have a link.
pub(super) fn in_path(call: &Call<'_>) -> Vec<Identifier> {
    let varies = |&value: &usize| {
        call.is_parameter(value)
            || call.links_of(value).iter().any(|link| link.slot == call.slot_of_stem(value))
    };
    (0..call.segments()).filter(varies).map(|value| Identifier::of_segment(call, value)).collect()
}

/// The identifiers in the query and the body that have the most direct role, up to `weakest`.
/// Those of one field, such as the items of a list, are one group.
pub(super) fn in_fields(
    call: &Call<'_>,
    operation: &Operation,
    weakest: Role,
) -> Vec<Vec<Identifier>> {
    let mut groups = BTreeMap::<(Role, usize, Place), Vec<Identifier>>::new();
    let mut add = |field: &Value, slot: Slot| {
        if let Some((role, resource)) =
            role(call.words, field, operation).filter(|(role, _)| *role <= weakest)
        {
            let key = (role, field.place.names().count(), field.place.pattern());
            groups.entry(key).or_default().push(Identifier {
                slot,
                text: field.text.clone(),
                resource,
            });
        }
    };
    for (index, value) in call.sent.iter().enumerate() {
        if !matches!(value.carrier, Carrier::Query | Carrier::Body)
            || is_operation_field(call.words, value)
        {
            continue;
        }
        let is_url = value.text.starts_with('/') || value.text.starts_with("http");
        match values::inside(&value.text).filter(|_| !is_url) {
            Some(fields) => fields.into_iter().for_each(|mut field| {
                // The items of `ids=[1,2]` go by the name around them.
                if field.place.name().is_empty() {
                    field.place = value.place.clone();
                }
                add(&field, Slot { inside: Some(field.span.clone()), ..Slot::whole(index) });
            }),
            None => add(value, Slot::whole(index)),
        }
    }
    let first = groups.keys().next().map(|&(role, ..)| role);
    groups.into_iter().filter(|((role, ..), _)| Some(*role) == first).map(|(_, ids)| ids).collect()
}

/// What a field is to the operation, and what kind of thing it identifies.
fn role(known: &Vocabulary, field: &Value, operation: &Operation) -> Option<(Role, String)> {
    let mut words = values::words(field.place.name());
    let is_positional = words.is_empty() && matches!(field.place, Place::Json(_))
        || known.wraps(field.place.name()) && field.place.pattern() != field.place
        || matches!(&field.place, Place::Element(kind) if matches!(&**kind, "int" | "i4" | "string"));
    let last = words.pop().map(|word| values::singular(&word)).unwrap_or_default();
    let outer = || field.place.names().skip(1).map(noun).find(|outer| !known.wraps(outer));
    let qualifier = words.pop().map(|word| values::singular(&word)).or_else(outer);
    // In `deletePost(id: 5)`, the name around the id is the operation's.
    let is_subject = qualifier.as_ref().is_none_or(|qualifier| operation.is_about(qualifier));
    let is_private = match values::sensitivity(&field.place, &field.text) {
        Some(Sensitivity::Email) | None => false,
        Some(_) => !is_subject || !known.identifies(field.place.name()),
    };
    let role = match &*last {
        _ if is_private || matches!(&*field.text, "" | "null" | "true" | "false") => return None,
        id if known.is_id(id) && is_subject => Role::Id,
        key if known.identifies(key) && is_subject => Role::Key,
        id if known.is_id(id) && field.text != "0" => Role::Reference,
        _ if operation.effect == Effect::Unknown => return None,
        name if is_positional
            || known.has(WordList::Address, name)
            || values::is_account_name(name)
            || operation.is_about(name) =>
        {
            Role::Name
        }
        _ => return None,
    };
    let resource = qualifier.or_else(|| operation.subject.clone()).unwrap_or_default();
    Some((role, resource))
}
