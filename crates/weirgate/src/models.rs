//! The built-in models and the deciding engine, as the config names them.

use std::sync::Arc;

use tokio::sync::watch;
use weirgate_decide::{Decider, Slots};
use weirgate_nn::ComputePool;

use crate::catalog::Catalog;
use crate::config::{Config, core_count};

pub fn new_decider(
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
