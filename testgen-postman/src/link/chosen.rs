//! Finds the names that the client chose, which would collide in a second run, and all their uses.

use foldhash::{HashMap, HashSet};
use trace_core::values::{self, Carrier, Place, Shape, Value, is_account_name};

use super::Repeats;
use super::naming::{Later, is_identity, is_new_name, is_sign_in};
use super::slots::{self, Context};
use crate::plan::Evidence;
use crate::trace::{Call, Link, Origin, Source, Trace, noun};
use crate::{Config, End};

const ONE_TIME_HEADERS: [&str; 4] =
    ["idempotency-key", "x-idempotency-key", "x-request-id", "x-correlation-id"];

/// Links every use of a chosen name, earlier ones too, to the call that created it. A deliberate
/// duplicate therefore stays one.
pub(super) fn link(trace: &mut Trace<'_>, config: &Config, repeats: &Repeats) {
    let names = chosen(&trace.calls, config, repeats);
    if names.is_empty() {
        return;
    }
    for (number, call) in trace.calls.iter_mut().enumerate() {
        let mut links = Vec::new();
        slots::visit(call, &mut |wanted| {
            let Some((origin, chosen_as)) = names.get(wanted.text) else { return false };
            let place = &call.sent[wanted.slot.values.start].place;
            let is_word = values::shape(wanted.text) != Shape::Identifier;
            let follows = values::is_distinctive(wanted.text)
                || place.name().eq_ignore_ascii_case(chosen_as)
                || *origin
                    == (Origin { call: number, source: Source::Chosen(wanted.slot.values.start) })
                || !matches!(wanted.context, Context::Value) && is_word
                || matches!(wanted.context, Context::Path)
                    && call.resource(wanted.slot.values.start) == noun(chosen_as)
                || is_word
                    && (matches!(place, Place::Query(_))
                        || is_identity(&values::words(place.name()).join("_"))
                        || values::is_identifier_name(place.name())
                        || noun(place.name()) == noun(chosen_as));
            links.extend(follows.then_some(Link {
                slot: wanted.slot,
                origin: *origin,
                evidence: Evidence::Names,
            }));
            follows
        });
        links.into_iter().for_each(|link| call.add_link(link));
    }
}

/// Each chosen text, with its origin and what it names.
fn chosen(
    calls: &[Call<'_>],
    config: &Config,
    repeats: &Repeats,
) -> HashMap<String, (Origin, String)> {
    let uses = LastUses::of(calls);
    let (mut names, mut existing) = (HashMap::default(), HashSet::<&str>::default());
    let mut absent = HashSet::<&str>::default();
    for (number, call) in calls.iter().enumerate() {
        for (index, value) in unlinked(call).filter(|(_, value)| !value.text.is_empty()) {
            let (name, text) = (value.place.name(), call.stem(index));
            let is_among =
                |places: &[End]| places.iter().any(|end| end.is(call.activity, &value.place));
            existing.extend(is_among(&config.keep).then_some(text));
            let is_chosen = match value.carrier {
                _ if names.contains_key(text) => false,
                _ if is_among(&config.unique) => true,
                _ if existing.contains(text) => false,
                Carrier::Header(_) => ONE_TIME_HEADERS.contains(&name),
                Carrier::Path => {
                    index + 1 == call.segments()
                        && repeats.shows_creation(call, absent.contains(&*call.exchange.path))
                }
                Carrier::Body => {
                    call.wrote()
                        && is_new_name(call, value, uses.after(number, call, text), repeats)
                }
                Carrier::Query => false,
            };
            if is_chosen {
                let is_bare = name.is_empty() || name.eq_ignore_ascii_case("id");
                let chosen_as = if is_bare { call.resource(usize::MAX) } else { name.into() };
                let origin = Origin { call: number, source: Source::Chosen(index) };
                names.insert(text.to_owned(), (origin, chosen_as));
            }
        }
        // What the server already knew by a name was not named here.
        let signs_in = is_sign_in(call);
        let known = (0..call.sent.len()).filter(|&index| {
            call.succeeded()
                && (signs_in
                    || call.is_parameter(index)
                    || call.sent[index].place == Place::BasicUser)
        });
        existing.extend(known.map(|index| call.stem(index)));
        absent.extend((call.exchange.status == Some(404)).then_some(&*call.exchange.path));
    }
    names
}

fn unlinked<'a>(call: &'a Call<'_>) -> impl Iterator<Item = (usize, &'a Value)> {
    call.sent.iter().enumerate().filter(|(index, _)| call.links_of(*index).is_empty())
}

/// The last call in which a text without a link identifies something.
#[derive(Default)]
struct LastUses<'a> {
    anywhere: HashMap<&'a str, usize>,
    /// By the path before it.
    in_paths: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> LastUses<'a> {
    fn of(calls: &'a [Call<'_>]) -> Self {
        let mut uses = Self::default();
        for (number, call) in calls.iter().enumerate() {
            let signs_in = is_sign_in(call);
            for (index, value) in unlinked(call) {
                if call.is_parameter(index) {
                    let before = call.exchange.path[..value.span.start].trim_end_matches('/');
                    for text in [&value.text, call.stem(index)] {
                        uses.anywhere.insert(text, number);
                        uses.in_paths.insert((before, text), number);
                    }
                } else if value.place == Place::BasicUser
                    || signs_in && is_account_name(value.place.name())
                {
                    uses.anywhere.insert(&value.text, number);
                }
            }
        }
        uses
    }

    fn after(&self, number: usize, call: &'a Call<'_>, text: &'a str) -> Later {
        let path = &call.exchange.path;
        let path = path[..path.len() - call.exchange.ending().len()].trim_end_matches('/');
        match (self.in_paths.get(&(path, text)), self.anywhere.get(text)) {
            (Some(&last), _) if last > number => Later::UsedBelow,
            (_, Some(&last)) if last > number => Later::Used,
            _ => Later::Unused,
        }
    }
}
