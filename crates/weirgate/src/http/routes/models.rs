//! `GET /v1/models`, in one body that both the OpenAI and the TypeSafe clients read.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};
use weirgate_accounts::Caller;
use weirgate_api::ApiError;
use weirgate_api::schemas::{self, object, of_type};
use weirgate_meter::Tariff;

use super::Route;
use crate::app::App;
use crate::catalog::{Catalog, Listed};
use crate::http::auth::authenticate_any;
use crate::http::failure::HttpError;
use crate::http::headers::respond;
use crate::http::openapi::{Group, Operation};

/// The clients require a date for each model. This is when the API was fixed.
const RELEASED: (&str, u64) = ("2026-12-31", 1_798_675_200);

/// The models that the caller may use, and then their aliases.
pub(super) fn served<'a>(app: &App, catalog: &'a Catalog, caller: &Caller) -> Vec<Listed<'a>> {
    let mut models: Vec<_> = app.models(catalog).filter(|it| caller.may_call(it.name)).collect();
    for (name, model) in &catalog.aliases {
        models
            .extend(models.iter().find(|it| it.name == &**model).map(|it| Listed { name, ..*it }));
    }
    models
}

fn openai_entry(Listed { name, tariff, .. }: &Listed) -> Value {
    let Tariff { input, cached_input, output } = tariff;
    json!({
        "id": name,
        "object": "model",
        "created": RELEASED.1,
        "owned_by": "weirgate",
        "price": { "input": input, "cached_input": cached_input, "output": output },
    })
}

pub fn routes() -> [Route; 2] {
    let prices = ["input", "cached_input", "output"].map(|name| (name, of_type("string"), ""));
    let model = object([
        ("id", of_type("string"), ""),
        ("object", of_type("string"), ""),
        ("created", of_type("integer"), ""),
        ("owned_by", of_type("string"), ""),
        ("price", object(prices), "Dollars for a million tokens."),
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
        let typesafe_entry = |Listed { name, description, .. }: &Listed| {
            json!({ "name": name, "description": description, "release_date": RELEASED.0 })
        };
        Ok(Json(json!({
            "object": "list",
            "data": models.iter().map(openai_entry).collect::<Value>(),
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
        let found = id.ok().and_then(|Path(id)| models.iter().find(|model| model.name == id));
        found.map(|model| Json(openai_entry(model))).ok_or_else(|| {
            ApiError::ModelNotFound(match models.first() {
                Some(Listed { name, .. }) => format!("Unknown model. Use \"{name}\"."),
                None => "Unknown model.".to_owned(),
            })
        })
    });
    Ok(respond(serving.await))
}
