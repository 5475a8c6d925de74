//! What every request shares.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Body;
use axum::http::{HeaderMap, header};
use parking_lot::Mutex;
use tokio::sync::watch;
use weirgate_accounts::Accounts;
use weirgate_decide::{Decider, Slots};
use weirgate_limits::Store;
use weirgate_nn::ComputePool;

use crate::catalog::Catalog;
use crate::config::{Config, core_count};
use crate::error::ApiError;
use crate::observe::Metrics;
use crate::pipeline::{
    BODY_BUDGET_BYTES, Budget, BudgetShare, Settler, decompress, form_fields, read_body,
};

/// What a server is built from. Tests pass their own clocks in these.
pub struct Parts {
    pub config: Config,
    pub accounts: Arc<Accounts>,
    pub limits: Arc<dyn Store>,
    /// Reads an environment variable: the admin token, or an engine's key.
    pub secrets: fn(&str) -> Option<String>,
}

pub struct App {
    /// As at the start. What can be reloaded is in the catalog.
    pub config: Arc<Config>,
    pub accounts: Arc<Accounts>,
    pub limits: Arc<dyn Store>,
    /// `None` on a server with neither built-in models nor an engine that decides.
    pub decider: Option<Decider>,
    pub(crate) catalogs: watch::Sender<Arc<Catalog>>,
    pub(crate) metrics: Metrics,
    /// The hash of the token that last read the metrics.
    pub(crate) last_scraper: Mutex<Option<[u8; 32]>>,
    /// An admin token that is not in the store.
    pub(crate) admin_token: Option<String>,
    pub(crate) settler: Settler,
    body_budget: Budget,
    pub(crate) read_ahead_budget: Budget,
    is_draining: AtomicBool,
}

impl App {
    /// The built-in models answer 503 until the decider is given its networks.
    pub fn start(Parts { config, accounts, limits, secrets }: Parts) -> std::io::Result<Arc<Self>> {
        let catalogs = watch::Sender::new(Catalog::new(&config, secrets, None)?);
        let decides = config.models.builtin || config.decisions.engine.is_some();
        Ok(Arc::new(Self {
            decider: decides.then(|| new_decider(&config, catalogs.subscribe())).transpose()?,
            settler: Settler::start(Arc::clone(&accounts), Arc::clone(&limits)),
            catalogs,
            metrics: Metrics::default(),
            last_scraper: Mutex::default(),
            body_budget: Budget::new(BODY_BUDGET_BYTES),
            read_ahead_budget: Budget::new(config.server.read_ahead_bytes),
            is_draining: AtomicBool::new(false),
            config: Arc::new(config),
            accounts,
            limits,
            admin_token: secrets("WEIRGATE_ADMIN_TOKEN"),
        }))
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.catalogs.borrow())
    }

    /// Reads a JSON body's bytes, decompressed, within the configured bounds.
    pub(crate) async fn read_body(
        &self,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<(Vec<u8>, BudgetShare), ApiError> {
        self.read_body_within(self.config.limits.body_bytes.get(), headers, body).await
    }

    pub(crate) async fn read_body_within(
        &self,
        max_bytes: usize,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<(Vec<u8>, BudgetShare), ApiError> {
        let stall = self.config.server.client_timeout;
        let (bytes, mut share) = read_body(body, max_bytes, stall, &self.body_budget).await?;
        let Some(encoding) = headers.get(header::CONTENT_ENCODING) else {
            return Ok((bytes, share));
        };
        let bytes = decompress(encoding.as_bytes(), bytes, max_bytes)?;
        if !share.resize(&self.body_budget, bytes.len()) {
            return Err(ApiError::Overloaded);
        }
        Ok((bytes, share))
    }

    /// Reads a multipart form, which may hold a recording.
    pub(crate) async fn read_form(
        &self,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<(HashMap<String, Vec<u8>>, BudgetShare), ApiError> {
        let boundary = headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| multer::parse_boundary(value.to_str().ok()?).ok());
        let boundary = boundary.ok_or(ApiError::UnsupportedMediaType(
            "Send multipart/form-data with the audio as the field named file.",
        ))?;
        let (form, memory) =
            self.read_body_within(self.config.limits.audio_bytes.get(), headers, body).await?;
        let fields = form_fields(form.into(), boundary)
            .await
            .map_err(|_| ApiError::InvalidRequest("body: Invalid multipart form".to_owned()))?;
        Ok((fields, memory))
    }

    pub(crate) fn begin_draining(&self) {
        self.is_draining.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::Relaxed)
    }

    /// Waits until every admitted call has ended and is in the ledger.
    pub async fn settled(&self) {
        self.settler.idle().await;
    }
}

pub(crate) fn new_decider(
    config: &Config,
    catalogs: watch::Receiver<Arc<Catalog>>,
) -> std::io::Result<Decider> {
    let compute = ComputePool::new(core_count())?;
    let decider = Decider::new(Slots::new(config.slots.count, config.slots.wait, compute))
        .with_advisor(crate::advisor::of(&config.decisions, catalogs));
    Ok(if config.models.builtin {
        decider.with_media_models(&config.models.names())
    } else {
        decider
    })
}
