//! Which path leads where.

mod account;
mod audio;
mod builtin;
mod capabilities;
mod chat;
mod engines;
mod health;
mod models;
mod questionnaires;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::{get, post};
use strum::IntoEnumIterator;
use weirgate_engines::{CHAT, Dialect};

use crate::app::App;
use crate::decisions::{Capability, MODEL};
use crate::error::ApiError;
use crate::pipeline::{self, metered};

pub fn router(app: Arc<App>) -> Router {
    let mut router = Router::new();
    for capability in Capability::iter() {
        router =
            router.route(&format!("/v1/{MODEL}/{capability}"), post(metered::<capabilities::Call>));
    }
    for dialect in engines::DIALECTS.iter().filter(|dialect| dialect.path() != CHAT.path()) {
        router =
            router.route(&format!("/v1{}", dialect.path()), post(metered::<engines::EngineCall>));
    }
    router
        .route("/v1/chat/completions", post(metered::<chat::Call>))
        .route(audio::RAKEAUDIO, post(metered::<audio::Call>))
        .route("/v1/audio/transcriptions", post(metered::<audio::Call>))
        .route("/v1/decisions", post(metered::<questionnaires::Call>))
        .route(
            questionnaires::SYSTEMONE,
            post(metered::<questionnaires::Call>)
                .route_layer(map_response(questionnaires::for_typesafe)),
        )
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::one))
        .route("/v1/account", get(account::show))
        .route("/healthz", get(health::live))
        .route("/readyz", get(health::ready))
        .method_not_allowed_fallback(unknown_route)
        .fallback(unknown_route)
        .nest_service(crate::admin::PREFIX, crate::admin::guarded_router(&app))
        .with_state(app)
}

async fn unknown_route(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let caller =
        pipeline::authenticate(&app, &headers, headers.contains_key("anthropic-version")).await?;
    let capabilities: Vec<String> =
        Capability::iter().map(|capability| capability.to_string()).collect();
    let engine_paths = engines::DIALECTS.map(|dialect| &dialect.path()[1..]).join("|");
    let paths = format!(
        "Use POST /v1/{MODEL}/{{{}}}, POST /v1/{{rakeaudio/transcribe|audio/transcriptions|systemone|decisions|{engine_paths}}}, or GET /v1/models.",
        capabilities.join("|")
    );
    pipeline::refuse(&app, &caller, ApiError::UnknownRoute(paths).into()).await
}
