//! From recordings to a plan.

mod stages;

use std::fmt;
use std::ops::ControlFlow;

use foldhash::HashSet;
use rayon::prelude::*;
use stages::Stages;
use trace_core::http::Body;
use trace_core::{Recording, Step};

use crate::assemble::Donors;
use crate::assert::Responses;
use crate::correlate::Linker;
use crate::normalise::{self, Normaliser, exchanges};
use crate::plan::Plan;
use crate::privacy::{Privacy, Secrets};
use crate::protect::{Creations, Fixtures, FollowUps};
use crate::trace::Trace;
use crate::vocabulary::Vocabulary;
use crate::{Column, Config, End, Learned, LinkRule, Remedy};

/// Votes, constants and set-up steps come from this many of the recordings.
const EVIDENCE: usize = 2000;
/// Twice what common servers accept. Linking a path takes the square of its segments.
const MAX_PATH_BYTES: usize = 16 << 10;

/// Why there is no plan.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The steps are not HTTP requests.
    #[error("the sessions hold no HTTP request; give a log that has a method and a URL")]
    NoRequests,
    /// A path is longer than servers accept.
    #[error("a request of {activity} has a path of more than 16 KiB; filter it out")]
    PathTooLong {
        /// The request's activity.
        activity: String,
    },
    /// The progress callback asked to stop.
    #[error("planning was cancelled")]
    Cancelled,
}

/// A sequence of steps that becomes a test.
#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    /// The steps. Those made by [`Step::named`] are assembled from recordings of their route.
    pub recording: &'a Recording,
    /// The cluster that it belongs to.
    pub group: Option<&'a str>,
}

impl<'a> From<&'a Recording> for Case<'a> {
    fn from(recording: &'a Recording) -> Self {
        Self { recording, group: None }
    }
}

/// What an API's description shows of one operation. It is the last resort for a body.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Example {
    /// Such as `POST /orders`.
    pub operation: String,
    /// JSON, or empty for no body.
    pub request: String,
    /// The status of a success.
    pub status: Option<u16>,
    /// JSON, or empty if it is not known.
    pub response: String,
}

type Progress<'a> = dyn Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'a;

/// Plans tests. Everything but the sequences themselves is optional.
#[derive(Default)]
pub struct Planner<'a> {
    pub(crate) config: Config,
    pub(crate) context: &'a [Recording],
    donors: &'a [Recording],
    examples: Vec<Step>,
    pub(crate) learned: Learned,
    table: &'a [Column],
    by_variant: bool,
    rules: Vec<Box<dyn LinkRule + 'a>>,
    progress: Option<Box<Progress<'a>>>,
}

impl<'a> Planner<'a> {
    /// A planner with other choices than the default ones.
    pub fn new(config: Config) -> Self {
        Self { config, ..Self::default() }
    }

    /// Other sessions of the same usage. They vote on links, show what is constant, and lend set-up.
    #[must_use]
    pub fn context(self, context: &'a [Recording]) -> Self {
        Self { context, ..self }
    }

    /// Full recordings, such as the test log's, that bare requests borrow bodies, logins and links from.
    #[must_use]
    pub fn donors(self, donors: &'a [Recording]) -> Self {
        Self { donors, ..self }
    }

    /// Bodies for the routes that no recording shows.
    #[must_use]
    pub fn examples(self, examples: impl IntoIterator<Item = Example>) -> Self {
        let step = |example: Example| {
            let mut step = Step::named(example.operation);
            if let Some(exchange) = &mut step.exchange {
                (exchange.request.body, exchange.response.body) =
                    (Body::Text(example.request), Body::Text(example.response));
                exchange.status = example.status;
            }
            step
        };
        Self { examples: examples.into_iter().map(step).collect(), ..self }
    }

    /// What an earlier [`verify`](Self::verify) has learned.
    #[must_use]
    pub fn learned(self, learned: Learned) -> Self {
        Self { learned, ..self }
    }

    /// Adds a copy of the test that has most of these parameters, driven by the suite's `table`.
    #[must_use]
    pub fn table(self, table: &'a [Column]) -> Self {
        Self { table, ..self }
    }

    /// Says that each sequence stands for its variant. A test then keeps its id when another
    /// session of that variant takes its place. Otherwise the id is its own session's.
    #[must_use]
    pub fn by_variant(self, by_variant: bool) -> Self {
        Self { by_variant, ..self }
    }

    /// Asks your rule about each link. The first rule that has an opinion decides.
    #[must_use]
    pub fn rule(mut self, rule: impl LinkRule + 'a) -> Self {
        self.rules.push(Box::new(rule));
        self
    }

    /// Reports `(done, total)` tests. Breaking cancels.
    #[must_use]
    pub fn progress(
        self,
        progress: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Plans one test for each sequence that has a request. The same input gives the same plan.
    ///
    /// # Errors
    ///
    /// If no sequence has a request, one cannot be sent, or the progress callback cancels.
    pub fn plan<'c>(
        &self,
        cases: impl IntoIterator<Item = impl Into<Case<'c>>>,
    ) -> Result<Plan, PlanError> {
        self.plan_with(&Vec::from_iter(cases.into_iter().map(Into::into)), &self.learned)
    }

    pub(crate) fn report(&self, done: u64, total: u64) -> Result<(), PlanError> {
        let is_cancelled =
            self.progress.as_ref().is_some_and(|report| report(done, total).is_break());
        if is_cancelled { Err(PlanError::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn plan_with(
        &self,
        cases: &[Case<'_>],
        learned: &Learned,
    ) -> Result<Plan, PlanError> {
        let mut config = self.config.clone();
        for remedy in learned.remedies() {
            match remedy {
                Remedy::Unique(place) => config.unique.push(place.clone()),
                Remedy::Keep(place) => config.keep.push(place.clone()),
                Remedy::Unlink(link) => config.forbid.push(link.clone()),
                _ => {}
            }
        }
        let usage: Vec<&Recording> =
            cases.iter().map(|case| case.recording).chain(self.context).collect();
        if !cases.is_empty() && exchanges(&usage[..cases.len()]).next().is_none() {
            return Err(PlanError::NoRequests);
        }
        let words = Vocabulary::new(&self.config.words);
        let normaliser = Normaliser::new(&self.config.origins, &usage, &words);
        let examples = Recording::new(self.examples.clone());
        let everything: Vec<&Recording> = usage.iter().copied().chain(self.donors).collect();
        let is_too_long =
            |step: &&Step| step.exchange.as_ref().is_some_and(|it| it.path.len() > MAX_PATH_BYTES);
        if let Some(step) =
            everything.iter().flat_map(|recording| &recording.steps).find(is_too_long)
        {
            let activity = trace_core::values::redact(&step.activity).chars().take(80).collect();
            return Err(PlanError::PathTooLong { activity });
        }
        let secrets = Secrets::find(&exchanges(&everything).collect::<Vec<_>>());

        // A session that is also in the context must not vote twice.
        let mut seen = HashSet::default();
        let witnesses: Vec<&Recording> = usage
            .iter()
            .copied()
            .filter(|recording| seen.insert(fingerprint(recording)))
            .take(EVIDENCE)
            .collect();
        let lenders = self.donors.len().min(EVIDENCE);
        let mut pool: Vec<Trace<'_>> = self.donors[..lenders]
            .par_iter()
            .map(|donor| Normaliser::new(&[], &[donor], &words).trace(donor))
            .chain(witnesses.par_iter().map(|witness| normaliser.trace(witness)))
            .collect();
        let examples = normaliser.trace(&examples);
        let described = examples.calls.iter().flat_map(|call| &call.sent).map(|value| &value.text);
        let privacy =
            Privacy::learn(secrets, &mut pool, described.chain(&self.config.public).cloned());
        let linker = Linker::learn(&config, learned, &self.rules, &privacy, &mut pool);
        pool.push(examples);
        let of_usage = &pool[lenders..pool.len() - 1];
        let (responses, creations) =
            rayon::join(|| Responses::learn(of_usage), || Creations::find(of_usage));
        let stages = Stages {
            planner: self,
            normaliser: &normaliser,
            linker,
            donors: Donors::new(&pool),
            creations,
            responses,
            fixtures: Fixtures::find(&pool),
            privacy: &privacy,
            follow_ups: FollowUps::find(&pool),
            learned,
        };

        let mut plan = stages.plan(cases, self.table)?;
        for origin in exchanges(&usage[..cases.len()])
            .filter(|exchange| !normaliser.serves(exchange))
            .map(normalise::other_host)
        {
            *plan.other_hosts.entry(origin).or_default() += 1;
        }
        let is_sent = |end: &&End| {
            let mut calls = pool.iter().flat_map(|trace| &trace.calls);
            calls.any(|call| call.sent.iter().any(|value| end.is(call.activity, &value.place)))
        };
        for end in self.config.places().filter(|end| !is_sent(end)) {
            plan.notes.insert(format!("the settings name {end}, which no request has"), 1);
        }
        Ok(plan)
    }
}

fn fingerprint(recording: &Recording) -> Vec<impl Eq + std::hash::Hash> {
    let requests =
        recording.steps.iter().filter_map(|step| Some((step.time, step.exchange.as_ref()?)));
    requests
        .map(|(time, exchange)| {
            (
                time,
                &exchange.method,
                &exchange.path,
                &exchange.request.headers,
                exchange.response.body.text(),
            )
        })
        .collect()
}

impl fmt::Debug for Planner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Planner").field("config", &self.config).finish_non_exhaustive()
    }
}
