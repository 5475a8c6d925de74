//! What every request shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::watch;
use weirgate_accounts::Accounts;
use weirgate_api::classifiers::Classifiers;
use weirgate_api::{AUDIO_MODEL, ApiError, MODEL, Service};
use weirgate_decide::{Cascade, PdfReader};
use weirgate_limits::Store;
use weirgate_meter::{Gate, GateParts, MemoryBudget, Tariff};
use weirgate_shop::{Post, Till};

use crate::catalog::{Catalog, Listed};
use crate::config::{Config, Secrets};
use crate::metrics::Metrics;
use crate::models::new_cascade;

/// The memory that large bodies may take together.
const BODY_BUDGET_BYTES: usize = 1 << 30;

/// What a server is built from. Tests pass their own clocks in these.
pub struct Parts {
    pub config: Config,
    pub accounts: Arc<Accounts>,
    pub limits: Arc<dyn Store>,
    pub secrets: Secrets,
    pub pdf_reader: PdfReader,
}

pub struct App {
    /// As at the start. What can be reloaded is in the catalog.
    pub config: Arc<Config>,
    pub accounts: Arc<Accounts>,
    pub gate: Arc<Gate>,
    /// `None` without a card processor.
    pub till: Option<Arc<Till>>,
    /// `None` with neither mail nor a webhook for notices.
    pub post: Option<Post>,
    /// `None` on a server with neither built-in models nor an engine that decides.
    pub(crate) service: Option<Arc<Service>>,
    pub(crate) catalogs: watch::Sender<Arc<Catalog>>,
    pub(crate) metrics: Arc<Metrics>,
    /// The hash of the token that last read the metrics.
    pub(crate) last_scraper: Mutex<Option<[u8; 32]>>,
    /// An admin token that is not in the store.
    pub(crate) admin_token: Option<String>,
    pub(crate) body_budget: MemoryBudget,
    pub(crate) read_ahead_budget: MemoryBudget,
    is_draining: AtomicBool,
}

fn open_post(
    config: &Config,
    accounts: &Arc<Accounts>,
    secrets: Secrets,
) -> std::io::Result<Option<Post>> {
    let mail = config.mail.as_ref().map(|it| it.settings(secrets)).transpose()?;
    let webhook = config.notices.as_ref().map(|it| it.settings(secrets)).transpose()?;
    let is_needed = mail.is_some() || webhook.is_some();
    let open = || Post::new(Arc::clone(accounts), mail, webhook, config.signup.open);
    is_needed.then(open).transpose().map_err(std::io::Error::other)
}

impl App {
    /// The built-in models answer 503 until they are loaded.
    pub fn start(parts: Parts) -> std::io::Result<Arc<Self>> {
        let Parts { config, accounts, limits, secrets, pdf_reader } = parts;
        let catalogs = watch::Sender::new(Catalog::new(&config, secrets, None)?);
        let decides = config.models.builtin || config.decisions.engine.is_some();
        let cascade = decides.then(|| new_cascade(&config, catalogs.subscribe())).transpose()?;
        let cascade = cascade.map(|cascade| cascade.reading_pdfs_with(pdf_reader));
        let (request_limits, quota) = (config.limits.of_requests(), config.limits.of_classifiers());
        let service = cascade.map(|cascade| {
            Service::new(cascade, Arc::clone(&accounts), request_limits, quota, config.slots.wait)
        });
        let metrics = Arc::new(Metrics::default());
        let in_force = catalogs.subscribe();
        let gate = Gate::open(GateParts {
            accounts: Arc::clone(&accounts),
            limits,
            rates: config.limits.rates(),
            offer: Box::new(move || Arc::clone(&in_force.borrow().offer)),
            observer: metrics.clone(),
        });
        let till = config.payments.stripe.as_ref().map(|it| it.till(&accounts, secrets));
        Ok(Arc::new(Self {
            till: till.transpose()?,
            post: open_post(&config, &accounts, secrets)?,
            service,
            catalogs,
            metrics,
            last_scraper: Mutex::default(),
            body_budget: MemoryBudget::new(BODY_BUDGET_BYTES),
            read_ahead_budget: MemoryBudget::new(config.server.read_ahead_bytes),
            is_draining: AtomicBool::new(false),
            config: Arc::new(config),
            accounts,
            gate,
            admin_token: secrets("WEIRGATE_ADMIN_TOKEN"),
        }))
    }

    pub fn cascade(&self) -> Option<&Cascade> {
        self.service.as_ref().map(|service| &*service.cascade)
    }

    /// `model` is one of the built-in ones.
    pub(crate) fn service_for(&self, model: &str) -> Result<&Arc<Service>, ApiError> {
        let is_served = model != AUDIO_MODEL || self.config.models.builtin;
        self.service.as_ref().filter(|_| is_served).ok_or_else(|| self.unknown_model(model))
    }

    /// They are learnt on the built-in models.
    pub fn classifiers(&self) -> Result<&Arc<Classifiers>, ApiError> {
        let service = self.service.as_ref().filter(|_| self.config.models.builtin);
        service.map(|service| &service.classifiers).ok_or(ApiError::UnsupportedRequest(
            "Classifiers need the built-in models, which this server does not load.",
        ))
    }

    /// The error for a body that names a model which is not served. It never repeats a pasted key.
    pub(crate) fn unknown_model(&self, model: &str) -> ApiError {
        let model = if model.contains("_sk-") { "…" } else { model };
        let advice = match self.cascade().is_some()
            && self.catalog().engines.is_empty()
            && ![MODEL, AUDIO_MODEL].contains(&model)
        {
            true => format!("Use \"{MODEL}\"."),
            false => "GET /v1/models lists the models.".to_owned(),
        };
        ApiError::ModelNotFound(format!("Unknown model \"{model:.200}\". {advice}"))
    }

    /// The built-in ones first.
    pub(crate) fn models<'a>(
        &self,
        catalog: &'a Catalog,
    ) -> impl Iterator<Item = Listed<'a>> + use<'a> {
        let tariff = Tariff::input_only(catalog.offer.builtin_price);
        let builtin = [
            (self.service.is_some(), MODEL, "Decides about text and images with open models."),
            (self.config.models.builtin, AUDIO_MODEL, "Transcribes speech."),
        ];
        let builtin = builtin.into_iter().filter(|(is_served, ..)| *is_served);
        let engines = catalog.engines.iter().map(|(name, served)| {
            let decides = served.engine.settings().systemone;
            let description = if decides { "A decision model." } else { "A generative model." };
            Listed { name, description, tariff: served.tariff }
        });
        builtin
            .map(move |(_, name, description)| Listed { name, description, tariff })
            .chain(engines)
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
        self.gate.settler.idle().await;
    }
}
