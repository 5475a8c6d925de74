//! What is on sale: engine models, prices and plans. It can be replaced while calls run.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::OnceCell;
use weirgate_accounts::Usd;
use weirgate_engines::Engine;

use crate::config::{Config, Plans};
use crate::pipeline::Tariff;

pub struct Catalog {
    pub engines: BTreeMap<Arc<str>, EngineModel>,
    pub plans: Plans,
    /// Of a million tokens of the built-in models.
    pub builtin_price: Usd,
    /// Read from the store when an engine first needs it.
    pub(crate) prompt_hash_key: OnceCell<[u8; 32]>,
}

pub struct EngineModel {
    pub engine: Arc<Engine>,
    pub(crate) tariff: Tariff,
}

impl Catalog {
    /// An engine whose settings are as in `current` is kept, with its health and its running calls.
    pub fn new(
        config: &Config,
        secrets: fn(&str) -> Option<String>,
        current: Option<&Self>,
    ) -> std::io::Result<Arc<Self>> {
        let mut engines = BTreeMap::new();
        for configured in &config.engines {
            let settings = configured.settings(secrets, config.slots.wait)?;
            let running =
                current.and_then(|current| current.engines.get(configured.model.as_str()));
            let engine = match running.filter(|running| *running.engine.settings() == settings) {
                Some(running) => Arc::clone(&running.engine),
                None => Engine::new(settings)?,
            };
            engines.insert(
                configured.model.as_str().into(),
                EngineModel { engine, tariff: configured.tariff() },
            );
        }
        Ok(Arc::new(Self {
            engines,
            plans: config.plans.clone(),
            builtin_price: config.billing.price,
            prompt_hash_key: OnceCell::new(),
        }))
    }
}
