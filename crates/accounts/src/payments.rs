//! Payments, grants and refunds. Each has a reference, so that sending it twice counts it once.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::audit::Change;
use crate::database::Write;
use crate::error::check_text;
use crate::rows::Columns;
use crate::{
    Accounts, AccountsError, FREE_PLAN, LedgerEntry, OrganizationId, Page, PageRequest, Usd,
    ledger, organizations,
};

/// Keeps every sum of an organization's amounts far inside 64 bits.
const MAX_LIFETIME_AMOUNT: Usd = Usd::dollars(1_000_000_000);
/// A payment provider's clock may be ahead of ours, and so may a bare date.
const MAX_CLOCK_LEAD: SignedDuration = SignedDuration::from_hours(24);

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::AsRefStr,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PaymentKind {
    /// Adds to the balance and to paid spend.
    #[default]
    Credit,
    /// Adds to paid spend only.
    Plan,
    /// Adds to the balance only.
    Grant,
}

#[derive(Clone, Debug)]
pub struct NewPayment {
    pub reference: String,
    pub amount: Usd,
    pub kind: PaymentKind,
    /// Now, unless given.
    pub paid_at: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct PartialRefund {
    pub reference: String,
    pub amount: Usd,
}

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Payment {
    #[serde(skip)]
    id: i64,
    pub reference: String,
    pub organization_id: OrganizationId,
    pub kind: PaymentKind,
    #[serde(rename = "amount_usd")]
    pub amount: Usd,
    #[serde(rename = "refunded_usd")]
    pub refunded: Usd,
    pub paid_at: Timestamp,
}

impl Payment {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            reference: row.try_get("reference")?,
            organization_id: OrganizationId(row.try_get("organization_id")?),
            kind: row.variant("kind")?,
            amount: row.usd("amount")?,
            refunded: row.usd("refunded")?,
            paid_at: row.time("paid_ms")?,
        })
    }
}

async fn find_payment(write: &mut Write<'_>, reference: &str) -> sqlx::Result<Option<Payment>> {
    let query = sqlx::query("SELECT * FROM payments WHERE reference = $1").bind(reference);
    query.fetch_optional(&mut **write).await?.as_ref().map(Payment::read).transpose()
}

/// The id of the refunded payment, and the amount.
async fn find_refund(write: &mut Write<'_>, reference: &str) -> sqlx::Result<Option<(i64, i64)>> {
    let query = sqlx::query_as("SELECT payment_id, amount FROM refunds WHERE reference = $1");
    query.bind(reference).fetch_optional(&mut **write).await
}

fn check(reference: &str, amount: Usd) -> Result<(), AccountsError> {
    check_text("reference", reference)?;
    if amount.0 <= 0 {
        return Err(AccountsError::invalid("amount_usd", "expected more than 0"));
    }
    Ok(())
}

fn reference_taken() -> AccountsError {
    let message = "This reference was used before, with another amount, kind or organization.";
    AccountsError::Conflict(message.to_owned())
}

impl Accounts {
    pub async fn pay(
        &self,
        actor: &str,
        id: OrganizationId,
        new: &NewPayment,
    ) -> Result<Payment, AccountsError> {
        check(&new.reference, new.amount)?;
        let mut write = self.begin_change().await?;
        let organization = organizations::load(&mut *write, id).await?;
        if let Some(known) = find_payment(&mut write, &new.reference).await? {
            let is_repeat =
                (known.organization_id, known.amount, known.kind) == (id, new.amount, new.kind);
            return if is_repeat { Ok(known) } else { Err(reference_taken()) };
        }
        if find_refund(&mut write, &new.reference).await?.is_some() {
            return Err(reference_taken());
        }
        let now = self.now();
        if organization.plan_at(now) == FREE_PLAN {
            let message =
                "An organization on the free plan cannot be paid for. Change its plan first.";
            return Err(AccountsError::Conflict(message.to_owned()));
        }
        let paid_at = new.paid_at.unwrap_or(now);
        if paid_at.duration_since(now) > MAX_CLOCK_LEAD {
            return Err(AccountsError::invalid("paid_at", "it lies in the future"));
        }
        if new.amount.0
            > MAX_LIFETIME_AMOUNT.0 - organization.funded.max(organization.billing.paid).0
        {
            let reason =
                format!("an organization's payments may total {MAX_LIFETIME_AMOUNT} at most");
            return Err(AccountsError::invalid("amount_usd", reason));
        }
        let insert = sqlx::query(
            "INSERT INTO payments (reference, organization_id, kind, amount, paid_ms)
             VALUES ($1, $2, $3, $4, $5) RETURNING *",
        );
        let insert =
            insert.bind(&new.reference).bind(id.0).bind(new.kind.as_ref()).bind(new.amount.0);
        let payment =
            Payment::read(&insert.bind(paid_at.as_millisecond()).fetch_one(&mut *write).await?)?;
        self.fund(&mut write, &payment, new.kind.as_ref(), new.amount).await?;
        self.commit_billing_change(write, actor, Change::to(id, "payment.create", json!(payment)))
            .await?;
        Ok(payment)
    }

    /// Takes back a part of what the payment gave, or all that is left of it.
    pub async fn refund(
        &self,
        actor: &str,
        reference: &str,
        part: Option<&PartialRefund>,
    ) -> Result<Payment, AccountsError> {
        check_text("reference", reference)?;
        let mut write = self.begin_change().await?;
        let mut payment =
            find_payment(&mut write, reference).await?.ok_or(AccountsError::NotFound("payment"))?;
        let left = Usd(payment.amount.0 - payment.refunded.0);
        if let Some(part) = part {
            check(&part.reference, part.amount)?;
            if let Some(known) = find_refund(&mut write, &part.reference).await? {
                return if known == (payment.id, part.amount.0) {
                    Ok(payment)
                } else {
                    Err(reference_taken())
                };
            }
            if find_payment(&mut write, &part.reference).await?.is_some() {
                return Err(reference_taken());
            }
            if part.amount > left {
                return Err(AccountsError::Conflict(format!(
                    "Only {left} of this payment is left to refund."
                )));
            }
        } else if left.0 == 0 {
            return Ok(payment);
        }
        let (amount, own_reference) =
            (part.map_or(left, |part| part.amount), part.map(|part| part.reference.as_str()));
        sqlx::query(
            "INSERT INTO refunds (reference, payment_id, amount, at_ms) VALUES ($1, $2, $3, $4)",
        )
        .bind(own_reference)
        .bind(payment.id)
        .bind(amount.0)
        .bind(self.now().as_millisecond())
        .execute(&mut *write)
        .await?;
        payment.refunded.0 += amount.0;
        let update = sqlx::query("UPDATE payments SET refunded = $1 WHERE id = $2");
        update.bind(payment.refunded.0).bind(payment.id).execute(&mut *write).await?;
        self.fund(&mut write, &payment, "refund", Usd(-amount.0)).await?;
        let detail =
            json!({ "payment": reference, "reference": own_reference, "amount_usd": amount });
        self.commit_billing_change(
            write,
            actor,
            Change::to(payment.organization_id, "payment.refund", detail),
        )
        .await?;
        Ok(payment)
    }

    /// Moves the balance, for the kinds of payment that touch it.
    async fn fund(
        &self,
        write: &mut Write<'_>,
        payment: &Payment,
        kind: &str,
        amount: Usd,
    ) -> Result<(), AccountsError> {
        if payment.kind == PaymentKind::Plan {
            return Ok(());
        }
        let organization_id = payment.organization_id;
        let update = sqlx::query("UPDATE organizations SET funded = funded + $1 WHERE id = $2");
        update.bind(amount.0).bind(organization_id.0).execute(&mut **write).await?;
        let reference = Some(payment.reference.clone());
        let entry = LedgerEntry {
            organization_id,
            at: self.now(),
            kind: kind.to_owned(),
            amount,
            reference,
        };
        ledger::append(write, &[entry]).await
    }

    pub async fn has_payment(
        &self,
        id: OrganizationId,
        reference: &str,
    ) -> Result<bool, AccountsError> {
        check_text("reference", reference)?;
        let query =
            sqlx::query("SELECT id FROM payments WHERE organization_id = $1 AND reference = $2");
        let found = query.bind(id.0).bind(reference).fetch_optional(&self.database.readers);
        self.database.promptly(async { Ok(found.await?.is_some()) }).await
    }

    /// Oldest first.
    pub async fn payments(
        &self,
        id: OrganizationId,
        page: PageRequest,
    ) -> Result<Page<Payment>, AccountsError> {
        let sql =
            "SELECT * FROM payments WHERE organization_id = $1 AND id > $2 ORDER BY id LIMIT $3";
        page.collect(&self.rows_of(id, sql, page.oldest_first(), page).await?, Payment::read)
    }

    /// The most that a page holds, newest first.
    pub async fn newest_payments(&self, id: OrganizationId) -> Result<Vec<Payment>, AccountsError> {
        let sql = "SELECT * FROM payments WHERE organization_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        self.newest_of(id, sql, Payment::read).await
    }
}
