//! A variable-order Markov model.

use foldhash::HashMap;
use trace_core::Activity;

use super::{Corpus, ModelError, SequenceModel};

/// Predicts from the last few steps, and trusts a longer past the more often it has seen it.
///
/// Orders are blended by the rule of Witten and Bell (1991).
#[derive(Debug, Clone)]
pub struct Markov {
    max_order: usize,
    /// The activities, and the end.
    outcomes: usize,
    /// A tree of pasts, read backwards. The first node is the empty past.
    pasts: Vec<Past>,
}

#[derive(Debug, Clone, Default)]
struct Past {
    counts: HashMap<usize, f64>,
    /// By the step before, where `None` is the session's start.
    longer: HashMap<Option<Activity>, usize>,
}

impl Default for Markov {
    fn default() -> Self {
        Self::new(4)
    }
}

impl Markov {
    /// A model that looks back at most this many steps. The default is 4.
    pub fn new(max_order: usize) -> Self {
        Self { max_order, outcomes: 0, pasts: Vec::new() }
    }

    fn backwards<'a>(
        &self,
        so_far: &'a [Activity],
    ) -> impl Iterator<Item = Option<Activity>> + use<'a> {
        so_far.iter().rev().copied().map(Some).chain([None]).take(self.max_order)
    }
}

impl SequenceModel for Markov {
    fn learn(&mut self, corpus: &Corpus<'_>) -> Result<(), ModelError> {
        let sequences = corpus.filled()?;
        (self.outcomes, self.pasts) = (corpus.activities + 1, vec![Past::default()]);
        for &(steps, sessions) in sequences {
            for taken in 0..=steps.len() {
                let outcome = steps.get(taken).map_or(self.outcomes - 1, |&step| step as usize);
                let (mut past, mut earlier) = (0, self.backwards(&steps[..taken]));
                loop {
                    *self.pasts[past].counts.entry(outcome).or_default() += sessions;
                    let (Some(step), fresh) = (earlier.next(), self.pasts.len()) else { break };
                    past = *self.pasts[past].longer.entry(step).or_insert(fresh);
                    self.pasts.resize_with(fresh.max(past + 1), Past::default);
                }
            }
        }
        Ok(())
    }

    fn next(&self, so_far: &[Activity]) -> Result<Vec<f64>, ModelError> {
        let (root, mut earlier) =
            (self.pasts.first().ok_or(ModelError::NoSessions)?, self.backwards(so_far));
        let mut chances = vec![1.0 / self.outcomes as f64; self.outcomes];
        for past in std::iter::successors(Some(root), |past| {
            Some(&self.pasts[*past.longer.get(&earlier.next()?)?])
        }) {
            let (seen, kinds) = (past.counts.values().sum::<f64>(), past.counts.len() as f64);
            chances.iter_mut().for_each(|chance| *chance *= kinds / (seen + kinds));
            past.counts
                .iter()
                .for_each(|(&outcome, count)| chances[outcome] += count / (seen + kinds));
        }
        Ok(chances)
    }
}
