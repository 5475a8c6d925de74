//! Health checks, and what the operator can see of an engine.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::Method;
use serde::Serialize;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::client::read_text;
use crate::{Engine, Kind};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// A healthy replica is checked only every so many intervals.
const HEALTHY_CHECK_STRIDE: u32 = 5;
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);
/// A busy engine may be slow to answer once.
const FAILURES_TO_GO_DOWN: u32 = 2;
const MAX_MODEL_LIST_BYTES: usize = 4 << 20;

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct EngineStatus {
    pub model: String,
    pub kind: Kind,
    pub context_tokens: Option<u64>,
    /// `None` until it has reported usage. If it is false, every prompt is charged as uncached.
    pub reports_cached_tokens: Option<bool>,
    pub replicas: Vec<ReplicaStatus>,
}

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ReplicaStatus {
    pub url: String,
    pub healthy: bool,
    pub running_requests: usize,
}

impl Engine {
    pub fn status(&self) -> EngineStatus {
        let replicas = self.replicas.urls.iter().zip(self.replicas.states());
        EngineStatus {
            model: self.settings.model.clone(),
            kind: self.settings.kind,
            context_tokens: self.context_tokens(),
            reports_cached_tokens: *self.reports_cached_tokens.read(),
            replicas: replicas
                .map(|(url, state)| ReplicaStatus {
                    url: url.as_str().to_owned(),
                    healthy: state.is_healthy,
                    running_requests: state.running_calls,
                })
                .collect(),
        }
    }

    /// Checks every replica until it is dropped.
    pub async fn watch_health(self: Arc<Self>) {
        let watchers: JoinSet<()> = (0..self.replicas.urls.len())
            .map(|index| Arc::clone(&self).watch_replica(index))
            .collect();
        watchers.join_all().await;
    }

    async fn watch_replica(self: Arc<Self>, index: usize) {
        let mut failures = 0;
        for tick in (0..HEALTHY_CHECK_STRIDE).cycle() {
            if tick == 0 || failures > 0 || !self.replicas.states()[index].is_healthy {
                let is_up =
                    timeout(CHECK_TIMEOUT, self.check(index)).await.ok().flatten().is_some();
                failures = if is_up { 0 } else { (failures + 1).min(FAILURES_TO_GO_DOWN) };
                if is_up || failures == FAILURES_TO_GO_DOWN {
                    self.replicas.set_health(index, is_up);
                }
            }
            sleep(CHECK_INTERVAL).await;
        }
    }

    /// Every engine lists its models, and most say there how long a context they have. A server
    /// that lacks the list is still up.
    async fn check(&self, index: usize) -> Option<()> {
        let request = self.request(Method::GET, index, "/models").body(Default::default()).ok()?;
        let response = self.client.request(request).await.ok()?;
        if matches!(response.status().as_u16(), 500 | 502..) {
            return None;
        }
        let list = read_text(response.into_body(), MAX_MODEL_LIST_BYTES, CHECK_TIMEOUT)
            .await
            .unwrap_or_default();
        let list: Value = serde_json::from_str(&list).unwrap_or_default();
        let mut models = list["data"].as_array().into_iter().flatten();
        let model = models
            .find(|model| model["id"] == self.settings.upstream_model)
            .unwrap_or(&list["data"][0]);
        if let Some(tokens) = model["max_model_len"].as_u64().or(model["meta"]["n_ctx"].as_u64()) {
            self.reported_context_tokens.store(tokens, Ordering::Relaxed);
        }
        Some(())
    }
}
