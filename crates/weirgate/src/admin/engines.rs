use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use weirgate_accounts::Page;
use weirgate_engines::EngineStatus;

use super::{List, paged};
use crate::app::App;

pub async fn list(State(app): State<Arc<App>>) -> Json<List<EngineStatus>> {
    let engines: Vec<_> =
        app.catalog().engines.values().map(|served| served.engine.status()).collect();
    paged(Page { items: engines, next: None })
}
