//! Keeps the error of 8-bit numbers small.
//!
//! A few input channels are tens of times larger than the rest. Two steps, both undone by the
//! weights and the bias, flatten a row before it is rounded:
//! - smoothing centres and scales each channel by what it held on a sample;
//! - a Hadamard transform spreads the peaks that are left, which differ from token to token.
//!
//! Each weight is then rounded so as to cancel the errors of those before it on that sample.

use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::hadamard::spread;
use crate::approximate::nearest;
use crate::kernel::{GROUP_BYTES, WeightRange};
use crate::matrix::Matrix;
use crate::simd::vectorized;

pub const TILE_COLUMNS: usize = crate::kernel::COLUMNS;
const SKETCH_ROWS: usize = 32;
/// Cancelling the sample's error in full at each step would add error on all other text.
const DAMPING: f32 = 10.0;

/// What each input channel of a layer held on a sample.
pub struct ChannelStatistics {
    pub means: Vec<f32>,
    /// The largest distance from the mean.
    reaches: Vec<f32>,
    /// Sums of the centred rows, which keep the directions that the sample mostly points in.
    sketch: Matrix,
}

impl ChannelStatistics {
    pub fn of(sample: &Matrix) -> Self {
        let rows = || sample.values.chunks_exact(sample.columns);
        let share = 1.0 / sample.rows() as f32;
        let mut means = vec![0.0; sample.columns];
        for row in rows() {
            means.iter_mut().zip(row).for_each(|(mean, value)| *mean += value * share);
        }
        let mut reaches = vec![0.0_f32; sample.columns];
        for row in rows() {
            for ((reach, mean), value) in reaches.iter_mut().zip(&means).zip(row) {
                *reach = reach.max((value - mean).abs());
            }
        }
        let mut sketch = Matrix::default();
        sketch.reshape(SKETCH_ROWS, sample.columns);
        for (index, row) in rows().enumerate() {
            let sums = &mut sketch.values[index % SKETCH_ROWS * sample.columns..];
            sums.iter_mut()
                .zip(row)
                .zip(&means)
                .for_each(|((sum, value), mean)| *sum += value - mean);
        }
        Self { means, reaches, sketch }
    }

    /// The divisor of each channel, which splits its range evenly between input and weights.
    fn divisors(&self, weight: &Matrix) -> Vec<f32> {
        let mut largest_weights = vec![f32::MIN_POSITIVE; weight.columns];
        for row in weight.values.chunks_exact(weight.columns) {
            largest_weights.iter_mut().zip(row).for_each(|(most, w)| *most = most.max(w.abs()));
        }
        // A channel that was quiet on the sample may be loud on other text.
        let least_reach = 0.1 * self.reaches.iter().sum::<f32>() / self.reaches.len() as f32;
        let divisor = |(reach, weight): (&f32, f32)| (reach.max(least_reach) / weight).sqrt();
        self.reaches.iter().zip(largest_weights).map(divisor).map(|d| d.clamp(1e-6, 1e6)).collect()
    }
}

/// How the weights of one layer are rounded.
pub struct Rounding {
    pub divisors: Vec<f32>,
    /// For each channel, the sketch as the rounded weights will meet it.
    sketch: Vec<[f32; SKETCH_ROWS]>,
    damping: f32,
    range: WeightRange,
}

impl Rounding {
    pub fn new(statistics: &ChannelStatistics, weight: &Matrix, range: WeightRange) -> Self {
        let divisors = statistics.divisors(weight);
        let mut sketch = vec![[0.0; SKETCH_ROWS]; divisors.len()];
        for index in 0..SKETCH_ROWS {
            let mut row: Vec<f32> =
                statistics.sketch.row(index).iter().zip(&divisors).map(|(x, d)| x / d).collect();
            spread(&mut row);
            sketch.iter_mut().zip(row).for_each(|(channel, value)| channel[index] = value);
        }
        let energy = sketch.as_flattened().iter().map(|value| value * value).sum::<f32>()
            / divisors.len() as f32;
        Self { divisors, sketch, damping: (DAMPING * energy).max(1e-20), range }
    }

    /// Rounds the weights of up to [`TILE_COLUMNS`] outputs. Returns them by channel, and the
    /// scale of each output.
    pub fn round(&self, weights: &[f32]) -> (Vec<[i8; TILE_COLUMNS]>, Vec<f32>) {
        let mut exact = vec![[0.0; TILE_COLUMNS]; self.divisors.len()];
        let mut scales = Vec::new();
        for (output, row) in weights.chunks_exact(self.divisors.len()).enumerate() {
            let mut smoothed: Vec<f32> =
                row.iter().zip(&self.divisors).map(|(w, d)| w * d).collect();
            let gain = spread(&mut smoothed);
            let scale = self.scale(&smoothed).max(f32::MIN_POSITIVE);
            exact
                .iter_mut()
                .zip(smoothed)
                .for_each(|(channel, weight)| channel[output] = weight / scale);
            scales.push(scale / gain);
        }
        let mut bytes = vec![[0; TILE_COLUMNS]; exact.len()];
        vectorized(
            #[inline(always)]
            || {
                let mut errors = [[0.0; TILE_COLUMNS]; SKETCH_ROWS];
                let (WeightRange::Each(limit) | WeightRange::Lane(limit)) = self.range;
                // For both lanes of a group, the least and the most that a weight may still be.
                let mut room = [([0.0; TILE_COLUMNS], [0.0; TILE_COLUMNS]); 2];
                for (channel, (bytes, exact)) in bytes.iter_mut().zip(&exact).enumerate() {
                    if channel % GROUP_BYTES == 0 || matches!(self.range, WeightRange::Each(_)) {
                        room = [([-limit; TILE_COLUMNS], [limit; TILE_COLUMNS]); 2];
                    }
                    let (inputs, (least, most)) =
                        (&self.sketch[channel], &mut room[channel / 2 % 2]);
                    let mut wanted = *exact;
                    let feedback =
                        (self.damping + inputs.iter().map(|x| x * x).sum::<f32>()).recip();
                    for (errors, input) in errors.iter().zip(inputs) {
                        add_scaled(&mut wanted, errors, -feedback * input);
                    }
                    let mut added = [0.0; TILE_COLUMNS];
                    for output in 0..TILE_COLUMNS {
                        let within = wanted[output].max(least[output]).min(most[output]);
                        bytes[output] = nearest(within) as i8;
                        let rounded = f32::from(bytes[output]);
                        least[output] -= rounded.min(0.0);
                        most[output] -= rounded.max(0.0);
                        added[output] = rounded - exact[output];
                    }
                    for (errors, input) in errors.iter_mut().zip(inputs) {
                        add_scaled(errors, &added, *input);
                    }
                }
            },
        );
        (bytes, scales)
    }

    /// The divisor that brings one output's weights into range.
    fn scale(&self, weights: &[f32]) -> f32 {
        match self.range {
            WeightRange::Each(limit) => {
                let (least, most) = MinMax::new(weights).dispatch();
                most.max(-least) / limit
            }
            WeightRange::Lane(limit) => {
                // The larger of the two signs' sums.
                let load = |[a, b, c, d]: [f32; 4]| {
                    (a.abs() + b.abs() + c.abs() + d.abs() + (a + b + c + d).abs()) / 2.0
                };
                let groups = weights.as_chunks::<GROUP_BYTES>().0.iter();
                let loads = groups
                    .map(|&[a, b, c, d, e, f, g, h]| load([a, b, e, f]).max(load([c, d, g, h])));
                loads.fold(0.0, f32::max) / limit
            }
        }
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32; TILE_COLUMNS], values: &[f32; TILE_COLUMNS], factor: f32) {
    for output in 0..TILE_COLUMNS {
        sums[output] += values[output] * factor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_of_a_lane_never_overflow_it() {
        let noise = |rows: usize, salt: usize| {
            let mut matrix = Matrix::default();
            matrix.reshape(rows, 128);
            for (index, value) in matrix.values.iter_mut().enumerate() {
                *value = ((index * index + salt) as f32).sin();
            }
            matrix
        };
        let (statistics, weights) = (ChannelStatistics::of(&noise(40, 1)), noise(TILE_COLUMNS, 2));
        let rounding = Rounding::new(&statistics, &weights, WeightRange::Lane(127.0));
        let bytes = rounding.round(&weights.values).0;
        let mut largest = 0;
        for (group, output) in
            bytes.chunks(GROUP_BYTES).flat_map(|g| (0..TILE_COLUMNS).map(move |o| (g, o)))
        {
            for (lane, sign) in [(0, 1), (0, -1), (2, 1), (2, -1)] {
                let part = |at: usize| (sign * i32::from(group[lane + at][output])).max(0);
                largest = largest.max([0, 1, 4, 5].map(part).iter().sum());
            }
        }
        assert_eq!(largest, 127);
    }
}
