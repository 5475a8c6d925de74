//! The int8 linear layer.
//!
//! Weights have one scale for each output, and activations one scale and zero point for each row.
//! [`super::rounding`] makes that precise enough.

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedAMatrix, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;

use super::dense::Dense;
use super::hadamard::spread;
use super::rounding::{ChannelStatistics, Rounding, TILE_COLUMNS};
use super::{Finish, Precision};
use crate::approximate::{gelu, nearest};
use crate::kernel::{GROUP_BYTES, Kernel, Sums, WeightRange, Words};
use crate::matrix::{Matrix, Tile};
use crate::simd::vectorized;

/// A tile of sums stays in the first-level cache until it is scaled and stored.
const TILE_ROWS: usize = 24;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Int8Linear {
    channel_means: Vec<f32>,
    channel_factors: Vec<f32>,
    strips: Vec<WeightStrip>,
    outputs: usize,
    row_step: usize,
}

/// The weights of [`TILE_COLUMNS`] outputs. Past the last output they are zero.
struct WeightStrip {
    packed: PackedWeights,
    scales: Words<f32>,
    /// Of each output's weights, which an input's zero point multiplies.
    sums: Sums,
    bias: Words<f32>,
}

enum PackedWeights {
    Own(Kernel, Vec<Words<[i8; 4]>>),
    Portable(PackedBMatrix<i8>),
}

/// Up to [`TILE_ROWS`] rows of input.
struct InputBlock {
    bytes: Vec<u8>,
    /// Only for the portable kernel.
    packed: Option<PackedAMatrix<u8>>,
    /// Each row's scale and zero point.
    rows: Vec<(f32, i32)>,
}

impl Int8Linear {
    pub fn new(dense: &Dense, statistics: &ChannelStatistics, precision: Precision) -> Self {
        let kernel =
            precision.kernel().filter(|_| dense.weight.columns.is_multiple_of(GROUP_BYTES));
        let range = match kernel {
            Some(kernel) => kernel.weight_range(),
            // The portable kernel may add pairs of products in 16 bits: 2 × 255 × 63 still fits.
            None if precision == Precision::Int7 || GEMM.with(GemmExecutor::may_saturate) => {
                WeightRange::Each(63.0)
            }
            None => WeightRange::Each(127.0),
        };
        let rounding = Rounding::new(statistics, &dense.weight, range);
        let bias = dense.apply_to_row(&statistics.means);
        let strips = (dense.weight.values.par_chunks(TILE_COLUMNS * dense.weight.columns))
            .zip(bias.par_chunks(TILE_COLUMNS))
            .map(|(weights, bias)| WeightStrip::new(weights, bias, &rounding, kernel))
            .collect();
        Self {
            channel_means: statistics.means.clone(),
            channel_factors: rounding.divisors.iter().map(|divisor| divisor.recip()).collect(),
            strips,
            outputs: bias.len(),
            row_step: kernel.map_or(6, Kernel::rows),
        }
    }

    pub fn apply(&self, input: &Matrix, finish: Finish, output: &mut Matrix) {
        // Equal blocks, so that two threads share even a short input evenly.
        let block_rows = input
            .rows()
            .div_ceil(input.rows().div_ceil(TILE_ROWS).max(1))
            .next_multiple_of(self.row_step)
            .max(1);
        let blocks: Vec<InputBlock> = input
            .values
            .par_chunks(block_rows * input.columns)
            .map(|rows| self.quantize_rows(rows))
            .collect();
        output.reshape(input.rows(), self.outputs);
        output.strips(TILE_COLUMNS).into_par_iter().enumerate().with_max_len(1).for_each(
            |(index, mut rest)| {
                let (strip, mut sums) =
                    (&self.strips[index], [Words([0; TILE_COLUMNS]); TILE_ROWS]);
                // A thread usually goes on to the next strip, which is fetched during this one's last rows.
                for (remaining, block) in (0..blocks.len()).rev().zip(&blocks) {
                    let sums = &mut sums[..block.rows.len()];
                    let fetched_quarters = if blocks.len() > 1 && remaining == 0 { 2 } else { 0 };
                    let next = self
                        .strips
                        .get(index + 1)
                        .filter(|_| remaining < 2)
                        .map_or(&[][..], WeightStrip::words);
                    strip.multiply(block, &next[next.len() * fetched_quarters / 4..], sums);
                    strip.finish(block, sums, finish, rest.take_rows(sums.len()));
                }
            },
        );
    }

    fn quantize_rows(&self, rows: &[f32]) -> InputBlock {
        let inputs = self.channel_means.len();
        let mut smoothed = vec![0.0; inputs];
        let mut bytes = vec![0; rows.len()];
        let mut scales = Vec::with_capacity(TILE_ROWS);
        for (row, bytes) in rows.chunks_exact(inputs).zip(bytes.chunks_exact_mut(inputs)) {
            vectorized(
                #[inline(always)]
                || {
                    let channels = self.channel_means.iter().zip(&self.channel_factors);
                    for ((out, value), (mean, factor)) in smoothed.iter_mut().zip(row).zip(channels)
                    {
                        *out = (value - mean) * factor;
                    }
                },
            );
            spread(&mut smoothed);
            let (least, most) = MinMax::new(&smoothed).dispatch();
            let (least, most) = (least.min(0.0), most.max(0.0));
            let scale = ((most - least) / 255.0).max(f32::MIN_POSITIVE);
            let zero_point = (0.5 - least / scale) as u8;
            let (factor, offset) = (scale.recip(), f32::from(zero_point));
            vectorized(
                #[inline(always)]
                || {
                    for (byte, value) in bytes.iter_mut().zip(&smoothed) {
                        *byte = nearest(value.mul_add(factor, offset).clamp(0.0, 255.0)) as u8;
                    }
                },
            );
            scales.push((scale, zero_point.into()));
        }
        let view = NdTensorView::from_data([scales.len(), inputs], &bytes[..]);
        let packed =
            self.strips[0].words().is_empty().then(|| GEMM.with(|gemm| gemm.prepack_a(view)));
        InputBlock { bytes, packed, rows: scales }
    }
}

impl WeightStrip {
    fn new(weights: &[f32], bias: &[f32], rounding: &Rounding, kernel: Option<Kernel>) -> Self {
        let (bytes, scales) = rounding.round(weights);
        let packed = match kernel {
            Some(kernel) => {
                let words = |channels: &[[i8; TILE_COLUMNS]; 4]| {
                    Words(std::array::from_fn(|output| {
                        channels.each_ref().map(|channel| channel[output])
                    }))
                };
                PackedWeights::Own(kernel, bytes.as_chunks().0.iter().map(words).collect())
            }
            None => PackedWeights::Portable(GEMM.with(|gemm| {
                gemm.prepack_b(NdTensorView::from_data(
                    [bytes.len(), TILE_COLUMNS],
                    bytes.as_flattened(),
                ))
            })),
        };
        let mut sums = [0; TILE_COLUMNS];
        bytes.iter().for_each(|channel| {
            sums.iter_mut().zip(channel).for_each(|(sum, weight)| *sum += i32::from(*weight))
        });
        let padded = |values: &[f32]| {
            std::array::from_fn(|output| values.get(output).copied().unwrap_or(0.0))
        };
        Self {
            packed,
            scales: Words(padded(&scales)),
            sums: Words(sums),
            bias: Words(padded(bias)),
        }
    }

    /// Empty for the portable kernel.
    fn words(&self) -> &[Words<[i8; 4]>] {
        if let PackedWeights::Own(_, words) = &self.packed { words } else { &[] }
    }

    fn multiply(&self, block: &InputBlock, upcoming: &[Words<[i8; 4]>], sums: &mut [Sums]) {
        match (&self.packed, &block.packed) {
            (PackedWeights::Own(kernel, words), _) => {
                kernel.multiply_bytes(block.bytes.as_chunks().0, words, upcoming, sums)
            }
            (PackedWeights::Portable(weights), inputs) => {
                let inputs = inputs.as_ref().expect("the block was made for this layer");
                let flat = &mut [[0; TILE_COLUMNS]; TILE_ROWS][..sums.len()];
                GEMM.with(|gemm| {
                    gemm.gemm(
                        flat.as_flattened_mut(),
                        GemmInputA::Packed(inputs),
                        GemmInputB::Packed(weights),
                        GemmOptions::default(),
                    )
                })
                .expect("the shapes were checked at load");
                sums.iter_mut().zip(flat).for_each(|(sums, row)| sums.0 = *row);
            }
        }
    }

    /// Scales the sums, adds the bias, and activates or adds them, in one pass.
    fn finish(&self, block: &InputBlock, sums: &[Sums], finish: Finish, mut tile: Tile) {
        vectorized(
            #[inline(always)]
            || {
                // A copy, which stays in registers.
                let (Words(scales), Words(weight_sums), Words(bias)) =
                    (self.scales, self.sums, self.bias);
                for (row, (Words(sums), &(row_scale, zero_point))) in
                    sums.iter().zip(&block.rows).enumerate()
                {
                    let mut results = Words([0.0; TILE_COLUMNS]);
                    for (output, result) in results.0.iter_mut().enumerate() {
                        let sum = (sums[output] - zero_point * weight_sums[output]) as f32;
                        *result = sum.mul_add(scales[output] * row_scale, bias[output]);
                    }
                    // Of a known length, the loop is unrolled and the results never touch memory.
                    let cells = tile.row(row);
                    match cells.first_chunk_mut::<TILE_COLUMNS>() {
                        Some(cells) => store(&results.0, finish, cells),
                        None => store(&results.0, finish, cells),
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn store(results: &[f32; TILE_COLUMNS], finish: Finish, cells: &mut [f32]) {
    // With the choice inside it, the loop would not be vectorized.
    if finish == Finish::Gelu {
        for (cell, result) in cells.iter_mut().zip(results) {
            *cell = gelu(*result);
        }
    } else if finish == Finish::Add {
        for (cell, result) in cells.iter_mut().zip(results) {
            *cell += result;
        }
    } else {
        cells.copy_from_slice(&results[..cells.len()]);
    }
}
