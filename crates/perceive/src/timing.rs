//! Fits a segment's times to its sound. Whisper counts a pause as part of the speech beside it.

use std::ops::Range;

use weirgate_media::SAMPLES_PER_SECOND;

pub const FRAME_SAMPLES: usize = SAMPLES_PER_SECOND / 50;
/// As shares of the loudest frame's power: speech is never 35 dB below it, and what is within
/// 20 dB may be speech however loud the background is.
const SPEECH_SHARES: Range<f32> = 3e-4..1e-2;
/// Speech has this many times the power of the background.
const BACKGROUND_MULTIPLE: f32 = 4.0;
/// A shorter pause is left alone, and this much is kept of a longer one, for a soft consonant.
const MIN_PAUSE_FRAMES: usize = 25;
const KEPT_FRAMES: usize = 10;

/// A constant offset is no sound.
pub fn power(frame: &[f32]) -> f32 {
    let mean = |values: &mut dyn Iterator<Item = f32>| values.sum::<f32>() / frame.len() as f32;
    let offset = mean(&mut frame.iter().copied());
    mean(&mut frame.iter().map(|sample| (sample - offset).powi(2)))
}

/// The part of `segment` without a pause at either end. `powers` has each frame's.
pub fn spoken_part(segment: Range<usize>, powers: &[f32]) -> Range<usize> {
    let first_frame = segment.start / FRAME_SAMPLES;
    let end_frame = segment.end.div_ceil(FRAME_SAMPLES).min(powers.len());
    let frames = powers.get(first_frame..end_frame).unwrap_or_default();
    let mut sorted = frames.to_vec();
    sorted.sort_by(f32::total_cmp);
    let Some(loudest) = sorted.last() else { return segment };
    let least = (BACKGROUND_MULTIPLE * sorted[sorted.len() / 10])
        .max(SPEECH_SHARES.start * loudest)
        .min(SPEECH_SHARES.end * loudest);
    let is_quiet = |power: &&f32| **power < least;
    let cut = |frames| if frames < MIN_PAUSE_FRAMES { 0 } else { frames - KEPT_FRAMES };
    let before = cut(frames.iter().take_while(is_quiet).count());
    let after = cut(frames.iter().rev().take_while(is_quiet).count());
    let end = segment.end.min((end_frame - after) * FRAME_SAMPLES);
    segment.start + before * FRAME_SAMPLES..end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spoken_frames(parts: &[(f32, usize)]) -> Range<usize> {
        let powers: Vec<f32> =
            parts.iter().flat_map(|(power, count)| vec![*power; *count]).collect();
        let spoken = spoken_part(0..powers.len() * FRAME_SAMPLES, &powers);
        spoken.start / FRAME_SAMPLES..spoken.end / FRAME_SAMPLES
    }

    #[test]
    fn silence_and_hiss_at_a_segments_ends_are_left_out() {
        assert_eq!(spoken_frames(&[(0.05, 200), (0.0, 600)]), 0..210);
        assert_eq!(spoken_frames(&[(1e-4, 400), (0.05, 100), (1e-4, 10)]), 390..510);
    }

    #[test]
    fn soft_speech_and_a_pause_in_the_middle_stay() {
        assert_eq!(spoken_frames(&[(1e-4, 50), (0.0, 100), (0.05, 50)]), 0..200);
        assert_eq!(spoken_frames(&[(0.0, 100)]), 0..100);
    }
}
