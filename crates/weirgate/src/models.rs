//! The cascade of tiers, as the config names them, and the loading of their models.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use weirgate_decide::{Calibration, Cascade, ModelNames, Models, NetworksTier, Slots, Stage};
use weirgate_nn::{ComputePool, LoadError};

use crate::catalog::Catalog;
use crate::config::{Config, core_count};
use crate::deciding_engine::{chat_tier, server_tier};

const RETRY_INTERVAL: Duration = Duration::from_mins(1);

/// `names` is `None` if nothing may be downloaded.
pub fn cascade_without_tiers(
    config: &Config,
    names: Option<&ModelNames>,
    calibration: &Calibration,
) -> std::io::Result<Cascade> {
    let slots = Slots::new(config.slots.count, config.slots.wait, ComputePool::new(core_count())?);
    Ok(Cascade::new(slots, Models::new(names), calibration))
}

pub fn new_cascade(
    config: &Config,
    catalogs: watch::Receiver<Arc<Catalog>>,
) -> std::io::Result<Cascade> {
    let Config { models, decisions, .. } = config;
    let calibration = Calibration::in_use(&models.names, models.profile.as_ref());
    let names = models.builtin.then_some(&models.names);
    let mut cascade = cascade_without_tiers(config, names, &calibration)?;
    let with_networks = |cascade: Cascade| {
        calibration.warn_of_unfitted();
        cascade.then(NetworksTier::default(), 0.0)
    };
    let Some(model) = decisions.engine.clone() else { return Ok(with_networks(cascade)) };
    if decisions.escalate_below.is_some() {
        cascade = with_networks(cascade);
    }
    let asked_below = decisions.escalate_below.unwrap_or_default();
    if !config.decides_by_systemone() {
        return Ok(cascade.then(chat_tier(decisions, model, catalogs), asked_below));
    }
    cascade = cascade.then(server_tier(decisions, model, catalogs), asked_below);
    // The networks take the capabilities that a decision server lacks.
    if decisions.escalate_below.is_none() && models.builtin {
        cascade = with_networks(cascade);
    }
    Ok(cascade)
}

/// Returns whether the stage has any models.
async fn load(cascade: &Cascade, stage: Stage) -> Result<bool, LoadError> {
    let groups = cascade.model_groups(stage);
    for group in &groups {
        cascade.models().load(*group).await?;
    }
    Ok(!groups.is_empty())
}

/// For a command, which ends if a model cannot be loaded.
pub async fn load_for_cases(cascade: &Cascade, reads_documents: bool) -> Result<(), LoadError> {
    load(cascade, Stage::BeforeReady).await?;
    if reads_documents {
        load(cascade, Stage::AfterReady).await?;
    }
    Ok(())
}

/// For a server, which tries until they are loaded.
pub async fn load_for_serving(cascade: Option<&Cascade>) {
    until_loaded(cascade, Stage::BeforeReady).await;
    tracing::info!("ready");
    if until_loaded(cascade, Stage::AfterReady).await {
        tracing::info!("the models for answer, entities, extract and verify are loaded");
    }
}

async fn until_loaded(cascade: Option<&Cascade>, stage: Stage) -> bool {
    let Some(cascade) = cascade else { return false };
    loop {
        match load(cascade, stage).await {
            Ok(has_models) => return has_models,
            Err(error) => {
                tracing::error!("{error}. Calls that need it get 503; trying again in a minute");
            }
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
