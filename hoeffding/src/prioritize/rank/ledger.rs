//! What the metrics remember of each test, and measuring a suite from that.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::prioritize::metric::{Observation, Signal, Subject, TestMetric, code};
use crate::prioritize::run::usable_seconds;
use crate::prioritize::{Run, Test, Verdict};

/// The weight of the newest run in a test's expected duration.
const DURATION_SPEED: f64 = 0.3;

/// A metric, with its parts of a test's memory and of a row.
pub(super) struct Slot {
    pub(super) metric: Box<dyn TestMetric>,
    memory: Range<usize>,
    pub(super) signals: Range<usize>,
}

pub(super) struct Metrics {
    pub(super) slots: Vec<Slot>,
    pub(super) signals: Vec<Signal>,
    /// The memory of a test that has never run.
    pub(super) blank: Vec<f64>,
}

impl Metrics {
    pub(super) fn new(metrics: Vec<Box<dyn TestMetric>>) -> Self {
        let (mut slots, mut signals, mut blank) = (Vec::new(), Vec::new(), Vec::new());
        for metric in metrics {
            let starts = (blank.len(), signals.len());
            blank.resize(blank.len() + metric.memory(), 0.0);
            signals.extend(metric.signals());
            slots.push(Slot {
                metric,
                memory: starts.0..blank.len(),
                signals: starts.1..signals.len(),
            });
        }
        Self { slots, signals, blank }
    }
}

/// The metrics' values for a list of tests, in the order of [`signals`](super::Ranker::signals).
#[derive(Debug, Clone, PartialEq)]
pub struct Features {
    values: Vec<f64>,
    width: usize,
    tests: usize,
}

impl Features {
    /// One row for each test.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        (0..self.tests).map(|test| self.row(test))
    }

    pub(super) fn row(&self, test: usize) -> &[f64] {
        &self.values[test * self.width..][..self.width]
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) runs: u64,
    first_run: u64,
    /// The latest run that named it.
    last_run: u64,
    /// Whether another id has taken over its results.
    is_renamed: bool,
    failed_last: bool,
    measured: Option<f64>,
    estimate: Option<f64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub(super) runs: u64,
    latest: Option<i64>,
    tests: IndexMap<String, Entry, foldhash::fast::RandomState>,
    /// The metrics' numbers for each of `tests` in turn.
    memory: Vec<f64>,
}

impl Ledger {
    pub(super) fn ids(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(|(_, entry)| !entry.is_renamed).map(|(id, _)| id)
    }

    pub(super) fn knows(&self, id: &str) -> bool {
        self.tests.contains_key(id)
    }

    /// For each class or file, the tests that it had when it last ran.
    pub(super) fn by_holder(&self) -> HashMap<String, (u64, Vec<Test>)> {
        let mut holders = HashMap::<String, (u64, Vec<Test>)>::default();
        for (id, entry) in self.tests.iter().filter(|(_, entry)| !entry.is_renamed) {
            let test = Test::new(id);
            let (latest, tests) = holders.entry(test.holder().into()).or_default();
            if entry.last_run > *latest {
                (*latest, *tests) = (entry.last_run, Vec::new());
            }
            tests.extend((entry.last_run == *latest).then_some(test));
        }
        holders
    }

    pub(super) fn was_failing(&self, test: &Test) -> bool {
        self.find(test).is_some_and(|(_, _, entry)| entry.failed_last)
    }

    fn find(&self, test: &Test) -> Option<(usize, &String, &Entry)> {
        self.tests.get_full(&test.id).or_else(|| self.tests.get_full(test.former_id.as_ref()?))
    }

    /// Adds a test, which starts from what is known under its former id.
    fn add(&mut self, metrics: &Metrics, test: &Test) -> usize {
        let (width, mut entry) = (metrics.blank.len(), Entry::default());
        match test.former_id.as_ref().and_then(|id| self.tests.get_full_mut(id)) {
            Some((index, _, former)) => {
                (entry, former.is_renamed) = (*former, true);
                self.memory.extend_from_within(index * width..(index + 1) * width);
            }
            None => self.memory.extend(&metrics.blank),
        }
        self.tests.insert_full(test.id.clone(), entry).0
    }

    pub(super) fn fits(&self, metrics: &Metrics) -> bool {
        self.memory.len() == self.tests.len() * metrics.blank.len()
    }

    pub(super) fn record(&mut self, metrics: &Metrics, run: &Run) {
        let failures_in_run = run.executed().filter(|result| result.failed()).count();
        let new_failures_in_run =
            run.executed().filter(|it| it.failed() && !self.was_failing(&it.test)).count();
        for result in run.results() {
            let known = self.tests.get_index_of(&result.test.id);
            let index = known.unwrap_or_else(|| self.add(metrics, &result.test));
            let entry = &mut self.tests[index];
            (entry.last_run, entry.is_renamed) = (self.runs, false);
            entry.estimate = usable_seconds(result.test.estimate).or(entry.estimate);
            if result.verdict == Verdict::Skipped {
                continue;
            }
            let (verdict, seconds) = (result.verdict, usable_seconds(result.seconds));
            let observed = Observation {
                verdict,
                seconds,
                earlier_runs: entry.runs,
                failures_in_run,
                is_new_failure: result.failed() && !entry.failed_last,
                new_failures_in_run,
                was_changed: result
                    .test
                    .columns
                    .get(code::TEST_CHANGED)
                    .is_some_and(|&it| it > 0.0),
            };
            entry.failed_last = result.failed();
            let memory = &mut self.memory[index * metrics.blank.len()..];
            for slot in &metrics.slots {
                slot.metric.record(&mut memory[slot.memory.clone()], &observed);
            }
            if let Some(seconds) = seconds {
                let usual = entry.measured.get_or_insert(seconds);
                *usual += DURATION_SPEED * (seconds - *usual);
            }
            entry.first_run = if entry.runs == 0 { self.runs } else { entry.first_run };
            entry.runs += 1;
        }
        self.latest = self.latest.max(run.started);
        self.runs += 1;
    }

    pub(super) fn suite<'a, 't: 'a>(
        &'a self,
        metrics: &'a Metrics,
        tests: impl IntoIterator<Item = &'t Test>,
    ) -> Suite<'a> {
        let width = metrics.blank.len();
        let member = |test: &'t Test| {
            let (entry, memory) = match self.find(test) {
                Some((index, _, entry)) => (*entry, &self.memory[index * width..][..width]),
                None => (Entry::default(), &metrics.blank[..]),
            };
            let seconds = entry.measured.or(usable_seconds(test.estimate)).or(entry.estimate);
            Member { test, entry, memory, seconds }
        };
        let members: Vec<Member<'a>> = tests.into_iter().map(member).collect();
        let mut known: Vec<f64> = members.iter().filter_map(|member| member.seconds).collect();
        let middle = known.len() / 2;
        let median =
            (!known.is_empty()).then(|| *known.select_nth_unstable_by(middle, f64::total_cmp).1);
        let today = members.iter().map(|member| member.test.created).fold(self.latest, Option::max);
        Suite { metrics, members, median, today, runs: self.runs }
    }
}

pub(super) struct Member<'a> {
    pub(super) test: &'a Test,
    pub(super) entry: Entry,
    memory: &'a [f64],
    seconds: Option<f64>,
}

/// Tests that are about to run, with what the ledger holds for them.
pub(super) struct Suite<'a> {
    metrics: &'a Metrics,
    pub(super) members: Vec<Member<'a>>,
    median: Option<f64>,
    today: Option<i64>,
    runs: u64,
}

impl<'a> Suite<'a> {
    /// `None` if no test's duration is known.
    pub(super) fn seconds(&self, member: &Member<'_>) -> Option<f64> {
        member.seconds.or(self.median)
    }

    pub(super) fn subject(&self, member: &Member<'a>, slot: &Slot) -> Subject<'a> {
        let Member { test, entry, memory, .. } = *member;
        let seconds = self.seconds(member).unwrap_or(1.0);
        Subject {
            test,
            memory: &memory[slot.memory.clone()],
            runs: entry.runs,
            age: if entry.runs == 0 { 0 } else { self.runs.saturating_sub(entry.first_run) },
            seconds,
            relative_seconds: seconds / self.median.unwrap_or(1.0),
            today: self.today,
        }
    }

    pub(super) fn measure(&self) -> Features {
        let (width, tests) = (self.metrics.signals.len(), self.members.len());
        let (mut values, mut subjects) = (vec![0.0; width * tests], Vec::new());
        for slot in self.metrics.slots.iter().filter(|slot| !slot.signals.is_empty()) {
            subjects.clear();
            subjects.extend(self.members.iter().map(|member| self.subject(member, slot)));
            let rows = values.chunks_exact_mut(width).map(|row| &mut row[slot.signals.clone()]);
            slot.metric.measure(&subjects, &mut rows.collect::<Vec<_>>());
        }
        Features { values, width, tests }
    }
}
