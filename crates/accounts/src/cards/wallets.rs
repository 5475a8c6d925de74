//! An organization's saved card, and its wish to be topped up.

use jiff::Timestamp;
use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row};

use super::ACTOR;
use crate::audit::Change;
use crate::database::Write;
use crate::rows::Columns;
use crate::{Accounts, AccountsError, Month, OrganizationId, Usd};

const LEAST_TOP_UP: Usd = Usd::dollars(1);
const MOST_TOP_UP: Usd = Usd::dollars(100_000);

#[derive(Clone, Debug)]
pub struct Wallet {
    /// The processor's name for the organization.
    pub customer: String,
    pub card: Option<SavedCard>,
    /// The last settings, which stay while it is off.
    pub top_up: Option<TopUp>,
    pub tops_up: bool,
    /// Why topping up stopped by itself.
    pub problem: Option<String>,
    pub topped_up_this_month: Usd,
}

/// Its number is never known here.
#[derive(Clone, Debug)]
pub struct SavedCard {
    pub id: String,
    /// Its brand and last digits.
    pub title: String,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct TopUp {
    pub threshold: Usd,
    pub amount: Usd,
    pub monthly_most: Usd,
}

impl TopUp {
    fn check(self) -> Result<(), AccountsError> {
        let refuse = |field, reason: String| Err(AccountsError::invalid(field, reason));
        if self.threshold.0 <= 0 || self.threshold > MOST_TOP_UP {
            refuse("threshold", format!("expected more than $0, and up to ${MOST_TOP_UP}"))
        } else if !(LEAST_TOP_UP..=MOST_TOP_UP).contains(&self.amount) {
            refuse("amount", format!("expected ${LEAST_TOP_UP} to ${MOST_TOP_UP}"))
        } else if !self.amount.is_whole_cents() {
            refuse("amount", "expected whole cents".to_owned())
        } else if self.monthly_most < self.amount {
            refuse("monthly_most", format!("expected at least one top-up of ${}", self.amount))
        } else {
            Ok(())
        }
    }
}

impl Wallet {
    /// Whether one more top-up would pass the month's most.
    pub fn is_at_its_most(&self) -> bool {
        let left = |it: TopUp| it.monthly_most.0 - self.topped_up_this_month.0 - it.amount.0;
        self.top_up.is_some_and(|top_up| left(top_up) < 0)
    }

    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let (id, title): (Option<String>, Option<String>) =
            (row.try_get("card")?, row.try_get("card_title")?);
        let top_up = |threshold| -> sqlx::Result<TopUp> {
            let (amount, monthly_most) = (row.usd("amount")?, row.usd("monthly_most")?);
            Ok(TopUp { threshold: Usd(threshold), amount, monthly_most })
        };
        Ok(Self {
            customer: row.try_get("customer")?,
            card: id.zip(title).map(|(id, title)| SavedCard { id, title }),
            top_up: row.optional_integer("threshold")?.map(top_up).transpose()?,
            tops_up: row.flag("tops_up")?,
            problem: row.try_get("problem")?,
            topped_up_this_month: row.usd("topped_up")?,
        })
    }
}

pub(super) async fn load(
    executor: impl AnyExecutor<'_>,
    id: OrganizationId,
    now: Timestamp,
) -> sqlx::Result<Option<Wallet>> {
    let query = sqlx::query(
        "SELECT *, (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM card_charges
                    WHERE organization_id = $1 AND created_ms >= $2 AND plan IS NULL
                    AND state IN ('open', 'paid')) AS topped_up
         FROM wallets WHERE organization_id = $1",
    );
    let query = query.bind(id.0).bind(Month::of(now).start().as_millisecond());
    query.fetch_optional(executor).await?.as_ref().map(Wallet::read).transpose()
}

pub(super) async fn stop_topping_up(
    write: &mut Write<'_>,
    id: OrganizationId,
    problem: Option<&str>,
) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE wallets SET tops_up = 0, next_at_spent = 0, problem = $1
         WHERE organization_id = $2",
    );
    update.bind(problem).bind(id.0).execute(&mut **write).await.map(drop)
}

impl Accounts {
    /// `None` until the processor knows the organization.
    pub async fn wallet(&self, id: OrganizationId) -> Result<Option<Wallet>, AccountsError> {
        let loading = async { Ok(load(&self.database.readers, id, self.now()).await?) };
        self.database.promptly(loading).await
    }

    /// It takes the place of a customer that is `gone`, with that one's card. Returns the name that
    /// stands, which is another if a node was quicker.
    pub async fn open_wallet(
        &self,
        id: OrganizationId,
        customer: &str,
        gone: Option<&str>,
    ) -> Result<String, AccountsError> {
        let mut write = self.begin_change().await?;
        let delete =
            sqlx::query("DELETE FROM wallets WHERE organization_id = $1 AND customer = $2");
        delete.bind(id.0).bind(gone.unwrap_or_default()).execute(&mut *write).await?;
        let insert = sqlx::query_scalar(
            "INSERT INTO wallets (organization_id, customer) VALUES ($1, $2)
             ON CONFLICT (organization_id) DO UPDATE SET customer = wallets.customer
             RETURNING customer",
        );
        let customer = insert.bind(id.0).bind(customer).fetch_one(&mut *write).await?;
        write.commit().await?;
        Ok(customer)
    }

    /// Saves a card unless this checkout, or a later one, has saved one already. Returns the card
    /// that it replaces.
    pub async fn save_card(
        &self,
        id: OrganizationId,
        card: &SavedCard,
        (checkout, opened_at): (&str, Timestamp),
    ) -> Result<Option<SavedCard>, AccountsError> {
        let mut write = self.begin_change().await?;
        let before = load(&mut *write, id, self.now()).await?.and_then(|wallet| wallet.card);
        let update = sqlx::query(
            "UPDATE wallets SET card = $1, card_title = $2, card_checkout = $3, card_checkout_ms = $4
             WHERE organization_id = $5 AND card_checkout <> $3 AND card_checkout_ms <= $4",
        );
        let update = update.bind(&card.id).bind(&card.title).bind(checkout);
        let update = update.bind(opened_at.as_millisecond()).bind(id.0);
        if update.execute(&mut *write).await?.rows_affected() == 0 {
            return Ok(None);
        }
        self.commit_change(write, ACTOR, Change::to(id, "card.save", json!({}))).await?;
        Ok(before.filter(|before| before.id != card.id))
    }

    /// It ends topping up and renewals too. Returns the card.
    pub async fn forget_card(
        &self,
        actor: &str,
        id: OrganizationId,
    ) -> Result<Option<SavedCard>, AccountsError> {
        let mut write = self.begin_change().await?;
        let card = load(&mut *write, id, self.now()).await?.and_then(|wallet| wallet.card);
        stop_topping_up(&mut write, id, None).await?;
        for update in [
            "UPDATE wallets SET card = NULL, card_title = NULL WHERE organization_id = $1",
            "UPDATE subscriptions SET renews = 0 WHERE organization_id = $1",
        ] {
            sqlx::query(update).bind(id.0).execute(&mut *write).await?;
        }
        self.commit_change(write, actor, Change::to(id, "card.remove", json!({}))).await?;
        Ok(card)
    }

    /// `None` switches it off.
    pub async fn set_top_up(
        &self,
        actor: &str,
        id: OrganizationId,
        top_up: Option<TopUp>,
    ) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        if let Some(top_up) = top_up {
            top_up.check()?;
            let update = sqlx::query(
                "UPDATE wallets SET tops_up = 1, problem = NULL, threshold = $1, amount = $2,
                     monthly_most = $3
                 WHERE organization_id = $4 AND card IS NOT NULL",
            );
            let update = update.bind(top_up.threshold.0).bind(top_up.amount.0);
            let update = update.bind(top_up.monthly_most.0).bind(id.0);
            if update.execute(&mut *write).await?.rows_affected() == 0 {
                return Err(AccountsError::Conflict("Save a card first.".to_owned()));
            }
        } else {
            stop_topping_up(&mut write, id, None).await?;
        }
        let change = Change::to(id, "top_up.change", json!({ "top_up": top_up }));
        self.commit_change(write, actor, change).await
    }
}
