//! The attention block, and a layer that reads whole sequences at once.

use super::attention::{Attention, Projections};
use super::feed_forward::FeedForwardBlock;
use super::head::Loan;
use super::linear::Linear;
use super::position_term::{PositionTerm, Positions};
use super::{Dense, Finish, Geometry, LayerNorm, Precision, Scratch};
use crate::LoadError;
use crate::matrix::Matrix;
use crate::simd::Strided;
use crate::weights::Weights;

/// The hidden states of several sequences, end to end.
#[derive(Clone)]
pub struct Batch {
    pub hidden: Matrix,
    pub lengths: Vec<usize>,
    /// One for each sequence, or none at all.
    pub loans: Vec<Loan>,
}

impl Batch {
    pub fn of_one(hidden: Matrix) -> Self {
        Self { lengths: vec![hidden.rows()], hidden, loans: Vec::new() }
    }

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

/// The names of an attention block's tensors.
pub struct AttentionNames {
    pub query: String,
    pub key: String,
    pub value: String,
    pub output: String,
    pub norm: String,
}

impl AttentionNames {
    /// The names that BART, Whisper and SigLIP use.
    pub fn projections(block: &str, norm: String) -> Self {
        let [query, key, value, output] =
            ["q", "k", "v", "out"].map(|part| format!("{block}.{part}_proj"));
        Self { query, key, value, output, norm }
    }
}

pub struct AttentionBlock {
    /// Queries, keys and values in one product; only the queries if there is a memory.
    projection: Linear,
    /// Keys and values of the encoder's output, in cross-attention.
    memory_projection: Option<Linear>,
    attention: Attention,
    output: Linear,
    norm: LayerNorm,
    normalizes_first: bool,
}

impl AttentionBlock {
    pub fn load_self(
        weights: &Weights,
        names: &AttentionNames,
        geometry: &Geometry,
        positions: &Positions,
    ) -> Result<Self, LoadError> {
        Self::load(weights, names, geometry, positions, false)
    }

    pub fn load_cross(
        weights: &Weights,
        names: &AttentionNames,
        geometry: &Geometry,
    ) -> Result<Self, LoadError> {
        Self::load(weights, names, geometry, &Positions::Absolute, true)
    }

    fn load(
        weights: &Weights,
        names: &AttentionNames,
        geometry: &Geometry,
        positions: &Positions,
        is_cross: bool,
    ) -> Result<Self, LoadError> {
        let dense = |name| Dense::load(weights, name, geometry.hidden_size, geometry.hidden_size);
        // With relative positions a score is the sum of three products.
        let terms = if matches!(positions, Positions::Relative(_)) { 3 } else { 1 };
        let query =
            dense(&names.query)?.scaled(((terms * geometry.head_size()) as f32).sqrt().recip());
        let key = dense(&names.key)?;
        let attention = Attention {
            head_count: geometry.head_count,
            head_size: geometry.head_size(),
            is_causal: false,
            kernel: None,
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
        let norm = LayerNorm::load(weights, &names.norm, geometry)?;
        Ok(Self {
            projection,
            memory_projection,
            attention,
            output,
            norm,
            normalizes_first: geometry.normalizes_first,
        })
    }

    pub fn causal(mut self) -> Self {
        self.attention.is_causal = true;
        self
    }

    fn apply(&self, batch: &mut Batch, memory: Option<&Batch>, keep: Keep, room: &mut Scratch) {
        let input = match self.normalizes_first {
            true => self.norm.apply_into(&batch.hidden, &mut room.normalized),
            false => &batch.hidden,
        };
        self.projection.apply(input, Finish::Store, &mut room.projected);
        let queries = Strided { values: &room.projected.values, stride: room.projected.columns };
        let (keys_and_values, key_lengths) = match self.memory_projection.as_ref().zip(memory) {
            Some((projection, memory)) => {
                let projected = &mut room.projected_memory;
                projection.apply(&memory.hidden, Finish::Store, projected);
                (Strided { values: &projected.values, stride: projected.columns }, &memory.lengths)
            }
            None => (queries.starting_at_column(batch.hidden.columns), &batch.lengths),
        };
        let Batch { lengths: query_lengths, loans, .. } = &*batch;
        let input = Projections { queries, keys_and_values, query_lengths, key_lengths, loans };
        self.attention.apply(&input, keep == Keep::FirstRows, &mut room.context);
        if keep == Keep::FirstRows {
            batch.hidden = batch.hidden.select_rows(batch.starts());
            batch.lengths.fill(1);
            batch.loans.clear();
        }
        self.output.apply(&room.context, Finish::Add, &mut batch.hidden);
        if !self.normalizes_first {
            self.norm.apply(&mut batch.hidden);
        }
    }

    fn linears(&mut self) -> impl Iterator<Item = &mut Linear> {
        [&mut self.projection, &mut self.output].into_iter().chain(&mut self.memory_projection)
    }
}

pub struct Layer {
    pub attention: AttentionBlock,
    pub cross_attention: Option<AttentionBlock>,
    pub feed_forward: FeedForwardBlock,
}

impl Layer {
    /// A layer whose queries see every key of their own sequence, and nothing else.
    pub fn load_plain(
        weights: &Weights,
        attention: &AttentionNames,
        feed_forward: [String; 3],
        geometry: &Geometry,
        positions: &Positions,
    ) -> Result<Self, LoadError> {
        Ok(Self {
            attention: AttentionBlock::load_self(weights, attention, geometry, positions)?,
            cross_attention: None,
            feed_forward: FeedForwardBlock::load(weights, feed_forward, geometry)?,
        })
    }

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
            self.attention.attention.quantize(precision.kernel());
            (self.attention.linears())
                .chain(self.cross_attention.iter_mut().flat_map(AttentionBlock::linears))
                .chain(self.feed_forward.linears())
                .for_each(|linear| linear.quantize(precision));
        }
        self
    }
}
