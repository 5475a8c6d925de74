use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use crate::app::App;

pub async fn list(State(app): State<Arc<App>>) -> Json<Value> {
    let engines: Vec<_> = app.engines.values().map(|served| served.engine.status()).collect();
    Json(json!({ "data": engines, "has_more": false, "next": null }))
}
