//! Samples to the log-mel spectrogram that Whisper was trained on.

use std::f32::consts::TAU;
use std::sync::Arc;

use rayon::prelude::*;
use realfft::{RealFftPlanner, RealToComplex};

use super::{SAMPLES_PER_SECOND, WINDOW_SAMPLES};
use crate::generation::largest;
use crate::matrix::Matrix;

const FRAME_SAMPLES: usize = 400;
const HOP_SAMPLES: usize = 160;
const SILENCE_LOG_POWER: f32 = -10.0;
/// Powers of ten that are kept below the loudest cell.
const DYNAMIC_RANGE: f32 = 8.0;

pub struct Spectrograph {
    transform: Arc<dyn RealToComplex<f32>>,
    taper: Vec<f32>,
    /// For each band, its first frequency bin and the weights from there.
    bands: Vec<(usize, Vec<f32>)>,
}

/// Slaney's scale: linear up to 1 kHz, which is 15, and then 27 steps to a factor of 6.4.
fn hertz_of_mel(mel: f32) -> f32 {
    if mel < 15.0 { mel * 1_000.0 / 15.0 } else { 1_000.0 * 6.4_f32.powf((mel - 15.0) / 27.0) }
}

impl Spectrograph {
    pub fn new(band_count: usize) -> Self {
        let highest_mel = 15.0 + 27.0 * (SAMPLES_PER_SECOND as f32 / 2_000.0).log(6.4);
        let edge =
            |index: usize| hertz_of_mel(highest_mel * index as f32 / (band_count + 1) as f32);
        let bin_hertz = (SAMPLES_PER_SECOND / FRAME_SAMPLES) as f32;
        let band = |index: usize| {
            let [low, peak, high] = [index, index + 1, index + 2].map(edge);
            let triangle = |bin: usize| {
                let hertz = bin as f32 * bin_hertz;
                let height = ((hertz - low) / (peak - low)).min((high - hertz) / (high - peak));
                height.max(0.0) * 2.0 / (high - low)
            };
            let first = (low / bin_hertz) as usize;
            (first, (first..=(high / bin_hertz) as usize).map(triangle).collect())
        };
        let hann = |at: usize| 0.5 - 0.5 * (TAU * at as f32 / FRAME_SAMPLES as f32).cos();
        Self {
            transform: RealFftPlanner::new().plan_fft_forward(FRAME_SAMPLES),
            taper: (0..FRAME_SAMPLES).map(hann).collect(),
            bands: (0..band_count).map(band).collect(),
        }
    }

    /// One row for each hundredth of a second of the window, which is filled up with silence.
    pub fn apply(&self, samples: &[f32]) -> Matrix {
        let columns = self.bands.len();
        let mut values = vec![SILENCE_LOG_POWER; WINDOW_SAMPLES / HOP_SAMPLES * columns];
        let heard_frames = (samples.len() + FRAME_SAMPLES / 2).div_ceil(HOP_SAMPLES);
        let buffers = || (self.transform.make_input_vec(), self.transform.make_output_vec());
        let rows = values.par_chunks_mut(columns).take(heard_frames).enumerate();
        rows.for_each_init(buffers, |(frame, bins), (index, row)| {
            for (offset, (cell, taper)) in frame.iter_mut().zip(&self.taper).enumerate() {
                // A frame is centred on its time, and mirrored at the start.
                let at = (index * HOP_SAMPLES + offset).abs_diff(FRAME_SAMPLES / 2);
                *cell = samples.get(at).map_or(0.0, |sample| sample * taper);
            }
            self.transform.process(frame, bins).expect("the plan made the buffers");
            for (cell, (first, weights)) in row.iter_mut().zip(&self.bands) {
                let powers = bins[*first..].iter().zip(weights).map(|(bin, w)| bin.norm_sqr() * w);
                *cell = powers.sum::<f32>().log10().max(SILENCE_LOG_POWER);
            }
        });
        let floor = largest(&values) - DYNAMIC_RANGE;
        values.iter_mut().for_each(|value| *value = (value.max(floor) + 4.0) / 4.0);
        Matrix { values, columns }
    }
}
