//! A recording into timed text, one window after another. Each step is a long call.

use std::sync::Arc;

use parking_lot::Mutex;
use weirgate_media::{AudioError, Recording, SAMPLES_PER_SECOND, Samples};
use weirgate_nn::WINDOW_SAMPLES;
use weirgate_slots::{LONG_CALL_TOKENS, Turns};

use crate::timing::{FRAME_SAMPLES, power, spoken_part};
use crate::{PerceiveError, Senses};

const _: () = assert!(SAMPLES_PER_SECOND == weirgate_nn::SAMPLES_PER_SECOND);

/// 75 dB below full scale. Whisper would invent words for anything quieter.
const MIN_SOUND_POWER: f32 = 3e-8;
/// The silence that is kept before a sound.
const LEAD_SAMPLES: usize = 10 * FRAME_SAMPLES;
/// What is left after the last segment is only heard if it could hold a word.
const MIN_REST_SAMPLES: usize = SAMPLES_PER_SECOND / 2;

#[derive(Debug, Default)]
pub struct Transcript {
    pub text: String,
    /// A code such as `en`; `None` without speech.
    pub language: Option<String>,
    pub segments: Vec<TranscriptSegment>,
    pub sample_count: usize,
}

#[derive(Debug)]
pub struct TranscriptSegment {
    pub start_seconds: f64,
    pub end_seconds: f64,
    pub text: String,
}

fn seconds(samples: usize) -> f64 {
    samples as f64 / SAMPLES_PER_SECOND as f64
}

impl Transcript {
    pub fn duration_seconds(&self) -> f64 {
        seconds(self.sample_count)
    }
}

/// The part of a recording that has been decoded and not yet transcribed.
struct Tape {
    source: Samples,
    waiting: Vec<f32>,
    /// Where `waiting` starts in the recording.
    position: usize,
}

enum Window {
    Sound { start: usize, samples: Vec<f32> },
    Silence,
    End,
}

fn has_sound(frame: &[f32]) -> bool {
    power(frame) > MIN_SOUND_POWER
}

impl Tape {
    fn advance(&mut self, samples: usize) {
        self.waiting.drain(..samples);
        self.position += samples;
    }

    fn next(&mut self) -> Result<Window, AudioError> {
        self.source.read(&mut self.waiting, WINDOW_SAMPLES)?;
        let is_last = self.waiting.len() < WINDOW_SAMPLES;
        let is_scrap = self.position > 0 && self.waiting.len() < MIN_REST_SAMPLES;
        let Some(frame) =
            self.waiting.chunks(FRAME_SAMPLES).position(has_sound).filter(|_| !is_scrap)
        else {
            self.advance(self.waiting.len());
            return Ok(if is_last { Window::End } else { Window::Silence });
        };
        self.advance((frame * FRAME_SAMPLES).saturating_sub(LEAD_SAMPLES));
        self.source.read(&mut self.waiting, WINDOW_SAMPLES)?;
        let samples = self.waiting[..self.waiting.len().min(WINDOW_SAMPLES)].to_vec();
        Ok(Window::Sound { start: self.position, samples })
    }
}

/// Without a `language_code`, the language is that of the first speech.
pub async fn transcribe(
    turns: &Turns<'_>,
    senses: &dyn Senses,
    recording: &Recording,
    language_code: Option<&str>,
) -> Result<Transcript, PerceiveError> {
    let tape = Arc::new(Mutex::new(Tape {
        source: recording.samples()?,
        waiting: Vec::new(),
        position: 0,
    }));
    let mut transcript = Transcript::default();
    let mut language = None;
    let reach = |samples: usize| {
        turns.progress.reach(seconds(samples) / recording.duration.as_secs_f64());
    };
    loop {
        reach(tape.lock().position);
        let for_turn = Arc::clone(&tape);
        let (start, samples) =
            match turns.run(LONG_CALL_TOKENS, move || Ok(for_turn.lock().next())).await?? {
                Window::Sound { start, samples } => (start, samples),
                Window::Silence => continue,
                Window::End => break,
            };
        let whisper = senses.whisper().await.ok_or(PerceiveError::ModelUnavailable)?;
        if let Some(code) = language_code {
            language = Some(whisper.language(code).ok_or(PerceiveError::UnknownLanguage)?);
        }
        // The window that is under way counts half.
        reach(start + samples.len() / 2);
        let listener = Arc::clone(&whisper);
        let writer = Arc::clone(&whisper);
        let listen = move || {
            let powers: Vec<f32> = samples.chunks(FRAME_SAMPLES).map(power).collect();
            Ok((listener.listen(&samples), powers))
        };
        let (heard, powers) = turns.run(LONG_CALL_TOKENS, listen).await?;
        let written =
            turns.run(LONG_CALL_TOKENS, move || Ok(writer.write(&heard, language))).await?;
        tape.lock().advance(written.finished_samples);

        let has_words =
            |segment: &&weirgate_nn::Segment| segment.text.contains(char::is_alphanumeric);
        for segment in written.segments.iter().filter(has_words) {
            language = Some(written.language);
            transcript.language.get_or_insert_with(|| whisper.code(written.language));
            transcript.text += &segment.text;
            let spoken = spoken_part(segment.samples.clone(), &powers);
            transcript.segments.push(TranscriptSegment {
                start_seconds: seconds(start + spoken.start),
                end_seconds: seconds(start + spoken.end),
                text: segment.text.trim().to_owned(),
            });
        }
    }
    let sample_count = tape.lock().position;
    Ok(Transcript { text: transcript.text.trim().to_owned(), sample_count, ..transcript })
}
