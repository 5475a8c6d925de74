//! One head's attention in 16-bit integers, which x86 multiplies twice as fast as floats.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::head::{HeadInputs, Loan, Rows};
use super::position_term::PositionTerm;
use crate::approximate::{exp2, nearest};
use crate::kernel::{COLUMNS, Kernel, Words};
use crate::matrix::Tile;
use crate::simd::vectorized;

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
    /// For each query of a block, its scores as powers of two, and then their exponentials.
    powers: Vec<Words<f32>>,
    weights: Vec<[i16; 2]>,
}

#[inline(always)]
fn row<'a>(rows: Rows<'a>, position: usize) -> &'a [f32; HEAD_SIZE] {
    &rows.at(position, HEAD_SIZE).as_chunks().0[0]
}

/// The factor that brings the rows' largest magnitude to `largest`.
#[inline(always)]
fn factor(rows: Rows, count: usize, largest: f32) -> f32 {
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
    fn pack(&mut self, keys: Rows, values: Rows, count: usize) -> (f32, f32) {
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

    /// Scores a block of rounded queries against every key. `factors` are those of both.
    #[inline(always)]
    fn score(
        &mut self,
        (kernel, inputs, term): (Kernel, &HeadInputs, &PositionTerm),
        (block, queries): (Range<usize>, &[[i16; HEAD_SIZE]]),
        [query_factor, key_factor]: [f32; 2],
    ) {
        let mut sums = [Words([0; COLUMNS]); QUERIES_PER_BLOCK];
        let mut terms = [Words([0; COLUMNS]); 2];
        let (key_blocks, to_power) =
            (self.keys.len() / PAIRS, LOG2_E / (query_factor * key_factor));
        for (index, keys) in self.keys.chunks(PAIRS).enumerate() {
            let key_positions = index * COLUMNS..inputs.keys.count().min((index + 1) * COLUMNS);
            let sums = &mut sums[..block.len()];
            kernel.multiply_pairs(queries.as_flattened().as_chunks().0, keys, sums);
            for (offset, (sums, query)) in sums.iter().zip(queries).enumerate() {
                let Words(powers) = &mut self.powers[offset * key_blocks + index];
                for (power, sum) in powers.iter_mut().zip(&sums.0) {
                    *power = *sum as f32 * to_power;
                }
                let position = inputs.position(block.start + offset);
                if let PositionTerm::Bias(bias) = term {
                    let biases = &bias.of_keys(inputs.head, position)[key_positions.clone()];
                    powers.iter_mut().zip(biases).for_each(|(power, bias)| *power += LOG2_E * bias);
                } else if let PositionTerm::IntegerRelative(positions) = term {
                    let (query, keys) = (query.as_chunks().0, (keys, key_positions.clone()));
                    positions.terms((kernel, inputs.head), (query, position), keys, &mut terms);
                    let [as_keys, as_queries] = positions.factors(inputs.head);
                    let factors = [query_factor * as_keys, key_factor * as_queries];
                    let [of_query, of_key] = factors.map(|factor| LOG2_E / factor);
                    for (key, power) in powers.iter_mut().enumerate() {
                        *power +=
                            terms[0].0[key] as f32 * of_query + terms[1].0[key] as f32 * of_key;
                    }
                }
                powers[key_positions.len()..].fill(f32::MIN);
            }
        }
    }

    /// The softmax of one query's scores, as integers. Returns their sum.
    #[inline(always)]
    fn weigh(&mut self, query: usize) -> f32 {
        let key_blocks = self.keys.len() / PAIRS;
        let blocks = &mut self.powers[query * key_blocks..][..key_blocks];
        let larger = |left: f32, right: f32| if left > right { left } else { right };
        let top_power = reduced(blocks, larger);
        for Words(powers) in &mut *blocks {
            powers.iter_mut().for_each(|power| *power = exp2(*power - top_power));
        }
        let total = reduced(blocks, |left, right| left + right);
        let factor = (TOTAL_WEIGHT / total).min(32_000.0);
        let weights =
            self.weights[query * self.values.len()..][..self.values.len()].as_flattened_mut();
        for (weights, Words(exponentials)) in weights.chunks_mut(COLUMNS).zip(blocks) {
            for (weight, value) in weights.iter_mut().zip(exponentials) {
                *weight = nearest(*value * factor) as i16;
            }
        }
        factor * total
    }

    pub fn attend(
        &mut self,
        kernel: Kernel,
        inputs: &HeadInputs,
        term: &PositionTerm,
        mut tile: Tile,
    ) {
        let &HeadInputs { queries, query_count, keys, values, .. } = inputs;
        let key_count = keys.count();
        let queries = Rows { all: queries, own_start: 0, own_count: query_count, loan: Loan::NONE };
        let (key_blocks, key_pairs) = (key_count.div_ceil(COLUMNS), key_count.div_ceil(2));
        let mut sums = [Words([0; COLUMNS]); QUERIES_PER_BLOCK];
        self.powers.resize(QUERIES_PER_BLOCK * key_blocks, Words([0.0; COLUMNS]));
        self.weights.resize(QUERIES_PER_BLOCK * key_pairs, [0; 2]);
        vectorized(
            #[inline(always)]
            || {
                if let PositionTerm::IntegerRelative(positions) = term {
                    positions.fetch(inputs.head, key_count);
                }
                let (key_factor, value_factor) = self.pack(keys, values, key_count);
                let query_factor = factor(queries, query_count, LARGEST_QUERY_OR_KEY);
                let (mut block, mut totals) =
                    ([[0; HEAD_SIZE]; QUERIES_PER_BLOCK], [0.0; QUERIES_PER_BLOCK]);
                for first in (0..query_count).step_by(QUERIES_PER_BLOCK) {
                    let count = QUERIES_PER_BLOCK.min(query_count - first);
                    for (query, numbers) in block[..count].iter_mut().enumerate() {
                        *numbers = rounded(row(queries, first + query), query_factor);
                    }
                    let block = (first..first + count, &block[..count]);
                    self.score((kernel, inputs, term), block, [query_factor, key_factor]);
                    for (query, total) in totals[..count].iter_mut().enumerate() {
                        *total = self.weigh(query);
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

/// Joins all values, lane by lane, since a loop over single floats is not vectorized.
#[inline(always)]
fn reduced(blocks: &[Words<f32>], join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = blocks[0].0;
    for Words(block) in &blocks[1..] {
        for lane in 0..COLUMNS {
            lanes[lane] = join(lanes[lane], block[lane]);
        }
    }
    for half in [32, 16, 8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}
