//! DeBERTa's relative positions: each attention score also depends on the distance between its
//! query and its key.

use std::ops::Range;
use std::sync::Arc;

use super::head::HeadInputs;
use super::{Dense, LayerNorm};
use crate::LoadError;
use crate::config::Config;
use crate::matrix::Matrix;
use crate::simd::{COLUMN_STEP, Strided, multiply};
use crate::weights::Weights;

/// Tokens are taken in small groups, since a group needs only the distances that it can have.
const TOKENS_PER_GROUP: usize = 8;

/// The model's table of distances, shared by its layers.
pub struct RelativePositions {
    embeddings: Matrix,
    /// The row of `embeddings` for each distance from `-longest` to `longest`.
    buckets: Arc<[u16]>,
}

/// One layer's projections of that table. They do not depend on the input, so they are made once.
pub struct RelativeScores {
    /// Both are transposed: a row for each channel, and a column for each bucket.
    pub(super) as_keys: Matrix,
    pub(super) as_queries: Matrix,
    pub(super) buckets: Arc<[u16]>,
}

impl RelativePositions {
    pub fn load(weights: &Weights, prefix: &str, config: &Config) -> Result<Self, LoadError> {
        let shape = [2 * config.position_buckets, config.hidden_size];
        let values = weights.read(&format!("{prefix}encoder.rel_embeddings.weight"), &shape)?;
        let mut embeddings = Matrix { values, columns: config.hidden_size };
        LayerNorm::load(weights, &format!("{prefix}encoder.LayerNorm"), &config.geometry())?
            .apply(&mut embeddings);
        let longest = config.max_sequence_tokens() as i32 - 1;
        let buckets = (-longest..=longest).map(|distance| bucket(distance, config)).collect();
        Ok(Self { embeddings, buckets })
    }

    pub fn project(&self, query: &Dense, key: &Dense) -> RelativeScores {
        let transposed = |layer: &Dense| {
            let projected = layer.apply(&self.embeddings);
            // The padding lets a product start at any bucket.
            let columns = projected.rows() + COLUMN_STEP;
            let mut values = vec![0.0; projected.columns * columns];
            for bucket in 0..projected.rows() {
                for (channel, &value) in projected.row(bucket).iter().enumerate() {
                    values[channel * columns + bucket] = value;
                }
            }
            Matrix { values, columns }
        };
        RelativeScores {
            as_keys: transposed(key),
            as_queries: transposed(query),
            buckets: Arc::clone(&self.buckets),
        }
    }
}

/// Near distances have a bucket each; far ones share buckets on a logarithmic scale.
fn bucket(distance: i32, config: &Config) -> u16 {
    let span = config.position_buckets as i32;
    let exact = (span / 2) as f32;
    let mut magnitude = distance.abs() as f32;
    if magnitude > exact {
        let longest = (config.max_position_embeddings - 1) as f32;
        let share = (magnitude / exact).ln() / (longest / exact).ln();
        magnitude = (share * (exact - 1.0)).ceil() + exact;
    }
    (magnitude as i32 * distance.signum() + span).clamp(0, 2 * span - 1) as u16
}

impl RelativeScores {
    /// Adds both position terms to `scores`, which has a row for each query of `block`.
    pub fn add(
        &self,
        inputs: &HeadInputs,
        (block, keys): (Range<usize>, Strided),
        scores: &mut [f32],
        room: &mut Vec<f32>,
    ) {
        let (queries, query_count) = (inputs.queries.starting_at_row(block.start), block.len());
        let (key_count, stride) = (inputs.keys.count(), scores.len() / query_count);
        let origin = self.buckets.len() / 2 + inputs.position(block.start);
        for first in (0..query_count).step_by(TOKENS_PER_GROUP) {
            let end = (first + TOKENS_PER_GROUP).min(query_count);
            let buckets = &self.buckets[origin + first + 1 - key_count..origin + end];
            let group = queries.starting_at_row(first);
            let width = score_group(&self.as_keys, inputs, group, end - first, buckets, room);
            for (offset, terms) in room.chunks_exact(width).enumerate() {
                let row = &mut scores[(first + offset) * stride..][..key_count];
                let by_key = buckets[offset..][..key_count].iter().rev();
                for (score, bucket) in row.iter_mut().zip(by_key) {
                    *score += terms[usize::from(bucket - buckets[0])];
                }
            }
        }
        for first in (0..key_count).step_by(TOKENS_PER_GROUP) {
            let end = (first + TOKENS_PER_GROUP).min(key_count);
            let buckets = &self.buckets[origin + 1 - end..origin + query_count - first];
            let group = keys.starting_at_row(first);
            let width = score_group(&self.as_queries, inputs, group, end - first, buckets, room);
            for (key, terms) in (first..).zip(room.chunks_exact(width)) {
                let by_query = &buckets[end - 1 - key..][..query_count];
                for (row, bucket) in scores.chunks_exact_mut(stride).zip(by_query) {
                    row[key] += terms[usize::from(bucket - buckets[0])];
                }
            }
        }
    }
}

/// Scores `count` tokens against the range of `buckets`, and returns the width of a row of scores.
fn score_group(
    table: &Matrix,
    inputs: &HeadInputs,
    tokens: Strided,
    count: usize,
    buckets: &[u16],
    scores: &mut Vec<f32>,
) -> usize {
    let (lowest, highest) = (usize::from(buckets[0]), usize::from(buckets[buckets.len() - 1]));
    let width = (highest - lowest + 1).next_multiple_of(COLUMN_STEP);
    scores.resize(count * width, 0.0);
    let table = Strided { values: &table.values, stride: table.columns };
    let positions =
        table.starting_at_row(inputs.head * inputs.head_size).starting_at_column(lowest);
    multiply(tokens, positions, inputs.head_size, width, scores);
    width
}
