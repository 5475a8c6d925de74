//! One head's attention in 16-bit integers, which x86 multiplies twice as fast as floats.

use std::f32::consts::LOG2_E;

use super::relative::HeadInputs;
use crate::approximate::{exp2, nearest};
use crate::kernel::{COLUMNS, Kernel, Sums, Words};
use crate::matrix::Tile;
use crate::simd::{Strided, vectorized};

pub const HEAD_SIZE: usize = COLUMNS;
const PAIRS: usize = HEAD_SIZE / 2;
const QUERIES_PER_BLOCK: usize = 12;
/// These keep both products' sums inside 31 bits.
const LARGEST_QUERY_OR_KEY: f32 = 4_095.0;
const LARGEST_VALUE: f32 = 2_047.0;
const TOTAL_WEIGHT: f32 = 1_000_000.0;

#[derive(Default)]
pub struct Room {
    /// For each [`COLUMNS`] keys, their pairs of channels.
    keys: Vec<Words<[i16; 2]>>,
    /// For each pair of keys, their values.
    values: Vec<Words<[i16; 2]>>,
    /// For each [`COLUMNS`] keys, a block of queries' scores.
    scores: Vec<[Sums; QUERIES_PER_BLOCK]>,
    exponentials: Vec<f32>,
    weights: Vec<[i16; 2]>,
}

#[inline(always)]
fn row<'a>(rows: Strided<'a>, index: usize) -> &'a [f32; HEAD_SIZE] {
    &rows.row(index, HEAD_SIZE).as_chunks().0[0]
}

/// The factor that brings the rows' largest magnitude to `largest`.
#[inline(always)]
fn factor(rows: Strided, count: usize, largest: f32) -> f32 {
    let mut most = [0; HEAD_SIZE];
    for index in 0..count {
        // Magnitudes order as their bits do.
        for (most, value) in most.iter_mut().zip(row(rows, index)) {
            *most = value.abs().to_bits().max(*most);
        }
    }
    largest / f32::from_bits(most.into_iter().fold(0, u32::max)).max(1e-12)
}

#[inline(always)]
fn rounded(row: &[f32; HEAD_SIZE], factor: f32) -> [i16; HEAD_SIZE] {
    let mut numbers = [0; HEAD_SIZE];
    for (number, value) in numbers.iter_mut().zip(row) {
        *number = nearest(value * factor) as i16;
    }
    numbers
}

impl Room {
    /// Returns the factors of the keys and of the values. What pads them is never given weight.
    #[inline(always)]
    fn pack(&mut self, keys: Strided, values: Strided, count: usize) -> (f32, f32) {
        let (key_factor, value_factor) =
            (factor(keys, count, LARGEST_QUERY_OR_KEY), factor(values, count, LARGEST_VALUE));
        self.keys.resize(count.div_ceil(COLUMNS) * PAIRS, Words([[0; 2]; COLUMNS]));
        for key in 0..count {
            let (numbers, block) = (
                rounded(row(keys, key), key_factor),
                &mut self.keys[key / COLUMNS * PAIRS..][..PAIRS],
            );
            for (words, pair) in block.iter_mut().zip(numbers.as_chunks().0) {
                words.0[key % COLUMNS] = *pair;
            }
        }
        self.values.resize(count.div_ceil(2), Words([[0; 2]; COLUMNS]));
        for (pair, words) in self.values.iter_mut().enumerate() {
            let (first, second) = (
                rounded(row(values, 2 * pair), value_factor),
                rounded(row(values, (2 * pair + 1).min(count - 1)), value_factor),
            );
            for channel in 0..COLUMNS {
                words.0[channel] = [first[channel], second[channel]];
            }
        }
        (key_factor, value_factor)
    }

    /// The softmax of one query's scores, as integers. Returns their sum.
    #[inline(always)]
    fn weigh(&mut self, query: usize, key_count: usize, score_to_power: f32) -> f32 {
        let padding = self.scores.len() * COLUMNS - key_count;
        self.scores[(key_count - 1) / COLUMNS][query].0[COLUMNS - padding..].fill(i32::MIN);
        let mut most = [i32::MIN; COLUMNS];
        for block in &self.scores {
            for (most, score) in most.iter_mut().zip(&block[query].0) {
                *most = *score.max(most);
            }
        }
        let (top_power, mut totals) =
            (most.into_iter().fold(i32::MIN, i32::max) as f32 * score_to_power, [0.0; COLUMNS]);
        for (block, exponentials) in
            self.scores.iter().zip(self.exponentials.as_chunks_mut::<COLUMNS>().0)
        {
            for (exponential, &score) in exponentials.iter_mut().zip(&block[query].0) {
                *exponential = exp2((score as f32).mul_add(score_to_power, -top_power));
            }
        }
        self.exponentials[key_count..].fill(0.0);
        for exponentials in self.exponentials.as_chunks::<COLUMNS>().0 {
            for key in 0..COLUMNS {
                totals[key] += exponentials[key];
            }
        }
        for half in [32, 16, 8, 4, 2, 1] {
            for lane in 0..half {
                totals[lane] += totals[lane + half];
            }
        }
        let factor = (TOTAL_WEIGHT / totals[0]).min(32_000.0);
        let weights =
            self.weights[query * self.values.len()..][..self.values.len()].as_flattened_mut();
        for (weight, value) in weights.iter_mut().zip(&self.exponentials) {
            *weight = nearest(value * factor) as i16;
        }
        factor * totals[0]
    }

    pub fn attend(&mut self, kernel: Kernel, inputs: &HeadInputs, values: Strided, mut tile: Tile) {
        let &HeadInputs { queries, query_count, keys, key_count, .. } = inputs;
        let (key_blocks, key_pairs) = (key_count.div_ceil(COLUMNS), key_count.div_ceil(2));
        let mut sums = [Words([0; COLUMNS]); QUERIES_PER_BLOCK];
        self.scores.resize(key_blocks, sums);
        self.exponentials.resize(key_blocks * COLUMNS, 0.0);
        self.weights.resize(QUERIES_PER_BLOCK * key_pairs, [0; 2]);
        vectorized(
            #[inline(always)]
            || {
                let (key_factor, value_factor) = self.pack(keys, values, key_count);
                let query_factor = factor(queries, query_count, LARGEST_QUERY_OR_KEY);
                let (mut block, mut totals) =
                    ([[0; HEAD_SIZE]; QUERIES_PER_BLOCK], [0.0; QUERIES_PER_BLOCK]);
                for first in (0..query_count).step_by(QUERIES_PER_BLOCK) {
                    let count = QUERIES_PER_BLOCK.min(query_count - first);
                    for (query, numbers) in block[..count].iter_mut().enumerate() {
                        *numbers = rounded(row(queries, first + query), query_factor);
                    }
                    for (keys, scores) in self.keys.chunks(PAIRS).zip(&mut self.scores) {
                        kernel.multiply_pairs(
                            block[..count].as_flattened().as_chunks().0,
                            keys,
                            &mut scores[..count],
                        );
                    }
                    for (query, total) in totals[..count].iter_mut().enumerate() {
                        *total = self.weigh(query, key_count, LOG2_E / (query_factor * key_factor));
                    }
                    kernel.multiply_pairs(
                        &self.weights[..count * key_pairs],
                        &self.values,
                        &mut sums[..count],
                    );
                    for query in 0..count {
                        let scale = (totals[query] * value_factor).recip();
                        for (cell, sum) in tile.row(first + query).iter_mut().zip(&sums[query].0) {
                            *cell = *sum as f32 * scale;
                        }
                    }
                }
            },
        );
    }
}
