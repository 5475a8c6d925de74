//! Everything that speaks HTTP to a caller, and the site that it makes up.

pub(crate) mod admin;
mod auth;
mod body;
mod buffer;
pub(crate) mod client;
mod console;
mod cors;
mod failure;
mod form;
mod headers;
mod observe;
mod openapi;
mod query;
mod routes;
mod sheet;

use std::sync::Arc;

use axum::http::header;
use axum::middleware::from_fn_with_state;
use axum::response::Redirect;
use axum::routing::get;
use axum::{Json, Router};
use weirgate_api::ApiError;

use self::failure::HttpError;
use crate::app::App;

pub fn router(app: Arc<App>) -> Router {
    let (api, operations) = openapi::split(routes::all(&app.config.limits.of_requests()));
    let description = Arc::new(openapi::describe(operations.iter().chain(admin::operations())));
    let shown = Arc::clone(&description);
    let api = api
        .route("/openapi.json", get(async move || Json(shown)))
        .method_not_allowed_fallback(routes::unknown)
        .fallback(routes::unknown);
    cors::allow(api, &app.config.server)
        .merge(console::router(&app, description))
        .route("/", get(async || Redirect::to("/console")))
        .nest_service(admin::PREFIX, admin::guarded_router(&app))
        .layer(from_fn_with_state(Arc::clone(&app), observe::observe))
        .with_state(app)
}

/// For connections that come after SIGTERM.
pub fn draining_router(app: Arc<App>) -> Router {
    let headers = [(header::RETRY_AFTER, "1"), (header::CONNECTION, "close")];
    let (probes, _) = openapi::split(routes::probes());
    probes.fallback(async || (headers, HttpError(ApiError::ModelUnavailable))).with_state(app)
}
