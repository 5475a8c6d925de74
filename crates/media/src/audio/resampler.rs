//! Any sample rate to 16 kHz, without a shift in time or a change in length.

use std::ops::RangeInclusive;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _};

use super::{AudioError, SAMPLES_PER_SECOND};

const RATES: RangeInclusive<usize> = 1_000..=768_000;
const CHUNK_SAMPLES: usize = 4_096;

pub struct Resampler {
    pub rate: usize,
    /// `None` if the rate is right.
    filter: Option<Fft<f32>>,
    waiting: Vec<f32>,
    input_count: u64,
    /// Negative while the filter's delay is being dropped.
    output_count: i64,
}

impl Resampler {
    pub fn new(rate: usize) -> Result<Self, AudioError> {
        if !RATES.contains(&rate) {
            return Err(AudioError::Undecodable);
        }
        let filter = (rate != SAMPLES_PER_SECOND)
            .then(|| Fft::new(rate, SAMPLES_PER_SECOND, CHUNK_SAMPLES, 1, FixedSync::Input))
            .transpose()
            .map_err(|_| AudioError::Undecodable)?;
        let output_count = filter.as_ref().map_or(0, |filter| -(filter.output_delay() as i64));
        Ok(Self { rate, filter, waiting: Vec::new(), input_count: 0, output_count })
    }

    pub fn push(&mut self, input: &[f32], output: &mut Vec<f32>) -> Result<(), AudioError> {
        let Some(filter) = &mut self.filter else {
            output.extend_from_slice(input);
            return Ok(());
        };
        self.input_count += input.len() as u64;
        self.waiting.extend_from_slice(input);
        let (chunks, rest) = self.waiting.as_chunks::<CHUNK_SAMPLES>();
        for chunk in chunks {
            let chunk = InterleavedSlice::new(chunk, 1, CHUNK_SAMPLES)
                .map_err(|_| AudioError::Undecodable)?;
            let resampled =
                filter.process(&chunk, None).map_err(|_| AudioError::Undecodable)?.take_data();
            output.extend(resampled.iter().skip(self.output_count.min(0).unsigned_abs() as usize));
            self.output_count += resampled.len() as i64;
        }
        self.waiting.drain(..self.waiting.len() - rest.len());
        Ok(())
    }

    /// Pushes silence until what the filter holds has come out.
    pub fn finish(mut self, output: &mut Vec<f32>) -> Result<(), AudioError> {
        let due = (self.input_count * SAMPLES_PER_SECOND as u64 / self.rate as u64).cast_signed();
        while self.output_count < due {
            self.push(&[0.0; CHUNK_SAMPLES], output)?;
        }
        output.truncate(output.len().saturating_sub((self.output_count - due) as usize));
        Ok(())
    }
}
