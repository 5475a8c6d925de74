//! What all calls of a node share.

use std::sync::Arc;

use weirgate_accounts::Accounts;
use weirgate_limits::Store;

use crate::{Observer, Offer, RateLimits, Settler};

pub struct GateParts {
    pub accounts: Arc<Accounts>,
    pub limits: Arc<dyn Store>,
    pub rates: RateLimits,
    /// Gives the offer in force.
    pub offer: Box<dyn Fn() -> Arc<Offer> + Send + Sync>,
    pub observer: Arc<dyn Observer>,
}

pub struct Gate {
    pub accounts: Arc<Accounts>,
    pub limits: Arc<dyn Store>,
    pub rates: RateLimits,
    pub settler: Settler,
    pub(crate) offer: Box<dyn Fn() -> Arc<Offer> + Send + Sync>,
    pub(crate) observer: Arc<dyn Observer>,
}

impl Gate {
    pub fn open(GateParts { accounts, limits, rates, offer, observer }: GateParts) -> Arc<Self> {
        let settler =
            Settler::start(Arc::clone(&accounts), Arc::clone(&limits), Arc::clone(&observer));
        Arc::new(Self { accounts, limits, rates, settler, offer, observer })
    }
}
