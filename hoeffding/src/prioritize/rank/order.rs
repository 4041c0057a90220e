//! From log-odds to an order, with a reason for each place.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::ledger::{Features, Slot, Suite};
use super::{RankError, Ranker, lot};
use crate::prioritize::Test;
use crate::{OnlineClassifier, RowError};

/// A test that has never run is valued at least as the known test at this share of the order.
const NEW_TEST_PLACE: f64 = 0.1;
/// A metric is a reason if it raises a test's log-odds by this much.
const MIN_REASON: f64 = 0.05;
const MAX_REASONS: usize = 2;

/// What an order is for. One order cannot serve both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Objective {
    /// Failures after the fewest tests: the likeliest first.
    #[default]
    Position,
    /// Failures after the least time: the likeliest for their duration first.
    Time,
}

/// A test in an order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ranked {
    /// The test, as listed.
    pub test: Test,
    /// Its chance of failing.
    pub probability: f64,
    /// Its expected duration. `None` if no test's duration is known.
    pub seconds: Option<f64>,
    /// Whether it has never run.
    pub is_new: bool,
    /// What the order is sorted by, highest first.
    pub score: f64,
    /// What raised its chance most, in words.
    pub reason: String,
}

impl<M: OnlineClassifier> Ranker<M> {
    /// Orders today's tests, the first to run first. A seeded shuffle breaks ties.
    pub fn rank(&self, tests: &[Test], objective: Objective) -> Result<Vec<Ranked>, RankError> {
        let mut seen = HashSet::default();
        if let Some(test) = tests.iter().find(|test| !seen.insert(&test.id)) {
            return Err(RankError::Repeated { test: test.id.clone() });
        }
        let suite = self.progress.ledger.suite(&self.metrics, tests);
        let features = suite.measure();
        let log_odds = self.log_odds(&features)?;
        let scores = scores(&suite, &log_odds, objective)?;
        let mut reasons = Reasons::new(self, &suite, &features);
        let mut order = Vec::with_capacity(tests.len());
        for (index, member) in suite.members.iter().enumerate() {
            order.push(Ranked {
                test: member.test.clone(),
                probability: self.progress.calibration.probability(log_odds[index]),
                seconds: suite.seconds(member),
                is_new: member.entry.runs == 0,
                score: scores[index],
                reason: reasons.of(index, log_odds[index])?,
            });
        }
        // The bits of a float that is not negative sort as it does.
        let key = |ranked: &Ranked| (!ranked.score.abs().to_bits(), lot(&ranked.test, self.runs()));
        order.sort_by_cached_key(key);
        Ok(order)
    }

    /// Each test's [`score`](Ranked::score), in the list's order. Much quicker than `rank`.
    pub fn scores<'a>(
        &self,
        tests: impl IntoIterator<Item = &'a Test>,
        objective: Objective,
    ) -> Result<Vec<f64>, RankError> {
        let suite = self.progress.ledger.suite(&self.metrics, tests);
        scores(&suite, &self.log_odds(&suite.measure())?, objective)
    }
}

/// A score is the model's odds times the risk; for time, over the duration.
fn scores(
    suite: &Suite<'_>,
    log_odds: &[f64],
    objective: Objective,
) -> Result<Vec<f64>, RankError> {
    let members = || suite.members.iter().zip(log_odds);
    let mut known: Vec<f64> =
        members().filter(|(m, _)| m.entry.runs > 0).map(|(_, &odds)| odds).collect();
    let place = (known.len() as f64 * NEW_TEST_PLACE) as usize;
    let floor =
        (!known.is_empty()).then(|| *known.select_nth_unstable_by(place, |a, b| b.total_cmp(a)).1);
    let scored = members().map(|(member, &log_odds)| {
        let Test { id, risk, .. } = member.test;
        if !(0.0..=1e9).contains(risk) {
            return Err(RankError::Risk { test: id.clone(), risk: *risk });
        }
        let odds = log_odds.exp();
        // The small second term keeps lifted tests in their own order, and ahead of a tie.
        let lifted =
            floor.filter(|_| member.entry.runs == 0).map(|floor| floor.exp() + 1e-3 * odds);
        let seconds = suite.seconds(member).filter(|_| objective == Objective::Time);
        Ok(risk * odds.max(lifted.unwrap_or(0.0)) / seconds.unwrap_or(1.0))
    });
    scored.collect()
}

/// Finds the metrics that matter to a test, by asking the model what it would say if each in turn
/// were at the suite's mean. So reasons hold for any model.
struct Reasons<'a, M> {
    ranker: &'a Ranker<M>,
    suite: &'a Suite<'a>,
    features: &'a Features,
    means: Vec<f64>,
    row: Vec<f64>,
    buffer: Vec<f64>,
}

impl<'a, M: OnlineClassifier> Reasons<'a, M> {
    fn new(ranker: &'a Ranker<M>, suite: &'a Suite<'a>, features: &'a Features) -> Self {
        let (mut means, share) =
            (vec![0.0; ranker.signals().len()], 1.0 / suite.members.len() as f64);
        for row in features.rows() {
            let known = means.iter_mut().zip(row).filter(|(_, value)| !value.is_nan());
            known.for_each(|(mean, value)| *mean += share * value);
        }
        Self { ranker, suite, features, means, row: Vec::new(), buffer: Vec::new() }
    }

    fn of(&mut self, test: usize, log_odds: f64) -> Result<String, RowError> {
        let (slots, values) = (&self.ranker.metrics.slots, self.features.row(test));
        let mut raising = Vec::new();
        for slot in slots
            .iter()
            .filter(|slot| values[slot.signals.clone()] != self.means[slot.signals.clone()])
        {
            values.clone_into(&mut self.row);
            self.row[slot.signals.clone()].copy_from_slice(&self.means[slot.signals.clone()]);
            let effect = log_odds - self.ranker.log_odds_of(&self.row, &mut self.buffer)?;
            raising.extend((effect >= MIN_REASON).then_some((effect, slot)));
        }
        raising.sort_by(|a, b| b.0.total_cmp(&a.0));

        let member = &self.suite.members[test];
        let words = |slot: &Slot| {
            slot.metric.reason(&self.suite.subject(member, slot), &values[slot.signals.clone()])
        };
        let mut reasons = Vec::new();
        for reason in raising.iter().filter_map(|(_, slot)| words(slot)) {
            reasons.extend((!reasons.contains(&reason)).then_some(reason));
            if reasons.len() == MAX_REASONS {
                break;
            }
        }
        if reasons.is_empty() {
            reasons.extend(slots.iter().find_map(words));
        }
        if member.test.risk != 1.0 {
            reasons.push(format!("has the risk weight {}", member.test.risk));
        }
        Ok(reasons.join("; "))
    }
}
