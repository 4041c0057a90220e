//! Recorded requests that a bare request of the same route can borrow from.

use foldhash::HashMap;
use trace_core::same_operation;

use crate::trace::{Call, Link, Origin, Source, Trace};

/// Each activity keeps this many donors for each status.
const DONORS_KEPT: usize = 12;

/// A call of one of the donors' traces.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Donor {
    pub(super) trace: usize,
    pub(super) call: usize,
}

pub(crate) struct Donors<'a, 'r> {
    traces: &'a [Trace<'r>],
    /// In order of first appearance, as are the donors of each.
    activities: Vec<(&'r str, Vec<Donor>)>,
    places: HashMap<&'r str, usize>,
    /// Where the parameter after each start of a route came from.
    parameters: HashMap<String, (Donor, Source)>,
    /// Whether some were recorded without their cookies.
    pub(super) keep_cookies: bool,
}

impl<'a, 'r> Donors<'a, 'r> {
    /// Earlier traces are preferred.
    pub(crate) fn new(traces: &'a [Trace<'r>]) -> Self {
        let mut donors = Self {
            traces,
            activities: Vec::new(),
            places: HashMap::default(),
            parameters: HashMap::default(),
            keep_cookies: traces.iter().any(|trace| trace.keeps_cookies),
        };
        for (trace, calls) in traces.iter().map(|trace| &trace.calls).enumerate() {
            for (number, call) in calls.iter().enumerate().filter(|(_, call)| !call.is_bare()) {
                let place = *donors.places.entry(call.activity).or_insert_with(|| {
                    donors.activities.push((call.activity, Vec::new()));
                    donors.activities.len() - 1
                });
                let kept = &mut donors.activities[place].1;
                if kept
                    .iter()
                    .filter(|donor| {
                        traces[donor.trace].calls[donor.call].exchange.status
                            == call.exchange.status
                    })
                    .count()
                    < DONORS_KEPT
                {
                    kept.push(Donor { trace, call: number });
                }
                let fills_parameter = |Link { slot, .. }: &&Link| {
                    slot.values.start < call.segments()
                        && (slot.inside.is_none() || *slot == call.slot_of_stem(slot.values.start))
                };
                for link in call.links.iter().filter(fills_parameter) {
                    let Origin { call: giver, source } = link.origin;
                    let start = format!(
                        "{}{}",
                        call.route_start(link.slot.values.start),
                        "/".repeat(link.slot.values.len())
                    );
                    donors
                        .parameters
                        .entry(start)
                        .or_insert((Donor { trace, call: giver }, source));
                }
            }
        }
        donors
    }

    pub(super) fn get(&self, donor: Donor) -> &'a Call<'r> {
        &self.traces[donor.trace].calls[donor.call]
    }

    pub(super) fn trace(&self, donor: Donor) -> &'a Trace<'r> {
        &self.traces[donor.trace]
    }

    pub(super) fn of(&self, activity: &str) -> &[Donor] {
        let alike =
            || self.activities.iter().position(|(known, _)| same_operation(known, activity));
        self.places
            .get(activity)
            .copied()
            .or_else(alike)
            .map_or(&[], |place| &self.activities[place].1)
    }

    /// Some call that was let in with a credential.
    pub(super) fn logged_in(&self) -> Option<Donor> {
        let mut all = self.activities.iter().flat_map(|(_, donors)| donors).copied();
        all.find(|&donor| {
            self.get(donor).succeeded()
                && self
                    .get(donor)
                    .exchange
                    .request
                    .headers
                    .iter()
                    .any(|(name, _)| is_login_header(name))
        })
    }

    /// Where these segments of a path come from: as in a donor, or else from posting to their parent.
    pub(super) fn origin_of(
        &self,
        call: &Call<'_>,
        segments: std::ops::Range<usize>,
    ) -> Option<(Donor, Source)> {
        let start = call.route_start(segments.start);
        let known = self.parameters.get(&format!("{start}{}", "/".repeat(segments.len())));
        known.copied().or_else(|| {
            let parent: String =
                call.exchange.route.split_inclusive('/').take(segments.start + 1).collect();
            let posts = [call.exchange.ending(), ""]
                .into_iter()
                .flat_map(|ending| {
                    self.of(&format!("POST {}{ending}", parent.trim_end_matches('/')))
                })
                .filter(|&&donor| segments.len() == 1 && self.get(donor).succeeded());
            posts.copied().find_map(|donor| {
                let ids = self.get(donor).offers.iter().enumerate().filter(|(_, offer)| {
                    !offer.is_listed() && trace_core::values::is_identifier_name(offer.place.name())
                });
                let (index, _) = ids.min_by_key(|(_, offer)| {
                    (offer.place.names().count(), offer.place.name().len())
                })?;
                Some((donor, Source::Issued(index)))
            })
        })
    }
}

pub(super) fn is_login_header(name: &str) -> bool {
    trace_core::values::is_credential_name(name) && !trace_core::values::is_session_name(name)
}
