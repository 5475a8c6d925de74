//! Which path leads where.

mod account;
mod audio;
mod builtin;
mod capabilities;
mod chat;
mod cors;
mod engines;
mod health;
mod models;
mod own_cache;
mod questionnaires;
mod read_ahead;

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use strum::IntoEnumIterator;
use weirgate_engines::{CHAT, Dialect};

pub(crate) use self::account::Account;
pub(crate) use self::audio::Transcription;
pub(crate) use self::engines::DIALECTS;
pub(crate) use self::health::Health;
use crate::app::App;
use crate::decisions::{Capability, MODEL};
use crate::error::ApiError;
use crate::observe::{observe, scrape};
use crate::pipeline::{self, KnownParameters, metered};

pub fn router(app: Arc<App>) -> Router {
    let api = inference()
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::one))
        .route("/v1/account", get(account::show))
        .route("/openapi.json", get(async || Json(&*crate::openapi::DESCRIPTION)))
        .merge(probes())
        .method_not_allowed_fallback(unknown_route)
        .fallback(unknown_route);
    cors::allow(api, &app.config.server)
        .merge(crate::console::router(&app))
        .route("/", get(async || Redirect::to("/console")))
        .nest_service(crate::admin::PREFIX, crate::admin::guarded_router(&app))
        .layer(from_fn_with_state(Arc::clone(&app), observe))
        .with_state(app)
}

/// For connections that come after SIGTERM.
pub fn draining_router(app: Arc<App>) -> Router {
    probes()
        .fallback(async || {
            (
                [(header::RETRY_AFTER, "1"), (header::CONNECTION, "close")],
                ApiError::ModelUnavailable,
            )
        })
        .with_state(app)
}

fn probes() -> Router<Arc<App>> {
    Router::new()
        .route("/healthz", get(health::live))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(scrape))
}

/// The routes that use a model.
pub(crate) fn inference() -> Router<Arc<App>> {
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
        .route(
            audio::RAKEAUDIO,
            post(metered::<audio::Call>)
                .route_layer(Extension(KnownParameters(&["language", "diarize"]))),
        )
        .route("/v1/audio/transcriptions", post(metered::<audio::Call>))
        .route("/v1/decisions", post(metered::<questionnaires::Call>))
        .route(
            questionnaires::SYSTEMONE,
            post(metered::<questionnaires::Call>)
                .route_layer(map_response(questionnaires::for_typesafe)),
        )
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
