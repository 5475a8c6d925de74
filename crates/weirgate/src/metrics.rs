//! What is counted. Every label comes from the code or the config file, so none grows with traffic.

use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry, TextEncoder};
use weirgate_accounts::Usage;
use weirgate_meter::Observer;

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

pub fn registered<Metric: Collector + Clone + 'static>(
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
    pub fn count_response(&self, route: &str, status: &str, elapsed: Duration) {
        self.responses.with_label_values(&[route, status]).inc();
        self.response_seconds.with_label_values(&[route]).observe(elapsed.as_secs_f64());
    }

    /// In Prometheus's format, after `gauges`.
    pub fn as_text(&self, gauges: &Registry) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&[gauges.gather(), self.registry.gather()].concat())
    }

    pub fn count_refusal(&self, cause: &'static str) {
        self.refusals.with_label_values(&[cause]).inc();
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

impl Observer for Metrics {
    fn count_wait(&self, queue: &'static str, wait: Duration) {
        self.queue_seconds.with_label_values(&[queue]).observe(wait.as_secs_f64());
    }

    fn count_usage(&self, model: &str, usage: &Usage) {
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
}
