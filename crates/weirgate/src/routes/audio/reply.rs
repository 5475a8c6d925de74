//! A transcript in the form that was asked for.

use axum::Json;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use weirgate_decide::{Transcript, TranscriptSegment};

use crate::wire::Rounded;

#[derive(Clone, Copy)]
pub enum Format {
    Rakeaudio,
    Json,
    VerboseJson,
    Text,
    Srt,
    Vtt,
    Events,
}

#[derive(Serialize, JsonSchema)]
pub struct Transcription<'a> {
    text: &'a str,
    /// In seconds, as are the segments' times.
    duration: Rounded,
    /// Null without speech.
    language: Option<&'a str>,
    segments: Vec<Segment<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Segment<'a> {
    start: Rounded,
    end: Rounded,
    text: &'a str,
}

impl Format {
    pub fn reply(self, transcript: &Transcript) -> Response {
        let Transcript { text, language, segments, .. } = transcript;
        let duration = Rounded(transcript.duration_seconds());
        let usage = json!({ "type": "duration", "seconds": duration.0.ceil() as u64 });
        let timed = segments.iter().map(|segment| Segment {
            start: Rounded(segment.start_seconds),
            end: Rounded(segment.end_seconds),
            text: &segment.text,
        });
        match self {
            Self::Rakeaudio => Json(Transcription {
                text,
                duration,
                language: language.as_deref(),
                segments: timed.collect(),
            })
            .into_response(),
            Self::Json => Json(json!({ "text": text, "usage": usage })).into_response(),
            Self::VerboseJson => {
                let numbered =
                    timed.map(|segment| json!(segment)).enumerate().map(|(id, mut segment)| {
                        segment["id"] = id.into();
                        segment
                    });
                let (language, segments) =
                    (language.as_deref().unwrap_or_default(), numbered.collect::<Value>());
                Json(json!({ "task": "transcribe", "language": language, "duration": duration, "text": text, "segments": segments, "usage": usage })).into_response()
            }
            Self::Text => format!("{text}\n").into_response(),
            Self::Srt => cues(segments, ',').into_response(),
            Self::Vtt => format!("WEBVTT\n\n{}", cues(segments, '.')).into_response(),
            // The transcript is billed before it is sent, so its stream is sent whole.
            Self::Events => {
                let delta = json!({ "type": "transcript.text.delta", "delta": text });
                let done = json!({ "type": "transcript.text.done", "text": text });
                (
                    [(header::CONTENT_TYPE, "text/event-stream")],
                    format!("data: {delta}\n\ndata: {done}\n\ndata: [DONE]\n\n"),
                )
                    .into_response()
            }
        }
    }
}

fn cues(segments: &[TranscriptSegment], decimal_mark: char) -> String {
    let clock = |seconds: f64| {
        let ms = (seconds * 1_000.0).round() as u64;
        format!(
            "{:02}:{:02}:{:02}{decimal_mark}{:03}",
            ms / 3_600_000,
            ms / 60_000 % 60,
            ms / 1_000 % 60,
            ms % 1_000
        )
    };
    let cue = |(number, segment): (usize, &TranscriptSegment)| {
        format!(
            "{number}\n{} --> {}\n{}\n\n",
            clock(segment.start_seconds),
            clock(segment.end_seconds),
            segment.text
        )
    };
    (1..).zip(segments).map(cue).collect()
}
