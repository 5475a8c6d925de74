//! Refunds and disputes. Each is kept in its most advanced state, and the payment is then brought
//! to what they add up to.

use jiff::Timestamp;
use serde_json::json;

use super::{ACTOR, wallets};
use crate::audit::Change;
use crate::database::Write;
use crate::notices::{self, NoticeKind};
use crate::payments::find_payment;
use crate::{Accounts, AccountsError, OrganizationId, Usd, organizations};

/// Above every rank that a time gives.
const DECIDED_RANK: i64 = 1 << 50;

#[derive(Clone, Debug)]
pub struct CardClaim {
    /// The processor's id of the refund, the charge or the dispute.
    pub name: String,
    /// The payment's reference.
    pub payment: String,
    pub kind: ClaimKind,
    pub cents: i64,
    /// A refund that failed, or a dispute that holds no money.
    pub is_void: bool,
}

#[derive(Clone, Copy, Debug, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum ClaimKind {
    Refund,
    /// All of a charge's refunds so far.
    RefundsSoFar,
    Dispute {
        reported_at: Timestamp,
        is_decided: bool,
    },
}

impl CardClaim {
    fn rank(&self) -> i64 {
        match self.kind {
            ClaimKind::Refund => self.is_void.into(),
            ClaimKind::RefundsSoFar => self.cents,
            ClaimKind::Dispute { reported_at, is_decided } => {
                DECIDED_RANK * i64::from(is_decided)
                    + 2 * reported_at.as_second()
                    + i64::from(!self.is_void)
            }
        }
    }
}

/// What is refunded, and what is disputed.
async fn claimed_cents(write: &mut Write<'_>, payment: &str) -> sqlx::Result<[i64; 2]> {
    let query = sqlx::query_as("SELECT kind, cents, is_void FROM card_claims WHERE payment = $1");
    let all: Vec<(String, i64, i64)> = query.bind(payment).fetch_all(&mut **write).await?;
    let sum = |kind: &str, is_void: bool| -> i64 {
        all.iter().filter(|it| it.0 == kind && (it.2 != 0) == is_void).map(|it| it.1).sum()
    };
    // The highest running total may include refunds that have since failed.
    let refunded = sum("refund", false).max(sum("refunds_so_far", false) - sum("refund", true));
    Ok([refunded, sum("dispute", false)])
}

impl Accounts {
    pub async fn note_claim(&self, claim: &CardClaim) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        let upsert = sqlx::query(
            "INSERT INTO card_claims VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (name) DO UPDATE SET cents = $4, is_void = $5, rank = $6
             WHERE card_claims.rank < $6",
        );
        let upsert = upsert.bind(&claim.name).bind(&claim.payment).bind(claim.kind.as_ref());
        let upsert = upsert.bind(claim.cents).bind(i64::from(claim.is_void)).bind(claim.rank());
        if upsert.execute(&mut *write).await?.rows_affected() == 0 {
            return Ok(());
        }
        match self.settle_claims(&mut write, &claim.payment).await? {
            Some((id, amount)) => {
                let action = if amount.0 > 0 { "payment.refund" } else { "payment.reinstate" };
                let detail = json!({
                    "payment": claim.payment,
                    "reference": claim.name,
                    "amount_usd": Usd(amount.0.abs()),
                });
                self.commit_billing_change(write, ACTOR, Change::to(id, action, detail)).await?;
                Ok(())
            }
            None => write.commit().await,
        }
    }

    /// Returns whose payment changed, and what was taken back of it.
    pub(super) async fn settle_claims(
        &self,
        write: &mut Write<'_>,
        reference: &str,
    ) -> Result<Option<(OrganizationId, Usd)>, AccountsError> {
        let [refunded, disputed] = claimed_cents(write, reference).await?;
        let update = sqlx::query_as(
            "UPDATE card_payments
             SET taken_cents = CASE WHEN gross_cents < $1 THEN gross_cents ELSE $1 END
             WHERE reference = $2 RETURNING taken_cents, gross_cents, problem",
        );
        let update = update.bind(refunded + disputed).bind(reference);
        let card: Option<(i64, i64, Option<String>)> = update.fetch_optional(&mut **write).await?;
        let Some((taken_cents, gross_cents, None)) = card else { return Ok(None) };
        let Some(mut payment) = find_payment(&mut **write, reference).await? else {
            return Ok(None);
        };
        // Tax goes back in proportion, and was never credit.
        let amount = Usd(payment.amount.share(taken_cents, gross_cents).0 - payment.refunded.0);
        let kind = match amount.0 {
            0 => return Ok(None),
            ..0 => "reinstatement",
            _ if disputed > 0 => "dispute",
            _ => "refund",
        };
        self.take_back(write, &mut payment, kind, amount).await?;
        if amount.0 > 0 {
            self.keep_from_topping_up(write, payment.organization_id, reference).await?;
        }
        Ok(Some((payment.organization_id, amount)))
    }

    /// Money that went back to a card must not be charged to it again unasked.
    async fn keep_from_topping_up(
        &self,
        write: &mut Write<'_>,
        id: OrganizationId,
        reference: &str,
    ) -> Result<(), AccountsError> {
        let balance = organizations::load(&mut **write, id).await?.balance();
        let wallet = wallets::load(&mut **write, id, self.now()).await?.filter(|it| it.tops_up);
        if wallet.and_then(|it| it.top_up).is_some_and(|it| balance < it.threshold) {
            let problem = "A payment was refunded or disputed.";
            wallets::stop_topping_up(write, id, Some(problem)).await?;
            let message = format!("{problem} Auto top-up is off until you switch it on again.");
            notices::add(write, (id, NoticeKind::TopUpStopped, reference), &message, self.now())
                .await?;
        }
        Ok(())
    }
}
