//! `GET /metrics`. Every label comes from the code or the config file, so none grows with traffic.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder,
};
use weirgate_accounts::Usage;

use super::{Cause, SlotWait};
use crate::app::App;
use crate::error::ApiError;
use crate::routes::Health;

const BUCKET_SECONDS: [f64; 14] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0];

pub struct Metrics {
    registry: Registry,
    responses: IntCounterVec,
    response_seconds: HistogramVec,
    refusals: IntCounterVec,
    queue_seconds: HistogramVec,
    tokens: IntCounterVec,
}

fn registered<Metric: Collector + Clone + 'static>(
    registry: &Registry,
    metric: prometheus::Result<Metric>,
) -> Metric {
    let metric = metric.expect("the names are valid");
    registry.register(Box::new(metric.clone())).expect("the names are distinct");
    metric
}

impl Default for Metrics {
    fn default() -> Self {
        let registry = Registry::new();
        let counter = |name, help, labels| {
            registered(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let histogram = |name, help, labels| {
            registered(
                &registry,
                HistogramVec::new(
                    HistogramOpts::new(name, help).buckets(BUCKET_SECONDS.into()),
                    labels,
                ),
            )
        };
        Self {
            responses: counter("weirgate_responses_total", "Responses.", &["route", "status"]),
            response_seconds: histogram(
                "weirgate_response_seconds",
                "Time to a response, or to a stream's first event.",
                &["route"],
            ),
            refusals: counter("weirgate_refusals_total", "Error responses.", &["cause"]),
            queue_seconds: histogram(
                "weirgate_queue_seconds",
                "A call's wait for slots, or for its plan's place.",
                &["queue"],
            ),
            tokens: counter(
                "weirgate_tokens_total",
                "Tokens of ended calls. Input includes cached.",
                &["model", "kind"],
            ),
            registry,
        }
    }
}

impl Metrics {
    pub(super) fn count_response(&self, route: &str, response: &Response, elapsed: Duration) {
        self.responses.with_label_values(&[route, response.status().as_str()]).inc();
        self.response_seconds.with_label_values(&[route]).observe(elapsed.as_secs_f64());
        if let Some(Cause(cause)) = response.extensions().get() {
            self.count_refusal(cause);
        }
        if let Some(SlotWait(wait)) = response.extensions().get() {
            self.count_wait("slot", *wait);
        }
    }

    pub(super) fn count_refusal(&self, cause: &'static str) {
        self.refusals.with_label_values(&[cause]).inc();
    }

    pub fn count_wait(&self, queue: &'static str, wait: Duration) {
        self.queue_seconds.with_label_values(&[queue]).observe(wait.as_secs_f64());
    }

    pub fn count_usage(&self, model: &str, usage: &Usage) {
        for (kind, count) in [
            ("input", usage.input_tokens),
            ("cached", usage.cached_tokens),
            ("output", usage.output_tokens),
        ] {
            if count > 0 {
                self.tokens.with_label_values(&[model, kind]).inc_by(count);
            }
        }
    }

    /// Since the start, the commonest first.
    pub fn refusals(&self) -> Vec<(String, u64)> {
        let families = self.refusals.collect();
        let series = families.iter().flat_map(|family| family.get_metric());
        let mut counts: Vec<_> = series
            .map(|one| {
                (one.get_label()[0].value().to_owned(), one.get_counter().get_value() as u64)
            })
            .collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        counts
    }
}

/// What is read at the moment of the scrape.
async fn gauges(app: &App) -> Registry {
    let (health, registry) = (Health::of(app).await, Registry::new());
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
    unsettled.with_label_values::<&str>(&[]).set(app.settler.unsettled_calls() as i64);
    let slots = gauge("weirgate_slots", "Slots of the built-in models.", &["state"]);
    if let Some(decider) = &app.decider {
        slots.with_label_values(&["all"]).set(app.config.slots.count.get() as i64);
        slots.with_label_values(&["busy"]).set(decider.busy_slots() as i64);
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
    for status in app.catalog().engines.values().map(|served| served.engine.status()) {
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

/// A token of either scope may read them.
pub async fn scrape(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, ApiError> {
    crate::admin::check_scraper(&app, &headers).await?;
    let families = [gauges(&app).await.gather(), app.metrics.registry.gather()].concat();
    let text = TextEncoder::new().encode_to_string(&families).map_err(|_| ApiError::Internal)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}
