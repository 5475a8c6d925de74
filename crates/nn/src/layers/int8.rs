//! The int8 linear layer.
//!
//! Weights have one scale for each output, and activations one scale and zero point for each row.
//! That alone is too coarse, because a few input channels are tens of times larger than the rest.
//! Two steps, both undone by the weights and the bias, flatten a row before it is rounded:
//! - smoothing centres and scales each channel by what it held on a sample;
//! - a Hadamard transform spreads the peaks that are left, which differ from token to token.

use std::mem::MaybeUninit;

use rayon::prelude::*;
use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedAMatrix, PackedBMatrix,
    QuantParams,
};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{Gelu, MinMax};

use super::dense::Dense;
use super::linear::Finish;
use crate::matrix::{Matrix, Tile};
use crate::simd::vectorized;

/// A tile of sums stays in the first-level cache until it is scaled and stored.
const TILE_ROWS: usize = 32;
const TILE_COLUMNS: usize = 64;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub fn kernel_may_saturate() -> bool {
    GEMM.with(GemmExecutor::may_saturate)
}

/// What each input channel of a layer held on a sample.
pub struct ChannelStatistics {
    means: Vec<f32>,
    deviations: Vec<f32>,
}

impl ChannelStatistics {
    pub fn of(sample: &Matrix) -> Self {
        let rows = || sample.values.chunks_exact(sample.columns);
        let share = 1.0 / sample.rows() as f32;
        let mut means = vec![0.0; sample.columns];
        for row in rows() {
            means.iter_mut().zip(row).for_each(|(mean, value)| *mean += value * share);
        }
        let deviations = column_deviations(sample, &means);
        Self { means, deviations }
    }

    /// The divisor of each channel. After the transform, the rounding error of a product is in
    /// proportion to the lengths of its two vectors, and this makes their product least.
    fn divisors(&self, weight: &Matrix) -> Vec<f32> {
        let weights = column_deviations(weight, &vec![0.0; weight.columns]);
        // A channel that was quiet on the sample may be loud on other text.
        let least = 0.1 * self.deviations.iter().sum::<f32>() / self.deviations.len() as f32;
        let divisor = |(deviation, weight): (&f32, f32)| {
            (deviation.max(least) / weight.max(f32::MIN_POSITIVE)).sqrt().clamp(1e-6, 1e6)
        };
        self.deviations.iter().zip(weights).map(divisor).collect()
    }
}

/// The root mean square of each column's distance from its centre.
fn column_deviations(matrix: &Matrix, centres: &[f32]) -> Vec<f32> {
    let mut squares = vec![0.0; matrix.columns];
    for row in matrix.values.chunks_exact(matrix.columns) {
        for ((sum, centre), value) in squares.iter_mut().zip(centres).zip(row) {
            *sum += (value - centre) * (value - centre);
        }
    }
    squares.into_iter().map(|sum: f32| (sum / matrix.rows() as f32).sqrt()).collect()
}

pub struct Int8Linear {
    channel_means: Vec<f32>,
    channel_factors: Vec<f32>,
    strips: Vec<WeightStrip>,
    outputs: usize,
}

/// The weights of [`TILE_COLUMNS`] outputs.
struct WeightStrip {
    packed: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// Up to [`TILE_ROWS`] rows of input.
struct InputBlock {
    packed: PackedAMatrix<u8>,
    scales: Vec<f32>,
}

impl Int8Linear {
    pub fn new(dense: &Dense, statistics: &ChannelStatistics, largest_weight: f32) -> Self {
        let divisors = statistics.divisors(&dense.weight);
        let bias = dense.apply_to_row(&statistics.means);
        let strips = (dense.weight.values.par_chunks(TILE_COLUMNS * divisors.len()))
            .zip(bias.par_chunks(TILE_COLUMNS))
            .map(|(weights, bias)| WeightStrip::new(weights, bias, &divisors, largest_weight))
            .collect();
        Self {
            channel_means: statistics.means.clone(),
            channel_factors: divisors.iter().map(|divisor| divisor.recip()).collect(),
            strips,
            outputs: bias.len(),
        }
    }

    pub fn apply(&self, input: &Matrix, finish: Finish, output: &mut Matrix) {
        let blocks: Vec<InputBlock> = (input.values.par_chunks(TILE_ROWS * input.columns))
            .map(|rows| self.quantize_rows(rows))
            .collect();
        output.reshape(input.rows(), self.outputs);
        let tiles = output.strips(TILE_COLUMNS);
        tiles.into_par_iter().zip(&self.strips).with_max_len(1).for_each(|(mut rest, strip)| {
            for block in &blocks {
                strip.apply(block, finish, rest.take_rows(block.scales.len()));
            }
        });
    }

    fn quantize_rows(&self, rows: &[f32]) -> InputBlock {
        let inputs = self.channel_means.len();
        let mut smoothed = vec![0.0; inputs];
        let mut bytes = vec![0; rows.len()];
        let (mut scales, mut zero_points) = (Vec::with_capacity(TILE_ROWS), [0; TILE_ROWS]);
        let rows = rows.chunks_exact(inputs).zip(bytes.chunks_exact_mut(inputs));
        for ((row, bytes), zero_point) in rows.zip(&mut zero_points) {
            vectorized(
                #[inline(always)]
                || {
                    let channels = self.channel_means.iter().zip(&self.channel_factors);
                    for ((out, value), (mean, factor)) in smoothed.iter_mut().zip(row).zip(channels)
                    {
                        *out = (value - mean) * factor;
                    }
                    spread(&mut smoothed);
                },
            );
            let (least, most) = MinMax::new(&smoothed).dispatch();
            let (least, most) = (least.min(0.0), most.max(0.0));
            let scale = ((most - least) / 255.0).max(f32::MIN_POSITIVE);
            *zero_point = (0.5 - least / scale) as u8;
            let (factor, offset) = (scale.recip(), f32::from(*zero_point));
            vectorized(
                #[inline(always)]
                || {
                    for (byte, value) in bytes.iter_mut().zip(&smoothed) {
                        *byte = nearest_byte((value * factor + offset).clamp(0.0, 255.0));
                    }
                },
            );
            scales.push(scale);
        }
        let view = NdTensorView::from_data([scales.len(), inputs], &bytes[..]);
        let quantization = QuantParams { zero_point: &zero_points[..scales.len()] };
        let packed = GEMM
            .with(|gemm| gemm.prepack_a_quantized(view, quantization))
            .expect("there is one zero point for each row");
        InputBlock { packed, scales }
    }
}

impl WeightStrip {
    fn new(weights: &[f32], bias: &[f32], divisors: &[f32], largest_weight: f32) -> Self {
        let mut bytes = vec![0_i8; weights.len()];
        let mut scales = Vec::with_capacity(bias.len());
        let rows = weights.chunks_exact(divisors.len());
        for (row, bytes) in rows.zip(bytes.chunks_exact_mut(divisors.len())) {
            let mut smoothed: Vec<f32> = row.iter().zip(divisors).map(|(w, d)| w * d).collect();
            let gain = vectorized(
                #[inline(always)]
                || spread(&mut smoothed),
            );
            let (least, most) = MinMax::new(&smoothed).dispatch();
            let scale = (most.max(-least) / largest_weight).max(f32::MIN_POSITIVE);
            vectorized(
                #[inline(always)]
                || {
                    for (byte, weight) in bytes.iter_mut().zip(&smoothed) {
                        *byte = nearest_byte(weight / scale).cast_signed();
                    }
                },
            );
            scales.push(scale / gain);
        }
        let view = NdTensorView::from_data([bias.len(), divisors.len()], &bytes[..]);
        let packed = GEMM.with(|gemm| gemm.prepack_b(view.transposed()));
        Self { packed, scales, bias: bias.to_vec() }
    }

    fn apply(&self, block: &InputBlock, finish: Finish, mut tile: Tile) {
        let columns = self.scales.len();
        let mut buffer = [MaybeUninit::uninit(); TILE_ROWS * TILE_COLUMNS];
        let buffer = &mut buffer[..block.scales.len() * columns];
        let (left, right) = (GemmInputA::Packed(&block.packed), GemmInputB::Packed(&self.packed));
        let sums = GEMM
            .with(|gemm| gemm.gemm_uninit(buffer, left, right, GemmUninitOptions::default()))
            .expect("the shapes were checked at load");
        vectorized(
            #[inline(always)]
            || {
                for (row, (sums, row_scale)) in sums.chunks(columns).zip(&block.scales).enumerate()
                {
                    let results = (sums.iter().zip(&self.scales).zip(&self.bias))
                        .map(|((&sum, scale), bias)| sum as f32 * (scale * row_scale) + bias);
                    let cells = tile.row(row).iter_mut().zip(results);
                    match finish {
                        Finish::Add => cells.for_each(|(cell, result)| *cell += result),
                        _ => cells.for_each(|(cell, result)| *cell = result),
                    }
                }
            },
        );
        if finish == Finish::Gelu {
            (0..block.scales.len()).for_each(|row| Gelu {}.map_mut(tile.row(row)));
        }
    }
}

/// A Walsh-Hadamard transform over whole vectors of the row, which needs no shuffles. Applied to
/// both sides of a dot product, it multiplies the product by the gain that it returns.
#[inline(always)]
fn spread(row: &mut [f32]) -> f32 {
    const LANES: usize = 16;
    let (mut width, mut gain) = (row.len(), 1.0);
    while width.is_multiple_of(2 * LANES) {
        for part in row.chunks_exact_mut(width) {
            let (low, high) = part.split_at_mut(width / 2);
            for (low, high) in
                low.as_chunks_mut::<LANES>().0.iter_mut().zip(high.as_chunks_mut::<LANES>().0)
            {
                (*low, *high) = (
                    std::array::from_fn(|lane| low[lane] + high[lane]),
                    std::array::from_fn(|lane| low[lane] - high[lane]),
                );
            }
        }
        (width, gain) = (width / 2, gain * 2.0);
    }
    gain
}

/// Rounds by adding 1.5 × 2²³, which leaves the integer in the float's low bits. Unlike `as`,
/// this vectorizes.
#[inline(always)]
fn nearest_byte(value: f32) -> u8 {
    (value + 12_582_912.0).to_bits() as u8
}
