use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use weirgate_decide::Decider;
use weirgate_limits::Scope;

use crate::app::App;

#[derive(Serialize, JsonSchema)]
pub struct Health {
    /// `ok` or `unavailable`.
    status: &'static str,
    pub store: bool,
    pub limits: bool,
    pub models: bool,
    draining: bool,
}

impl Health {
    pub async fn of(app: &App) -> Self {
        let books = async {
            let accounts = &app.accounts;
            tokio::try_join!(accounts.check_writable(), accounts.follow_changes())
        };
        let (books, limits) = tokio::join!(books, app.limits.read_plan(Scope(0)));
        let (store, limits) = (books.is_ok() && app.settler.is_writable(), limits.is_ok());
        let (models, draining) =
            (app.decider.as_ref().is_none_or(Decider::is_ready), app.is_draining());
        let status = if store && limits && models && !draining { "ok" } else { "unavailable" };
        Self { status, store, limits, models, draining }
    }
}

pub async fn live() -> Json<Value> {
    Json(json!({ "status": "ok" }))
}

pub async fn ready(State(app): State<Arc<App>>) -> (StatusCode, Json<Health>) {
    let health = Health::of(&app).await;
    (
        if health.status == "ok" { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE },
        Json(health),
    )
}
