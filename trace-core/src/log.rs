//! Logs that have been counted.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::route::Routes;
use crate::session::{self, Sessions};
use crate::survey::Part;
use crate::{ReadError, Recording, Role, Settings, Summary, VariantSet};

/// A session of one [`Log`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(usize);

/// The sessions of one or more logs. It holds their variants, and fetches detail on request.
pub struct Log {
    pub(crate) settings: Settings,
    pub(crate) parts: Vec<Part>,
    pub(crate) routes: Routes,
    pub(crate) variants: VariantSet,
    pub(crate) sessions: Sessions,
    pub(crate) summary: Summary,
}

impl Log {
    /// The distinct sequences, with their counts.
    pub fn variants(&self) -> &VariantSet {
        &self.variants
    }

    /// What was chosen, and what was left out.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The settings with what the survey found. Save them to read other logs in the same way.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether the events are HTTP requests.
    pub fn has_requests(&self) -> bool {
        self.parts.iter().any(|part| {
            [Role::Url, Role::Request]
                .iter()
                .any(|role| part.settings.source.fields.contains_key(role))
        })
    }

    /// Every session in the order of its first record, with its place in [`VariantSet::variants`].
    pub fn sessions(&self) -> impl Iterator<Item = (SessionId, usize)> + '_ {
        (0..self.sessions.len()).map(|session| (SessionId(session), self.sessions.variant(session)))
    }

    /// A session of each of these variants, given by their places. It is the first, or in usage that
    /// was read with tests the first of those that were refused least.
    pub fn examples(&self, variants: impl IntoIterator<Item = usize>) -> Vec<SessionId> {
        let mut first = vec![None; self.variants.variants().len()];
        self.sessions().for_each(|(session, variant)| _ = first[variant].get_or_insert(session));
        for (&variant, &session) in &self.sessions.examples {
            first[variant] = Some(SessionId(session));
        }
        variants.into_iter().filter_map(|variant| *first.get(variant)?).collect()
    }

    /// At most `size` sessions, drawn evenly. The same seed draws the same ones.
    pub fn sample(&self, size: usize, seed: u64) -> Vec<SessionId> {
        let mut sample: Vec<SessionId> = self.sessions().map(|(session, _)| session).collect();
        if size < sample.len() {
            sample.select_nth_unstable_by_key(size, |session| {
                xxh3_64_with_seed(&(session.0 as u64).to_le_bytes(), seed)
            });
            sample.truncate(size);
            sample.sort_unstable();
        }
        sample
    }

    /// Scans the logs again, and returns these sessions with their headers and bodies.
    pub fn recordings(&self, sessions: &[SessionId]) -> Result<Vec<Recording>, ReadError> {
        let chosen: Vec<usize> = sessions.iter().map(|session| session.0).collect();
        if chosen.iter().any(|&session| session >= self.sessions.len()) {
            return Err(ReadError::setting("a session id belongs to another log"));
        }
        session::fetch(&self.parts, &self.routes, &self.variants, &self.sessions, &chosen)
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log")
            .field("sessions", &self.sessions.len())
            .field("summary", &self.summary)
            .finish_non_exhaustive()
    }
}
