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
use crate::subscriptions::{self, Extension};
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
    /// The plan that it starts or extends by a month. Only for the kind `plan`.
    pub plan: Option<String>,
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
    /// The plan of which it bought a month.
    pub plan: Option<String>,
    #[serde(skip)]
    plan_ms: i64,
    #[serde(skip)]
    plan_taken: Usd,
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
            plan: row.try_get("plan")?,
            plan_ms: row.try_get("plan_ms")?,
            plan_taken: row.usd("plan_taken")?,
        })
    }
}

pub(crate) async fn find_payment(
    executor: impl sqlx::AnyExecutor<'_>,
    reference: &str,
) -> sqlx::Result<Option<Payment>> {
    let query = sqlx::query("SELECT * FROM payments WHERE reference = $1").bind(reference);
    query.fetch_optional(executor).await?.as_ref().map(Payment::read).transpose()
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
        let mut write = self.begin_change().await?;
        let (payment, is_new) = self.insert_payment(&mut write, id, new).await?;
        if is_new {
            let change = Change::to(id, "payment.create", json!(payment));
            self.commit_billing_change(write, actor, change).await?;
        }
        Ok(payment)
    }

    /// Also says whether it is new. A refusal comes before anything is written.
    pub(crate) async fn insert_payment(
        &self,
        write: &mut Write<'_>,
        id: OrganizationId,
        new: &NewPayment,
    ) -> Result<(Payment, bool), AccountsError> {
        check(&new.reference, new.amount)?;
        let organization = organizations::load(&mut **write, id).await?;
        if let Some(known) = find_payment(&mut **write, &new.reference).await? {
            let is_repeat =
                (known.organization_id, known.amount, known.kind) == (id, new.amount, new.kind);
            return if is_repeat { Ok((known, false)) } else { Err(reference_taken()) };
        }
        if find_refund(write, &new.reference).await?.is_some() {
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
        let mut plan_ms = 0;
        if let Some(plan) = new.plan.as_deref().map(|plan| (plan, new.amount)) {
            let month = Extension::of(&mut **write, &organization, plan, now).await?;
            subscriptions::save(write, id, plan, month.until).await?;
            plan_ms = month.length().as_millis() as i64;
        }
        let insert = sqlx::query(
            "INSERT INTO payments (reference, organization_id, kind, amount, paid_ms, plan, plan_ms)
             VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *",
        );
        let insert =
            insert.bind(&new.reference).bind(id.0).bind(new.kind.as_ref()).bind(new.amount.0);
        let insert = insert.bind(paid_at.as_millisecond()).bind(&new.plan).bind(plan_ms);
        let payment = Payment::read(&insert.fetch_one(&mut **write).await?)?;
        self.fund(write, &payment, new.kind.as_ref(), new.amount).await?;
        Ok((payment, true))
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
        let mut payment = find_payment(&mut *write, reference)
            .await?
            .ok_or(AccountsError::NotFound("payment"))?;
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
            if find_payment(&mut *write, &part.reference).await?.is_some() {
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
        self.take_back(&mut write, &mut payment, "refund", amount).await?;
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

    /// Takes back the credit or the time that `amount` bought. A negative amount gives it back.
    pub(crate) async fn take_back(
        &self,
        write: &mut Write<'_>,
        payment: &mut Payment,
        kind: &str,
        amount: Usd,
    ) -> Result<(), AccountsError> {
        if let Some(plan) = payment.plan.as_deref().map(|plan| (payment.organization_id, plan)) {
            if amount.0 > 0 {
                let bought = (amount, payment.plan_ms);
                payment.plan_taken.0 +=
                    subscriptions::take_time(write, plan, bought, self.now()).await?.0;
            } else {
                let worth = payment.plan_taken.share(-amount.0, payment.refunded.0);
                subscriptions::return_time(write, plan, worth, self.now()).await?;
                payment.plan_taken.0 -= worth.0;
            }
        }
        payment.refunded.0 += amount.0;
        let update =
            sqlx::query("UPDATE payments SET refunded = $1, plan_taken = $2 WHERE id = $3");
        let update = update.bind(payment.refunded.0).bind(payment.plan_taken.0).bind(payment.id);
        update.execute(&mut **write).await?;
        self.fund(write, payment, kind, Usd(-amount.0)).await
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

    pub async fn payment(&self, reference: &str) -> Result<Payment, AccountsError> {
        check_text("reference", reference)?;
        let finding = async { Ok(find_payment(&self.database.readers, reference).await?) };
        self.database.promptly(finding).await?.ok_or(AccountsError::NotFound("payment"))
    }

    /// Of every organization, each with that one's name. Oldest first.
    pub async fn all_payments(
        &self,
        page: PageRequest,
    ) -> Result<Page<(Payment, String)>, AccountsError> {
        let query = sqlx::query(
            "SELECT p.*, name FROM payments p JOIN organizations o ON o.id = organization_id
             WHERE p.id > $1 ORDER BY p.id LIMIT $2",
        );
        let query = query.bind(page.oldest_first()).bind(page.row_limit());
        let named = |row: &AnyRow| Ok((Payment::read(row)?, row.try_get("name")?));
        page.collect(&query.fetch_all(&self.database.reporters).await?, named)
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
        let sql = "SELECT * FROM payments WHERE organization_id = $1 AND id < $2
            ORDER BY id DESC LIMIT $3";
        self.newest_of(id, sql, Payment::read).await
    }
}
