//! A recording to transcribe.

mod formats;

use std::time::Duration;

use jiff::Timestamp;
use weirgate_decide::{Inquiry, SpeechHints};
use weirgate_media::{Recording, SAMPLES_PER_SECOND};
use weirgate_meter::Metering;

pub use self::formats::{TranscriptFormat, Transcription};
use crate::effort::Effort;
use crate::json::utf16_length;
use crate::limits::MAX_PHRASE_LENGTH;
use crate::request::{Bill, Written};
use crate::{AUDIO_MODEL, ApiError, Request};

const TOKENS_PER_HOUR: u64 = 2_500_000;

pub struct Transcribe {
    recording: Recording,
    hints: SpeechHints,
    format: TranscriptFormat,
    effort: Effort,
}

fn tokens(sample_count: u64) -> u64 {
    (sample_count * TOKENS_PER_HOUR).div_ceil(3_600 * SAMPLES_PER_SECOND as u64)
}

/// `de-CH` is `de`.
fn language_code(tag: &str) -> Option<String> {
    let code = tag.trim().split(['-', '_']).next().unwrap_or_default().to_lowercase();
    (!code.is_empty() && code != "auto").then_some(code)
}

impl Transcribe {
    pub const LONGEST: Duration = Duration::from_hours(1);

    pub fn parse(
        file: Vec<u8>,
        language_tag: Option<&str>,
        prompt: &str,
        format: TranscriptFormat,
    ) -> Result<Box<dyn Request>, ApiError> {
        if utf16_length(prompt) > MAX_PHRASE_LENGTH {
            return Err(ApiError::InvalidRequest(format!(
                "prompt: Too big: expected string to have <={MAX_PHRASE_LENGTH} characters"
            )));
        }
        let language_code = language_tag.and_then(language_code);
        Ok(Box::new(Self {
            recording: Recording::inspect(file, Self::LONGEST)?,
            hints: SpeechHints { language_code, prompt: prompt.into() },
            format,
            effort: Effort::default(),
        }))
    }
}

#[async_trait::async_trait]
impl Request for Transcribe {
    fn bill(&self) -> Bill {
        let sample_count = self.recording.duration.as_secs_f64() * SAMPLES_PER_SECOND as f64;
        Bill {
            model: AUDIO_MODEL,
            units: 1,
            input_tokens: tokens(sample_count.ceil() as u64),
            metering: Metering::BilledAfterwards,
            input_characters: None,
            is_in_reply: false,
        }
    }

    fn effort(&self) -> &Effort {
        &self.effort
    }

    fn has_media(&self) -> bool {
        true
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, _: Timestamp) -> Result<Written, ApiError> {
        let transcript = inquiry.transcribe(&self.recording, &self.hints).await?;
        let input_tokens = Some(tokens(transcript.sample_count as u64));
        Ok(Written { input_tokens, ..self.format.write(&transcript) })
    }
}
