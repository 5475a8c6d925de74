//! Plans that are bought by the month. Time on one plan is worth time on another by their prices.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row};

use crate::audit::Change;
use crate::database::Write;
use crate::money::scaled;
use crate::rows::Columns;
use crate::time::{DAY_MS, from_ms};
use crate::{Accounts, AccountsError, Organization, OrganizationId, SAIL_PLAN, Usd, organizations};

/// The unit in which time has a price. Only ratios of it are ever seen.
const MONTH_MS: i64 = 31 * DAY_MS;
/// Keeps a conversion between absurd prices within the calendar.
const LONGEST_MS: i64 = 1_200 * MONTH_MS;

#[derive(Clone, Debug)]
pub struct Subscription {
    pub is_sail: bool,
    pub plan: String,
    /// For a month.
    pub price: Usd,
    pub renews: bool,
    /// Why renewal stopped by itself.
    pub problem: Option<String>,
}

/// The month that a payment adds.
pub(crate) struct Extension {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Subscription {
    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            is_sail: row.flag("is_sail")?,
            plan: row.try_get("plan")?,
            price: row.usd("price")?,
            renews: row.flag("renews")?,
            problem: row.try_get("problem")?,
        })
    }

    /// When its time ends or ended, unless the operator has since set another plan.
    pub fn end(&self, organization: &Organization) -> Option<Timestamp> {
        organization.held_plan(self.is_sail).filter(|held| held.name == self.plan)?.until
    }

    /// The end that its time left would give on a plan of `price`.
    pub fn converted_end(&self, until: Timestamp, price: Usd, now: Timestamp) -> Timestamp {
        after(now, scaled(left_ms(until, now), self.price.0, price.0))
    }
}

fn left_ms(until: Timestamp, now: Timestamp) -> i64 {
    (until.as_millisecond() - now.as_millisecond()).max(0)
}

fn after(start: Timestamp, length_ms: i64) -> Timestamp {
    from_ms(start.as_millisecond() + length_ms.min(LONGEST_MS))
}

async fn of(executor: impl AnyExecutor<'_>, id: OrganizationId) -> sqlx::Result<Vec<Subscription>> {
    let query = sqlx::query("SELECT * FROM subscriptions WHERE organization_id = $1");
    query.bind(id.0).fetch_all(executor).await?.iter().map(Subscription::read).collect()
}

/// The one that is of the same kind as `plan`: Sail, or an API plan.
async fn beside(
    executor: impl AnyExecutor<'_>,
    id: OrganizationId,
    plan: &str,
) -> sqlx::Result<Option<Subscription>> {
    Ok(of(executor, id).await?.into_iter().find(|it| it.is_sail == (plan == SAIL_PLAN)))
}

fn refusal(message: impl Into<String>) -> AccountsError {
    AccountsError::Conflict(message.into())
}

impl Extension {
    /// It writes nothing, so that a payment can be refused whole.
    pub(crate) async fn of(
        executor: impl AnyExecutor<'_>,
        organization: &Organization,
        (plan, price): (&str, Usd),
        now: Timestamp,
    ) -> Result<Self, AccountsError> {
        let bought = beside(executor, organization.id, plan).await?;
        let held = organization.held_plan(plan == SAIL_PLAN).filter(|it| it.is_running(now));
        let from = match held.map(|held| (held.name, held.until)) {
            None => now,
            Some((name, Some(until))) if name == plan => until,
            Some((name, until)) => match bought.filter(|it| it.plan == name).zip(until) {
                Some((bought, until)) => bought.converted_end(until, price, now),
                None => {
                    return Err(refusal(format!(
                        "The operator has given this organization the plan {name}, so only they \
                         can change it."
                    )));
                }
            },
        };
        let until = from.to_zoned(TimeZone::UTC).saturating_add(1.month()).timestamp();
        Ok(Self { from, until })
    }

    pub(crate) fn length(&self) -> SignedDuration {
        self.until.duration_since(self.from)
    }
}

async fn set_end(
    write: &mut Write<'_>,
    id: OrganizationId,
    plan: &str,
    until: Timestamp,
) -> sqlx::Result<()> {
    let update = match plan {
        SAIL_PLAN => {
            sqlx::query("UPDATE organizations SET sail = $1, sail_until_ms = $2 WHERE id = $3")
                .bind(1_i64)
        }
        _ => sqlx::query("UPDATE organizations SET plan = $1, plan_until_ms = $2 WHERE id = $3")
            .bind(plan),
    };
    update.bind(until.as_millisecond()).bind(id.0).execute(&mut **write).await.map(drop)
}

pub(crate) async fn save(
    write: &mut Write<'_>,
    id: OrganizationId,
    (plan, price): (&str, Usd),
    until: Timestamp,
) -> sqlx::Result<()> {
    set_end(write, id, plan, until).await?;
    let upsert = sqlx::query(
        "INSERT INTO subscriptions (organization_id, is_sail, plan, price) VALUES ($1, $2, $3, $4)
         ON CONFLICT (organization_id, is_sail) DO UPDATE SET plan = $3, price = $4, problem = NULL",
    );
    let upsert = upsert.bind(id.0).bind(i64::from(plan == SAIL_PLAN)).bind(plan).bind(price.0);
    upsert.execute(&mut **write).await.map(drop)
}

pub(crate) async fn set_renewal(
    write: &mut Write<'_>,
    id: OrganizationId,
    plan: &str,
    renews: bool,
    problem: Option<&str>,
) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE subscriptions SET renews = $1, problem = $2 WHERE organization_id = $3
         AND is_sail = $4",
    );
    let update = update.bind(i64::from(renews)).bind(problem).bind(id.0);
    update.bind(i64::from(plan == SAIL_PLAN)).execute(&mut **write).await.map(drop)
}

/// Takes the time that `amount` paid for, of a payment whose month was `bought_ms` long, and stops
/// the renewal. Returns the worth of the time that there was to take.
pub(crate) async fn take_time(
    write: &mut Write<'_>,
    (id, plan): (OrganizationId, &str),
    (amount, bought_ms): (Usd, i64),
    now: Timestamp,
) -> Result<Usd, AccountsError> {
    let organization = organizations::load(&mut **write, id).await?;
    let Some(held) = beside(&mut **write, id, plan).await? else { return Ok(Usd(0)) };
    let Some(until) = held.end(&organization) else { return Ok(Usd(0)) };
    let taken_ms = scaled(bought_ms, amount.0, held.price.0).min(left_ms(until, now));
    set_end(write, id, &held.plan, after(until, -taken_ms)).await?;
    set_renewal(write, id, plan, false, Some("A payment for it was refunded or disputed.")).await?;
    Ok(Usd(scaled(taken_ms, held.price.0, MONTH_MS)))
}

/// Gives back time that [`take_time`] took.
pub(crate) async fn return_time(
    write: &mut Write<'_>,
    (id, plan): (OrganizationId, &str),
    worth: Usd,
    now: Timestamp,
) -> Result<(), AccountsError> {
    let organization = organizations::load(&mut **write, id).await?;
    let Some(held) = beside(&mut **write, id, plan).await? else { return Ok(()) };
    let Some(until) = held.end(&organization).filter(|_| worth.0 > 0) else { return Ok(()) };
    let until = after(until.max(now), scaled(worth.0, MONTH_MS, held.price.0));
    Ok(set_end(write, id, &held.plan, until).await?)
}

impl Accounts {
    pub async fn subscriptions(
        &self,
        id: OrganizationId,
    ) -> Result<Vec<Subscription>, AccountsError> {
        self.database.promptly(async { Ok(of(&self.database.readers, id).await?) }).await
    }

    /// Refuses what a payment for `plan` would be refused for, before anyone pays.
    pub async fn check_plan_purchase(
        &self,
        organization: &Organization,
        plan: (&str, Usd),
    ) -> Result<(), AccountsError> {
        Extension::of(&self.database.readers, organization, plan, self.now()).await.map(drop)
    }

    async fn running(
        &self,
        write: &mut Write<'_>,
        id: OrganizationId,
        plan: &str,
    ) -> Result<(Subscription, Timestamp), AccountsError> {
        let organization = organizations::load(&mut **write, id).await?;
        let held = beside(&mut **write, id, plan).await?;
        let end = held.as_ref().and_then(|it| it.end(&organization)).filter(|it| *it > self.now());
        held.zip(end).ok_or(refusal("No plan that was bought is running. Buy one."))
    }

    /// Cancelling leaves the time that was paid for.
    pub async fn set_renewal(
        &self,
        actor: &str,
        id: OrganizationId,
        plan: &str,
        renews: bool,
    ) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        if renews {
            self.running(&mut write, id, plan).await?;
        }
        set_renewal(&mut write, id, plan, renews, None).await?;
        let detail = json!({ "plan": plan, "renews": renews });
        self.commit_change(write, actor, Change::to(id, "plan.renewal", detail)).await
    }

    /// Moves the time left to another API plan, at no charge.
    pub async fn change_plan(
        &self,
        actor: &str,
        id: OrganizationId,
        (plan, price): (&str, Usd),
    ) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        let (held, until) = self.running(&mut write, id, plan).await?;
        if held.plan == plan {
            return Ok(());
        }
        let renewing = sqlx::query(
            "SELECT id FROM card_charges WHERE organization_id = $1 AND plan = $2
             AND state = 'open'",
        );
        if renewing.bind(id.0).bind(&held.plan).fetch_optional(&mut *write).await?.is_some() {
            return Err(refusal("Your plan is being renewed just now. Try again in a minute."));
        }
        let until = held.converted_end(until, price, self.now());
        save(&mut write, id, (plan, price), until).await?;
        let detail = json!({ "plan": plan, "plan_until": until });
        self.commit_change(write, actor, Change::to(id, "plan.change", detail)).await
    }
}
