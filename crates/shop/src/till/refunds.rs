//! Money that goes back to a card: by a refund, here or at Stripe, or by a dispute.

use jiff::Timestamp;
use weirgate_accounts::{
    AccountsError, CardClaim, CardPayment, ClaimKind, PartialRefund, Secret, Usd,
};

use super::Till;
use crate::ShopError;
use crate::stripe::objects::{self, Claim, List};

/// An inquiry takes no money, unless it becomes a dispute.
const HARMLESS_DISPUTES: [&str; 5] =
    ["won", "prevented", "warning_needs_response", "warning_under_review", "warning_closed"];

impl Till {
    async fn note(
        &self,
        claim: Claim,
        kind: ClaimKind,
        cents: u32,
        is_void: bool,
    ) -> Result<(), ShopError> {
        let Some(payment) = claim.payment_intent else { return Ok(()) };
        let claim = CardClaim { name: claim.id, payment, kind, cents: cents.into(), is_void };
        Ok(self.accounts.note_claim(&claim).await?)
    }

    pub(super) async fn take_refunded_charge(&self, charge: Claim) -> Result<(), ShopError> {
        let cents = charge.amount_refunded;
        self.note(charge, ClaimKind::RefundsSoFar, cents, false).await
    }

    pub(super) async fn take_refund(&self, refund: Claim) -> Result<(), ShopError> {
        let has_failed = matches!(refund.status.as_deref(), Some("failed" | "canceled"));
        let cents = refund.amount;
        self.note(refund, ClaimKind::Refund, cents, has_failed).await
    }

    pub(super) async fn take_dispute(
        &self,
        dispute: Claim,
        at: Timestamp,
    ) -> Result<(), ShopError> {
        let status = dispute.status.as_deref().unwrap_or_default();
        let is_decided = ["won", "lost"].contains(&status);
        let (is_void, cents) = (HARMLESS_DISPUTES.contains(&status), dispute.amount);
        self.note(dispute, ClaimKind::Dispute { reported_at: at, is_decided }, cents, is_void).await
    }

    /// Sends a part of the payment back to its card with that part's tax, or all that is left.
    pub async fn refund(
        &self,
        payment: &CardPayment,
        part: Option<&PartialRefund>,
    ) -> Result<(), ShopError> {
        let receipt = &payment.receipt;
        let left_cents = receipt.gross_cents - payment.taken_cents;
        let of_payment = ("payment_intent", receipt.reference.clone());
        let mut form = vec![of_payment.clone()];
        if let Some(PartialRefund { reference, amount }) = part {
            // Stripe forgets an idempotency key after a day, and never a refund.
            let query = vec![of_payment, ("limit", "100".to_owned())];
            let earlier: List<Claim> = self.stripe.list("refunds", query).await?;
            let is_it = |it: &Claim| {
                it.metadata.as_ref().and_then(|it| it.weirgate_refund.as_ref()) == Some(reference)
            };
            if let Some(refund) = earlier.data.into_iter().find(is_it) {
                return self.take_refund(refund).await;
            }
            let credited = self.accounts.payment(&receipt.reference).await?.amount;
            let cents = Usd::cents(receipt.gross_cents).share(amount.0, credited.0).in_cents();
            if !amount.is_whole_cents() || !(1..=left_cents).contains(&cents) {
                let reason = "expected whole cents, and no more than is left of the payment".into();
                return Err(AccountsError::Invalid { field: "amount_usd", reason }.into());
            }
            form.extend([("amount", cents.to_string()), (objects::REFUND, reference.clone())]);
        } else if left_cents == 0 {
            return Ok(());
        }
        // A payment cannot be refunded whole twice, so only a part needs a steady key.
        let key = part.map_or(Secret::random_name("refund-"), |part| {
            hex::encode(Secret::hash(&format!("{} {}", receipt.reference, part.reference)))
        });
        self.take_refund(self.stripe.post("refunds", form, key).await?).await
    }
}
