use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};
use weirgate_decide::Decider;
use weirgate_limits::Scope;

use crate::app::App;

pub async fn live() -> Json<Value> {
    Json(json!({ "status": "ok" }))
}

pub async fn ready(State(app): State<Arc<App>>) -> (StatusCode, Json<Value>) {
    let (books, limits) =
        tokio::join!(app.accounts.follow_changes(), app.limits.read_plan(Scope(0)));
    let (store, limits) = (books.is_ok() && app.settler.is_writable(), limits.is_ok());
    let models = app.decider.as_ref().is_none_or(Decider::is_ready);
    let draining = app.is_draining();
    let (code, status) = match store && limits && models && !draining {
        true => (StatusCode::OK, "ok"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
    };
    (
        code,
        Json(
            json!({ "status": status, "store": store, "limits": limits, "models": models, "draining": draining }),
        ),
    )
}
