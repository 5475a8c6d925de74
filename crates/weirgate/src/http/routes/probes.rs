//! What a balancer and a scraper ask.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use prometheus::{IntGaugeVec, Opts, Registry};
use serde_json::{Value, json};
use weirgate_api::ApiError;
use weirgate_api::schemas::{object, of_type, written};

use super::Route;
use crate::app::App;
use crate::health::Health;
use crate::http::admin::check_scraper;
use crate::http::failure::HttpError;
use crate::http::openapi::{Group, Operation};
use crate::metrics::registered;

pub fn routes() -> Vec<Route> {
    let status = object([("status", of_type("string"), "")]);
    let probe = |line, summary, reply| Operation::new(Group::Operations, line, summary, reply);
    vec![
        probe("GET /healthz", "Whether the process lives", status)
            .served_by(async || Json(json!({ "status": "ok" }))),
        probe("GET /readyz", "Whether this node can serve", written::<Health>())
            .or_status("503", "It cannot.", written::<Health>())
            .served_by(ready),
        Operation::new(Group::Admin, "GET /metrics", "Prometheus metrics", Value::Null)
            .listed_under(Group::Operations)
            .only_reply_as("text/plain")
            .served_by(scrape),
    ]
}

async fn ready(State(app): State<Arc<App>>) -> (StatusCode, Json<Health>) {
    let health = Health::of(&app).await;
    (if health.is_ok() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(health))
}

async fn scrape(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, HttpError> {
    check_scraper(&app, &headers).await?;
    let text = app.metrics.as_text(&gauges(&app).await).map_err(|_| ApiError::Internal)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

/// What is read at the moment of the scrape.
async fn gauges(app: &App) -> Registry {
    let health = Health::of(app).await;
    let registry = Registry::new();
    let gauge = |name, help, labels: &[&str]| {
        registered(&registry, IntGaugeVec::new(Opts::new(name, help), labels))
    };
    let up = gauge("weirgate_up", "Whether a part of the server works.", &["part"]);
    for (part, is_up) in
        [("store", health.store), ("limits", health.limits), ("models", health.models)]
    {
        up.with_label_values(&[part]).set(is_up.into());
    }
    let unsettled = gauge(
        "weirgate_unsettled_calls",
        "Calls that are running, or waiting for the ledger.",
        &[],
    );
    unsettled.with_label_values::<&str>(&[]).set(app.gate.settler.unsettled_calls() as i64);
    let slots = gauge("weirgate_slots", "Slots of the built-in models.", &["state"]);
    if let Some(cascade) = app.cascade() {
        slots.with_label_values(&["all"]).set(app.config.slots.count.get() as i64);
        slots.with_label_values(&["busy"]).set(cascade.busy_slots() as i64);
    }
    let healthy =
        gauge("weirgate_replica_up", "Whether an engine's replica is healthy.", &["model", "url"]);
    let running = gauge(
        "weirgate_replica_requests",
        "Requests that a replica is running.",
        &["model", "url"],
    );
    let caching = gauge(
        "weirgate_engine_reports_cached_tokens",
        "0 if every prompt is charged as uncached.",
        &["model"],
    );
    for status in app.catalog().engine_statuses() {
        status
            .reports_cached_tokens
            .inspect(|reports| caching.with_label_values(&[&status.model]).set((*reports).into()));
        for replica in &status.replicas {
            healthy.with_label_values(&[&status.model, &replica.url]).set(replica.healthy.into());
            running
                .with_label_values(&[&status.model, &replica.url])
                .set(replica.running_requests as i64);
        }
    }
    registry
}
