//! The attention block and the feed-forward block, and a layer made of them.

use super::attention::{Attention, PositionTerm, Positions, Projections};
use super::linear::{Finish, Linear};
use super::{Dense, LayerNorm, Precision};
use crate::LoadError;
use crate::config::Config;
use crate::matrix::Matrix;
use crate::simd::Strided;
use crate::weights::Weights;

/// The hidden states of several sequences, end to end.
pub struct Batch {
    pub hidden: Matrix,
    pub lengths: Vec<usize>,
}

impl Batch {
    /// The row at which each sequence starts.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.lengths.iter().scan(0, |next, length| Some(std::mem::replace(next, *next + length)))
    }
}

/// Which rows a layer must produce. A head that reads only the first spares the last layer the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    AllRows,
    FirstRows,
}

/// Buffers that the layers of one forward pass share.
#[derive(Default)]
pub struct Scratch {
    projected: Matrix,
    projected_memory: Matrix,
    context: Matrix,
    expanded: Matrix,
}

/// The names of an attention block's tensors.
pub struct AttentionNames {
    pub query: String,
    pub key: String,
    pub value: String,
    pub output: String,
    pub norm: String,
}

pub struct AttentionBlock {
    /// Queries, keys and values in one product; only the queries if there is a memory.
    projection: Linear,
    /// Keys and values of the encoder's output, in cross-attention.
    memory_projection: Option<Linear>,
    attention: Attention,
    output: Linear,
    norm: LayerNorm,
}

impl AttentionBlock {
    pub fn load_self(
        weights: &Weights,
        names: &AttentionNames,
        config: &Config,
        positions: &Positions,
    ) -> Result<Self, LoadError> {
        Self::load(weights, names, config, positions, false)
    }

    pub fn load_cross(
        weights: &Weights,
        names: &AttentionNames,
        config: &Config,
    ) -> Result<Self, LoadError> {
        Self::load(weights, names, config, &Positions::Absolute, true)
    }

    fn load(
        weights: &Weights,
        names: &AttentionNames,
        config: &Config,
        positions: &Positions,
        is_cross: bool,
    ) -> Result<Self, LoadError> {
        let dense = |name| Dense::load(weights, name, config.hidden_size, config.hidden_size);
        // With relative positions a score is the sum of three products.
        let terms = if matches!(positions, Positions::Relative(_)) { 3 } else { 1 };
        let query =
            dense(&names.query)?.scaled(((terms * config.head_size()) as f32).sqrt().recip());
        let key = dense(&names.key)?;
        let attention = Attention {
            head_count: config.num_attention_heads,
            head_size: config.head_size(),
            is_causal: false,
            position_term: match positions {
                Positions::Absolute => PositionTerm::None,
                Positions::Biased(bias) => PositionTerm::Bias(bias.clone()),
                Positions::Relative(table) => PositionTerm::Relative(table.project(&query, &key)),
            },
        };
        let key_and_value = key.join(dense(&names.value)?);
        let (projection, memory_projection) = if is_cross {
            (query.into(), Some(key_and_value.into()))
        } else {
            (query.join(key_and_value).into(), None)
        };
        let output = dense(&names.output)?.into();
        let norm = LayerNorm::load(weights, &names.norm, config)?;
        Ok(Self { projection, memory_projection, attention, output, norm })
    }

    pub fn causal(mut self) -> Self {
        self.attention.is_causal = true;
        self
    }

    fn apply(&self, batch: &mut Batch, memory: Option<&Batch>, keep: Keep, room: &mut Scratch) {
        self.projection.apply(&batch.hidden, Finish::Store, &mut room.projected);
        let queries = Strided { values: &room.projected.values, stride: room.projected.columns };
        let (keys_and_values, key_lengths) = match self.memory_projection.as_ref().zip(memory) {
            Some((projection, memory)) => {
                let projected = &mut room.projected_memory;
                projection.apply(&memory.hidden, Finish::Store, projected);
                (Strided { values: &projected.values, stride: projected.columns }, &memory.lengths)
            }
            None => (queries.starting_at_column(batch.hidden.columns), &batch.lengths),
        };
        let input =
            Projections { queries, keys_and_values, query_lengths: &batch.lengths, key_lengths };
        self.attention.apply(&input, keep == Keep::FirstRows, &mut room.context);
        if keep == Keep::FirstRows {
            batch.hidden = batch.hidden.select_rows(batch.starts());
            batch.lengths.fill(1);
        }
        self.output.apply(&room.context, Finish::Add, &mut batch.hidden);
        self.norm.apply(&mut batch.hidden);
    }

    fn linears(&mut self) -> impl Iterator<Item = &mut Linear> {
        [&mut self.projection, &mut self.output].into_iter().chain(&mut self.memory_projection)
    }
}

pub struct FeedForwardBlock {
    expand: Linear,
    contract: Linear,
    norm: LayerNorm,
}

impl FeedForwardBlock {
    pub fn load(
        weights: &Weights,
        [expand, contract, norm]: [String; 3],
        config: &Config,
    ) -> Result<Self, LoadError> {
        let (narrow, wide) = (config.hidden_size, config.intermediate_size);
        Ok(Self {
            expand: Dense::load(weights, &expand, narrow, wide)?.into(),
            contract: Dense::load(weights, &contract, wide, narrow)?.into(),
            norm: LayerNorm::load(weights, &norm, config)?,
        })
    }

    fn apply(&self, hidden: &mut Matrix, room: &mut Scratch) {
        self.expand.apply(hidden, Finish::Gelu, &mut room.expanded);
        self.contract.apply(&room.expanded, Finish::Add, hidden);
        self.norm.apply(hidden);
    }
}

pub struct Layer {
    pub attention: AttentionBlock,
    pub cross_attention: Option<AttentionBlock>,
    pub feed_forward: FeedForwardBlock,
}

impl Layer {
    /// `memory` is the encoder's output, for a layer with cross-attention.
    pub fn apply(&self, batch: &mut Batch, memory: Option<&Batch>, keep: Keep, room: &mut Scratch) {
        self.attention.apply(batch, None, keep, room);
        if let Some(cross_attention) = &self.cross_attention {
            cross_attention.apply(batch, memory, Keep::AllRows, room);
        }
        self.feed_forward.apply(&mut batch.hidden, room);
    }

    /// Runs `sample` through the freshly loaded layer and quantizes it for what it saw, so that
    /// only one layer is ever in memory as f32.
    pub fn quantized(
        mut self,
        precision: Precision,
        sample: &mut Batch,
        memory: Option<&Batch>,
    ) -> Self {
        if precision != Precision::F32 {
            self.apply(sample, memory, Keep::AllRows, &mut Scratch::default());
            let FeedForwardBlock { expand, contract, .. } = &mut self.feed_forward;
            (self.attention.linears())
                .chain(self.cross_attention.iter_mut().flat_map(AttentionBlock::linears))
                .chain([expand, contract])
                .for_each(|linear| linear.quantize(precision));
        }
        self
    }
}
