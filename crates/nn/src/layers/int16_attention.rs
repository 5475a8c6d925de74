//! One head's attention in 16-bit integers, which x86 multiplies twice as fast as floats.

use std::f32::consts::LOG2_E;
use std::hint::black_box;
use std::ops::Range;

use super::head::{HeadInputs, Loan, Rows};
use super::position_term::PositionTerm;
use crate::approximate::{exp2, nearest};
use crate::kernel::{COLUMNS, Kernel, Words};
use crate::matrix::Tile;
use crate::simd::vectorized;

pub const HEAD_SIZE: usize = COLUMNS;
const LANES: usize = COLUMNS / 4;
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

/// What the sequences that borrow the same rows, for the same head, need not work out again.
#[derive(Default)]
pub struct Borrowed {
    /// The largest magnitudes among the borrowed keys, and among their values.
    peaks: Option<[f32; 2]>,
    /// The factors with which they stand in the [`Room`].
    factors: [f32; 2],
}

#[inline(always)]
fn row<'a>(rows: Rows<'a>, position: usize) -> &'a [f32; HEAD_SIZE] {
    &rows.at(position, HEAD_SIZE).as_chunks().0[0]
}

/// The largest magnitude, which is never zero.
#[inline(always)]
fn peak(rows: Rows, positions: impl Iterator<Item = usize>) -> f32 {
    let mut most = [0; HEAD_SIZE];
    for position in positions {
        // Magnitudes order as their bits do.
        for (most, value) in most.iter_mut().zip(row(rows, position)) {
            *most = value.abs().to_bits().max(*most);
        }
    }
    f32::from_bits(most.into_iter().fold(0, u32::max)).max(1e-12)
}

/// The numbers below `count` that are outside `gap`.
#[inline(always)]
fn around(gap: Range<usize>, count: usize) -> impl Iterator<Item = usize> {
    (0..count - gap.len()).map(move |at| if at < gap.start { at } else { at + gap.len() })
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
    fn pack(&mut self, keys: Rows, values: Rows, borrowed: &mut Borrowed) -> [f32; 2] {
        let (count, lent) = (keys.count(), keys.loan.positions());
        let [key_peak, value_peak] = match borrowed.peaks {
            Some(peaks) => peaks,
            None => *borrowed.peaks.insert([peak(keys, lent.clone()), peak(values, lent.clone())]),
        };
        let own = || around(lent.clone(), count);
        let factors @ [key_factor, value_factor] = [
            LARGEST_QUERY_OR_KEY / key_peak.max(peak(keys, own())),
            LARGEST_VALUE / value_peak.max(peak(values, own())),
        ];
        let [old_key_factor, old_value_factor] = std::mem::replace(&mut borrowed.factors, factors);
        let packed_keys = if key_factor == old_key_factor { lent.clone() } else { 0..0 };
        let packed_pairs = if value_factor == old_value_factor {
            lent.start.div_ceil(2)..lent.end / 2
        } else {
            0..0
        };
        self.keys.resize(count.div_ceil(COLUMNS) * PAIRS, Words([[0; 2]; COLUMNS]));
        for key in around(packed_keys, count) {
            let (numbers, block) = (
                rounded(row(keys, key), key_factor),
                &mut self.keys[key / COLUMNS * PAIRS..][..PAIRS],
            );
            for (words, pair) in block.iter_mut().zip(numbers.as_chunks().0) {
                words.0[key % COLUMNS] = *pair;
            }
        }
        self.values.resize(count.div_ceil(2), Words([[0; 2]; COLUMNS]));
        for pair in around(packed_pairs, count.div_ceil(2)) {
            let words = &mut self.values[pair];
            let (first, second) = (
                rounded(row(values, 2 * pair), value_factor),
                rounded(row(values, (2 * pair + 1).min(count - 1)), value_factor),
            );
            for channel in 0..COLUMNS {
                words.0[channel] = [first[channel], second[channel]];
            }
        }
        factors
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
        let top_power = reduced(blocks, larger)[0];
        for Words(powers) in &mut *blocks {
            powers.iter_mut().for_each(|power| *power = exp2(*power - top_power));
        }
        let total = reduced(blocks, |left, right| left + right)[0];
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
        (kernel, term): (Kernel, &PositionTerm),
        inputs: &HeadInputs,
        borrowed: &mut Borrowed,
        tile: &mut Tile,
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
                if let (PositionTerm::IntegerRelative(positions), None) = (term, borrowed.peaks) {
                    positions.fetch(inputs.head, key_count);
                }
                let [key_factor, value_factor] = self.pack(keys, values, borrowed);
                let query_factor = LARGEST_QUERY_OR_KEY / peak(queries, 0..query_count);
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

/// Joins all values, and gives the result in every lane. Asked for one float, the compiler would
/// join them one by one.
#[inline(always)]
fn reduced(blocks: &[Words<f32>], join: impl Fn(f32, f32) -> f32 + Copy) -> [f32; LANES] {
    let mut all = blocks[0].0;
    for Words(block) in &blocks[1..] {
        for lane in 0..COLUMNS {
            all[lane] = join(all[lane], block[lane]);
        }
    }
    let mut lanes = [0.0; LANES];
    for (lane, joined) in lanes.iter_mut().enumerate() {
        let quarter = |index: usize| all[index * LANES + lane];
        *joined = join(join(quarter(0), quarter(2)), join(quarter(1), quarter(3)));
    }
    let lanes = with_partner::<4>(with_partner::<8>(lanes, join), join);
    black_box(with_partner::<1>(with_partner::<2>(lanes, join), join))
}

#[inline(always)]
fn with_partner<const DISTANCE: usize>(
    lanes: [f32; LANES],
    join: impl Fn(f32, f32) -> f32,
) -> [f32; LANES] {
    let mut joined = [0.0; LANES];
    for lane in 0..LANES {
        joined[lane] = join(lanes[lane], lanes[lane ^ DISTANCE]);
    }
    joined
}
