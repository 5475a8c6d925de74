use axum::Json;
use axum::extract::State;
use weirgate_engines::EngineStatus;

use super::{Admin, List, unpaged};

pub async fn list(State(admin): State<Admin>) -> Json<List<EngineStatus>> {
    unpaged((admin.engine_statuses)())
}
