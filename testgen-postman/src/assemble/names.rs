//! Names in a logged path that no link explains, and that must still agree with the borrowed parts:
//! those from a body that is lost, and the user's own.

use trace_core::values::{Carrier, Place};

use super::donors::{Donor, Spelling};
use super::path::{Logged, path_up_to};
use super::{Assembly, LATEST_CALLS};
use crate::plan::Encoding;
use crate::trace::{Call, Origin, Source};

/// What takes a logged name's place.
#[derive(Clone)]
pub(super) struct Name {
    text: String,
    pub(super) origin: Option<Origin>,
}

impl Assembly<'_, '_, '_> {
    /// The names by their segments, in order.
    pub(super) fn borrow_names(
        &mut self,
        call: &Call<'_>,
        donor: Donor,
        depth: usize,
    ) -> Vec<(usize, Name)> {
        let (lent, mut names) = (self.donors.get(donor), Vec::new());
        let is_open = |&value: &usize| {
            lent.segments() == call.segments()
                && call.is_parameter(value)
                && lent.links_of(value).is_empty()
        };
        for value in (0..call.segments()).filter(is_open) {
            let path = path_up_to(call, value + 1);
            let known = self.renamed.get(&path).filter(|_| depth == 0).cloned();
            if !self.bound.contains_key(&Logged::At(path.clone()))
                && let Some(name) = known
                    .or_else(|| self.user(donor, value))
                    .or_else(|| self.in_body(donor, value, depth))
                && !name.text.is_empty()
            {
                self.renamed.insert(path, name.clone());
                names.push((value, name));
            }
        }
        names
    }

    /// Where the donor has its own `Basic` user, the one that this test logs in as.
    fn user(&self, donor: Donor, value: usize) -> Option<Name> {
        let user =
            |donor| self.donors.get(donor).sent.iter().find(|sent| sent.place == Place::BasicUser);
        (user(donor)?.text == self.donors.get(donor).stem(value)).then_some(())?;
        let text = user(self.account?)?.text.clone();
        let mut earlier = self.trace.calls.iter().rev().take(LATEST_CALLS);
        let origin = earlier.find_map(|call| {
            whole_origin(call, call.sent.iter().position(|sent| sent.place == Place::BasicUser)?)
        });
        Some(Name { text, origin })
    }

    /// Where the donor has what it wrote in an earlier body, what this test wrote there.
    fn in_body(&mut self, donor: Donor, value: usize, depth: usize) -> Option<Name> {
        let (name, calls) = (self.donors.get(donor).stem(value), &self.donors.trace(donor).calls);
        let mut writes =
            (0..donor.call).rev().take(LATEST_CALLS).filter(|&call| calls[call].wrote());
        let (giver, source) = writes.find_map(|call| {
            let field = calls[call].sent.iter().position(|sent| {
                sent.carrier == Carrier::Body
                    && sent.text == name
                    && (Spelling::of(name) != Spelling::Number || sent.place.name() == "id")
            })?;
            Some((Donor { call, ..donor }, Source::Chosen(field)))
        })?;
        let latest = self.latest(giver, source).next();
        let Origin { call, source } = latest.or_else(|| self.prerequisite(giver, source, depth))?;
        let (call, Source::Chosen(field)) = (&self.trace.calls[call], source) else { return None };
        Some(Name { text: call.sent[field].text.clone(), origin: whole_origin(call, field) })
    }
}

fn whole_origin(call: &Call<'_>, value: usize) -> Option<Origin> {
    call.links_of(value).iter().find(|link| link.slot.inside.is_none()).map(|link| link.origin)
}

pub(super) fn renamed_path(call: &Call<'_>, names: &[(usize, Name)]) -> String {
    let mut path = call.exchange.path.clone();
    for (value, name) in names.iter().rev() {
        let (logged, stem) = (&call.sent[*value], call.stem(*value));
        let end = logged.span.end - (logged.text.len() - stem.len());
        path.replace_range(logged.span.start..end, &Encoding::Url.apply(&name.text));
    }
    path
}
