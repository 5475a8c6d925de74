//! MPNet's relative positions: each head adds a learned number for the distance to the key.

use std::sync::Arc;

use crate::LoadError;
use crate::config::Config;
use crate::weights::Weights;

const BUCKETS: usize = 32;
const EXACT_DISTANCES: usize = 8;
const FARTHEST_DISTANCE: f32 = 128.0;

#[derive(Clone)]
pub struct DistanceBias {
    /// For each head, the bias of every key from `longest` before the query to `longest` after.
    by_head: Arc<[Vec<f32>]>,
}

impl DistanceBias {
    pub fn load(weights: &Weights, prefix: &str, config: &Config) -> Result<Self, LoadError> {
        let heads = config.num_attention_heads;
        let name = format!("{prefix}encoder.relative_attention_bias.weight");
        let table = weights.read(&name, &[BUCKETS, heads])?;
        let longest = config.max_sequence_tokens() as isize - 1;
        let for_head = |head| {
            (-longest..=longest).map(|offset| table[bucket(offset) * heads + head]).collect()
        };
        Ok(Self { by_head: (0..heads).map(for_head).collect() })
    }

    /// For the query at `position`, the bias of each key from the first on.
    pub fn of_keys(&self, head: usize, position: usize) -> &[f32] {
        let biases = &self.by_head[head];
        &biases[biases.len() / 2 - position..]
    }
}

/// Half of the buckets look forwards. Near keys have one each, and far ones share them.
fn bucket(key_offset: isize) -> usize {
    let (distance, half) = (key_offset.unsigned_abs(), BUCKETS / 2);
    let exact = EXACT_DISTANCES as f32;
    let within_half = if distance < EXACT_DISTANCES {
        distance
    } else {
        let share = (distance as f32 / exact).log2() / (FARTHEST_DISTANCE / exact).log2();
        (EXACT_DISTANCES + (share * (half - EXACT_DISTANCES) as f32) as usize).min(half - 1)
    };
    within_half + if key_offset > 0 { half } else { 0 }
}
