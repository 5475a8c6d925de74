//! The keys and values that a decoder has seen. Each step reads them all for one query, and so is
//! bound by memory: they are kept in 16 bits.

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use crate::matrix::Matrix;
use crate::simd::{COLUMN_STEP as LANES, Strided, vectorized};

/// Brain floats: the upper halves of f32, which widen with a shift.
type Lanes = [u16; LANES];

pub struct KeyValueCache {
    heads: Vec<Head>,
    head_size: usize,
    length: usize,
}

#[derive(Clone, Default)]
struct Head {
    /// For each [`LANES`] keys, their channels one after another.
    keys: Vec<Lanes>,
    /// For each key, its value's channels.
    values: Vec<Lanes>,
}

fn narrow(value: f32) -> u16 {
    (value.to_bits().wrapping_add(0x8000) >> 16) as u16
}

#[inline(always)]
fn add_scaled(sums: &mut [f32; LANES], narrowed: &Lanes, factor: f32) {
    for lane in 0..LANES {
        sums[lane] += f32::from_bits(u32::from(narrowed[lane]) << 16) * factor;
    }
}

impl KeyValueCache {
    pub(super) fn new(head_count: usize, head_size: usize) -> Self {
        Self { heads: vec![Head::default(); head_count], head_size, length: 0 }
    }

    pub(super) fn length(&self) -> usize {
        self.length
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    /// Each of the rows holds the keys of every head, and then the values.
    pub(super) fn append(&mut self, rows: Strided, row_count: usize) {
        let (size, first) = (self.head_size, self.length);
        let width = self.heads.len() * size;
        self.length += row_count;
        // One token's row is too little to share out.
        let heads =
            self.heads.par_iter_mut().with_min_len(if row_count == 1 { usize::MAX } else { 1 });
        heads.enumerate().for_each(|(index, head)| {
            head.keys.resize((first + row_count).div_ceil(LANES) * size, [0; LANES]);
            head.values.resize((first + row_count) * size / LANES, [0; LANES]);
            let keys = rows.starting_at_column(index * size);
            for (row, at) in (0..row_count).zip(first..) {
                let channels = head.keys[at / LANES * size..].iter_mut().zip(keys.row(row, size));
                channels.for_each(|(lanes, &key)| lanes[at % LANES] = narrow(key));
                let cells = head.values.as_flattened_mut()[at * size..].iter_mut();
                let values = keys.starting_at_column(width).row(row, size);
                cells.zip(values).for_each(|(cell, &value)| *cell = narrow(value));
            }
        });
    }

    /// Fills `context`, whose shape says how many queries and heads there are. Several heads of
    /// queries may share one of keys. Causal queries belong to the last keys that were appended.
    pub(super) fn attend(&self, queries: Strided, is_causal: bool, context: &mut Matrix) {
        let (size, query_count) = (self.head_size, context.rows());
        let sharing = context.columns / size / self.heads.len();
        context.strips(size).into_par_iter().enumerate().for_each(|(index, mut tile)| {
            let (head, mut scores) = (&self.heads[index / sharing], Vec::new());
            for row in 0..query_count {
                let unseen = if is_causal { query_count - 1 - row } else { 0 };
                let query = queries.starting_at_column(index * size).row(row, size);
                head.attend(query, self.length - unseen, &mut scores, tile.row(row));
            }
        });
    }
}

impl Head {
    fn attend(
        &self,
        query: &[f32],
        key_count: usize,
        scores: &mut Vec<[f32; LANES]>,
        context: &mut [f32],
    ) {
        scores.resize(key_count.div_ceil(LANES), [0.0; LANES]);
        vectorized(
            #[inline(always)]
            || {
                for (scores, block) in scores.iter_mut().zip(self.keys.chunks_exact(query.len())) {
                    let mut sums = [[0.0; LANES]; 2];
                    for (keys, query) in
                        block.as_chunks::<2>().0.iter().zip(query.as_chunks::<2>().0)
                    {
                        add_scaled(&mut sums[0], &keys[0], query[0]);
                        add_scaled(&mut sums[1], &keys[1], query[1]);
                    }
                    *scores = std::array::from_fn(|lane| sums[0][lane] + sums[1][lane]);
                }
            },
        );
        let weights = Softmax::new_mut(&mut scores.as_flattened_mut()[..key_count]).dispatch();
        let parts = context.as_chunks_mut::<LANES>().0;
        let values = self.values.chunks_exact(parts.len());
        vectorized(
            #[inline(always)]
            || {
                for (index, part) in parts.iter_mut().enumerate() {
                    let mut sums = [0.0; LANES];
                    for (value, &weight) in values.clone().zip(&*weights) {
                        add_scaled(&mut sums, &value[index], weight);
                    }
                    *part = sums;
                }
            },
        );
    }
}
