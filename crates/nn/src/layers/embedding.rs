//! Token ids to the first hidden states.

use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::{Batch, LayerNorm, Precision};
use crate::config::{Config, Family};
use crate::matrix::Matrix;
use crate::weights::{VALUES_PER_SCALE, Weights};
use crate::{LoadError, Sequence};

/// Only a vocabulary of many languages is larger.
const MAX_HALF_PRECISION_WORDS: usize = 200_000;

/// The vocabulary is often a model's largest tensor, so int8 models keep it in half precision, and
/// a very large one in bytes.
pub enum WordTable {
    Full(Vec<f32>),
    Half(Vec<f16>),
    /// With a scale for each block of values.
    Bytes(Vec<i8>, Vec<f32>),
}

impl WordTable {
    /// `shape` is the count of words, and the size of each.
    pub fn load(
        weights: &Weights,
        name: &str,
        shape: [usize; 2],
        precision: Precision,
    ) -> Result<Self, LoadError> {
        Ok(match precision {
            Precision::F32 => Self::Full(weights.read(name, &shape)?),
            _ if shape[0] > MAX_HALF_PRECISION_WORDS => {
                let (values, scales) = weights.read_bytes(name, &shape)?;
                Self::Bytes(values, scales)
            }
            Precision::Int8 | Precision::Int7 => Self::Half(weights.read_halves(name, &shape)?),
        })
    }

    fn copy(&self, id: usize, row: &mut [f32]) {
        let word = id * row.len()..(id + 1) * row.len();
        match self {
            Self::Full(values) => row.copy_from_slice(&values[word]),
            Self::Half(values) => values[word].convert_to_f32_slice(row),
            Self::Bytes(values, scales) => {
                for (value, at) in row.iter_mut().zip(word) {
                    *value = f32::from(values[at]) * scales[at / VALUES_PER_SCALE];
                }
            }
        }
    }

    pub fn rows(&self, ids: &[u32], hidden_size: usize) -> Matrix {
        let mut rows = Matrix::default();
        rows.reshape(ids.len(), hidden_size);
        for (row, &id) in rows.values.chunks_exact_mut(hidden_size).zip(ids) {
            self.copy(id as usize, row);
        }
        rows
    }
}

pub struct Embeddings {
    words: Arc<WordTable>,
    /// Empty for DeBERTa, whose positions are relative.
    positions: Matrix,
    /// Tells the texts of a pair apart; empty where the family has none.
    segments: Matrix,
    norm: LayerNorm,
    hidden_size: usize,
}

impl Embeddings {
    /// Loads the embeddings of any family but BART.
    pub fn load(
        weights: &Weights,
        prefix: &str,
        config: &Config,
        precision: Precision,
    ) -> Result<Self, LoadError> {
        let name = |part: &str| format!("{prefix}embeddings.{part}");
        let table = |part: &str, rows: usize, skip: usize| match rows {
            0 => Ok(Matrix::default()),
            _ => read_table(weights, &name(part), rows, skip, config),
        };
        let position_rows =
            if config.family == Family::Deberta { 0 } else { config.max_position_embeddings };
        let unused_positions = config.unused_positions();
        Ok(Self {
            words: read_words(weights, &name("word_embeddings.weight"), config, precision)?,
            positions: table("position_embeddings.weight", position_rows, unused_positions)?,
            segments: table("token_type_embeddings.weight", config.type_vocab_size, 0)?,
            norm: LayerNorm::load(weights, &name("LayerNorm"), &config.geometry())?,
            hidden_size: config.hidden_size,
        })
    }

    /// Loads the embeddings of BART's encoder and decoder, which share their vocabulary.
    pub fn load_bart(
        weights: &Weights,
        config: &Config,
        precision: Precision,
    ) -> Result<(Self, Self), LoadError> {
        let words = read_words(weights, "model.shared.weight", config, precision)?;
        let side = |side: &str| {
            let positions = format!("model.{side}.embed_positions.weight");
            let position_rows = config.max_position_embeddings + 2;
            Ok::<_, LoadError>(Self {
                words: Arc::clone(&words),
                positions: read_table(weights, &positions, position_rows, 2, config)?,
                segments: Matrix::default(),
                norm: LayerNorm::load(
                    weights,
                    &format!("model.{side}.layernorm_embedding"),
                    &config.geometry(),
                )?,
                hidden_size: config.hidden_size,
            })
        };
        Ok((side("encoder")?, side("decoder")?))
    }

    /// Whether a token's position is part of its state.
    pub fn has_positions(&self) -> bool {
        self.positions.rows() > 0
    }

    pub fn of_token(&self, id: u32) -> Vec<f32> {
        self.words.rows(&[id], self.hidden_size).values
    }

    pub fn apply(&self, sequences: &[Sequence]) -> Batch {
        let tokens = sequences.iter().flat_map(|it| (0..it.ids.len()).map(move |at| (it, at)));
        let hidden = self.of_tokens(&tokens.collect::<Vec<_>>());
        let lengths = sequences.iter().map(|sequence| sequence.ids.len()).collect();
        Batch { hidden, lengths, loans: Vec::new() }
    }

    /// A row for each token, which is given by its sequence and its position there.
    pub fn of_tokens(&self, tokens: &[(&Sequence, usize)]) -> Matrix {
        let mut hidden = Matrix::default();
        hidden.reshape(tokens.len(), self.hidden_size);
        for (row, &(sequence, position)) in
            hidden.values.chunks_exact_mut(self.hidden_size).zip(tokens)
        {
            self.words.copy(sequence.ids[position] as usize, row);
            let is_second = position >= sequence.second_start;
            let segment = usize::from(is_second && self.segments.rows() > 1);
            // An empty table has empty rows, which add nothing.
            for addend in [self.positions.row(position), self.segments.row(segment)] {
                row.iter_mut().zip(addend).for_each(|(value, addend)| *value += addend);
            }
        }
        self.norm.apply(&mut hidden);
        hidden
    }
}

fn read_words(
    weights: &Weights,
    name: &str,
    config: &Config,
    precision: Precision,
) -> Result<Arc<WordTable>, LoadError> {
    WordTable::load(weights, name, [config.vocab_size, config.hidden_size], precision).map(Arc::new)
}

fn read_table(
    weights: &Weights,
    name: &str,
    rows: usize,
    unused_rows: usize,
    config: &Config,
) -> Result<Matrix, LoadError> {
    let mut values = weights.read(name, &[rows, config.hidden_size])?;
    values.drain(..unused_rows * config.hidden_size);
    Ok(Matrix { values, columns: config.hidden_size })
}
