//! What is on sale: engine models, prices and plans. It can be replaced while calls run.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::OnceCell;
use weirgate_engines::{Engine, EngineStatus};
use weirgate_meter::{Offer, Tariff};
use weirgate_shop::PriceList;

use crate::config::{Config, Secrets};

pub struct Catalog {
    pub engines: BTreeMap<Arc<str>, EngineModel>,
    /// Each with its engine's model.
    pub aliases: BTreeMap<String, Arc<str>>,
    pub offer: Arc<Offer>,
    pub prices: PriceList,
    pub contact: Option<String>,
    /// Read from the store when an engine first needs it.
    pub(crate) prompt_hash_key: OnceCell<[u8; 32]>,
}

pub struct EngineModel {
    pub engine: Arc<Engine>,
    pub(crate) tariff: Tariff,
    pub(crate) fallbacks: Arc<[String]>,
}

/// A model as the price list shows it.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub name: &'a str,
    pub description: &'static str,
    pub tariff: Tariff,
}

impl Catalog {
    /// By its model or an alias, with the model's own name.
    pub fn engine(&self, name: &str) -> Option<(&Arc<str>, &EngineModel)> {
        self.engines.get_key_value(self.aliases.get(name).map_or(name, |model| model))
    }

    pub fn engine_statuses(&self) -> Vec<EngineStatus> {
        self.engines.values().map(|served| served.engine.status()).collect()
    }

    /// An engine whose settings are as in `current` is kept, with its health and its running calls.
    pub fn new(
        config: &Config,
        secrets: Secrets,
        current: Option<&Self>,
    ) -> std::io::Result<Arc<Self>> {
        let (mut engines, mut aliases) = (BTreeMap::new(), BTreeMap::new());
        for configured in &config.engines {
            let settings = configured.settings(secrets, config.slots.wait)?;
            let running =
                current.and_then(|current| current.engines.get(configured.model.as_str()));
            let engine = match running.filter(|running| *running.engine.settings() == settings) {
                Some(running) => Arc::clone(&running.engine),
                None => Engine::new(settings)?,
            };
            let model: Arc<str> = configured.model.as_str().into();
            aliases.extend(configured.aliases.iter().map(|it| (it.clone(), Arc::clone(&model))));
            let fallbacks = configured.fallbacks.as_slice().into();
            engines.insert(model, EngineModel { engine, tariff: configured.tariff(), fallbacks });
        }
        Ok(Arc::new(Self {
            engines,
            aliases,
            offer: Arc::new(Offer {
                plans: config.plans.paces.clone(),
                builtin_price: config.billing.price,
            }),
            prices: config.price_list(),
            contact: config.billing.contact.clone(),
            prompt_hash_key: OnceCell::new(),
        }))
    }
}
