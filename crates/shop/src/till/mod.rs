//! Card payments, through Stripe.

mod charging;
mod checkout;
mod events;
mod refunds;

use std::sync::Arc;
use std::time::Duration;

use weirgate_accounts::Accounts;

pub use self::checkout::Order;
use crate::stripe::{Stripe, Transport};
use crate::{PriceList, ShopError};

pub struct Till {
    accounts: Arc<Accounts>,
    stripe: Stripe,
    webhook_secret: String,
    reconcile_interval: Duration,
}

impl Till {
    pub fn new(
        accounts: Arc<Accounts>,
        transport: impl Transport + 'static,
        webhook_secret: String,
        reconcile_interval: Duration,
    ) -> Self {
        Self { accounts, stripe: Stripe(Box::new(transport)), webhook_secret, reconcile_interval }
    }

    /// One round of the work that nobody asks for. Every node calls it, again and again.
    pub async fn tend(&self, prices: &PriceList) -> Result<(), ShopError> {
        // First, so that a restored store learns of a charge before it would make that again.
        let reconciled = self.reconcile_if_due(prices).await;
        self.accounts.open_due_charges(|plan| prices.of_plan(plan)).await?;
        self.pursue_due_charges().await?;
        reconciled
    }
}
