//! Whose fault an engine's error is, by its status and its wording.

use serde_json::Value;

use crate::{Engine, EngineError};

const MAX_MESSAGE_CHARACTERS: usize = 2_000;

/// How the engines say that a prompt, or a prompt and its cap, do not fit.
const FULL_CONTEXT: &[&str] = &[
    "context length",
    "context_length_exceeded",
    "context window",
    "available context size",
    "max context size",
    "maximum model length",
    "max_model_len",
    "maximum allowed length",
    "model supports at most",
    "prompt is too long",
    "input is never truncated",
    "context tokens for scoring",
    "state_truncated",
    "input_too_long",
];

/// What llama.cpp, and so Ollama, says with status 500 of a request that can never work.
const CALLERS_MISTAKES: &[&str] = &[
    "input is not supported",
    "does not support multimodal",
    "failed to parse messages",
    "failed to parse tools",
    "failed to parse tool call arguments",
    "failed to parse grammar",
    "json schema conversion failed",
    "jinja exception",
    "unknown reasoning format",
    "unsupported param",
    "only no echo is supported",
    "' is required",
    "\" is required",
    "too large to process",
    "failed to load image or audio",
    "failed to tokenize prompt",
    "invalid url format",
    "invalid url value",
    "url must be base64 encoded",
    "[json.exception.type_error.30",
    "[json.exception.out_of_range.403",
    "missing data required for image input",
];

impl Engine {
    /// The error for an engine's status and body.
    pub(crate) fn failure(&self, status: u16, body: &str) -> EngineError {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
        let mut message = places.iter().find_map(|place| place.as_str()).unwrap_or(body).to_owned();
        if let Some(key) = &self.settings.api_key {
            message = message.replace(key, "…");
        }
        let message: String = message.chars().take(MAX_MESSAGE_CHARACTERS).collect();
        let code = json["error"]["code"].as_str().or(json["code"].as_str()).unwrap_or_default();
        let wording = format!("{code} {message}").to_lowercase();
        // What follows the first marker may be the caller's own text.
        let first = |markers: &[&str]| markers.iter().filter_map(|part| wording.find(part)).min();
        let full = first(FULL_CONTEXT);
        let mistake = first(CALLERS_MISTAKES);
        let is_full = full.is_some_and(|full| mistake.is_none_or(|mistake| full < mistake));
        match status {
            400 | 413 | 422 if is_full => EngineError::ContextFull(message),
            400 | 413 | 422 => EngineError::Refused(message),
            500 if is_full && wording.contains("exceeds") => EngineError::ContextFull(message),
            500 if mistake.is_some() => EngineError::Refused(message),
            429 => EngineError::RateLimited { retry_after: None },
            // A model that the engine lacks is the operator's mistake.
            404 if wording.contains("model") => EngineError::Status(status),
            404 | 405 | 501 => EngineError::NoRoute,
            _ => EngineError::Status(status),
        }
    }

    /// The error for a failure that an engine reported inside a 200.
    pub(crate) fn reported_failure(&self, error: &str) -> EngineError {
        let json: Value = serde_json::from_str(error).unwrap_or_default();
        let status = match (json["code"].as_u64(), json["code"].as_str()) {
            (Some(status @ (400 | 413 | 422 | 429)), _) => status as u16,
            (_, Some("context_length_exceeded")) => 400,
            _ if json["type"] == "invalid_request_error" => 400,
            _ => 500,
        };
        match self.failure(status, error) {
            EngineError::Status(_) => EngineError::Broken("the engine reported an error"),
            known => known,
        }
    }
}
