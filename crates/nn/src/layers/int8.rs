//! The int8 linear layer.
//!
//! Weights have one scale for each output, and activations one scale and zero point for each row.
//! [`super::rounding`] makes that precise enough.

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
use super::rounding::{ChannelStatistics, Rounding, nearest_byte, spread};
use crate::matrix::{Matrix, Tile};
use crate::simd::vectorized;

/// A tile of sums stays in the first-level cache until it is scaled and stored.
const TILE_ROWS: usize = 32;
pub const TILE_COLUMNS: usize = 64;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub fn kernel_may_saturate() -> bool {
    GEMM.with(GemmExecutor::may_saturate)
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
        let rounding = Rounding::new(statistics, &dense.weight, largest_weight);
        let bias = dense.apply_to_row(&statistics.means);
        let strips = (dense.weight.values.par_chunks(TILE_COLUMNS * dense.weight.columns))
            .zip(bias.par_chunks(TILE_COLUMNS))
            .map(|(weights, bias)| WeightStrip::new(weights, bias, &rounding))
            .collect();
        Self {
            channel_means: statistics.means.clone(),
            channel_factors: rounding.divisors.iter().map(|divisor| divisor.recip()).collect(),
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
    fn new(weights: &[f32], bias: &[f32], rounding: &Rounding) -> Self {
        let (bytes, scales) = rounding.round(weights);
        let view = NdTensorView::from_data([bytes.len(), TILE_COLUMNS], bytes.as_flattened());
        let packed = GEMM.with(|gemm| gemm.prepack_b(view.slice((.., ..bias.len()))));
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
