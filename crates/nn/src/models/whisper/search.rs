//! Greedy decoding of one window, under Whisper's grammar of timestamps.
//!
//! A segment is a timestamp, words and a timestamp. One more timestamp before the end says that
//! speech goes on past the window, which must then be heard again from the last segment's end.

use std::ops::Range;

use super::{Config, Heard, Language, SAMPLES_PER_SECOND, TEXT_POSITIONS, Whisper};
use crate::LoadError;
use crate::generation::{Vocabulary, index_of_largest, largest, length_before_loop, log_sum_exp};

const TICK_SAMPLES: usize = SAMPLES_PER_SECOND / 50;
const MAX_FIRST_TICK: usize = 50;
/// The tokens that one window may cost, those that were taken back included.
const MAX_STEPS: usize = TEXT_POSITIONS - 8;
/// Whisper learnt with at most this much earlier text, which leaves half of the positions free.
const MAX_CONTEXT_TOKENS: usize = TEXT_POSITIONS / 2 - 1;
/// A window is silent if the model thinks so, unless it is sure of the words that it heard.
const SILENT_PROBABILITY: f32 = 0.6;
const SURE_MEAN_LOG_PROBABILITY: f32 = -0.5;
/// Models that know only English have one token fewer.
const MIN_MULTILINGUAL_VOCABULARY: usize = 51_865;

pub(super) struct Markers {
    /// Every word's id is below this one, and every other marker's above.
    end: u32,
    start: u32,
    earlier_text: u32,
    pub languages: Range<u32>,
    /// `None` if the model knows only English.
    transcribe: Option<u32>,
    no_speech: u32,
    first_tick: u32,
    suppressed: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    /// From the window's start.
    pub samples: Range<usize>,
    /// With the space before it, in a script that has spaces.
    pub text: String,
}

pub struct Written {
    pub language: Language,
    pub segments: Vec<Segment>,
    /// Where the next window starts.
    pub finished_samples: usize,
}

impl Markers {
    pub fn new(vocabulary: &Vocabulary, config: &Config) -> Result<Self, LoadError> {
        let (end, start) =
            (vocabulary.marker("<|endoftext|>")?, vocabulary.marker("<|startoftranscript|>")?);
        let no_timestamps = vocabulary.marker("<|notimestamps|>")?;
        let is_multilingual = config.vocab_size >= MIN_MULTILINGUAL_VOCABULARY;
        let last_language =
            if is_multilingual { vocabulary.marker("<|translate|>")? - 1 } else { start + 1 };
        let listed =
            config.suppress_tokens.iter().flatten().filter(|id| (0..end.into()).contains(*id));
        Ok(Self {
            end,
            start,
            earlier_text: vocabulary.marker("<|startofprev|>")?,
            languages: start + 1..last_language + 1,
            transcribe: is_multilingual.then(|| vocabulary.marker("<|transcribe|>")).transpose()?,
            no_speech: no_timestamps - 1,
            first_tick: no_timestamps + 1,
            suppressed: listed
                .map(|id| *id as usize)
                .chain(end as usize + 1..=no_timestamps as usize)
                .collect(),
        })
    }

    fn prompt(&self, Language(language): Language) -> Vec<u32> {
        [self.start]
            .into_iter()
            .chain(self.transcribe.into_iter().flat_map(|task| [language, task]))
            .collect()
    }

    /// The tokens of a window in which these sentences are said.
    pub fn transcript_of(&self, sentences: &[Vec<u32>]) -> Vec<u32> {
        let mut ids = self.prompt(Language(self.languages.start));
        for (sentence, tick) in sentences.iter().zip((self.first_tick..).step_by(170)) {
            ids.extend([&[tick], &sentence[..], &[tick + 170]].concat());
        }
        ids
    }

    fn tick(&self, id: u32) -> Option<usize> {
        id.checked_sub(self.first_tick).map(|tick| tick as usize)
    }

    /// Rules out what may not follow `written`.
    fn constrain(&self, written: &[u32], logits: &mut [f32]) {
        const NEVER: f32 = f32::MIN;
        self.suppressed.iter().for_each(|&id| logits[id] = NEVER);
        let (words_and_end, ticks) = logits.split_at_mut(self.first_tick as usize);
        let is_tick =
            |back: usize| written.len() < back || written[written.len() - back] >= self.first_tick;
        let last_tick = written.iter().rev().find_map(|&id| self.tick(id)).unwrap_or(0);
        if written.is_empty() {
            words_and_end.fill(NEVER);
            ticks[MAX_FIRST_TICK + 1..].fill(NEVER);
        } else if is_tick(1) && is_tick(2) {
            ticks.fill(NEVER);
        } else if is_tick(1) {
            words_and_end[..self.end as usize].fill(NEVER);
            ticks[..last_tick].fill(NEVER);
        } else {
            ticks[..=last_tick].fill(NEVER);
        }
        // No single tick is likely, since its neighbours are as good.
        if log_sum_exp(ticks) > largest(words_and_end) {
            words_and_end.fill(NEVER);
        }
    }

    /// If the words end in a loop, the index of the token that began its second round.
    fn loop_start(&self, written: &[u32]) -> Option<usize> {
        let (indexes, words): (Vec<usize>, Vec<u32>) =
            written.iter().copied().enumerate().filter(|(_, id)| *id < self.end).unzip();
        length_before_loop(&words).map(|length| indexes[length])
    }
}

impl Whisper {
    /// The tokens that present the end of `text` as what was said before a window.
    fn context(&self, text: &str) -> Vec<u32> {
        if text.trim().is_empty() {
            return Vec::new();
        }
        let words = self.vocabulary.encode_as_words(&format!(" {}", text.trim()));
        let last = &words[words.len().saturating_sub(MAX_CONTEXT_TOKENS)..];
        [&[self.markers.earlier_text], last].concat()
    }

    /// Without a `language`, it is detected. The words follow the spellings of `earlier_text`.
    pub fn write(&self, heard: &Heard, language: Option<Language>, earlier_text: &str) -> Written {
        let (markers, mut state) = (&self.markers, self.decoder.start());
        let mut logits = self.read(&[markers.start], &mut state, heard);
        let silent_probability = (logits[markers.no_speech as usize] - log_sum_exp(&logits)).exp();
        let languages = markers.languages.start as usize..markers.languages.end as usize;
        let language = language
            .unwrap_or(Language(markers.languages.start + index_of_largest(&logits[languages])));
        // In noise the model would repeat the earlier text, and be sure of it.
        let may_be_silent = silent_probability > SILENT_PROBABILITY;
        let context = if may_be_silent { Vec::new() } else { self.context(earlier_text) };
        let prompt = [&context[..], &markers.prompt(language)].concat();
        if !context.is_empty() {
            state = self.decoder.start();
        }
        if prompt.len() > state.token_count() {
            logits = self.read(&prompt[state.token_count()..], &mut state, heard);
        }

        let (mut written, mut log_probabilities) = (Vec::new(), Vec::new());
        let mut has_ended = false;
        for _ in 0..MAX_STEPS - context.len() {
            markers.constrain(&written, &mut logits);
            let id = index_of_largest(&logits);
            // Only a window that may be silent is judged by how sure its words were.
            if may_be_silent {
                log_probabilities.push(logits[id as usize] - log_sum_exp(&logits));
            }
            has_ended = id == markers.end;
            if has_ended {
                break;
            }
            written.push(id);
            // A loop is taken back to its first round, which must then go on another way.
            let repeated = markers.loop_start(&written).and_then(|at| written.drain(at..).next());
            state.truncate(prompt.len() + written.len() - 1);
            logits = self.read(&written[written.len() - 1..], &mut state, heard);
            repeated.into_iter().for_each(|id| logits[id as usize] = f32::MIN);
        }
        let total: f32 = log_probabilities.iter().sum();
        if total < SURE_MEAN_LOG_PROBABILITY * log_probabilities.len() as f32 {
            written.clear();
        }
        let (segments, finished_samples) = self.segments(&written, has_ended, heard.sample_count);
        Written { language, segments, finished_samples }
    }

    /// Also returns the samples that they account for.
    fn segments(
        &self,
        written: &[u32],
        has_ended: bool,
        sample_count: usize,
    ) -> (Vec<Segment>, usize) {
        let (mut segments, mut start, mut words) = (Vec::new(), 0, Vec::new());
        for &id in written {
            let Some(tick) = self.markers.tick(id) else {
                words.push(id);
                continue;
            };
            let at = (tick * TICK_SAMPLES).min(sample_count);
            if !words.is_empty() {
                segments.push(Segment { samples: start..at, text: self.vocabulary.decode(&words) });
            }
            (start, words) = (at, Vec::new());
        }
        let is_closed = has_ended
            && matches!(written, [.., word, tick] if *word < self.markers.end && *tick > self.markers.end);
        // Each window moves on by a second at least, which bounds the work for a recording.
        match segments.last().map(|last| last.samples.end) {
            Some(end) if !is_closed && (SAMPLES_PER_SECOND..sample_count).contains(&end) => {
                (segments, end)
            }
            _ => {
                let text = self.vocabulary.decode(&words);
                segments.extend(
                    (!words.is_empty()).then_some(Segment { samples: start..sample_count, text }),
                );
                (segments, sample_count)
            }
        }
    }
}
