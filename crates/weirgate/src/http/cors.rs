//! Lets pages of the configured origins call the API. A preflight needs no key and spends nothing.

use std::time::Duration;

use axum::Router;
use axum::http::{HeaderName, Method};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::headers::RESPONSE_HEADERS;
use crate::config::Server;

pub fn allow<State: Clone + Send + Sync + 'static>(
    router: Router<State>,
    settings: &Server,
) -> Router<State> {
    let origins = settings.cors_origins.iter().map(|origin| origin.0.clone());
    let allowed = match origins.len() {
        0 => return router,
        _ if origins.clone().any(|origin| origin == "*") => AllowOrigin::any(),
        _ => AllowOrigin::list(origins),
    };
    let cors = CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request());
    router.layer(
        cors.expose_headers(RESPONSE_HEADERS.map(|(name, _)| HeaderName::from_static(name)))
            .max_age(Duration::from_hours(2)),
    )
}
