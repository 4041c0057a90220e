//! The adaptive random forest.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Poisson;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::drift::{Drift, Window};
use crate::math::normalize;
use crate::saved::{Saved, State, is_weight};
use crate::setting::{self, Checked};
use crate::tree::Tree;
use crate::{ConfigError, Example, OnlineClassifier, RowError, Schema, TreeConfig, likeliest};

/// The most rows whose votes are held at once.
const BATCH: usize = 2048;

/// Settings of an [`AdaptiveForest`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ForestConfig {
    /// The number of trees.
    pub trees: usize,
    /// The share of the features that each leaf draws, and at least one.
    pub feature_share: f64,
    /// How many times a tree learns each row, on average.
    pub resampling: f64,
    /// ADWIN's `delta` for starting a tree's successor.
    pub warning_delta: f64,
    /// ADWIN's `delta` for putting the successor in its place.
    pub drift_delta: f64,
    /// Settings of each tree. Its memory cap holds for each tree and each successor.
    pub tree: TreeConfig,
    /// The same seed gives the same forest, on any number of threads.
    pub seed: u64,
}

impl Default for ForestConfig {
    fn default() -> Self {
        Self {
            trees: 10,
            feature_share: 0.6,
            resampling: 6.0,
            warning_delta: 0.01,
            drift_delta: 0.001,
            tree: TreeConfig {
                grace_period: 50,
                delta: 0.01,
                max_bytes: 32 << 20,
                ..TreeConfig::default()
            },
            seed: 0,
        }
    }
}

impl ForestConfig {
    fn check(&self, schema: &Schema) -> Checked {
        let trees = self.trees;
        setting::require((1..=10_000).contains(&trees), "trees", trees, "from 1 to 10000")?;
        setting::share("feature_share", self.feature_share)?;
        setting::rate("resampling", self.resampling)?;
        setting::chance("warning_delta", self.warning_delta)?;
        setting::chance("drift_delta", self.drift_delta)?;
        self.tree.check(schema)
    }
}

/// The adaptive random forest of Gomes and others (2017), for data that drifts.
///
/// Each tree learns from its own resampling of the rows and its own features, and votes by its
/// accuracy. A tree whose errors rise is replaced by one that has grown since the first warning.
///
/// Single rows are handled on the calling thread. [`evaluate`](crate::evaluate) and
/// [`test_then_train`](OnlineClassifier::test_then_train) spread the trees over rayon's current
/// pool, with the same results.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AdaptiveForest(Saved<Forest>);

impl AdaptiveForest {
    /// A forest of empty trees.
    pub fn new(schema: Schema, config: ForestConfig) -> Result<Self, ConfigError> {
        config.check(&schema)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(config.seed);
        let plan = Plan { schema, config };
        let members = (0..plan.config.trees).map(|_| plan.member(None, &mut random)).collect();
        Ok(Self(Saved(Forest { plan, members, classes: 2 })))
    }
}

impl OnlineClassifier for AdaptiveForest {
    fn learn(&mut self, example: Example<'_>) -> Result<(), RowError> {
        let Forest { plan, members, classes } = &mut self.0.0;
        plan.schema.check_example(&example)?;
        members.iter_mut().for_each(|member| member.test_then_train(plan, &[example]));
        *classes = classes_after(*classes, &example);
        Ok(())
    }

    fn predict(&self, row: &[f64], probabilities: &mut Vec<f64>) -> Result<(), RowError> {
        let Forest { plan, members, classes } = &self.0.0;
        plan.schema.check_row(row)?;
        // The second half of the caller's vector holds each tree's vote in turn.
        probabilities.clear();
        probabilities.resize(2 * classes, 0.0);
        let (sums, vote) = probabilities.split_at_mut(*classes);
        for member in members {
            let vote = &mut vote[..member.tree.classes];
            member.tree.predict_into(row, vote);
            sums.iter_mut().zip(vote).for_each(|(sum, vote)| *sum += *vote * member.accuracy());
        }
        probabilities.truncate(*classes);
        normalize(probabilities);
        Ok(())
    }

    fn test_then_train(
        &mut self,
        examples: &[Example<'_>],
        observe: &mut dyn FnMut(&Example<'_>, &[f64]),
    ) -> Result<(), RowError> {
        let Forest { plan, members, classes } = &mut self.0.0;
        let (valid, outcome) = plan.schema.check_examples(examples);
        let mut probabilities = Vec::new();
        for batch in valid.chunks(BATCH) {
            members.par_iter_mut().for_each(|member| member.test_then_train(plan, batch));
            for (index, example) in batch.iter().enumerate() {
                probabilities.clear();
                probabilities.resize(*classes, 0.0);
                for member in members.iter() {
                    let vote = member.ballots.get(index);
                    probabilities.iter_mut().zip(vote).for_each(|(sum, vote)| *sum += vote);
                }
                normalize(&mut probabilities);
                observe(example, &probabilities);
                *classes = classes_after(*classes, example);
            }
        }
        outcome
    }
}

fn classes_after(classes: usize, example: &Example<'_>) -> usize {
    if example.weight > 0.0 { classes.max(example.class + 1) } else { classes }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Forest {
    plan: Plan,
    members: Vec<Member>,
    classes: usize,
}

impl State for Forest {
    const KIND: &str = "adaptive-forest";

    fn restore(&mut self) -> bool {
        let Plan { schema, config } = &self.plan;
        config.check(schema).is_ok()
            && (2..=crate::schema::MAX_LABELS).contains(&self.classes)
            && self.members.iter_mut().all(|member| {
                let mut trees = member.successor.iter_mut().chain([&mut member.tree]);
                trees.all(|tree| tree.restore(schema) && tree.classes <= self.classes)
                    && member.warning.restore()
                    && member.drift.restore()
                    && is_weight(member.right)
                    && is_weight(member.seen)
            })
    }
}

/// What new trees are made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Plan {
    schema: Schema,
    config: ForestConfig,
}

impl Plan {
    fn tree(&self, random: &mut Xoshiro256PlusPlus) -> Tree {
        let features = (self.config.feature_share * self.schema.features().len() as f64).round();
        let subspace = ((features as usize).max(1), Xoshiro256PlusPlus::from_rng(random));
        Tree::new(&self.schema, self.config.tree.clone(), Some(subspace))
    }

    fn member(&self, tree: Option<Tree>, random: &mut Xoshiro256PlusPlus) -> Member {
        Member {
            tree: tree.unwrap_or_else(|| self.tree(random)),
            successor: None,
            warning: Window::new(self.config.warning_delta),
            drift: Window::new(self.config.drift_delta),
            right: 0.0,
            seen: 0.0,
            random: Xoshiro256PlusPlus::from_rng(random),
            ballots: Ballots::default(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Member {
    tree: Tree,
    successor: Option<Tree>,
    warning: Window,
    drift: Window,
    right: f64,
    seen: f64,
    random: Xoshiro256PlusPlus,
    #[serde(skip)]
    ballots: Ballots,
}

impl Member {
    fn accuracy(&self) -> f64 {
        (self.right + 0.5) / (self.seen + 1.0)
    }

    /// Leaves its weighted vote on each example in `ballots`.
    fn test_then_train(&mut self, plan: &Plan, examples: &[Example<'_>]) {
        let Ok(resampling) = Poisson::new(plan.config.resampling) else { return };
        let mut ballots = std::mem::take(&mut self.ballots);
        ballots.clear();
        for example in examples {
            let times: f64 =
                if example.weight > 0.0 { self.random.sample(resampling) } else { 0.0 };
            let resampled = example.weighted(example.weight * times);
            if let Some(successor) = &mut self.successor {
                successor.test_then_train(&resampled, &mut ballots.latest);
            }
            self.tree.test_then_train(&resampled, &mut ballots.latest);
            ballots.cast(self.accuracy());
            if example.weight > 0.0 {
                self.judge(plan, example.weight, likeliest(&ballots.latest) != example.class);
            }
        }
        self.ballots = ballots;
    }

    fn judge(&mut self, plan: &Plan, weight: f64, was_wrong: bool) {
        self.seen += weight;
        self.right += weight * f64::from(!was_wrong);
        if self.warning.push(f64::from(was_wrong)) == Some(Drift::Rise) {
            self.successor = Some(plan.tree(&mut self.random));
            self.warning = Window::new(plan.config.warning_delta);
        }
        if self.drift.push(f64::from(was_wrong)) == Some(Drift::Rise) {
            *self = plan.member(self.successor.take(), &mut self.random);
        }
    }
}

/// One tree's votes on a batch. They differ in length as classes appear.
#[derive(Debug, Clone, Default)]
struct Ballots {
    latest: Vec<f64>,
    votes: Vec<f64>,
    ends: Vec<usize>,
}

impl Ballots {
    fn clear(&mut self) {
        self.votes.clear();
        self.ends.clear();
    }

    fn cast(&mut self, weight: f64) {
        self.votes.extend(self.latest.iter().map(|probability| probability * weight));
        self.ends.push(self.votes.len());
    }

    fn get(&self, index: usize) -> &[f64] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.votes[start..self.ends[index]]
    }
}
