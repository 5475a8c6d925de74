//! `GET /v1/models`, in one body that both the OpenAI and the TypeSafe clients read.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};
use weirgate_accounts::Caller;

use crate::app::App;
use crate::catalog::Catalog;
use crate::decisions::{AUDIO_MODEL, MODEL};
use crate::error::ApiError;
use crate::pipeline::unpriced;

/// The clients require a date for each model. This is when the API was fixed.
const RELEASED: (&str, u64) = ("2026-12-31", 1_798_675_200);

/// The names and descriptions of the models that the caller may use.
pub(super) fn served<'a>(
    app: &App,
    catalog: &'a Catalog,
    caller: &Caller,
) -> Vec<(&'a str, &'static str)> {
    let builtin =
        app.decider.iter().map(|_| (MODEL, "Decides about text and images with open models."));
    let audio = app.config.models.builtin.then_some((AUDIO_MODEL, "Transcribes speech."));
    let engines = catalog.engines.keys().map(|name| (&**name, "A generative model."));
    builtin.chain(audio).chain(engines).filter(|(name, _)| caller.may_call(name)).collect()
}

/// The error for a body that names a model which is not served. It never repeats a pasted key.
pub fn unknown(app: &App, model: &str) -> ApiError {
    let model = if model.contains("_sk-") { "…" } else { model };
    let advice = match app.decider.is_some()
        && app.catalog().engines.is_empty()
        && ![MODEL, AUDIO_MODEL].contains(&model)
    {
        true => format!("Use \"{MODEL}\"."),
        false => "GET /v1/models lists the models.".to_owned(),
    };
    ApiError::ModelNotFound(format!("Unknown model \"{model:.200}\". {advice}"))
}

fn openai_entry(name: &str) -> Value {
    json!({ "id": name, "object": "model", "created": RELEASED.1, "owned_by": "weirgate" })
}

pub async fn list(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, ApiError> {
    unpriced(&app, &headers, async |caller, _| {
        let catalog = app.catalog();
        let models = served(&app, &catalog, caller);
        let typesafe_entry = |(name, description): &(&str, &str)| {
            json!({ "name": name, "description": description, "release_date": RELEASED.0 })
        };
        Ok(Json(json!({
            "object": "list",
            "data": models.iter().map(|(name, _)| openai_entry(name)).collect::<Value>(),
            "models": models.iter().map(typesafe_entry).collect::<Value>(),
        })))
    })
    .await
}

pub async fn one(
    State(app): State<Arc<App>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    unpriced(&app, &headers, async |caller, _| {
        let catalog = app.catalog();
        let models = served(&app, &catalog, caller);
        match id {
            Ok(Path(id)) if models.iter().any(|(name, _)| *name == id) => {
                Ok(Json(openai_entry(&id)))
            }
            _ => Err(ApiError::ModelNotFound(match models.first() {
                Some((name, _)) => format!("Unknown model. Use \"{name}\"."),
                None => "Unknown model.".to_owned(),
            })),
        }
    })
    .await
}
