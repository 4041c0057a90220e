//! A tree's settings.

use serde::{Deserialize, Serialize};

use crate::Schema;
use crate::setting::{self, Checked};

const MIN_BYTES: usize = 16 << 10;

/// How a split's purity is measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    /// The fall in entropy.
    #[default]
    InformationGain,
    /// The fall in Gini impurity.
    Gini,
}

/// How a leaf predicts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LeafModel {
    /// By its class frequencies.
    Majority,
    /// By naive Bayes, with a normal distribution for each number.
    NaiveBayes,
    /// By whichever of the two above has been right more often in that leaf.
    #[default]
    AdaptiveNaiveBayes,
    /// By a logistic model, which it inherits from its parent. Slower, but its probabilities are
    /// the ones to rank by.
    Logistic(LogisticConfig),
}

/// Settings of logistic leaves, which learn by AdaGrad.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LogisticConfig {
    /// The largest step that a weight takes. Higher adapts sooner and is noisier.
    pub learning_rate: f64,
    /// Whether numbers are scaled by their running mean and variance. Turn this off if they
    /// already lie around −1 to 1.
    pub standardize: bool,
    /// Starting log-odds of class 1 against class 0: a weight for each feature, then the
    /// intercept. Empty for zeros. It needs a schema of numeric features.
    pub prior: Vec<f64>,
}

impl Default for LogisticConfig {
    fn default() -> Self {
        Self { learning_rate: 0.3, standardize: true, prior: Vec::new() }
    }
}

/// Settings of a [`HoeffdingTree`](crate::HoeffdingTree). The defaults are MOA's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TreeConfig {
    /// The weight a leaf collects between split attempts. Lower reacts sooner and is slower.
    pub grace_period: usize,
    /// The accepted chance of splitting on the wrong feature. Lower waits longer.
    pub delta: f64,
    /// Once the Hoeffding bound is below this, two features count as equally good and the leaf
    /// splits. At 0 a leaf with two equal features never does.
    pub tie_threshold: f64,
    /// How splits are compared.
    pub criterion: Criterion,
    /// How leaves predict.
    pub leaves: LeafModel,
    /// The most that the tree holds between calls, not counting its schema.
    pub max_bytes: usize,
    /// Makes the tree adaptive: each split watches its errors through [`Adwin`](crate::Adwin)
    /// with this `delta`, and is replaced when a subtree grown since a drift does better.
    pub drift_delta: Option<f64>,
}

impl Default for TreeConfig {
    fn default() -> Self {
        Self {
            grace_period: 200,
            delta: 1e-7,
            tie_threshold: 0.05,
            criterion: Criterion::default(),
            leaves: LeafModel::default(),
            max_bytes: 256 << 20,
            drift_delta: None,
        }
    }
}

impl TreeConfig {
    /// The adaptive Hoeffding tree of Bifet and Gavaldà (2009), for data that drifts.
    pub fn adaptive() -> Self {
        Self { drift_delta: Some(0.002), ..Self::default() }
    }

    pub(crate) fn check(&self, schema: &Schema) -> Checked {
        setting::count("grace_period", self.grace_period)?;
        setting::chance("delta", self.delta)?;
        setting::share("tie_threshold", self.tie_threshold)?;
        setting::require(
            self.max_bytes >= MIN_BYTES,
            "max_bytes",
            self.max_bytes,
            "16384 or more",
        )?;
        self.drift_delta.map_or(Ok(()), |delta| setting::chance("drift_delta", delta))?;
        let LeafModel::Logistic(LogisticConfig { learning_rate, prior, .. }) = &self.leaves else {
            return Ok(());
        };
        setting::rate("learning_rate", *learning_rate)?;
        let fits = prior.len() == schema.features().len() + 1
            && prior.iter().all(|weight| weight.abs() <= 1e6)
            && schema.features().iter().all(|feature| feature.categories().is_none());
        setting::require(
            prior.is_empty() || fits,
            "prior",
            format_args!("{prior:?}"),
            "empty, or a weight within ±1e6 for each numeric feature and then the intercept",
        )
    }
}
