//! A recording into timed text, one window after another. Each step is a long call.

use std::sync::Arc;

use parking_lot::Mutex;
use weirgate_media::{AudioError, Recording, SAMPLES_PER_SECOND, Samples};
use weirgate_nn::{Language, Segment, WINDOW_SAMPLES, Whisper, Written};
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
const ENGLISH: &str = "en";

/// What the caller knows of a recording.
#[derive(Default)]
pub struct SpeechHints {
    /// Without it, the language is that of the first speech.
    pub language_code: Option<String>,
    /// Text whose spellings and style the transcript follows. May be empty.
    pub prompt: Arc<str>,
}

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
    Sound { start: usize, samples: Arc<[f32]> },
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
        let samples = self.waiting[..self.waiting.len().min(WINDOW_SAMPLES)].into();
        Ok(Window::Sound { start: self.position, samples })
    }
}

/// The model that hears a recording, and its language once that is known.
struct Listener {
    whisper: Arc<Whisper>,
    language: Option<Language>,
    prompt: Arc<str>,
}

impl Listener {
    async fn new(senses: &dyn Senses, hints: &SpeechHints) -> Result<Self, PerceiveError> {
        let mut whisper = senses.whisper().await.ok_or(PerceiveError::ModelUnavailable)?;
        let mut language = None;
        if let Some(code) = hints.language_code.as_deref() {
            // A code that means nothing must not load the larger model.
            if code != ENGLISH && whisper.language(code).is_some() {
                whisper = multilingual_whisper(senses).await?;
            }
            language = Some(whisper.language(code).ok_or(PerceiveError::UnknownLanguage)?);
        }
        Ok(Self { whisper, language, prompt: Arc::clone(&hints.prompt) })
    }

    /// The first speech settles the language, and with it the model.
    async fn hear(
        &mut self,
        turns: &Turns<'_>,
        senses: &dyn Senses,
        samples: &Arc<[f32]>,
    ) -> Result<Written, PerceiveError> {
        let mut written = self.write(turns, samples).await?;
        if self.language.is_some() || written.segments.is_empty() {
            return Ok(written);
        }
        if self.whisper.code(written.language) != ENGLISH {
            let multilingual = multilingual_whisper(senses).await?;
            if !Arc::ptr_eq(&multilingual, &self.whisper) {
                self.whisper = multilingual;
                written = self.write(turns, samples).await?;
            }
        }
        self.language = (!written.segments.is_empty()).then_some(written.language);
        Ok(written)
    }

    /// Only the segments that have words.
    async fn write(
        &self,
        turns: &Turns<'_>,
        samples: &Arc<[f32]>,
    ) -> Result<Written, PerceiveError> {
        let (whisper, samples) = (Arc::clone(&self.whisper), Arc::clone(samples));
        let heard = turns.run(LONG_CALL_TOKENS, move || Ok(whisper.listen(&samples))).await?;
        let (whisper, language, prompt) =
            (Arc::clone(&self.whisper), self.language, Arc::clone(&self.prompt));
        let write = move || Ok(whisper.write(&heard, language, &prompt));
        let mut written = turns.run(LONG_CALL_TOKENS, write).await?;
        written.segments.retain(|Segment { text, .. }| text.contains(char::is_alphanumeric));
        Ok(written)
    }
}

async fn multilingual_whisper(senses: &dyn Senses) -> Result<Arc<Whisper>, PerceiveError> {
    senses.multilingual_whisper().await.ok_or(PerceiveError::ModelUnavailable)
}

pub async fn transcribe(
    turns: &Turns<'_>,
    senses: &dyn Senses,
    recording: &Recording,
    hints: &SpeechHints,
) -> Result<Transcript, PerceiveError> {
    let tape = Arc::new(Mutex::new(Tape {
        source: recording.samples()?,
        waiting: Vec::new(),
        position: 0,
    }));
    let mut transcript = Transcript::default();
    let mut listener = None;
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
        let listener = match &mut listener {
            Some(listener) => listener,
            none => none.insert(Listener::new(senses, hints).await?),
        };
        // The window that is under way counts half.
        reach(start + samples.len() / 2);
        let written = listener.hear(turns, senses, &samples).await?;
        tape.lock().advance(written.finished_samples);

        let powers: Vec<f32> = samples.chunks(FRAME_SAMPLES).map(power).collect();
        for segment in &written.segments {
            transcript.language.get_or_insert_with(|| listener.whisper.code(written.language));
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
