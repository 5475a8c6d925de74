//! Charges of saved cards: when one is due, and how far it has come.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::wallets::{self, TopUp, Wallet};
use crate::chores::next_try_ms;
use crate::database::Write;
use crate::notices::{self, NoticeKind};
use crate::organizations::id_range;
use crate::rows::Columns;
use crate::subscriptions::{self, Subscription};
use crate::time::DAY_MS;
use crate::{
    Accounts, AccountsError, FREE_PLAN, Month, Organization, OrganizationId, Secret, Usd,
    organizations,
};

/// A declined renewal leaves the customer this long to mend it.
pub const RENEWAL_LEAD: Duration = Duration::from_hours(24);
/// A plan that ended longer ago, as after an outage, is not renewed unasked.
const RENEWAL_GRACE_MS: i64 = 7 * DAY_MS;
const CHARGES_PER_ROUND: i64 = 20;

const DUE_TOP_UPS: &str =
    "SELECT o.id FROM wallets w JOIN organizations o ON o.id = w.organization_id
    WHERE tops_up = 1 AND funded - spent < threshold AND spent >= next_at_spent
    AND suspended = 0 AND unmetered = 0 AND (plan <> 'free' OR plan_until_ms <= $1)
    AND o.id BETWEEN $2 AND $3
    AND NOT EXISTS (SELECT 1 FROM card_charges
                    WHERE organization_id = o.id AND plan IS NULL AND state = 'open')
    AND NOT EXISTS (SELECT 1 FROM notices WHERE organization_id = o.id AND kind = 'top_up_stopped'
                    AND occasion = $4 || ' ' || w.monthly_most || ' ' || w.amount)";
const DUE_RENEWALS: &str = "SELECT * FROM (
        SELECT s.*, CASE WHEN is_sail = 1 AND sail = 1 THEN sail_until_ms
                         WHEN is_sail = 0 AND s.plan = o.plan THEN plan_until_ms END AS end_ms
        FROM subscriptions s JOIN organizations o ON o.id = s.organization_id
        JOIN wallets w ON w.organization_id = o.id
        WHERE renews = 1 AND card IS NOT NULL AND suspended = 0 AND o.plan <> 'free'
        AND o.id BETWEEN $1 AND $2
    ) due WHERE end_ms BETWEEN $3 AND $4
    AND NOT EXISTS (SELECT 1 FROM card_charges c
                    WHERE c.organization_id = due.organization_id AND c.plan = due.plan
                    AND (state = 'open' OR (state = 'paid' AND plan_until_ms = end_ms)))";

#[derive(Clone, Debug)]
pub struct CardCharge {
    id: i64,
    pub idempotency_key: String,
    pub organization_id: OrganizationId,
    /// `None` for a top-up.
    pub plan: Option<String>,
    plan_until: Option<Timestamp>,
    pub amount: Usd,
    pub customer: String,
    pub card: String,
    /// The processor's one object for it, which can be paid only once.
    pub intent: Option<String>,
    pub created_at: Timestamp,
}

/// How a charge ends without money.
pub enum ChargeEnd<'a> {
    /// The customer no longer wants it.
    Dropped,
    Failed(&'a str),
}

impl CardCharge {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            idempotency_key: row.try_get("idempotency_key")?,
            organization_id: OrganizationId(row.try_get("organization_id")?),
            plan: row.try_get("plan")?,
            plan_until: row.optional_time("plan_until_ms")?,
            amount: row.usd("amount")?,
            customer: row.try_get("customer")?,
            card: row.try_get("card")?,
            intent: row.try_get("intent")?,
            created_at: row.time("created_ms")?,
        })
    }
}

/// The spending from which the next top-up may come. If this one leaves the balance below the
/// threshold, that is still the same crossing, until what it added has been used.
fn next_at_spent(organization: &Organization, top_up: TopUp) -> i64 {
    let after = organization.balance().0 + top_up.amount.0;
    let more = match after {
        _ if after >= top_up.threshold.0 => 1,
        1.. => after.min(top_up.amount.0),
        _ => top_up.amount.0,
    };
    organization.books.spent.0 + more
}

impl Accounts {
    async fn due_top_ups(
        &self,
        executor: impl sqlx::AnyExecutor<'_>,
        only: Option<OrganizationId>,
    ) -> sqlx::Result<Vec<i64>> {
        let ([first, last], now) = (id_range(only), self.now());
        let query = sqlx::query_scalar(DUE_TOP_UPS).bind(now.as_millisecond()).bind(first);
        query.bind(last).bind(Month::of(now).to_string()).fetch_all(executor).await
    }

    async fn due_renewals(
        &self,
        executor: impl sqlx::AnyExecutor<'_>,
        only: Option<OrganizationId>,
    ) -> sqlx::Result<Vec<(OrganizationId, Subscription, i64)>> {
        let ([first, last], now_ms) = (id_range(only), self.now().as_millisecond());
        let query =
            sqlx::query(DUE_RENEWALS).bind(first).bind(last).bind(now_ms - RENEWAL_GRACE_MS);
        let rows = query.bind(now_ms + RENEWAL_LEAD.as_millis() as i64).fetch_all(executor).await?;
        let read = |row: &AnyRow| {
            let id = OrganizationId(row.try_get("organization_id")?);
            Ok((id, Subscription::read(row)?, row.try_get("end_ms")?))
        };
        rows.iter().map(read).collect()
    }

    /// Opens a charge for each crossing of a threshold and each plan that is about to end. Changes
    /// take turns, and each is looked at again in its own, so two nodes open it once.
    pub async fn open_due_charges(
        &self,
        price_of: impl Fn(&str) -> Option<Usd>,
    ) -> Result<(), AccountsError> {
        for id in self.due_top_ups(&self.database.reporters, None).await? {
            self.open_top_up(OrganizationId(id)).await?;
        }
        for (id, ..) in self.due_renewals(&self.database.reporters, None).await? {
            let mut write = self.begin_change().await?;
            let Some(wallet) = wallets::load(&mut *write, id, self.now()).await? else { continue };
            for (_, held, end_ms) in self.due_renewals(&mut *write, Some(id)).await? {
                let Some(price) = price_of(&held.plan) else {
                    let problem = Some("It is no longer for sale.");
                    subscriptions::set_renewal(&mut write, id, &held.plan, false, problem).await?;
                    continue;
                };
                // Nobody is charged more than they agreed to.
                let renewed = Some((held.plan.as_str(), end_ms));
                self.insert_charge(&mut write, (id, &wallet), price.min(held.price), renewed)
                    .await?;
            }
            write.commit().await?;
        }
        Ok(())
    }

    async fn open_top_up(&self, id: OrganizationId) -> Result<(), AccountsError> {
        let (mut write, now) = (self.begin_change().await?, self.now());
        let is_due = !self.due_top_ups(&mut *write, Some(id)).await?.is_empty();
        let wallet = wallets::load(&mut *write, id, now).await?.filter(|_| is_due);
        let Some((top_up, wallet)) = wallet.and_then(|it| Some((it.top_up?, it))) else {
            return Ok(());
        };
        if wallet.is_at_its_most() {
            let TopUp { monthly_most, amount, .. } = top_up;
            let occasion = format!("{} {} {}", Month::of(now), monthly_most.0, amount.0);
            let message = format!(
                "Auto top-up has paused: another ${amount} would pass its most of ${monthly_most} \
                 for this month. Raise that, or buy credit."
            );
            notices::add(&mut write, (id, NoticeKind::TopUpStopped, &occasion), &message, now)
                .await?;
        } else {
            let organization = organizations::load(&mut *write, id).await?;
            let arm =
                sqlx::query("UPDATE wallets SET next_at_spent = $1 WHERE organization_id = $2");
            arm.bind(next_at_spent(&organization, top_up)).bind(id.0).execute(&mut *write).await?;
            self.insert_charge(&mut write, (id, &wallet), top_up.amount, None).await?;
        }
        write.commit().await
    }

    async fn insert_charge(
        &self,
        write: &mut Write<'_>,
        (id, wallet): (OrganizationId, &Wallet),
        amount: Usd,
        renewed: Option<(&str, i64)>,
    ) -> sqlx::Result<()> {
        let Some(card) = &wallet.card else { return Ok(()) };
        let insert = sqlx::query(
            "INSERT INTO card_charges (idempotency_key, organization_id, plan, plan_until_ms, amount,
                 customer, card, state, created_ms, due_ms)
             VALUES ($1, $2, $3, $4, $5, $6, $7, 'open', $8, $8)",
        );
        let (plan, end_ms) = renewed.unzip();
        let insert = insert.bind(Secret::random_name("charge_")).bind(id.0).bind(plan).bind(end_ms);
        let insert = insert.bind(amount.0).bind(&wallet.customer).bind(&card.id);
        insert.bind(self.now().as_millisecond()).execute(&mut **write).await.map(drop)
    }

    pub async fn due_charges(&self) -> Result<Vec<CardCharge>, AccountsError> {
        let query = sqlx::query(
            "SELECT * FROM card_charges WHERE state = 'open' AND due_ms <= $1
             ORDER BY due_ms LIMIT $2",
        );
        let query = query.bind(self.now().as_millisecond()).bind(CHARGES_PER_ROUND);
        let rows = query.fetch_all(&self.database.readers).await?;
        Ok(rows.iter().map(CardCharge::read).collect::<Result<_, _>>()?)
    }

    /// Puts the next try off, and says whether this one is the caller's.
    pub async fn take_charge(&self, charge: &CardCharge) -> Result<bool, AccountsError> {
        let (mut write, now) = (self.begin_change().await?, self.now());
        let update = sqlx::query(
            "UPDATE card_charges SET due_ms = $1 WHERE id = $2 AND state = 'open' AND due_ms <= $3",
        );
        let update = update.bind(next_try_ms(charge.created_at, now)).bind(charge.id);
        let taken = update.bind(now.as_millisecond()).execute(&mut *write).await?.rows_affected();
        write.commit().await?;
        Ok(taken > 0)
    }

    /// The one intent that may be confirmed for the charge, or `None` if it has ended.
    pub async fn fix_intent(
        &self,
        charge: &CardCharge,
        intent: &str,
    ) -> Result<Option<String>, AccountsError> {
        let mut write = self.begin_change().await?;
        let update = sqlx::query_scalar(
            "UPDATE card_charges SET intent = COALESCE(intent, $1) WHERE id = $2 AND state = 'open'
             RETURNING intent",
        );
        let fixed = update.bind(intent).bind(charge.id).fetch_optional(&mut *write).await?;
        write.commit().await?;
        Ok(fixed)
    }

    /// The customer may have changed their mind, or paid by hand, while the processor was down.
    pub async fn is_wanted(&self, charge: &CardCharge) -> Result<bool, AccountsError> {
        let id = charge.organization_id;
        let (organization, wallet) = (self.organization(id).await?, self.wallet(id).await?);
        let has_card = |it: &Wallet| it.card.as_ref().is_some_and(|card| card.id == charge.card);
        let is_open =
            !organization.settings.suspended && organization.plan_at(self.now()) != FREE_PLAN;
        let Some(wallet) = wallet.filter(|it| has_card(it) && is_open) else { return Ok(false) };
        let is_low =
            |it: TopUp| organization.balance() < it.threshold && it.amount == charge.amount;
        let is_renewed = |it: &Subscription| {
            it.renews
                && Some(&it.plan) == charge.plan.as_ref()
                && it.end(&organization) == charge.plan_until
        };
        Ok(match charge.plan {
            None => wallet.tops_up && wallet.top_up.is_some_and(is_low),
            Some(_) => self.subscriptions(id).await?.iter().any(is_renewed),
        })
    }

    /// It ends only if its intent is still `intent`, so never behind the back of a node that has
    /// just made one.
    pub async fn end_charge(
        &self,
        charge: &CardCharge,
        intent: Option<&str>,
        end: ChargeEnd<'_>,
    ) -> Result<(), AccountsError> {
        let (mut write, id) = (self.begin_change().await?, charge.organization_id);
        let update = sqlx::query(
            "UPDATE card_charges SET state = $1
             WHERE id = $2 AND state = 'open' AND COALESCE(intent, '') = $3",
        );
        let state = if matches!(end, ChargeEnd::Dropped) { "dropped" } else { "failed" };
        let update = update.bind(state).bind(charge.id).bind(intent.unwrap_or_default());
        if update.execute(&mut *write).await?.rows_affected() == 0 {
            return Ok(());
        }
        let (what, reason) = match (end, &charge.plan) {
            (ChargeEnd::Dropped, Some(_)) => return write.commit().await,
            (ChargeEnd::Dropped, None) => {
                let arm = "UPDATE wallets SET next_at_spent = 0 WHERE organization_id = $1";
                sqlx::query(arm).bind(id.0).execute(&mut *write).await?;
                return write.commit().await;
            }
            (ChargeEnd::Failed(reason), None) => {
                wallets::stop_topping_up(&mut write, id, Some(reason)).await?;
                ("Auto top-up".to_owned(), reason)
            }
            (ChargeEnd::Failed(reason), Some(plan)) => {
                subscriptions::set_renewal(&mut write, id, plan, false, Some(reason)).await?;
                (format!("The renewal of {plan}"), reason)
            }
        };
        let message = format!(
            "A charge of ${} failed. {reason} {what} is off until you switch it on again.",
            charge.amount
        );
        let notice = (id, NoticeKind::ChargeFailed, charge.idempotency_key.as_str());
        notices::add(&mut write, notice, &message, self.now()).await?;
        write.commit().await
    }
}
