//! A small causal transformer, trained on the CPU.
//!
//! candle's CPU generator cannot be seeded, so the weights are drawn here. Its fused layer norm and
//! softmax pass no gradients, so the composed forms are used.

use candle_core::{D, DType, Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW, ops};
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use trace_core::Activity;

use super::{Corpus, ModelError, SequenceModel};

type Computed<T> = candle_core::Result<T>;

/// The size of a [`Transformer`], and how long it trains.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TransformerConfig {
    /// Blocks of attention and feed-forward.
    pub layers: usize,
    /// Attention heads in each, of 16 values.
    pub heads: usize,
    /// How many steps it looks back.
    pub context: usize,
    /// Training steps.
    pub steps: usize,
    /// Sessions in each.
    pub batch: usize,
    /// The first step's rate. It falls to nothing by the last.
    pub learning_rate: f64,
    /// Decides the first weights and the batches.
    pub seed: u64,
}

impl Default for TransformerConfig {
    fn default() -> Self {
        Self {
            layers: 2,
            heads: 2,
            context: 32,
            steps: 600,
            batch: 32,
            learning_rate: 0.01,
            seed: 1,
        }
    }
}

const HEAD_WIDTH: usize = 16;

/// Predicts the next step by attention over the earlier ones.
#[derive(Debug, Clone, Default)]
pub struct Transformer {
    config: TransformerConfig,
    network: Option<Network>,
}

impl Transformer {
    /// A model that has learned nothing yet.
    pub fn new(config: TransformerConfig) -> Result<Self, ModelError> {
        let is_usable = ![config.heads, config.context, config.batch].contains(&0)
            && config.learning_rate > 0.0;
        let unusable =
            || ModelError::Failed("heads, context, batch and learning rate must be above 0".into());
        is_usable.then_some(Self { config, network: None }).ok_or_else(unusable)
    }

    fn train(
        &self,
        network: &Network,
        sequences: &[(&[Activity], f64)],
        random: &mut Xoshiro256PlusPlus,
    ) -> Computed<()> {
        let TransformerConfig { context, steps, batch, learning_rate, .. } = self.config;
        let sessions = WeightedIndex::new(sequences.iter().map(|&(_, sessions)| sessions))
            .map_err(candle_core::Error::wrap)?;
        let mut optimiser = AdamW::new(
            network.weights.clone(),
            ParamsAdamW { weight_decay: 0.0, ..ParamsAdamW::default() },
        )?;
        for step in 0..steps {
            let (mut inputs, mut targets, mut counted) = (Vec::new(), Vec::new(), Vec::new());
            for _ in 0..batch {
                let tokens = [
                    &[network.boundary],
                    sequences[random.sample(&sessions)].0,
                    &[network.boundary],
                ]
                .concat();
                // Half the windows begin with the session, since every prediction does until it is long.
                let last_start = tokens.len().saturating_sub(context + 1);
                let window = &tokens
                    [if random.random() { 0 } else { random.random_range(0..=last_start) }..];
                inputs.extend((0..context).map(|place| window.get(place).copied().unwrap_or(0)));
                targets.extend((1..=context).map(|place| window.get(place).copied().unwrap_or(0)));
                counted.extend((1..=context).map(|place| f32::from(place < window.len())));
            }
            let shape = (batch, context, 1);
            let (targets, counted) = (
                Tensor::from_vec(targets, shape, &Device::Cpu)?,
                Tensor::from_vec(counted, shape, &Device::Cpu)?,
            );
            let likelihoods = network
                .forward(&Tensor::from_vec(inputs, (batch, context), &Device::Cpu)?)?
                .gather(&targets, 2)?;
            optimiser.set_learning_rate(learning_rate * (1.0 - step as f64 / steps as f64));
            optimiser.backward_step(
                &((likelihoods * &counted)?.sum_all()?.neg()? / counted.sum_all()?)?,
            )?;
        }
        Ok(())
    }

    /// The chances after each token of the last window of a session.
    fn window(&self, so_far: &[Activity]) -> Result<Vec<Vec<f64>>, ModelError> {
        let network = self.network.as_ref().ok_or(ModelError::NoSessions)?;
        let tokens = [&[network.boundary], so_far].concat();
        let tokens = &tokens[tokens.len().saturating_sub(self.config.context)..];
        let predict = || {
            network
                .forward(&Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?)?
                .squeeze(0)?
                .exp()?
                .to_dtype(DType::F64)?
                .to_vec2()
        };
        predict().map_err(failed)
    }
}

impl SequenceModel for Transformer {
    fn learn(&mut self, corpus: &Corpus<'_>) -> Result<(), ModelError> {
        let (sequences, mut random) =
            (corpus.filled()?, Xoshiro256PlusPlus::seed_from_u64(self.config.seed));
        let network = Network::new(&self.config, corpus.activities, &mut random).map_err(failed)?;
        self.train(&network, sequences, &mut random).map_err(failed)?;
        self.network = Some(network);
        Ok(())
    }

    fn next(&self, so_far: &[Activity]) -> Result<Vec<f64>, ModelError> {
        self.window(so_far)?.pop().ok_or(ModelError::NoSessions)
    }

    fn along(&self, steps: &[Activity]) -> Result<Vec<Vec<f64>>, ModelError> {
        let first = self.window(&steps[..steps.len().min(self.config.context - 1)])?;
        let later = (first.len()..=steps.len()).map(|taken| self.next(&steps[..taken]));
        first.into_iter().map(Ok).chain(later).collect()
    }
}

fn failed(error: candle_core::Error) -> ModelError {
    ModelError::Failed(error.to_string())
}

#[derive(Debug, Clone)]
struct Network {
    /// The token for a session's start and end.
    boundary: u32,
    heads: usize,
    /// The embeddings of tokens and places, the output, and then six matrices for each block.
    weights: Vec<Var>,
}

impl Network {
    fn new(
        config: &TransformerConfig,
        activities: usize,
        random: &mut Xoshiro256PlusPlus,
    ) -> Computed<Self> {
        let (width, tokens) = (config.heads * HEAD_WIDTH, activities + 1);
        let block = [
            (width, width),
            (width, width),
            (width, width),
            (width, width),
            (width, 2 * width),
            (2 * width, width),
        ];
        let shapes = [(tokens, width), (config.context, width), (width, tokens)]
            .into_iter()
            .chain(block.repeat(config.layers));
        let matrix = |(rows, columns): (usize, usize)| {
            let bound = (1.0 / rows as f32).sqrt();
            Var::from_vec(
                (0..rows * columns).map(|_| random.random_range(-bound..bound)).collect(),
                (rows, columns),
                &Device::Cpu,
            )
        };
        Ok(Self {
            boundary: activities as u32,
            heads: config.heads,
            weights: shapes.map(matrix).collect::<Computed<_>>()?,
        })
    }

    /// From tokens by session and place, to the logarithm of each next token's chance.
    fn forward(&self, tokens: &Tensor) -> Computed<Tensor> {
        let (sessions, length) = tokens.dims2()?;
        let (outer, blocks) = self.weights.split_at(3);
        let embedded =
            outer[0].index_select(&tokens.flatten_all()?, 0)?.reshape((sessions, length, ()))?;
        let mut state = embedded.broadcast_add(&outer[1].narrow(0, 0, length)?)?.flatten_to(1)?;
        let future =
            (0..length * length).map(|at| if at % length > at / length { -1e9 } else { 0_f32 });
        let future = Tensor::from_iter(future, &Device::Cpu)?.reshape((length, length))?;
        for [query, key, value, mix, widen, narrow] in blocks.as_chunks().0 {
            let input = normalised(&state)?;
            let by_head = |weights: &Var| {
                input
                    .matmul(weights)?
                    .reshape((sessions, length, self.heads, HEAD_WIDTH))?
                    .transpose(1, 2)?
                    .contiguous()
            };
            let scores = (by_head(query)?.matmul(&by_head(key)?.t()?)?
                / (HEAD_WIDTH as f64).sqrt())?
            .broadcast_add(&future)?;
            let attended = ops::softmax(&scores, D::Minus1)?
                .matmul(&by_head(value)?)?
                .transpose(1, 2)?
                .reshape(state.shape())?;
            state = (&state + attended.matmul(mix)?)?;
            state = (&state + normalised(&state)?.matmul(widen)?.relu()?.matmul(narrow)?)?;
        }
        ops::log_softmax(&normalised(&state)?.matmul(&outer[2])?, D::Minus1)?.reshape((
            sessions,
            length,
            (),
        ))
    }
}

fn normalised(state: &Tensor) -> Computed<Tensor> {
    state.broadcast_div(&(state.sqr()?.mean_keepdim(D::Minus1)? + 1e-5)?.sqrt()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::log_loss;

    #[test]
    fn every_layer_learns_and_attention_reaches_back() {
        // Only the first step tells how a session ends.
        let set =
            trace_core::VariantSet::from_sequences([["a", "x", "x", "c"], ["b", "x", "x", "d"]]);
        let corpus = Corpus::of_variants(&set, [0, 1]);
        let trained = |steps| {
            let mut model = Transformer::new(TransformerConfig {
                steps,
                context: 5,
                batch: 4,
                heads: 1,
                ..TransformerConfig::default()
            })
            .unwrap();
            model.learn(&corpus).unwrap();
            model
        };
        let (before, after) = (trained(0), trained(60));
        let weights = |model: &Transformer| {
            model
                .network
                .as_ref()
                .unwrap()
                .weights
                .iter()
                .map(|matrix| matrix.to_vec2::<f32>().unwrap())
                .collect::<Vec<_>>()
        };
        assert!(weights(&before).iter().zip(weights(&after)).all(|(old, new)| *old != new));
        // Guessing the first step costs ln 2 in five predictions, and guessing the last as much again.
        assert!(log_loss(&after, &corpus).unwrap() < 1.5 * 2_f64.ln() / 5.0);
        assert_eq!(after.along(&[0; 7]).unwrap().len(), 8);
    }
}
