//! Which path leads where.

mod account;
mod capabilities;
mod health;
mod models;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::{get, post};
use strum::IntoEnumIterator;

use crate::app::App;
use crate::decisions::{Capability, MODEL};
use crate::error::ApiError;
use crate::pipeline::{self, metered};

pub fn router(app: Arc<App>) -> Router {
    let capability_paths = Capability::iter().map(|capability| format!("/v1/{MODEL}/{capability}"));
    capability_paths
        .fold(Router::new(), |router, path| {
            router.route(&path, post(metered::<capabilities::Call>))
        })
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::one))
        .route("/v1/account", get(account::show))
        .route("/healthz", get(health::live))
        .route("/readyz", get(health::ready))
        .method_not_allowed_fallback(unknown_route)
        .fallback(unknown_route)
        .nest_service(crate::admin::PREFIX, crate::admin::guarded_router(&app))
        .with_state(app)
}

async fn unknown_route(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let caller = pipeline::authenticate(&app, &headers).await?;
    let capabilities: Vec<String> =
        Capability::iter().map(|capability| capability.to_string()).collect();
    let paths = format!("Use POST /v1/{MODEL}/{{{}}}, or GET /v1/models.", capabilities.join("|"));
    Ok(pipeline::refuse(&app, &caller, ApiError::UnknownRoute(paths)).await)
}
