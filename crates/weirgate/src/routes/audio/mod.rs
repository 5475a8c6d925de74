//! `POST /v1/rakeaudio/transcribe`, whose body is the file, and `POST /v1/audio/transcriptions`,
//! whose body is OpenAI's form.

mod reply;
mod upload;

use std::time::Duration;

use weirgate_media::{Recording, SAMPLES_PER_SECOND};

use self::reply::Format;
pub use self::reply::Transcription;
use self::upload::Upload;
use super::builtin::{self, Sender};
use crate::app::App;
use crate::decisions::AUDIO_MODEL;
use crate::error::ApiError;
use crate::pipeline::{BudgetShare, Incoming, Metering, Price, Rejection, Route, Served, Ticket};

pub const RAKEAUDIO: &str = "/v1/rakeaudio/transcribe";
const LONGEST: Duration = Duration::from_hours(1);
const TOKENS_PER_HOUR: u64 = 2_500_000;

pub struct Call {
    recording: Recording,
    language: Option<String>,
    format: Format,
    _memory: BudgetShare,
}

fn tokens(sample_count: u64) -> u64 {
    (sample_count * TOKENS_PER_HOUR).div_ceil(3_600 * SAMPLES_PER_SECOND as u64)
}

impl Route for Call {
    async fn parse(app: &App, request: Incoming) -> Result<Self, Rejection> {
        if !app.config.models.builtin {
            return Err(super::models::unknown(app, AUDIO_MODEL).into());
        }
        let sender = Sender::of(&request);
        let Upload { file, language, format, memory } = match request.parts.uri.path() {
            RAKEAUDIO => Upload::of_body(app, request).await?,
            _ => Upload::of_form(app, request).await?,
        };
        let (bytes, inspect) = (file.len(), || Ok(Recording::inspect(file, LONGEST)?));
        let recording = sender.parse(app, bytes, inspect).await?;
        Ok(Self { recording, language, format, _memory: memory })
    }

    fn price(&self, app: &App) -> Price {
        let sample_count =
            (self.recording.duration.as_secs_f64() * SAMPLES_PER_SECOND as f64).ceil();
        let usual = builtin::price(app, 1, tokens(sample_count as u64));
        Price { model: AUDIO_MODEL.into(), metering: Metering::BilledAfterwards, ..usual }
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let judge = ticket.judge()?;
        let transcribing = judge.transcribe(&self.recording, self.language.as_deref());
        let transcript = judge.turns().at_desk(transcribing).await??;
        let input_tokens = tokens(transcript.sample_count as u64);
        let mut reply = self.format.reply(&transcript);
        reply.headers_mut().insert("x-input-tokens", input_tokens.into());
        Ok(builtin::served(reply, judge, input_tokens, None))
    }
}
