//! Adds steps that read back what a test wrote and remove what it created, as some recording shows how.

use std::borrow::Cow;

use foldhash::HashMap;
use trace_core::http::{Body, Message};
use trace_core::values::{Carrier, Place};

use super::ownership::{creates, is_echo, names_its_subject};
use super::subject::{self, Role};
use crate::lesson::{Learned, Remedy};
use crate::plan::Evidence;
use crate::trace::{Call, Effect, Link, Offer, Operation, Origin, Slot, Source, Standing, Trace};

const MAX_READ_BACKS: usize = 3;
/// Each way to create keeps this many ways to read, and as many to remove.
const RECIPES_KEPT: usize = 6;
/// These belong to one request, and not to its user.
const OWN_HEADERS: [&str; 6] =
    ["accept", "content-type", "if-match", "if-none-match", "idempotency-key", "referer"];

/// A recorded call that is addressed to a thing which its session created.
struct Recipe<'a, 'r> {
    call: &'a Call<'r>,
    creator: &'a Call<'r>,
    origin: Origin,
    removes: bool,
}

/// The recipes, by the activity that creates their thing.
pub(crate) struct FollowUps<'a, 'r>(HashMap<&'r str, Vec<Recipe<'a, 'r>>>);

/// The one thing that a call is addressed to: by the end of its path, or by an id in a field.
fn addressee(call: &Call<'_>, operation: &Operation) -> Option<Origin> {
    let in_path = call.links.iter().find(|link| link.slot.values.end == call.segments());
    in_path.map(|link| link.origin).or_else(|| {
        match &subject::in_fields(call, operation, Role::Id).concat()[..] {
            [id] => id.links(call).next().map(|link| link.origin),
            _ => None,
        }
    })
}

impl<'a, 'r> FollowUps<'a, 'r> {
    pub(crate) fn find(traces: &'a [Trace<'r>]) -> Self {
        let mut recipes = HashMap::<_, Vec<Recipe<'_, '_>>>::default();
        for calls in traces.iter().map(|trace| &trace.calls) {
            for (number, call) in
                calls.iter().enumerate().filter(|(_, call)| !call.links.is_empty())
            {
                let operation = Operation::of(call);
                let is_wanted = call.succeeded()
                    && (operation.removes
                        || operation.effect == Effect::Reads && call.exchange.status == Some(200));
                let Some(origin) = is_wanted.then(|| addressee(call, &operation)).flatten() else {
                    continue;
                };
                let (creator, removes) = (&calls[origin.call], operation.removes);
                let kept = recipes.entry(creator.activity).or_default();
                if origin.call < number
                    && kept.iter().filter(|it| it.removes == removes).count() < RECIPES_KEPT
                    && !kept.iter().any(|it| {
                        it.call.activity == call.activity && it.origin.source == origin.source
                    })
                    && is_new(creator, origin.source, call)
                {
                    kept.push(Recipe { call, creator, origin, removes });
                }
            }
        }
        Self(recipes)
    }

    /// Only a run shows that a read-back is right, so a test that is not verified gets none.
    pub(crate) fn add(&self, trace: &mut Trace<'r>, learned: &Learned, is_verified: bool) {
        let calls = &trace.calls;
        let operations = Vec::from_iter(calls.iter().map(Operation::of));
        let mut users = vec![Vec::new(); calls.len()];
        for (number, call) in calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.succeeded() || call.exchange.status == Some(404))
        {
            let direct = addressee(call, &operations[number]).map(|origin| origin.call);
            // One request may remove several things.
            let listed = call.links.iter().filter(|link| {
                operations[number].removes
                    && call.sent[link.slot.values.start].carrier == Carrier::Body
            });
            for creator in direct
                .into_iter()
                .chain(listed.map(|link| link.origin.call))
                .filter(|&creator| creator < number)
            {
                users[creator].push(number);
            }
        }
        let has_signed_out = |after: usize| {
            operations[after..].iter().any(|it| {
                it.effect == Effect::Signs || it.nouns.iter().any(|noun| noun == "logout")
            })
        };
        let (mut read_backs, mut teardowns, mut is_gone) =
            (Vec::new(), Vec::new(), vec![false; calls.len()]);
        let mut was_removed = is_gone.clone();
        for (number, call) in calls.iter().enumerate().filter(|(_, call)| call.wrote()) {
            let (users, parents) = (
                &users[number],
                call.links.iter().filter(|link| {
                    link.slot.values.end <= call.segments() && link.origin.call < number
                }),
            );
            let is_removed =
                users.iter().any(|&user| operations[user].removes && calls[user].succeeded());
            let lost_parent = parents.clone().any(|link| was_removed[link.origin.call]);
            was_removed[number] = is_removed || lost_parent;
            is_gone[number] =
                was_removed[number] || parents.clone().any(|link| is_gone[link.origin.call]);
            // After a rename, another thing may have the first name.
            let is_renamed = users.iter().any(|&user| {
                calls[user].wrote()
                    && operations[user].effect == Effect::Changes
                    && gives_a_name(calls, user)
            });
            let recipes = self
                .0
                .get(call.activity)
                .into_iter()
                .flatten()
                .filter(|_| !is_renamed && !has_signed_out(number + 1));
            let step = |removes: bool| {
                let mut usable = recipes.clone().filter(|it| {
                    it.removes == removes && !learned.has(&Remedy::Skip(it.call.activity.into()))
                });
                usable.find_map(|recipe| recipe.applied_to(call, number))
            };
            let is_read_last =
                users.last().is_some_and(|&last| operations[last].effect == Effect::Reads);
            if is_verified
                && !is_read_last
                && !lost_parent
                && let Some(read) = step(false)
            {
                let writes =
                    [number].into_iter().chain(users.iter().copied()).map(|write| &calls[write]);
                read_backs.extend(read_back(read, writes.filter(|call| call.wrote()), is_removed));
            }
            if !is_gone[number]
                && let Some(remove) = step(true)
            {
                is_gone[number] = true;
                teardowns.push(Call { standing: Standing::Teardown, ..remove });
            }
        }
        let read_backs = read_backs.into_iter().rev().take(MAX_READ_BACKS);
        trace.calls.extend(read_backs.chain(teardowns.into_iter().rev()));
    }
}

fn is_new(creator: &Call<'_>, source: Source, user: &Call<'_>) -> bool {
    let Source::Issued(offer) = source else { return creator.wrote() };
    let (offer, operation) = (&creator.offers[offer], Operation::of(creator));
    let is_parent = creator.segments() < user.segments() && creator.is_at(user, creator.segments());
    creates(creator, &operation, is_parent)
        && names_its_subject(creator, &operation, offer)
        && !is_echo(creator, offer)
}

/// Whether a later path takes a value from this call, or it sends a new name.
fn gives_a_name(calls: &[Call<'_>], number: usize) -> bool {
    let is_used = |call: &Call<'_>| {
        call.links
            .iter()
            .any(|link| link.origin.call == number && link.slot.values.end <= call.segments())
    };
    calls[number..].iter().any(is_used)
        || calls[number].sent.iter().any(|value| value.place == Place::Json("/path".into()))
}

/// Makes a read expect what the writes sent, in the fields that its recorded response has, or else
/// that the thing is gone.
fn read_back<'c, 'r: 'c>(
    mut read: Call<'r>,
    writes: impl Iterator<Item = &'c Call<'r>>,
    is_removed: bool,
) -> Option<Call<'r>> {
    let mut written = HashMap::default();
    for write in writes {
        // A PUT replaces what came before.
        written.retain(|_, _| write.exchange.method != "PUT");
        let fields = write
            .sent
            .iter()
            .filter(|it| it.carrier == Carrier::Body && it.place.pattern() == it.place);
        written.extend(fields.map(|value| (&value.place, &value.text)));
    }
    let expected =
        read.offers.iter().filter(|offer| offer.pointer().is_some() && !is_removed).filter_map(
            |offer| {
                let text = written
                    .get(&offer.place)
                    .filter(|text| !matches!(text.as_str(), "" | "0" | "null"))?;
                Some(Offer { text: (*text).clone(), ..offer.clone() })
            },
        );
    read.offers = expected.collect();
    // An operation at a shared address answers 200 for what is gone, too.
    let is_at_its_path = read.links.iter().any(|link| link.slot.values.end == read.segments());
    (is_at_its_path || !read.offers.is_empty())
        .then_some(Call { standing: Standing::ReadBack { is_gone: is_removed }, ..read })
}

impl<'r> Recipe<'_, 'r> {
    /// The recorded request, addressed to the thing that `creator` made and sent as its user.
    fn applied_to(&self, creator: &Call<'r>, number: usize) -> Option<Call<'r>> {
        let thing =
            Origin { call: number, source: creator.same_source(self.creator, self.origin.source)? };
        if let Source::Chosen(value) = thing.source {
            creator.links_of(value).iter().find(|link| link.origin == thing)?;
        }
        let is_own = |(name, _): &&(String, String)| {
            OWN_HEADERS.iter().any(|own| name.eq_ignore_ascii_case(own))
        };
        let described =
            self.call.exchange.request.headers.iter().filter(|(name, _)| {
                OWN_HEADERS[..2].iter().any(|own| name.eq_ignore_ascii_case(own))
            });
        let headers = creator
            .exchange
            .request
            .headers
            .iter()
            .filter(|header| !is_own(header))
            .chain(described);
        let mut exchange = self.call.exchange.clone().into_owned();
        (exchange.request.body != Body::Lost).then_some(())?;
        exchange.request = Message { headers: headers.cloned().collect(), ..exchange.request };
        exchange.origin.clone_from(&creator.exchange.origin);
        let mut call =
            Call::new(creator.words, self.call.activity, creator.time, Cow::Owned(exchange));
        for value in 0..call.sent.len() {
            let is_header = matches!(call.sent[value].carrier, Carrier::Header(_));
            let lender = if is_header { creator } else { self.call };
            let is_same = |other: &usize| {
                (&lender.sent[*other].place, &lender.sent[*other].text)
                    == (&call.sent[value].place, &call.sent[value].text)
            };
            let original = (0..lender.sent.len()).find(is_same)?;
            let links = lender.links_of(original);
            // Without a link, only the creator's own parent is the new thing's too.
            if links.is_empty()
                && value < call.segments()
                && call.sent[value].text
                    != self.call.exchange.route.split('/').nth(value + 1).unwrap_or("")
            {
                creator.sent.get(value).filter(|parent| parent.text == call.sent[value].text)?;
            }
            for link in links.iter().filter(|link| link.slot.values.start == original) {
                let origin = match link.origin {
                    own if is_header => own,
                    subject if subject == self.origin => thing,
                    parent => self.counterpart(parent, creator)?,
                };
                let slot = Slot {
                    values: value..value + link.slot.values.len(),
                    inside: link.slot.inside.clone(),
                };
                call.add_link(Link {
                    slot,
                    origin,
                    evidence: if is_header { link.evidence } else { Evidence::Borrowed },
                });
            }
        }
        Some(call)
    }

    /// What `creator` uses where the recorded creator used `origin`.
    fn counterpart(&self, origin: Origin, creator: &Call<'_>) -> Option<Origin> {
        let recorded = self.creator.links.iter().find(|link| link.origin == origin)?;
        let place = &self.creator.sent[recorded.slot.values.start].place;
        let own = creator
            .links
            .iter()
            .find(|link| creator.sent[link.slot.values.start].place == *place)?;
        Some(own.origin)
    }
}
