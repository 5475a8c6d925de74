//! `GET /v1/models`, in one body that both the OpenAI and the TypeSafe clients read.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};
use weirgate_accounts::Caller;
use weirgate_api::schemas::{self, object, of_type};
use weirgate_api::{AUDIO_MODEL, ApiError, MODEL};

use super::Route;
use crate::app::App;
use crate::catalog::Catalog;
use crate::http::auth::authenticate_any;
use crate::http::failure::HttpError;
use crate::http::headers::respond;
use crate::http::openapi::{Group, Operation};

/// The clients require a date for each model. This is when the API was fixed.
const RELEASED: (&str, u64) = ("2026-12-31", 1_798_675_200);

/// The names and descriptions of the models that the caller may use.
pub(super) fn served<'a>(
    app: &App,
    catalog: &'a Catalog,
    caller: &Caller,
) -> Vec<(&'a str, &'static str)> {
    let builtin =
        app.service.iter().map(|_| (MODEL, "Decides about text and images with open models."));
    let audio = app.config.models.builtin.then_some((AUDIO_MODEL, "Transcribes speech."));
    let engines = catalog.engines.iter().map(|(name, served)| {
        let decides = served.engine.settings().systemone;
        (&**name, if decides { "A decision model." } else { "A generative model." })
    });
    builtin.chain(audio).chain(engines).filter(|(name, _)| caller.may_call(name)).collect()
}

fn openai_entry(name: &str) -> Value {
    json!({ "id": name, "object": "model", "created": RELEASED.1, "owned_by": "weirgate" })
}

pub fn routes() -> [Route; 2] {
    let model = object([
        ("id", of_type("string"), ""),
        ("object", of_type("string"), ""),
        ("created", of_type("integer"), ""),
        ("owned_by", of_type("string"), ""),
    ]);
    let all = object([
        ("data", schemas::list(model.clone()), ""),
        ("models", schemas::list(of_type("object")), "The same, for TypeSafe's clients."),
    ]);
    [
        Operation::new(Group::Account, "GET /v1/models", "The models that the key may call", all)
            .served_by(list),
        Operation::new(Group::Account, "GET /v1/models/{*id}", "One model", model).served_by(one),
    ]
}

async fn list(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, HttpError> {
    let caller = &authenticate_any(&app, &headers).await?;
    let serving = app.gate.serve_unpriced(caller, async |_| {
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
    });
    Ok(respond(serving.await))
}

async fn one(
    State(app): State<Arc<App>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    let caller = &authenticate_any(&app, &headers).await?;
    let serving = app.gate.serve_unpriced(caller, async |_| {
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
    });
    Ok(respond(serving.await))
}
