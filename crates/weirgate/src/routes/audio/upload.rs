//! The file and the options of a transcription request, in either form.

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::{HeaderMap, header};

use super::reply::Format;
use crate::app::App;
use crate::error::ApiError;
use crate::pipeline::{BudgetShare, Incoming};

const NO_SPEAKERS: ApiError = ApiError::UnsupportedRequest(
    "This server does not tell speakers apart. Leave out diarization.",
);

pub struct Upload {
    pub file: Vec<u8>,
    pub language: Option<String>,
    pub format: Format,
    pub memory: BudgetShare,
}

fn content_type(headers: &HeaderMap) -> &str {
    headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// `de-CH` is `de`.
fn language_code(tag: &str) -> Option<String> {
    let code = tag.trim().split(['-', '_']).next().unwrap_or_default().to_lowercase();
    (!code.is_empty() && code != "auto").then_some(code)
}

impl Upload {
    pub async fn of_body(app: &App, mut request: Incoming) -> Result<Self, ApiError> {
        let media_type = content_type(&request.parts.headers).to_ascii_lowercase();
        if !["audio/", "application/octet-stream"].iter().any(|known| media_type.starts_with(known))
        {
            return Err(ApiError::UnsupportedMediaType(
                "Send the audio file as the body, with Content-Type audio/* or application/octet-stream.",
            ));
        }
        let Query(options) = Query::<HashMap<String, String>>::try_from_uri(&request.parts.uri)
            .map_err(|error| ApiError::InvalidRequest(error.body_text()))?;
        match options.get("diarize").map(|value| value.to_ascii_lowercase()).as_deref() {
            None | Some("false" | "0") => {}
            Some("true" | "1") => return Err(NO_SPEAKERS),
            Some(_) => {
                return Err(ApiError::InvalidRequest(
                    "diarize: Invalid input: expected true or false".to_owned(),
                ));
            }
        }
        let (file, memory) = request.read_recording(app).await?;
        let language = options.get("language").and_then(|tag| language_code(tag));
        Ok(Self { file: file.into(), language, format: Format::Rakeaudio, memory })
    }

    /// Any `model` is taken, since code written for OpenAI names one of theirs.
    pub async fn of_form(app: &App, mut request: Incoming) -> Result<Self, ApiError> {
        let (mut fields, memory) = request.read_form(app).await?;
        let file = fields.remove("file").ok_or_else(|| {
            ApiError::InvalidRequest(
                "file: Invalid input: expected file, received undefined".to_owned(),
            )
        })?;
        let option =
            |name| fields.get(name).map(|value| String::from_utf8_lossy(value).to_lowercase());
        if option("timestamp_granularities[]")
            .is_some_and(|granularities| granularities.contains("word"))
        {
            return Err(ApiError::UnsupportedRequest(
                "Timestamps are given for segments, not for words.",
            ));
        }
        let format = match option("response_format").as_deref() {
            Some("diarized_json") => return Err(NO_SPEAKERS),
            _ if option("stream").as_deref() == Some("true") => Format::Events,
            None | Some("json") => Format::Json,
            Some("verbose_json") => Format::VerboseJson,
            Some("text") => Format::Text,
            Some("srt") => Format::Srt,
            Some("vtt") => Format::Vtt,
            Some(_) => return Err(ApiError::InvalidRequest(r#"response_format: Invalid option: expected one of "json"|"verbose_json"|"text"|"srt"|"vtt""#.to_owned())),
        };
        Ok(Self {
            file,
            language: option("language").and_then(|tag| language_code(&tag)),
            format,
            memory,
        })
    }
}
