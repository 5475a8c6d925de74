//! What the operator sees of requests: an id on each, a log line, and metrics.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use tokio::time::Instant;
use tracing::Instrument;
use weirgate_accounts::new_request_id;
use weirgate_api::ApiError;
use weirgate_meter::{Arrival, Fault};

use super::failure::Cause;
use crate::app::App;

/// A request's id is always the server's own, so that no caller's text reaches a log.
pub async fn observe(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let id = new_request_id(app.accounts.now());
    let started = Instant::now();
    let arrival = Arrival { request_id: id.as_str().into(), at: started };
    let span = tracing::error_span!("request", id);
    let id = HeaderValue::try_from(id).unwrap_or(HeaderValue::from_static("req_0"));
    // The route's pattern, since a path may hold anything.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);

    let mut response = arrival.around(next.run(request)).instrument(span.clone()).await;
    response.headers_mut().insert("x-request-id", id);
    // A balancer must not keep a connection that will be closed under its next request.
    if app.is_draining() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    let status = response.status();
    let elapsed = started.elapsed();
    app.metrics.count_response(route, status.as_str(), elapsed);
    let cause = response.extensions().get().map(|Cause(cause)| *cause);
    cause.inspect(|cause| app.metrics.count_refusal(cause));
    let ms = elapsed.as_millis() as u64;
    if status.is_server_error() && cause.is_some() {
        tracing::warn!(parent: &span, route, status = status.as_u16(), cause, ms, "failed");
    } else {
        tracing::debug!(parent: &span, route, status = status.as_u16(), cause, ms, "answered");
    }
    response
}

/// For a failure that comes after its response has said 200.
pub fn stream_failed(app: &App, error: &ApiError) {
    app.metrics.count_refusal(error.cause());
    tracing::warn!(cause = error.cause(), "a stream failed");
}
