//! What every request shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::watch;
use weirgate_accounts::Accounts;
use weirgate_decide::{Decider, Slots};
use weirgate_limits::Store;
use weirgate_nn::ComputePool;

use crate::catalog::Catalog;
use crate::config::{Config, core_count};
use crate::observe::Metrics;
use crate::pipeline::{BODY_BUDGET_BYTES, Budget, Settler};

/// The memory that large decisions and their replies may take together.
pub(crate) const WORK_BUDGET_BYTES: usize = 640 << 20;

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
    pub(crate) body_budget: Budget,
    pub(crate) work_budget: Budget,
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
            work_budget: Budget::new(WORK_BUDGET_BYTES),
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
