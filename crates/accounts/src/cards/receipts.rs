//! Money that the processor has taken in. It is credited, or else kept for the operator to place.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::ACTOR;
use crate::audit::Change;
use crate::database::Write;
use crate::error::check_text;
use crate::notices::{self, NoticeKind, OPERATOR};
use crate::payments::find_payment;
use crate::rows::Columns;
use crate::{
    Accounts, AccountsError, NewPayment, OrganizationId, Page, PageRequest, Payment, PaymentKind,
    Usd, subscriptions,
};

const DOLLARS: &str = "usd";

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Receipt {
    /// The id of the payment intent.
    pub reference: String,
    /// The organization that the payer named, which may be anything.
    pub meant_for: Option<String>,
    pub plan: Option<String>,
    pub currency: String,
    /// With tax, in the currency's smallest unit.
    pub gross_cents: i64,
    pub tax_cents: i64,
    pub paid_at: Timestamp,
}

/// How a receipt came about.
#[derive(Clone, Copy)]
pub enum Purchase<'a> {
    /// A plan that is bought so renews, if the checkout saved its card. With an objection, nobody
    /// is credited.
    Checkout { saves_card: bool, objection: Option<&'a str> },
    /// A charge of a saved card, by its idempotency key.
    Charge(&'a str),
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct CardPayment {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// What refunds and disputes have taken back.
    pub taken_cents: i64,
    /// Why no organization has been credited.
    pub problem: Option<String>,
}

impl CardPayment {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let receipt = Receipt {
            reference: row.try_get("reference")?,
            meant_for: row.try_get("meant_for")?,
            plan: row.try_get("plan")?,
            currency: row.try_get("currency")?,
            gross_cents: row.try_get("gross_cents")?,
            tax_cents: row.try_get("tax_cents")?,
            paid_at: row.time("paid_ms")?,
        };
        let (taken_cents, problem) = (row.try_get("taken_cents")?, row.try_get("problem")?);
        Ok(Self { receipt, taken_cents, problem })
    }
}

impl Receipt {
    /// `None` in another currency.
    pub fn net(&self) -> Option<Usd> {
        (self.currency == DOLLARS).then(|| Usd::cents(self.gross_cents - self.tax_cents))
    }

    /// A bare number is not taken, since another product on the same account may send its own ids.
    pub fn organization(&self) -> Option<OrganizationId> {
        let named = self.meant_for.as_ref()?.trim().to_lowercase();
        named.starts_with("org_").then(|| named.parse().ok())?
    }

    fn payment(&self, amount: Usd, plan: Option<String>, now: Timestamp) -> NewPayment {
        NewPayment {
            reference: self.reference.clone(),
            amount,
            kind: if plan.is_some() { PaymentKind::Plan } else { PaymentKind::Credit },
            paid_at: Some(self.paid_at.min(now)),
            plan,
        }
    }
}

async fn set_problem(
    write: &mut Write<'_>,
    reference: &str,
    problem: Option<&str>,
) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE card_payments SET problem = $1 WHERE reference = $2");
    update.bind(problem).bind(reference).execute(&mut **write).await.map(drop)
}

impl Accounts {
    /// A receipt that is known already changes nothing.
    pub async fn receive(
        &self,
        receipt: &Receipt,
        purchase: Purchase<'_>,
    ) -> Result<(), AccountsError> {
        let (mut write, reference) = (self.begin_change().await?, &receipt.reference);
        if let Purchase::Charge(key) = purchase {
            let close = sqlx::query(
                "UPDATE card_charges SET state = 'paid', intent = $1 WHERE idempotency_key = $2",
            );
            close.bind(reference).bind(key).execute(&mut *write).await?;
        }
        let insert = sqlx::query(
            "INSERT INTO card_payments
                 (reference, meant_for, plan, currency, gross_cents, tax_cents, paid_ms)
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(reference).bind(&receipt.meant_for).bind(&receipt.plan);
        let insert = insert.bind(&receipt.currency).bind(receipt.gross_cents);
        let insert = insert.bind(receipt.tax_cents).bind(receipt.paid_at.as_millisecond());
        if insert.execute(&mut *write).await?.rows_affected() == 0 {
            return write.commit().await;
        }
        match self.credit(&mut write, receipt, purchase).await {
            Ok(payment) => self.commit_credit(write, ACTOR, payment).await.map(drop),
            Err(error) if error.is_refusal() => {
                set_problem(&mut write, reference, Some(&error.to_string())).await?;
                self.settle_claims(&mut write, reference).await?;
                let message = format!("The payment {reference} was credited to nobody. {error}");
                let notice = (OPERATOR, NoticeKind::UnplacedPayment, reference.as_str());
                notices::add(&mut write, notice, &message, self.now()).await?;
                tracing::warn!("{message}");
                write.commit().await
            }
            Err(error) => Err(error),
        }
    }

    async fn credit(
        &self,
        write: &mut Write<'_>,
        receipt: &Receipt,
        purchase: Purchase<'_>,
    ) -> Result<Payment, AccountsError> {
        let refuse = |message: &str| AccountsError::Conflict(message.to_owned());
        let id = receipt.organization().ok_or(refuse("It names no organization."))?;
        let amount = receipt.net().ok_or(refuse("It is not in dollars."))?;
        if let Purchase::Checkout { objection: Some(objection), .. } = purchase {
            return Err(refuse(objection));
        }
        let new = receipt.payment(amount, receipt.plan.clone(), self.now());
        let (payment, _) = self.insert_payment(write, id, &new).await?;
        if let (Some(plan), Purchase::Checkout { saves_card: true, .. }) = (&new.plan, purchase) {
            subscriptions::set_renewal(write, id, plan, true, None).await?;
        }
        Ok(payment)
    }

    /// Also applies the refunds and disputes that were heard of first.
    async fn commit_credit(
        &self,
        mut write: Write<'_>,
        actor: &str,
        payment: Payment,
    ) -> Result<Payment, AccountsError> {
        self.settle_claims(&mut write, &payment.reference).await?;
        let payment = find_payment(&mut *write, &payment.reference).await?.unwrap_or(payment);
        let change = Change::to(payment.organization_id, "payment.create", json!(payment));
        self.commit_billing_change(write, actor, change).await?;
        Ok(payment)
    }

    /// Gives an unplaced payment to an organization, as credit. Another currency needs an `amount`.
    pub async fn place_payment(
        &self,
        actor: &str,
        reference: &str,
        id: OrganizationId,
        amount: Option<Usd>,
    ) -> Result<Payment, AccountsError> {
        let card = self.card_payment(reference).await?.ok_or(AccountsError::NotFound("payment"))?;
        let needed = || AccountsError::invalid("amount_usd", "expected its worth in dollars");
        let amount = amount.or(card.receipt.net()).ok_or_else(needed)?;
        let mut write = self.begin_change().await?;
        let new = card.receipt.payment(amount, None, self.now());
        let (payment, _) = self.insert_payment(&mut write, id, &new).await?;
        set_problem(&mut write, reference, None).await?;
        self.commit_credit(write, actor, payment).await
    }

    pub async fn card_payment(
        &self,
        reference: &str,
    ) -> Result<Option<CardPayment>, AccountsError> {
        check_text("reference", reference)?;
        let query = sqlx::query("SELECT * FROM card_payments WHERE reference = $1").bind(reference);
        let row = query.fetch_optional(&self.database.readers).await?;
        Ok(row.as_ref().map(CardPayment::read).transpose()?)
    }

    /// Those of which some money is still held, oldest first.
    pub async fn unplaced_payments(
        &self,
        page: PageRequest,
    ) -> Result<Page<CardPayment>, AccountsError> {
        let query = sqlx::query(
            "SELECT * FROM card_payments
             WHERE problem IS NOT NULL AND taken_cents < gross_cents AND id > $1
                 ORDER BY id LIMIT $2",
        );
        let query = query.bind(page.oldest_first()).bind(page.row_limit());
        page.collect(&query.fetch_all(&self.database.readers).await?, CardPayment::read)
    }
}
