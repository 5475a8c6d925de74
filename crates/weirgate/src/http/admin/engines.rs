use axum::Json;
use axum::extract::State;
use weirgate_accounts::Page;
use weirgate_engines::EngineStatus;

use super::{Admin, List, paged};

pub async fn list(State(admin): State<Admin>) -> Json<List<EngineStatus>> {
    paged(Page { items: (admin.engine_statuses)(), next: None })
}
