//! The learner that the arguments ask for.

use anyhow::Result;
use clap::{Args, ValueEnum};
use hoeffding::baseline::{NearestNeighbors, NetworkConfig, NeuralNetwork, Svm, WindowConfig};
use hoeffding::{
    AdaptiveForest, Criterion, ForestConfig, HoeffdingTree, LeafModel, LogisticConfig,
    OnlineClassifier, Schema, TreeConfig,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Args)]
#[command(next_help_heading = "Learner")]
pub(crate) struct Settings {
    #[arg(long, value_enum, default_value = "tree")]
    learner: Kind,
    /// How a tree's leaves predict
    #[arg(long, value_enum, default_value = "adaptive-bayes")]
    leaves: Leaves,
    /// Compare splits by Gini impurity, not by information gain
    #[arg(long)]
    gini: bool,
    /// Rows between a leaf's split attempts [default: 200, in a forest 50]
    #[arg(long, value_name = "ROWS")]
    grace_period: Option<usize>,
    /// The accepted chance of a wrong split [default: 1e-7, in a forest 0.01]
    #[arg(long)]
    delta: Option<f64>,
    /// Each tree's memory cap [default: 256 MiB, in a forest 32 MiB]
    #[arg(long, value_name = "BYTES")]
    max_bytes: Option<usize>,
    /// Trees in a forest
    #[arg(long, default_value_t = ForestConfig::default().trees)]
    trees: usize,
    /// For the forest and the network
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Kind {
    Tree,
    AdaptiveTree,
    Forest,
    Svm,
    Knn,
    Network,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Leaves {
    Majority,
    Bayes,
    AdaptiveBayes,
    Logistic,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Learner {
    Tree(Box<HoeffdingTree>),
    Forest(Box<AdaptiveForest>),
    #[serde(skip)]
    Baseline(Box<dyn OnlineClassifier>),
}

impl Learner {
    pub(crate) fn classifier(&mut self) -> &mut dyn OnlineClassifier {
        match self {
            Self::Tree(tree) => &mut **tree,
            Self::Forest(forest) => &mut **forest,
            Self::Baseline(baseline) => &mut **baseline,
        }
    }
}

impl Settings {
    pub(crate) fn build(&self, schema: Schema) -> Result<Learner> {
        let tree = |schema, config| HoeffdingTree::new(schema, self.adjust(config)).map(Box::new);
        let window = WindowConfig::default();
        Ok(match self.learner {
            Kind::Tree => Learner::Tree(tree(schema, TreeConfig::default())?),
            Kind::AdaptiveTree => Learner::Tree(tree(schema, TreeConfig::adaptive())?),
            Kind::Forest => {
                let mut config = ForestConfig::default();
                (config.trees, config.seed) = (self.trees, self.seed);
                config.tree = self.adjust(config.tree);
                Learner::Forest(Box::new(AdaptiveForest::new(schema, config)?))
            }
            Kind::Svm => Learner::Baseline(Box::new(Svm::new(schema, 1.0, window)?)),
            Kind::Knn => Learner::Baseline(Box::new(NearestNeighbors::new(schema, 7, window)?)),
            Kind::Network => {
                let mut config = NetworkConfig::default();
                config.seed = self.seed;
                Learner::Baseline(Box::new(NeuralNetwork::new(schema, config)?))
            }
        })
    }

    fn adjust(&self, mut config: TreeConfig) -> TreeConfig {
        config.leaves = match self.leaves {
            Leaves::Majority => LeafModel::Majority,
            Leaves::Bayes => LeafModel::NaiveBayes,
            Leaves::AdaptiveBayes => LeafModel::AdaptiveNaiveBayes,
            Leaves::Logistic => LeafModel::Logistic(LogisticConfig::default()),
        };
        config.criterion = if self.gini { Criterion::Gini } else { Criterion::InformationGain };
        config.grace_period = self.grace_period.unwrap_or(config.grace_period);
        config.delta = self.delta.unwrap_or(config.delta);
        config.max_bytes = self.max_bytes.unwrap_or(config.max_bytes);
        config
    }
}
