//! Stripe's events, as webhooks bring them and as the reconciliation fetches them.

use jiff::SignedDuration;

use super::Till;
use crate::signature::is_signed;
use crate::stripe::objects::{Event, List};
use crate::stripe::read;
use crate::{PriceList, ShopError};

const CHORE: &str = "reconcile";
const KINDS: [&str; 11] = [
    "checkout.session.completed",
    "checkout.session.async_payment_succeeded",
    "payment_intent.succeeded",
    "charge.refunded",
    "refund.created",
    "refund.updated",
    "refund.failed",
    "charge.dispute.created",
    "charge.dispute.updated",
    "charge.dispute.closed",
    "charge.dispute.funds_reinstated",
];
/// Stripe lists an event a little after its time, and its clock is not ours.
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);
const EVENTS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
const EVENTS_PER_PAGE: usize = 100;
const MAX_PAGES: usize = 100_000;

impl Till {
    pub async fn take_webhook(
        &self,
        body: &[u8],
        signature: &str,
        prices: &PriceList,
    ) -> Result<(), ShopError> {
        if !is_signed(&self.webhook_secret, body, signature, self.accounts.now()) {
            return Err(ShopError::BadSignature);
        }
        self.take_event(read(serde_json::from_slice(body).unwrap_or_default())?, prices).await
    }

    async fn take_event(&self, event: Event, prices: &PriceList) -> Result<(), ShopError> {
        let (at, object) = (event.created.unwrap_or(self.accounts.now()), event.data.object);
        match event.kind.as_str() {
            kind if !KINDS.contains(&kind) => Ok(()),
            "payment_intent.succeeded" => self.take_paid_intent(read(object)?, at).await,
            "charge.refunded" => self.take_refunded_charge(read(object)?).await,
            kind if kind.starts_with("refund.") => self.take_refund(read(object)?).await,
            kind if kind.starts_with("charge.") => self.take_dispute(read(object)?, at).await,
            _ => self.take_session(read(object)?, at, prices).await,
        }
    }

    /// Reads the events since the last round. The first round starts at its own time, since
    /// earlier payments may have been recorded by hand, under other references.
    pub(super) async fn reconcile_if_due(&self, prices: &PriceList) -> Result<(), ShopError> {
        let started = self.accounts.now();
        let Some(since) = self.accounts.take_chore(CHORE, self.reconcile_interval).await? else {
            return Ok(());
        };
        if started.duration_since(since) > EVENTS_KEPT {
            tracing::error!(
                "Stripe keeps events for 30 days: check its payments since {since} by hand"
            );
        }
        let mut form: Vec<_> = KINDS.map(|kind| ("types[]", kind.to_owned())).into();
        form.push(("created[gte]", (since.as_second() - OVERLAP.as_secs()).to_string()));
        form.push(("limit", EVENTS_PER_PAGE.to_string()));
        let mut after = None;
        for _ in 0..MAX_PAGES {
            let cursor = after.take().map(|id| ("starting_after", id));
            let form = form.iter().cloned().chain(cursor).collect();
            let page: List<Event> = self.stripe.list("events", form).await?;
            after = page.data.last().filter(|_| page.has_more).map(|event| event.id.clone());
            for event in page.data.into_iter().rev() {
                let id = event.id.clone();
                match self.take_event(event, prices).await {
                    // It would fail in every round, and keep the later ones from being read.
                    Err(error @ (ShopError::Malformed(_) | ShopError::Refused(_))) => {
                        tracing::error!("the event {id} was passed over. {error}");
                    }
                    taken => taken?,
                }
            }
            if after.is_none() {
                return Ok(self.accounts.finish_chore(CHORE, started).await?);
            }
        }
        Err(ShopError::Unanswered("its list of events has no end".to_owned()))
    }
}
