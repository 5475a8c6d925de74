//! One served model: its settings, its replicas, and what it is known to report.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hyper::Method;
use hyper::header::AUTHORIZATION;
use parking_lot::RwLock;
use serde_json::json;

use crate::client::{self, Client};
use crate::replicas::Replicas;
use crate::tally::Tally;
use crate::{BaseUrl, Kind, MediaPrefix};

#[derive(Clone, PartialEq)]
pub struct EngineSettings {
    /// The name that callers use.
    pub model: String,
    pub upstream_model: String,
    pub kind: Kind,
    pub urls: Vec<BaseUrl>,
    pub api_key: Option<String>,
    /// What it may fetch. Any other file must come inline.
    pub media_urls: Vec<MediaPrefix>,
    pub max_completion_tokens: u64,
    /// Asked of the engine, unless given.
    pub context_tokens: Option<u64>,
    /// At once, on each replica.
    pub max_requests: usize,
    /// How long a call may wait for a replica that has room.
    pub wait: Duration,
    /// How long the engine may be silent.
    pub timeout: Duration,
    /// It is a decision server.
    pub systemone: bool,
    /// What it then takes: the options of a choice, and the questions of a call.
    pub max_options: usize,
    pub max_questions: usize,
}

pub struct Engine {
    pub(crate) settings: EngineSettings,
    /// The served name, as a JSON string.
    pub(crate) quoted_model: String,
    pub(crate) client: Client,
    pub(crate) replicas: Arc<Replicas>,
    pub(crate) reported_context_tokens: AtomicU64,
    pub(crate) reports_cached_tokens: RwLock<Option<bool>>,
}

impl Engine {
    /// Fails if there is an HTTPS replica and the system has no root certificates.
    pub fn new(settings: EngineSettings) -> std::io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            quoted_model: json!(settings.model).to_string(),
            client: client::build(&settings.urls).map_err(std::io::Error::other)?,
            replicas: Replicas::new(settings.urls.clone(), settings.max_requests),
            reported_context_tokens: AtomicU64::new(0),
            reports_cached_tokens: RwLock::new(None),
            settings,
        }))
    }

    pub fn settings(&self) -> &EngineSettings {
        &self.settings
    }

    pub(crate) fn context_tokens(&self) -> Option<u64> {
        self.settings
            .context_tokens
            .or(Some(self.reported_context_tokens.load(Ordering::Relaxed))
                .filter(|tokens| *tokens > 0))
    }

    pub(crate) fn request(
        &self,
        method: Method,
        replica: usize,
        path: &str,
    ) -> hyper::http::request::Builder {
        let builder = hyper::Request::builder()
            .method(method)
            .uri([self.replicas.urls[replica].as_str(), path].concat());
        match &self.settings.api_key {
            Some(key) => builder.header(AUTHORIZATION, format!("Bearer {key}")),
            None => builder,
        }
    }

    pub(crate) fn note_cached_counts(&self, tally: &Tally) {
        let seen = tally.has_cached_count().filter(|_| tally.cap > 0);
        if seen > *self.reports_cached_tokens.read() {
            *self.reports_cached_tokens.write() = seen;
            if seen == Some(false) {
                let model = &self.settings.model;
                tracing::warn!(
                    "{model} reported no cached tokens; until it does, whole prompts are charged \
                     as uncached"
                );
            }
        }
    }
}
