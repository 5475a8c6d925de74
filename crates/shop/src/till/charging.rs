//! Charges a saved card.
//!
//! The intent is made first, its id is stored, and only the stored one is ever confirmed. Stripe
//! lets an intent succeed once, so no crash, retry or second node can charge twice, however much
//! later.

use jiff::Timestamp;
use weirgate_accounts::{CardCharge, ChargeEnd, Purchase, Receipt};

use super::Till;
use crate::ShopError;
use crate::stripe::checked_id;
use crate::stripe::objects::{self, Intent, Named};

const INTENTS: &str = "payment_intents";
const NEEDS_CUSTOMER: &str =
    "Your bank wants you to confirm it. Buy once by hand, and save the card as you do.";
const UNUSABLE: &str = "The saved card cannot be charged. Save another.";

/// Why an intent that was not paid ends its charge.
fn end_of(intent: &Intent, is_wanted: bool) -> ChargeEnd<'_> {
    let failure = intent.last_payment_error.as_ref();
    let code = failure.and_then(|it| it.code.as_deref());
    if !is_wanted || (intent.status == "canceled" && failure.is_none()) {
        ChargeEnd::Dropped
    } else if intent.status == "requires_action" || code == Some("authentication_required") {
        ChargeEnd::Failed(NEEDS_CUSTOMER)
    } else {
        ChargeEnd::Failed(failure.and_then(|it| it.message.as_deref()).unwrap_or(UNUSABLE))
    }
}

impl Till {
    pub(super) async fn pursue_due_charges(&self) -> Result<(), ShopError> {
        for charge in self.accounts.due_charges().await? {
            if self.accounts.take_charge(&charge).await?
                && let Err(error) = self.pursue(&charge).await
            {
                tracing::warn!(
                    "a charge of {} will be tried again. {error}",
                    charge.organization_id
                );
            }
        }
        Ok(())
    }

    /// Stripe repeats even a 500 for a key, so the key is another in each hour.
    fn key(&self, charge: &CardCharge, step: &str) -> String {
        let hour = self.accounts.now().duration_since(charge.created_at).as_hours();
        format!("{}-{step}-{hour}", charge.idempotency_key)
    }

    async fn pursue(&self, charge: &CardCharge) -> Result<(), ShopError> {
        let is_wanted = self.accounts.is_wanted(charge).await?;
        let Some(id) = self.intent_of(charge, is_wanted).await? else { return Ok(()) };
        let mut intent: Intent = match self.stripe.fetch(INTENTS, &id).await {
            // It is of another account, or of the test mode.
            Err(ShopError::Refused(_)) => {
                let end = ChargeEnd::Failed(UNUSABLE);
                return Ok(self.accounts.end_charge(charge, Some(&id), end).await?);
            }
            found => found?,
        };
        if intent.status == "requires_confirmation" && is_wanted {
            let (form, key) =
                (vec![("off_session", "true".to_owned())], self.key(charge, "confirm"));
            intent = match self.stripe.post(&format!("{INTENTS}/{id}/confirm"), form, key).await {
                // A decline, or another node was first. The intent says which.
                Err(ShopError::Refused(_)) => self.stripe.fetch(INTENTS, &id).await?,
                confirmed => confirmed?,
            };
        }
        match intent.status.as_str() {
            "succeeded" => return self.take_paid_intent(intent, self.accounts.now()).await,
            "processing" => return Ok(()),
            "canceled" => {}
            // Only then is it certain that nobody will still confirm it.
            _ => {
                let (path, key) = (format!("{INTENTS}/{id}/cancel"), self.key(charge, "cancel"));
                self.stripe.post::<Named>(&path, Vec::new(), key).await?;
            }
        }
        Ok(self.accounts.end_charge(charge, Some(&id), end_of(&intent, is_wanted)).await?)
    }

    /// `None` if the charge has ended without one.
    async fn intent_of(
        &self,
        charge: &CardCharge,
        is_wanted: bool,
    ) -> Result<Option<String>, ShopError> {
        let end = match &charge.intent {
            Some(id) => return Ok(Some(id.clone())),
            None if !is_wanted => ChargeEnd::Dropped,
            None => match self.make_intent(charge).await {
                Ok(made) => return Ok(self.accounts.fix_intent(charge, &made.id).await?),
                Err(error @ ShopError::Refused(_)) => {
                    tracing::warn!(
                        "the card of {} was not charged. {error}",
                        charge.organization_id
                    );
                    ChargeEnd::Failed(UNUSABLE)
                }
                Err(error) => return Err(error),
            },
        };
        self.accounts.end_charge(charge, None, end).await?;
        Ok(None)
    }

    async fn make_intent(&self, charge: &CardCharge) -> Result<Named, ShopError> {
        let mut form = vec![
            ("amount", charge.amount.in_cents().to_string()),
            ("currency", "usd".to_owned()),
            ("customer", charge.customer.clone()),
            ("payment_method", charge.card.clone()),
            (objects::CHARGE, charge.idempotency_key.clone()),
            (objects::ORGANIZATION, charge.organization_id.to_string()),
        ];
        form.extend(charge.plan.clone().map(|plan| (objects::PLAN, plan)));
        self.stripe.post(INTENTS, form, self.key(charge, "make")).await
    }

    /// A checkout's intent is not taken here: only its session knows the tax and the organization.
    pub(super) async fn take_paid_intent(
        &self,
        intent: Intent,
        paid_at: Timestamp,
    ) -> Result<(), ShopError> {
        let metadata = intent.metadata.unwrap_or_default();
        let Some(key) = metadata.weirgate_charge.filter(|_| intent.amount > 0) else {
            return Ok(());
        };
        let receipt = Receipt {
            reference: checked_id(&intent.id)?.to_owned(),
            meant_for: metadata.weirgate_organization,
            plan: metadata.weirgate_plan,
            currency: intent.currency,
            gross_cents: intent.amount.into(),
            tax_cents: 0,
            paid_at,
        };
        Ok(self.accounts.receive(&receipt, Purchase::Charge(&key)).await?)
    }
}
