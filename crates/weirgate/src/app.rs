//! What every request shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Body;
use weirgate_accounts::Accounts;
use weirgate_decide::{Decider, Slots};
use weirgate_limits::Store;
use weirgate_nn::ComputePool;

use crate::config::{Config, core_count};
use crate::error::ApiError;
use crate::pipeline::{BodyBudget, BudgetShare, Settler, read_body};

/// What a server is built from. Tests pass their own clocks in these.
pub struct Parts {
    pub config: Config,
    pub accounts: Accounts,
    pub limits: Arc<dyn Store>,
    /// An admin token that is not in the store.
    pub admin_token: Option<String>,
}

pub struct App {
    pub config: Arc<Config>,
    pub accounts: Arc<Accounts>,
    pub limits: Arc<dyn Store>,
    /// `None` on a server without built-in models.
    pub decider: Option<Decider>,
    pub(crate) admin_token: Option<String>,
    pub(crate) settler: Settler,
    pub(crate) body_budget: BodyBudget,
    is_draining: AtomicBool,
}

impl App {
    /// The built-in models answer 503 until the decider is given its networks.
    pub fn start(
        Parts { config, accounts, limits, admin_token }: Parts,
    ) -> std::io::Result<Arc<Self>> {
        let accounts = Arc::new(accounts);
        Ok(Arc::new(Self {
            decider: config.models.builtin.then(|| new_decider(&config)).transpose()?,
            settler: Settler::start(Arc::clone(&accounts), Arc::clone(&limits)),
            body_budget: BodyBudget::default(),
            is_draining: AtomicBool::new(false),
            config: Arc::new(config),
            accounts,
            limits,
            admin_token,
        }))
    }

    /// Reads a JSON body's bytes, within the configured bounds.
    pub(crate) async fn read_body(&self, body: Body) -> Result<(Vec<u8>, BudgetShare), ApiError> {
        let (max_bytes, stall) =
            (self.config.limits.body_bytes.get(), self.config.server.client_timeout);
        read_body(body, max_bytes, stall, &self.body_budget).await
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

pub(crate) fn new_decider(config: &Config) -> std::io::Result<Decider> {
    let compute = ComputePool::new(core_count())?;
    Ok(Decider::new(Slots::new(config.slots.count, config.slots.wait, compute)))
}
