//! Finds the steps of tests that tested nothing.
//!
//! Such a step gets a name of its own. It then matches nothing in the usage, and still stands between
//! its neighbours.

use foldhash::{HashMap, HashSet};

use super::tally::Interner;
use crate::event::{Outcome, is_about_login, names_login};
use crate::{Activity, Log, VariantSet};

const MARK: &str = " (not counted: ";

/// If a test's step covers nothing, the activity that it tried and the reason, such as `status 401`.
///
/// [`Reader::read_with_tests`](crate::Reader::read_with_tests) names such steps so.
///
/// ```
/// let step = "GET /cart (not counted: status 401)";
/// assert_eq!(trace_core::split_refusal(step), Some(("GET /cart", "status 401")));
/// assert_eq!(trace_core::split_refusal("GET /cart"), None);
/// ```
pub fn split_refusal(step: &str) -> Option<(&str, &str)> {
    step.strip_suffix(')')?.rsplit_once(MARK)
}

type Step = (Activity, Outcome);

/// What users get at one activity.
#[derive(Clone, Default)]
struct Answers {
    sessions: usize,
    /// The sessions with a plain success, those with a redirect, and those with either.
    answered: usize,
    redirected: usize,
    either: usize,
    refusals: HashSet<Outcome>,
    is_read: bool,
}

impl Answers {
    /// A form redirects when it is accepted. A page that most users are shown does not.
    fn is_success(&self, outcome: Outcome) -> bool {
        outcome == Outcome::Success
            || outcome == Outcome::Redirect
                && self.redirected > 0
                && (!self.is_read || self.redirected >= self.answered)
    }

    fn mostly_succeeds(&self) -> bool {
        let succeeding =
            if self.is_success(Outcome::Redirect) { self.either } else { self.answered };
        2 * succeeding > self.sessions
    }

    fn include(&self, refusal: Outcome) -> bool {
        // A log may not show where a redirect leads.
        self.refusals.contains(&refusal)
            || refusal == Outcome::Redirect && self.refusals.contains(&Outcome::Login)
    }
}

/// What users get, by the usage's activities.
struct Norms {
    answers: Vec<Answers>,
    /// Each step that is no plain success, with the one before it.
    sequels: HashSet<(Option<Step>, Step)>,
}

impl Norms {
    fn of(usage: &Log) -> Self {
        let is_read = |name: &String| name.starts_with("GET ") || name.starts_with("HEAD ");
        let names = usage.variants.activities().iter();
        let mut answers: Vec<Answers> =
            names.map(|name| Answers { is_read: is_read(name), ..Answers::default() }).collect();
        let mut sequels = HashSet::default();
        // For each activity and each of its counts, the last session that added to it.
        let mut counted = vec![[usize::MAX; 4]; answers.len()];
        each_session(usage, |session, steps| {
            for (at, &(activity, outcome)) in steps.iter().enumerate() {
                let Answers { sessions, answered, redirected, either, refusals, .. } =
                    &mut answers[activity as usize];
                let (is_plain, is_redirect) =
                    (outcome == Outcome::Success, outcome == Outcome::Redirect);
                let counts = [
                    (sessions, true),
                    (answered, is_plain),
                    (redirected, is_redirect),
                    (either, is_plain || is_redirect),
                ];
                for ((count, applies), last) in
                    counts.into_iter().zip(&mut counted[activity as usize])
                {
                    *count += usize::from(applies && std::mem::replace(last, session) != session);
                }
                if !is_plain {
                    refusals.insert(outcome);
                    sequels.insert((steps[..at].last().copied(), steps[at]));
                }
            }
        });
        Self { answers, sequels }
    }

    fn is_success(&self, (activity, outcome): Step) -> bool {
        self.answers[activity as usize].is_success(outcome)
    }

    fn successes(&self, steps: impl IntoIterator<Item = Step>) -> HashSet<Activity> {
        steps.into_iter().filter(|&step| self.is_success(step)).map(|step| step.0).collect()
    }
}

/// Renames the steps of `tests` that cover nothing, and notes which sessions of `usage` would have
/// such steps if they became tests.
pub(crate) fn mark_refusals(usage: &mut Log, tests: &mut Log) {
    let norms = Norms::of(usage);
    rename_steps(&norms, &usage.variants, tests);
    choose_examples(&norms, usage);
    (usage.sessions.outcomes, tests.sessions.outcomes) = Default::default();
}

fn rename_steps(norms: &Norms, usage: &VariantSet, tests: &mut Log) {
    let names = tests.variants.activities();
    let in_usage: Vec<Option<Activity>> = names.iter().map(|name| usage.activity(name)).collect();
    let translate = |&(activity, outcome): &Step| Some((in_usage[activity as usize]?, outcome));
    let mut anywhere = HashSet::default();
    each_session(tests, |_, steps| {
        anywhere.extend(norms.successes(steps.iter().filter_map(translate)))
    });

    let (mut renamed, mut sequences) = (Interner::default(), Vec::new());
    each_session(tests, |_, steps| {
        let here = norms.successes(steps.iter().filter_map(translate));
        let counts = |at: usize| {
            let Some(step @ (activity, outcome)) = translate(&steps[at]) else {
                return matches!(steps[at].1, Outcome::Success | Outcome::Redirect);
            };
            let answers = &norms.answers[activity as usize];
            let is_as_users_get_it = || match steps[..at].last().map(translate) {
                Some(None) => false,
                before => norms.sequels.contains(&(before.flatten(), step)),
            };
            answers.is_success(outcome)
                || answers.include(outcome)
                    && (!answers.mostly_succeeds()
                        || here.contains(&activity)
                        || anywhere.contains(&activity) && is_as_users_get_it())
        };
        let number = |(at, &(activity, outcome)): (usize, &Step)| match &names[activity as usize] {
            name if counts(at) => renamed.number(name),
            name => renamed.number(&format!("{name}{MARK}{outcome})")),
        };
        sequences.push(steps.iter().enumerate().map(number).collect::<Vec<_>>());
    });
    let sessions = &mut tests.sessions;
    let named = sequences.iter().enumerate().map(|(at, steps)| (&steps[..], 1, sessions.name(at)));
    let (variants, became) = tests.variants.recount(renamed.into_texts(), named);
    sessions.move_to(|session, _| became[session]);
    tests.variants = variants;
}

/// A variant's example is the first of its sessions that fails at fewest of the activities at which
/// most users succeed.
fn choose_examples(norms: &Norms, usage: &mut Log) {
    let mut best: Vec<Option<(usize, Vec<Activity>)>> = vec![None; usage.variants.variants().len()];
    let mut replaced = HashMap::default();
    each_session(usage, |session, steps| {
        let variant = usage.sessions.variant(session);
        if best[variant].as_ref().is_some_and(|(_, failed)| failed.is_empty()) {
            return;
        }
        let refused = steps.iter().filter(|&&step| !norms.is_success(step));
        let mut failed: Vec<Activity> = refused.map(|step| step.0).collect();
        if !failed.is_empty() {
            let here = norms.successes(steps.iter().copied());
            failed.retain(|at| !here.contains(at) && norms.answers[*at as usize].mostly_succeeds());
            failed.sort_unstable();
            failed.dedup();
        }
        match &best[variant] {
            Some((_, fewest)) if fewest.len() <= failed.len() => return,
            Some(_) => drop(replaced.insert(variant, session)),
            None => {}
        }
        best[variant] = Some((session, failed));
    });
    usage.sessions.examples = replaced;
    let failing = best.into_iter().enumerate().filter_map(|(variant, best)| {
        Some((variant, best?.1)).filter(|(_, failed)| !failed.is_empty())
    });
    usage.variants.refused = failing.collect();
}

/// Visits each session's steps. A redirect that the login page follows has led there.
fn each_session(log: &Log, mut visit: impl FnMut(usize, &[Step])) {
    let names = log.variants.activities();
    let is_login_page: Vec<bool> =
        names.iter().map(|name| name.starts_with("GET ") && names_login(name)).collect();
    let mut steps = Vec::new();
    for session in 0..log.sessions.len() {
        let activities = &log.variants.variants()[log.sessions.variant(session)].steps;
        steps.clear();
        steps
            .extend(activities.iter().copied().zip(log.sessions.outcomes(session).iter().copied()));
        for (step, &next) in steps.iter_mut().zip(&activities[1..]) {
            let (name, page) = (&names[step.0 as usize], &names[next as usize]);
            let is_sent_back = || name.strip_prefix("POST") == page.strip_prefix("GET");
            if step.1 == Outcome::Redirect
                && is_login_page[next as usize]
                && (!is_about_login(name) || is_sent_back())
            {
                step.1 = Outcome::Login;
            }
        }
        visit(session, &steps);
    }
}
