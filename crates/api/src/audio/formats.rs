//! A transcript in the form that was asked for.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use weirgate_decide::{Transcript, TranscriptSegment};

use crate::request::{EVENTS, Written};
use crate::rounded::Rounded;

const TEXT: &str = "text/plain; charset=utf-8";

#[derive(Clone, Copy)]
pub enum TranscriptFormat {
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

impl TranscriptFormat {
    pub(super) fn write(self, transcript: &Transcript) -> Written {
        let Transcript { text, language, segments, .. } = transcript;
        let duration = Rounded(transcript.duration_seconds());
        let usage = json!({ "type": "duration", "seconds": duration.0.ceil() as u64 });
        let timed = segments.iter().map(|segment| Segment {
            start: Rounded(segment.start_seconds),
            end: Rounded(segment.end_seconds),
            text: &segment.text,
        });
        match self {
            Self::Rakeaudio => {
                let language = language.as_deref();
                let segments = timed.collect();
                Written::json(&json!(Transcription { text, duration, language, segments }))
            }
            Self::Json => Written::json(&json!({ "text": text, "usage": usage })),
            Self::VerboseJson => {
                let numbered = timed.enumerate().map(|(id, Segment { start, end, text })| {
                    json!({ "start": start, "end": end, "text": text, "id": id })
                });
                Written::json(&json!({
                    "task": "transcribe",
                    "language": language.as_deref().unwrap_or_default(),
                    "duration": duration,
                    "text": text,
                    "segments": numbered.collect::<Value>(),
                    "usage": usage,
                }))
            }
            Self::Text => Written::new(TEXT, format!("{text}\n")),
            Self::Srt => Written::new(TEXT, cues(segments, ',')),
            Self::Vtt => Written::new(TEXT, format!("WEBVTT\n\n{}", cues(segments, '.'))),
            // The transcript is billed before it is sent, so its stream is sent whole.
            Self::Events => {
                let delta = json!({ "type": "transcript.text.delta", "delta": text });
                let done = json!({ "type": "transcript.text.done", "text": text });
                Written::new(EVENTS, format!("data: {delta}\n\ndata: {done}\n\ndata: [DONE]\n\n"))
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
