//! Journeys that tests must take, and orders that usage breaks.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use trace_core::{Activity, Variant, VariantSet};

use crate::Coverage;
use crate::measure::find_all;

/// An order is usual if at least this many sessions keep it for each that reverses it.
const USUAL: u64 = 19;
/// Orders are looked for among a session's first distinct activities, since pairs grow quadratically.
const FIRST_ACTIVITIES: usize = 60;

/// Who takes one of the team's journeys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct JourneyUse {
    /// The journey's name.
    pub name: String,
    /// How many sessions pass through it.
    pub sessions: u64,
    /// How many distinct tests do.
    pub tests: usize,
    /// The most used variant that does.
    pub example: Option<usize>,
    /// Its steps that neither log has, which may be misspelt.
    pub unknown_steps: Vec<String>,
}

/// Sessions that perform `step` before `expected_first`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnexpectedOrder {
    /// The activity that came too early.
    pub step: String,
    /// The activity that should have come first.
    pub expected_first: String,
    /// Whether a rule of the team says so. Otherwise at least 95% of the sessions with both do.
    pub is_rule: bool,
    /// How many sessions break the order.
    pub sessions: u64,
    /// How many keep it.
    pub keeping: u64,
    /// The most used variant that breaks it.
    pub example: usize,
}

/// The sessions in which one activity first occurs before another does.
#[derive(Default)]
struct Precedence {
    sessions: u64,
    example: usize,
}

impl Precedence {
    fn add(&mut self, number: usize, variant: &Variant) {
        self.example = if self.sessions == 0 { number } else { self.example };
        self.sessions += variant.sessions;
    }
}

impl Coverage<'_> {
    /// The team's journeys, with how many sessions and tests take each.
    pub fn journeys(&self) -> Vec<JourneyUse> {
        let journey = |journey: &crate::Journey| {
            let (usage, tests) = (self.usage(), self.tests);
            let of_usage: Vec<_> = journey.steps.iter().map(|step| find_all(usage, step)).collect();
            // What users do decides what a step means, lest a test of `/admin/pay` pass for `/pay`.
            let in_tests = |(step, used): (&String, &Vec<Activity>)| {
                let names = used.iter().map(|&activity| &usage.activities()[activity as usize]);
                let same = names.filter_map(|name| tests.activity(name)).collect();
                if used.is_empty() { find_all(tests, step) } else { same }
            };
            let of_tests: Vec<_> = journey.steps.iter().zip(&of_usage).map(in_tests).collect();
            let used = passing(usage, &of_usage);
            let is_unknown =
                |step: &&String| [usage, tests].iter().all(|set| find_all(set, step).is_empty());
            JourneyUse {
                name: journey.name.clone(),
                sessions: used.iter().map(|&variant| self.usage.sessions(variant)).sum(),
                tests: passing(tests, &of_tests).len(),
                example: used.first().copied(),
                unknown_steps: journey.steps.iter().filter(is_unknown).cloned().collect(),
            }
        };
        self.config.journeys.iter().map(journey).collect()
    }

    /// Broken rules, and then reversals of orders that nearly all sessions keep.
    pub fn unexpected_orders(&self) -> Vec<UnexpectedOrder> {
        let mut orders: Vec<UnexpectedOrder> =
            self.config.rules.iter().filter_map(|rule| self.broken(rule)).collect();
        let (set, mut before) =
            (self.usage(), HashMap::<(Activity, Activity), Precedence>::default());
        for (number, variant) in set.variants().iter().enumerate() {
            let mut seen = Vec::new();
            for &step in &variant.steps {
                if seen.len() < FIRST_ACTIVITIES && !seen.contains(&step) {
                    seen.iter().for_each(|&earlier| {
                        before.entry((earlier, step)).or_default().add(number, variant)
                    });
                    seen.push(step);
                }
            }
        }
        let name = |activity: Activity| set.activities()[activity as usize].clone();
        let mut reversals: Vec<UnexpectedOrder> = before
            .iter()
            .filter_map(|(&(step, first), &Precedence { sessions, example })| {
                let keeping = before
                    .get(&(first, step))
                    .map(|usual| usual.sessions)
                    .filter(|&keeping| keeping >= USUAL * sessions)?;
                Some(UnexpectedOrder {
                    step: name(step),
                    expected_first: name(first),
                    is_rule: false,
                    sessions,
                    keeping,
                    example,
                })
            })
            .filter(|found| {
                !orders.iter().any(|rule| {
                    (&rule.step, &rule.expected_first) == (&found.step, &found.expected_first)
                })
            })
            .collect();
        reversals.sort_by_cached_key(|order| {
            (
                Reverse(order.keeping / order.sessions),
                order.step.clone(),
                order.expected_first.clone(),
            )
        });
        // One misplaced step reverses many pairs. The clearest stands for the rest.
        let mut shown = HashSet::default();
        orders.extend(reversals.into_iter().filter(|order| shown.insert(order.example)));
        orders
    }

    fn broken(&self, rule: &crate::OrderRule) -> Option<UnexpectedOrder> {
        let set = self.usage();
        let (steps, firsts) = (find_all(set, &rule.step), find_all(set, &rule.only_after));
        let (mut breaking, mut keeping) = (Precedence::default(), 0);
        for (number, variant) in set.variants().iter().enumerate() {
            match variant.steps.iter().position(|step| steps.contains(step)) {
                Some(at) if variant.steps[..at].iter().any(|step| firsts.contains(step)) => {
                    keeping += variant.sessions
                }
                Some(_) => breaking.add(number, variant),
                None => {}
            }
        }
        let name = |found: &[Activity], written: &String| match found {
            &[only] => set.activities()[only as usize].clone(),
            _ => written.clone(),
        };
        let Precedence { sessions, example } = breaking;
        (sessions > 0).then(|| UnexpectedOrder {
            step: name(&steps, &rule.step),
            expected_first: name(&firsts, &rule.only_after),
            is_rule: true,
            sessions,
            keeping,
            example,
        })
    }
}

/// The variants that have one activity of each of these lists, in order.
fn passing(set: &VariantSet, wanted: &[Vec<Activity>]) -> Vec<usize> {
    let passes = |&variant: &usize| {
        let mut rest = set.variants()[variant].steps.iter();
        wanted.iter().all(|wanted| rest.any(|step| wanted.contains(step)))
    };
    (0..set.variants().len()).filter(passes).collect()
}
