//! The file and the options of a transcription request: as the body, or in OpenAI's form.

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::{HeaderMap, header};
use serde_json::{Value, json};
use weirgate_api::schemas::{object, of_type};
use weirgate_api::{AUDIO_MODEL, ApiError, Decision, Limits, Transcribe, TranscriptFormat};
use weirgate_meter::MemoryShare;

use crate::app::App;
use crate::http::body::Incoming;
use crate::http::query::check_query;

const NO_SPEAKERS: ApiError = ApiError::UnsupportedRequest(
    "This server does not tell speakers apart. Leave out diarization.",
);
/// Each query parameter's name, type and meaning.
const PARAMETERS: [(&str, &str, &str); 3] = [
    ("language", "string", "A code such as `de`. Detected unless given."),
    ("prompt", "string", "Names and terms, spelt as the transcript should spell them."),
    ("diarize", "boolean", "Only `false`: speakers are not told apart."),
];
const FORMATS: [(&str, TranscriptFormat); 5] = [
    ("json", TranscriptFormat::Json),
    ("verbose_json", TranscriptFormat::VerboseJson),
    ("text", TranscriptFormat::Text),
    ("srt", TranscriptFormat::Srt),
    ("vtt", TranscriptFormat::Vtt),
];

pub struct Upload {
    file: Vec<u8>,
    language: Option<String>,
    prompt: String,
    format: TranscriptFormat,
    memory: MemoryShare,
}

pub fn file_schema() -> Value {
    json!({ "type": "string", "format": "binary" })
}

pub fn query_schema() -> Value {
    object(PARAMETERS.map(|(name, kind, meaning)| (name, of_type(kind), meaning)))
}

pub fn form_schema() -> Value {
    object([
        ("file", file_schema(), ""),
        ("model?", of_type("string"), "Any name."),
        ("language?", of_type("string"), ""),
        ("prompt?", of_type("string"), ""),
        ("response_format?", json!({ "enum": FORMATS.map(|(name, _)| name) }), ""),
        ("stream?", of_type("boolean"), ""),
    ])
}

fn content_type(headers: &HeaderMap) -> &str {
    headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn invalid(message: &str) -> ApiError {
    ApiError::InvalidRequest(message.to_owned())
}

fn format_named(name: &str) -> Result<TranscriptFormat, ApiError> {
    let found = FORMATS.into_iter().find(|(known, _)| *known == name);
    found.map(|(_, format)| format).ok_or_else(|| {
        let listed = FORMATS.map(|(name, _)| name).join("\"|\"");
        invalid(&format!("response_format: Invalid option: expected one of \"{listed}\""))
    })
}

impl Upload {
    pub async fn parse(
        app: &App,
        request: Incoming,
        is_form: bool,
    ) -> Result<(Decision, MemoryShare), ApiError> {
        let service = app.service_for(AUDIO_MODEL)?;
        let tenant = request.tenant;
        let Self { file, language, prompt, format, memory } = match is_form {
            true => Self::of_form(app, request).await?,
            false => Self::of_body(app, request).await?,
        };
        let file_bytes = file.len();
        let parse = move |_: &Limits| Transcribe::parse(file, language.as_deref(), &prompt, format);
        Ok((service.parse(tenant, file_bytes, parse).await?, memory))
    }

    async fn of_body(app: &App, mut request: Incoming) -> Result<Self, ApiError> {
        check_query(&request.parts.uri, &PARAMETERS.map(|(name, ..)| name))?;
        let media_type = content_type(&request.parts.headers).to_ascii_lowercase();
        if !["audio/", "application/octet-stream"].iter().any(|known| media_type.starts_with(known))
        {
            return Err(ApiError::UnsupportedMediaType(
                "Send the audio file as the body, with Content-Type audio/* or \
                 application/octet-stream.",
            ));
        }
        let Query(mut options) = Query::<HashMap<String, String>>::try_from_uri(&request.parts.uri)
            .map_err(|error| invalid(&error.body_text()))?;
        match options.get("diarize").map(|value| value.to_ascii_lowercase()).as_deref() {
            None | Some("false" | "0") => {}
            Some("true" | "1") => return Err(NO_SPEAKERS),
            Some(_) => return Err(invalid("diarize: Invalid input: expected true or false")),
        }
        let (file, memory) = request.read_recording(app).await?;
        let language = options.remove("language");
        let prompt = options.remove("prompt").unwrap_or_default();
        Ok(Self { file, language, prompt, format: TranscriptFormat::Rakeaudio, memory })
    }

    /// Any `model` is taken, since code written for OpenAI names one of theirs.
    async fn of_form(app: &App, mut request: Incoming) -> Result<Self, ApiError> {
        let (mut fields, memory) = request.read_form(app).await?;
        let file = (fields.remove("file"))
            .ok_or_else(|| invalid("file: Invalid input: expected file, received undefined"))?;
        let option =
            |name| fields.get(name).map(|value| String::from_utf8_lossy(value).to_lowercase());
        if option("timestamp_granularities[]").is_some_and(|wanted| wanted.contains("word")) {
            return Err(ApiError::UnsupportedRequest(
                "Timestamps are given for segments, not for words.",
            ));
        }
        let format = match option("response_format").as_deref() {
            Some("diarized_json") => return Err(NO_SPEAKERS),
            _ if option("stream").as_deref() == Some("true") => TranscriptFormat::Events,
            name => format_named(name.unwrap_or("json"))?,
        };
        let prompt = fields.get("prompt").map(|text| String::from_utf8_lossy(text).into_owned());
        Ok(Self {
            file,
            language: option("language"),
            prompt: prompt.unwrap_or_default(),
            format,
            memory,
        })
    }
}
