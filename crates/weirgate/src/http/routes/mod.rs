//! The public routes. Each is declared once, with its description.

mod account;
mod agents;
mod classifiers;
mod decision_server;
mod engines;
mod entry;
mod fallbacks;
mod mcp;
mod metered;
mod models;
mod own_cache;
mod probes;
mod progress;
mod read_ahead;
mod stream;
mod typesafe;
mod upload;
mod webhooks;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::json;
use weirgate_api::schemas::{any_of, list, object, of_type, written};
use weirgate_api::{
    ApiError, CAPABILITIES, Chat, Limits, MODEL, Protocol, Transcribe, Transcription,
};
use weirgate_engines::{CHAT, COMPLETIONS, COUNT_TOKENS, Dialect, EMBEDDINGS, MESSAGES, RESPONSES};

use self::entry::Entry;
pub use self::probes::routes as probes;
use super::auth::authenticate_any;
use super::failure::HttpError;
use super::headers::respond;
use super::openapi::{self, Group, Operation};
use crate::app::App;

type Route = openapi::Route<Arc<App>>;

const EVENTS: &str = "text/event-stream";
static DIALECTS: [&dyn Dialect; 6] =
    [&CHAT, &COMPLETIONS, &EMBEDDINGS, &RESPONSES, &MESSAGES, &COUNT_TOKENS];

pub fn all(limits: &Limits) -> Vec<Route> {
    let mut routes = capabilities(limits);
    routes.extend(classifiers::routes());
    routes.extend(audio());
    routes.extend(questionnaires(limits));
    routes.extend(DIALECTS.map(forwarded));
    routes.extend([account::route()].into_iter().chain(models::routes()).chain(probes()));
    routes.extend([webhooks::route(), agents::route(), mcp::route()]);
    routes
}

fn metered(operation: Operation, entry: Entry) -> Route {
    operation.served_by(move |State(app), request: Request| metered::serve(app, entry, request))
}

fn capabilities(limits: &Limits) -> Vec<Route> {
    let route = |capability: &'static weirgate_api::Capability| {
        let line = format!("POST {}", capability.path());
        let example = capability.sample.body(|_, example| example.to_owned());
        let operation =
            Operation::new(Group::Decisions, &line, capability.summary, capability.reply_schema())
                .noting("A plural field puts the replies under `results`, in order.")
                .body(capability.request_schema(limits))
                .example(example.unwrap_or_default());
        metered(operation, Entry::Capability(capability))
    };
    CAPABILITIES.map(route).into()
}

fn audio() -> [Route; 2] {
    let minutes = Transcribe::LONGEST.as_secs() / 60;
    let files = format!("mp3, m4a, aac, wav, ogg, opus, flac or webm, of up to {minutes} minutes.");
    let line = "POST /v1/rakeaudio/transcribe";
    let own =
        Operation::new(Group::Audio, line, "Transcribe a recording", written::<Transcription>())
            .noting(&format!("The body is the file: {files}"))
            .body_as("application/octet-stream", upload::file_schema())
            .query_of(&upload::query_schema());
    let line = "POST /v1/audio/transcriptions";
    let reply = object([("text", of_type("string"), "")]);
    let openai = Operation::new(Group::Audio, line, "Transcribe, as OpenAI's client asks", reply)
        .noting(&format!("The file is {files}"))
        .body_as("multipart/form-data", upload::form_schema())
        .or_reply_as("text/plain")
        .or_reply_as(EVENTS);
    [metered(own, Entry::Recording), metered(openai, Entry::RecordingForm)]
}

fn questionnaires(limits: &Limits) -> [Route; 2] {
    let named = "Named questions about one state, as TypeSafe's clients send them";
    let listed = "Questions about one input, as OpenAI's client sends them";
    let protocols = [
        (Protocol::SystemOne, "POST /v1/systemone", named),
        (Protocol::Decisions, "POST /v1/decisions", listed),
    ];
    protocols.map(|(protocol, line, summary)| {
        let operation = Operation::new(Group::Compatible, line, summary, protocol.reply_schema())
            .noting("A `model` that names a decision server sends the call there, at its prices.")
            .body(protocol.request_schema(limits))
            .example(protocol.example());
        metered(operation, Entry::Questionnaire(protocol))
    })
}

/// It is described by the fields that Weirgate itself reads.
fn forwarded(dialect: &'static dyn Dialect) -> Route {
    let content = (
        "content?",
        json!({}),
        "A string, or a list of parts. The built-in model takes one `image_url`, or a \
        PDF as `file.file_data`.",
    );
    let prompt = match dialect.prompt_fields().1 {
        "messages" => ("messages", list(object([("role", of_type("string"), ""), content])), ""),
        other => (other, any_of(["string", "array"].map(of_type)), ""),
    };
    let n = json!({ "type": "integer", "minimum": 1, "maximum": dialect.max_choices() });
    let mut fields = vec![
        prompt,
        ("model", of_type("string"), "An engine model."),
        ("stream?", of_type("boolean"), ""),
        ("n?", n, ""),
    ];
    let entry = match dialect.path() {
        path if path == CHAT.path() => Entry::Chat,
        path if path == RESPONSES.path() => Entry::Responses,
        _ => Entry::Engine(dialect),
    };
    let tools = format!(
        "With a schema or tools, the model may be `{MODEL}`, which takes up to {} tools.",
        Chat::MAX_TOOLS
    );
    if !matches!(entry, Entry::Engine(_)) {
        fields.push(("tools?", list(of_type("object")), &tools));
    }
    let line = format!("POST /v1{}", dialect.path());
    let summary = "Metered, and forwarded to an engine";
    let operation = Operation::new(Group::Compatible, &line, summary, of_type("object"))
        .noting("The other fields, and the reply, are the engine's.")
        .body(object(fields))
        .or_reply_as(EVENTS);
    metered(operation, entry)
}

pub async fn unknown(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    let caller = authenticate_any(&app, &headers).await?;
    let capabilities = CAPABILITIES.map(|capability| capability.name).join("|");
    let engine_paths = DIALECTS.map(|dialect| &dialect.path()[1..]).join("|");
    let error = ApiError::UnknownRoute(format!(
        "Use POST /v1/{MODEL}/{{{capabilities}}}, \
         POST /v1/{{rakeaudio/transcribe|audio/transcriptions|systemone|decisions|\
         {engine_paths}}}, \
         PUT /v1/classifiers/{{name}}, or GET /v1/models."
    ));
    Ok(respond::<()>(app.gate.refuse(&caller, error.into()).await))
}
