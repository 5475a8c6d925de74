//! Scaled dot-product attention over packed sequences. The scale is folded into the query weights.

use std::cell::RefCell;

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::distance_bias::DistanceBias;
use super::int16_attention;
use super::relative::{HeadInputs, RelativePositions, RelativeScores};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, Tile};
use crate::simd::{COLUMN_STEP, Strided, multiply};

/// The scores of this many queries stay in the cache between the two products.
const QUERIES_PER_BLOCK: usize = 32;

pub struct Attention {
    pub head_count: usize,
    pub head_size: usize,
    /// A query sees only the keys up to its own position.
    pub is_causal: bool,
    pub position_term: PositionTerm,
    /// Set once its layer is quantized.
    pub kernel: Option<Kernel>,
}

/// How a model knows the order of its tokens.
pub enum Positions {
    /// From its embeddings alone.
    Absolute,
    Biased(DistanceBias),
    Relative(RelativePositions),
}

/// What a layer adds to its scores for the distance between query and key.
pub enum PositionTerm {
    None,
    Bias(DistanceBias),
    Relative(RelativeScores),
}

/// The projected rows of all sequences, end to end.
pub struct Projections<'a> {
    pub queries: Strided<'a>,
    /// A row holds the keys of every head, and then the values.
    pub keys_and_values: Strided<'a>,
    pub query_lengths: &'a [usize],
    pub key_lengths: &'a [usize],
}

#[derive(Default)]
struct HeadScratch {
    transposed_keys: Vec<f32>,
    values: Vec<f32>,
    scores: Vec<f32>,
    product: Vec<f32>,
    integers: int16_attention::Room,
}

thread_local! {
    static SCRATCH: RefCell<HeadScratch> = RefCell::default();
}

impl Attention {
    /// With `first_query_only`, the context has one row for each sequence.
    pub fn apply(&self, input: &Projections, first_query_only: bool, context: &mut Matrix) {
        let width = self.head_count * self.head_size;
        let answered = |length: usize| if first_query_only { 1 } else { length };
        context.reshape(input.query_lengths.iter().map(|&length| answered(length)).sum(), width);

        let mut tasks = Vec::with_capacity(self.head_count * input.query_lengths.len());
        for (head, mut strip) in context.strips(self.head_size).into_iter().enumerate() {
            let (mut query_row, mut key_row) = (0, 0);
            for (&query_length, &key_count) in input.query_lengths.iter().zip(input.key_lengths) {
                let column = head * self.head_size;
                let inputs = HeadInputs {
                    head,
                    head_size: self.head_size,
                    queries: input.queries.starting_at_row(query_row).starting_at_column(column),
                    query_count: answered(query_length),
                    keys: input.keys_and_values.starting_at_row(key_row).starting_at_column(column),
                    key_count,
                };
                tasks.push((strip.take_rows(inputs.query_count), inputs));
                query_row += query_length;
                key_row += key_count;
            }
        }
        tasks.into_par_iter().with_max_len(1).for_each(|(tile, inputs)| {
            let values = inputs.keys.starting_at_column(width);
            SCRATCH.with_borrow_mut(|scratch| self.attend(&inputs, values, tile, scratch));
        });
    }

    fn attend(&self, inputs: &HeadInputs, values: Strided, mut tile: Tile, room: &mut HeadScratch) {
        let is_plain = matches!(self.position_term, PositionTerm::None) && !self.is_causal;
        if let Some(kernel) =
            self.kernel.filter(|_| is_plain && self.head_size == int16_attention::HEAD_SIZE)
        {
            return room.integers.attend(kernel, inputs, values, tile);
        }
        let &HeadInputs { head_size, queries, query_count, keys, key_count, .. } = inputs;
        let HeadScratch { transposed_keys, values: packed_values, scores, product, .. } = room;
        // The padding columns hold stale numbers, whose scores are never read.
        let stride = key_count.next_multiple_of(COLUMN_STEP);
        transposed_keys.resize(head_size * stride, 0.0);
        packed_values.clear();
        for key in 0..key_count {
            let channels = transposed_keys.chunks_exact_mut(stride);
            channels.zip(keys.row(key, head_size)).for_each(|(row, &value)| row[key] = value);
            packed_values.extend_from_slice(values.row(key, head_size));
        }
        let (keys, values) = (
            Strided { values: transposed_keys, stride },
            Strided { values: packed_values, stride: head_size },
        );
        // The position terms are added to all of a head's scores at once.
        let block_rows = if matches!(self.position_term, PositionTerm::None) {
            QUERIES_PER_BLOCK
        } else {
            query_count
        };
        for first in (0..query_count).step_by(block_rows) {
            let rows = block_rows.min(query_count - first);
            scores.resize(rows * stride, 0.0);
            multiply(queries.starting_at_row(first), keys, head_size, stride, scores);
            match &self.position_term {
                PositionTerm::None => {}
                PositionTerm::Bias(bias) => bias.add(inputs.head, key_count, scores, stride),
                PositionTerm::Relative(relative) => relative.add(inputs, scores, stride, product),
            }
            for (query, row) in (first..).zip(scores.chunks_exact_mut(stride)) {
                let (visible, hidden) =
                    row.split_at_mut(if self.is_causal { query + 1 } else { key_count });
                Softmax::new_mut(visible).dispatch();
                hidden.fill(0.0);
            }
            product.resize(rows * head_size, 0.0);
            multiply(Strided { values: scores, stride }, values, key_count, head_size, product);
            for (query, row) in (first..).zip(product.chunks_exact(head_size)) {
                tile.row(query).copy_from_slice(row);
            }
        }
    }
}
