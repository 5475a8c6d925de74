//! DeBERTa's two position terms in 16-bit integers.
//!
//! The tables have a column for each distance, so that a query's terms for a block of keys are
//! products of neighbouring columns, and nothing has to be looked up.

use super::relative::RelativeScores;
use crate::approximate::nearest;
use crate::kernel::{COLUMNS, Kernel, Sums, Words};
use crate::matrix::Matrix;

/// As large as a query or a key may be.
const LARGEST_ENTRY: f32 = 4_095.0;
const WORDS_PER_CACHE_LINE: usize = 16;

pub struct IntegerPositions {
    /// For each head, the positions as keys and as queries.
    heads: Vec<[Table; 2]>,
    /// The column of a key at its query's own position.
    origin: usize,
}

/// A row for each pair of channels.
struct Table {
    words: Vec<[i16; 2]>,
    factor: f32,
}

impl Table {
    fn new(by_bucket: &Matrix, channels: std::ops::Range<usize>, buckets: &[u16]) -> Self {
        let values = channels.clone().flat_map(|channel| by_bucket.row(channel));
        let factor = LARGEST_ENTRY / values.fold(1e-12_f32, |most, value| most.max(value.abs()));
        let mut words = Vec::with_capacity(channels.len() / 2 * (buckets.len() + COLUMNS));
        for first in channels.step_by(2) {
            let pair = [by_bucket.row(first), by_bucket.row(first + 1)];
            let word = |&at: &u16| pair.map(|row| nearest(row[usize::from(at)] * factor) as i16);
            // The padding lets a block of keys start at any distance.
            words.extend(buckets.iter().rev().map(word).chain([[0; 2]; COLUMNS]));
        }
        Self { words, factor }
    }
}

impl IntegerPositions {
    pub fn new(scores: &RelativeScores, head_size: usize) -> Self {
        let of_head = |first: usize| {
            [&scores.as_keys, &scores.as_queries]
                .map(|table| Table::new(table, first..first + head_size, &scores.buckets))
        };
        let heads = (0..scores.as_keys.rows()).step_by(head_size).map(of_head).collect();
        Self { heads, origin: scores.buckets.len() / 2 }
    }

    /// What a head's two tables were multiplied by.
    pub fn factors(&self, head: usize) -> [f32; 2] {
        self.heads[head].each_ref().map(|table| table.factor)
    }

    /// Reads one word of each cache line that a sequence needs. They arrive together here, where
    /// the products would wait for them one by one.
    pub fn fetch(&self, head: usize, key_count: usize) {
        let columns = self.origin + 1 - key_count..self.origin + key_count;
        let rows = self.heads[head].iter().flat_map(|table| table.words.chunks(self.stride()));
        let words = rows.flat_map(|row| row[columns.clone()].iter().step_by(WORDS_PER_CACHE_LINE));
        std::hint::black_box(words.fold(0, |all, word| all ^ word[0]));
    }

    fn stride(&self) -> usize {
        2 * self.origin + 1 + COLUMNS
    }

    /// The query's products with the positions of `keys`, and theirs with its position.
    #[inline(always)]
    pub fn terms(
        &self,
        (kernel, head): (Kernel, usize),
        (query, position): (&[[i16; 2]], usize),
        (keys, key_positions): (&[Words<[i16; 2]>], std::ops::Range<usize>),
        sums: &mut [Sums; 2],
    ) {
        let column = self.origin + key_positions.start - position;
        let tables = self.heads[head].each_ref().map(|table| &table.words[column..]);
        kernel.multiply_positions(query, keys, (tables, self.stride()), key_positions.len(), sums);
    }
}
