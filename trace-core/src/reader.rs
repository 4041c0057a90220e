//! Reads logs: survey, then count.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::event::Parts;
use crate::mask::mask_activities;
use crate::route::Routes;
use crate::session::{Counter, Side, mark_refusals};
use crate::survey::{Part, Survey};
use crate::{ActivityNamer, Input, Log, ReadError, SessionKey, Settings};

/// Progress is counted in this many steps for each log.
const STEPS: u64 = 1000;

type Progress = dyn Fn(u64, u64) -> ControlFlow<()> + Send + Sync;

/// Turns logs into sessions. The default finds format, session key and routes by itself.
#[derive(Clone, Default)]
pub struct Reader {
    settings: Settings,
    pub(crate) key: Option<Arc<dyn SessionKey>>,
    pub(crate) namer: Option<Arc<dyn ActivityNamer>>,
    pub(crate) part: Option<(u32, u32)>,
    progress: Option<Arc<Progress>>,
}

impl Reader {
    /// A reader that finds only what `settings` leave open.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Uses your session key, beside any in the settings, and looks for no other.
    #[must_use]
    pub fn session_key(self, key: impl SessionKey + 'static) -> Self {
        Self { key: Some(Arc::new(key)), ..self }
    }

    /// Lets your code name each activity. Of its names only the routes are masked.
    #[must_use]
    pub fn activity_namer(self, namer: impl ActivityNamer + 'static) -> Self {
        Self { namer: Some(Arc::new(namer)), ..self }
    }

    /// Keeps only one of so many `parts` of the sessions, counted from 0, and needs that share of the
    /// memory. [`VariantSet::merge`](crate::VariantSet::merge) adds the parts up to the whole.
    ///
    /// A log whose sessions join several keys is refused.
    #[must_use]
    pub fn part(self, part: u32, parts: u32) -> Self {
        Self { part: Some((part, parts)), ..self }
    }

    /// Reports `(done, total)` while counting. Breaking cancels the read.
    #[must_use]
    pub fn progress(
        self,
        progress: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// Only surveys the logs, and returns the settings that reading them would use.
    pub fn survey(&self, usage: &[Input], tests: &[Input]) -> Result<Settings, ReadError> {
        Survey::run(&self.settings, usage, tests, self.key.as_deref()).map(|survey| survey.settings)
    }

    /// Reads logs as one. A session may reach from one into the next.
    pub fn read(&self, logs: impl AsRef<[Input]>) -> Result<Log, ReadError> {
        let Survey { settings, usage, .. } =
            Survey::run(&self.settings, logs.as_ref(), &[], self.key.as_deref())?;
        let logged = logged_in(&usage);
        let mut log =
            self.count(&settings, usage, (Side::Alone, logged), (0, logs.as_ref().len()))?;
        self.mask(&mut log, None);
        log.variants.redact_session_names();
        Ok(log)
    }

    /// Reads usage and test logs with one table of routes, so that their activities compare.
    ///
    /// Each test log is a run of its own: no session reaches from one into another.
    ///
    /// A test's step that was skipped or refused gets [a name of its own](crate::split_refusal), so
    /// that it covers nothing, unless users are refused there too.
    pub fn read_with_tests(
        &self,
        usage: impl AsRef<[Input]>,
        tests: impl AsRef<[Input]>,
    ) -> Result<(Log, Log), ReadError> {
        if tests.as_ref().is_empty() {
            return Err(ReadError::setting("there is no test log to read; give at least one"));
        }
        let Survey { settings, usage, tests } =
            Survey::run(&self.settings, usage.as_ref(), tests.as_ref(), self.key.as_deref())?;
        let (before_tests, all) = (usage.len(), usage.len() + tests.len());
        let logged = logged_in(&usage);
        let mut usage = self.count(&settings, usage, (Side::Usage, logged), (0, all))?;
        let mut tests = self.count(&settings, tests, (Side::Tests, logged), (before_tests, all))?;
        self.mask(&mut usage, Some(&mut tests));
        mark_refusals(&mut usage, &mut tests);
        [&mut usage, &mut tests].into_iter().for_each(|log| log.variants.redact_session_names());
        Ok((usage, tests))
    }

    /// Raw names are asked for as they were logged, and a caller's namer answers for its own.
    fn mask(&self, usage: &mut Log, tests: Option<&mut Log>) {
        if !self.settings.routes.raw && self.namer.is_none() {
            mask_activities(usage, tests);
        }
    }

    fn count(
        &self,
        settings: &Settings,
        parts: Vec<Part>,
        (side, logged): (Side, Parts),
        (before, all): (usize, usize),
    ) -> Result<Log, ReadError> {
        if let Some((part, parts)) = self.part.filter(|(part, parts)| part >= parts) {
            return Err(ReadError::setting(format!(
                "there is no part {part} of {parts}; count from 0"
            )));
        }
        let routes = Routes::new(&settings.routes)?;
        let mut counter = Counter::new(self, &routes, side, logged);
        for (number, part) in (before as u64..).zip(&parts) {
            counter.add(part, &|share| match &self.progress {
                Some(progress) => progress(
                    number * STEPS + (share.min(1.0) * STEPS as f64) as u64,
                    all as u64 * STEPS,
                ),
                None => ControlFlow::Continue(()),
            })?;
        }
        let Settings { source, filter, session, routes: table, .. } = settings;
        let deciding =
            serde_json::to_vec(&(source, filter, session, table)).map_err(ReadError::setting)?;
        let (variants, sessions, summary) =
            counter.finish(xxhash_rust::xxh3::xxh3_64(&deciding))?;
        Ok(Log { settings: settings.clone(), parts, routes, variants, sessions, summary })
    }
}

fn logged_in(usage: &[Part]) -> Parts {
    Parts::logged(usage.iter().map(|part| &part.settings.source))
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("settings", &self.settings).finish_non_exhaustive()
    }
}
