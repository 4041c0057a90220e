//! Models of sessions, which generate a few sequences that stand for many.
//!
//! ```
//! use coverage::model::{Corpus, Markov, SequenceModel, generate};
//! use coverage::trace_core::VariantSet;
//!
//! let set = VariantSet::from_sequences([vec!["open", "pay"], vec!["open", "scan", "pay"]].iter().cycle().take(40));
//! let mut model = Markov::default();
//! model.learn(&Corpus::of_variants(&set, [0, 1]))?;
//! assert_eq!(generate(&model, 5, 1)?.len(), 2);
//! # Ok::<(), coverage::model::ModelError>(())
//! ```
//!
//! A generated sequence may be one that nobody recorded. testgen-postman assembles a test for it.

mod markov;
#[cfg(feature = "transformer")]
mod transformer;

use foldhash::HashMap;
pub use markov::Markov;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use trace_core::{Activity, VariantSet};
#[cfg(feature = "transformer")]
pub use transformer::{Transformer, TransformerConfig};

use crate::select::Needs;

/// How many sequences are drawn to choose from, and how long one may get.
const DRAWS: usize = 300;
const MAX_STEPS: usize = 200;
/// Smoothing leaves every step a chance. One below this is never generated.
const PLAUSIBLE: f64 = 0.01;

/// Why a model cannot learn or predict.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// There are no sessions, or the model has not learned any.
    #[error("the model has no sessions; call `learn` with at least one")]
    NoSessions,
    /// The model itself failed.
    #[error("the model failed: {0}")]
    Failed(String),
}

/// Sequences to learn from, or to judge a model by.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Corpus<'a> {
    /// How many activities there are. This number itself stands for a session's end.
    pub activities: usize,
    /// Each sequence with its number of sessions.
    pub sequences: Vec<(&'a [Activity], f64)>,
}

impl<'a> Corpus<'a> {
    /// Every session of these variants, such as a cluster's.
    pub fn of_variants(set: &'a VariantSet, variants: impl IntoIterator<Item = usize>) -> Self {
        let variants = variants.into_iter().filter_map(|variant| set.variants().get(variant));
        Self {
            activities: set.activities().len(),
            sequences: variants
                .map(|variant| (&variant.steps[..], variant.sessions as f64))
                .collect(),
        }
    }

    /// One session each time that a variant is named.
    pub fn of_sessions(set: &'a VariantSet, variants: impl IntoIterator<Item = usize>) -> Self {
        let mut variants: Vec<usize> = variants.into_iter().collect();
        variants.sort_unstable();
        let counted = variants
            .chunk_by(|a, b| a == b)
            .filter_map(|run| Some((&set.variants().get(run[0])?.steps[..], run.len() as f64)));
        Self { activities: set.activities().len(), sequences: counted.collect() }
    }

    fn filled(&self) -> Result<&[(&'a [Activity], f64)], ModelError> {
        if self.sequences.is_empty() { Err(ModelError::NoSessions) } else { Ok(&self.sequences) }
    }
}

/// Learns which step comes next.
pub trait SequenceModel {
    /// Forgets what it knew, and learns the corpus.
    fn learn(&mut self, corpus: &Corpus<'_>) -> Result<(), ModelError>;

    /// The chance of each activity coming next, and last that of the session's end.
    fn next(&self, so_far: &[Activity]) -> Result<Vec<f64>, ModelError>;

    /// What [`next`](Self::next) gives after each number of these steps, from none to all.
    fn along(&self, steps: &[Activity]) -> Result<Vec<Vec<f64>>, ModelError> {
        (0..=steps.len()).map(|taken| self.next(&steps[..taken])).collect()
    }
}

/// The mean surprise at each step and ending of the corpus, in nats.
pub fn log_loss(model: &dyn SequenceModel, corpus: &Corpus<'_>) -> Result<f64, ModelError> {
    let (mut nats, mut predictions) = (0.0, 0.0);
    for &(steps, sessions) in corpus.filled()? {
        let outcomes = steps.iter().map(|&step| step as usize).chain([corpus.activities]);
        for (chances, outcome) in model.along(steps)?.iter().zip(outcomes) {
            nats -= sessions * chances.get(outcome).unwrap_or(&0.0).ln();
            predictions += sessions;
        }
    }
    Ok(nats / predictions)
}

/// At most `count` sequences that together take the edges that the model takes most often.
pub fn generate(
    model: &dyn SequenceModel,
    count: usize,
    seed: u64,
) -> Result<Vec<Vec<Activity>>, ModelError> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut drawn: Vec<Vec<Activity>> =
        (0..DRAWS).map(|_| draw(model, &mut random)).collect::<Result<_, _>>()?;
    drawn.retain(|steps| !steps.is_empty());
    let (mut numbers, mut weights, mut items) = (HashMap::default(), Vec::new(), Vec::new());
    for steps in &drawn {
        // The first step counts as an edge from the start, so that a session of one step has an edge.
        let edges = steps.iter().scan(None, |before, &step| Some((before.replace(step), step)));
        let numbered = edges.map(|edge| {
            let number = *numbers.entry(edge).or_insert(weights.len());
            weights.resize(weights.len().max(number + 1), 0);
            weights[number] += 1;
            number
        });
        items.push((items.len(), steps.len(), numbered.collect()));
    }
    Ok(Needs::new(weights, items.into_iter())
        .greedy(u64::MAX)
        .into_iter()
        .take(count)
        .map(|chosen| drawn[chosen].clone())
        .collect())
}

fn draw(
    model: &dyn SequenceModel,
    random: &mut Xoshiro256PlusPlus,
) -> Result<Vec<Activity>, ModelError> {
    let mut steps = Vec::new();
    while steps.len() < MAX_STEPS {
        let mut chances = model.next(&steps)?;
        let least = PLAUSIBLE.min(chances.iter().copied().fold(0.0, f64::max));
        chances.iter_mut().filter(|chance| **chance < least).for_each(|chance| *chance = 0.0);
        let outcome = WeightedIndex::new(&chances).ok().map(|chances| random.sample(chances));
        match outcome.filter(|&outcome| outcome + 1 < chances.len()) {
            Some(activity) => steps.push(activity as Activity),
            None => break,
        }
    }
    Ok(steps)
}
