//! Scaled dot-product attention over packed sequences. The scale is folded into the query weights.

use std::cell::RefCell;

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::head::{HeadInputs, Loan, Rows};
use super::int16_attention::{self, Borrowed};
use super::int16_positions::IntegerPositions;
use super::position_term::PositionTerm;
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
    /// Set if it runs in integers.
    pub kernel: Option<Kernel>,
}

/// The projected rows of all sequences, end to end.
pub struct Projections<'a> {
    pub queries: Strided<'a>,
    /// A row holds the keys of every head, and then the values.
    pub keys_and_values: Strided<'a>,
    pub query_lengths: &'a [usize],
    pub key_lengths: &'a [usize],
    pub loans: &'a [Loan],
}

#[derive(Default)]
struct HeadScratch {
    keys: Vec<f32>,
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
    pub fn quantize(&mut self, kernel: Option<Kernel>) {
        let fits = self.head_size == int16_attention::HEAD_SIZE && !self.is_causal;
        self.kernel = kernel.filter(|_| fits);
        if let (PositionTerm::Relative(scores), Some(_)) = (&self.position_term, self.kernel) {
            let positions = IntegerPositions::new(scores, self.head_size);
            self.position_term = PositionTerm::IntegerRelative(positions);
        }
    }

    /// With `first_query_only`, the context has one row for each sequence.
    pub fn apply(&self, input: &Projections, first_query_only: bool, context: &mut Matrix) {
        let width = self.head_count * self.head_size;
        let answered = |length: usize| if first_query_only { 1 } else { length };
        context.reshape(input.query_lengths.iter().map(|&length| answered(length)).sum(), width);

        let mut tasks = Vec::with_capacity(self.head_count * input.query_lengths.len());
        for (head, mut strip) in context.strips(self.head_size).into_iter().enumerate() {
            let (mut query_row, mut key_row) = (0, 0);
            let lengths = input.query_lengths.iter().zip(input.key_lengths);
            for (index, (&query_length, &key_length)) in lengths.enumerate() {
                // An empty second text has no rows until it is given its markers.
                if query_length == 0 {
                    continue;
                }
                let column = head * self.head_size;
                let rows = |column| Rows {
                    all: input.keys_and_values.starting_at_column(column),
                    own_start: key_row,
                    own_count: key_length,
                    loan: input.loans.get(index).unwrap_or(Loan::NONE),
                };
                let inputs = HeadInputs {
                    head,
                    head_size: self.head_size,
                    queries: input.queries.starting_at_row(query_row).starting_at_column(column),
                    query_count: answered(query_length),
                    keys: rows(column),
                    values: rows(column + width),
                };
                tasks.push((strip.take_rows(inputs.query_count), inputs));
                query_row += query_length;
                key_row += key_length;
            }
        }
        let groups: Vec<_> = tasks.chunk_by_mut(|a, b| a.1.borrows_like(&b.1)).collect();
        groups.into_par_iter().with_max_len(1).for_each(|group| {
            let (term, borrowed) = (&self.position_term, &mut Borrowed::default());
            for (tile, inputs) in group {
                SCRATCH.with_borrow_mut(|room| match self.kernel {
                    Some(kernel) => room.integers.attend((kernel, term), inputs, borrowed, tile),
                    None => self.attend(inputs, tile, room),
                });
            }
        });
    }

    fn attend(&self, inputs: &HeadInputs, tile: &mut Tile, room: &mut HeadScratch) {
        let &HeadInputs { head_size, queries, query_count, .. } = inputs;
        let key_count = inputs.keys.count();
        let HeadScratch { keys, transposed_keys, values, scores, product, .. } = room;
        // The padding columns hold stale numbers, whose scores are never read.
        let stride = key_count.next_multiple_of(COLUMN_STEP);
        transposed_keys.resize(head_size * stride, 0.0);
        keys.clear();
        values.clear();
        for position in 0..key_count {
            let key = inputs.keys.at(position, head_size);
            let channels = transposed_keys.chunks_exact_mut(stride);
            channels.zip(key).for_each(|(row, &value)| row[position] = value);
            keys.extend_from_slice(key);
            values.extend_from_slice(inputs.values.at(position, head_size));
        }
        let transposed_keys = Strided { values: transposed_keys, stride };
        let [keys, values] = [&*keys, &*values].map(|values| Strided { values, stride: head_size });
        // A key's relative term is found for all queries at once.
        let is_relative = matches!(self.position_term, PositionTerm::Relative(_));
        for block in inputs.query_blocks(if is_relative { query_count } else { QUERIES_PER_BLOCK })
        {
            scores.resize(block.len() * stride, 0.0);
            let block_queries = queries.starting_at_row(block.start);
            multiply(block_queries, transposed_keys, head_size, stride, scores);
            if let PositionTerm::Relative(relative) = &self.position_term {
                relative.add(inputs, (block.clone(), keys), scores, product);
            }
            for (query, row) in block.clone().zip(scores.chunks_exact_mut(stride)) {
                let (visible, hidden) =
                    row.split_at_mut(if self.is_causal { query + 1 } else { key_count });
                if let PositionTerm::Bias(bias) = &self.position_term {
                    let biases = bias.of_keys(inputs.head, inputs.position(query));
                    visible.iter_mut().zip(biases).for_each(|(score, bias)| *score += bias);
                }
                Softmax::new_mut(visible).dispatch();
                hidden.fill(0.0);
            }
            product.resize(block.len() * head_size, 0.0);
            multiply(Strided { values: scores, stride }, values, key_count, head_size, product);
            for (query, row) in block.zip(product.chunks_exact(head_size)) {
                tile.row(query).copy_from_slice(row);
            }
        }
    }
}
