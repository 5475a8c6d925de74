//! What all calls of a node share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
    pub(crate) is_closing: AtomicBool,
}

impl Gate {
    pub fn open(GateParts { accounts, limits, rates, offer, observer }: GateParts) -> Arc<Self> {
        let settler =
            Settler::start(Arc::clone(&accounts), Arc::clone(&limits), Arc::clone(&observer));
        Arc::new(Self {
            accounts,
            limits,
            rates,
            settler,
            offer,
            observer,
            is_closing: false.into(),
        })
    }

    /// From now on, a call that is dropped was ended by the server and not by its caller.
    pub fn close(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
    }
}
