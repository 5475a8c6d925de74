//! What each organization and key has spent at list prices. It is counted whether or not there is
//! a budget, so one that is set later covers its whole period.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Write;
use crate::rows::Columns;
use crate::time::{DAY_MS, from_ms};
use crate::{Accounts, AccountsError, BudgetPeriod, CallRecord, OrganizationId, Spender, Usd};

/// A call of an earlier period adds only to the longer ones.
const SPENDING: (&str, &str, &str) = (
    "spending",
    "organization_id, spender, day, week, month, in_day, in_week, in_month, in_total",
    "ON CONFLICT (organization_id, spender) DO UPDATE SET
         in_day = CASE WHEN spending.day >= excluded.day THEN spending.in_day ELSE 0 END
             + CASE WHEN spending.day <= excluded.day THEN excluded.in_day ELSE 0 END,
         in_week = CASE WHEN spending.week >= excluded.week THEN spending.in_week ELSE 0 END
             + CASE WHEN spending.week <= excluded.week THEN excluded.in_week ELSE 0 END,
         in_month = CASE WHEN spending.month >= excluded.month THEN spending.in_month ELSE 0 END
             + CASE WHEN spending.month <= excluded.month THEN excluded.in_month ELSE 0 END,
         in_total = spending.in_total + excluded.in_total,
         day = CASE WHEN spending.day < excluded.day THEN excluded.day ELSE spending.day END,
         week = CASE WHEN spending.week < excluded.week THEN excluded.week ELSE spending.week END,
         month = CASE WHEN spending.month < excluded.month THEN excluded.month ELSE spending.month END
     RETURNING organization_id, spender, day, week, month, in_day, in_week, in_month, in_total",
);

/// For each kind of period, the first day of the latest one with a call, and its list cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spending([(i64, Usd); 4]);

pub type Spendings = HashMap<(OrganizationId, Spender), Spending>;

impl Spending {
    pub fn in_period(&self, period: BudgetPeriod, first_day: i64) -> Usd {
        let (latest, spent) = self.0[period as usize];
        if latest == first_day { spent } else { Usd(0) }
    }

    pub fn at(&self, period: BudgetPeriod, time: Timestamp) -> Usd {
        self.in_period(period, period.first_day(time))
    }

    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let read = |first_day, spent| -> sqlx::Result<_> {
            Ok((row.try_get(first_day)?, row.usd(spent)?))
        };
        let total = (0, row.usd("in_total")?);
        Ok(Self([
            read("day", "in_day")?,
            read("week", "in_week")?,
            read("month", "in_month")?,
            total,
        ]))
    }
}

/// Returns the new figures of all that the calls added to. They never fall, as the limits stores
/// need, so a charge that is reversed stays counted.
pub(crate) async fn add(
    write: &mut Write<'_>,
    calls: &[&CallRecord],
) -> Result<Spendings, AccountsError> {
    let mut days: BTreeMap<i64, BTreeMap<(i64, i64), i64>> = BTreeMap::new();
    for call in calls.iter().filter(|call| call.usage.list_cost.0 > 0) {
        let day = days.entry(call.id.admitted_at().as_millisecond() / DAY_MS).or_default();
        let own = [
            Spender::Organization,
            Spender::Key(call.key_id),
            Spender::KeyAndFollowers(call.key_id),
        ];
        for spender in
            own.into_iter().chain(call.budget_source_key_id.map(Spender::KeyAndFollowers))
        {
            *day.entry((call.organization_id.0, spender.number())).or_default() +=
                call.usage.list_cost.0;
        }
    }
    let mut spendings = Spendings::new();
    // One statement may change a row only once.
    for (day, amounts) in days {
        let first_days = BudgetPeriod::ALL.map(|period| period.first_day(from_ms(day * DAY_MS)));
        let amounts = Vec::from_iter(amounts);
        let adding = write.insert_all(SPENDING, &amounts, |statement, &((id, spender), amount)| {
            let [day, week, month, _] = first_days;
            let values = [id, spender, day, week, month, amount, amount, amount, amount];
            values.into_iter().fold(statement, |statement, value| statement.bind(value))
        });
        for row in adding.await? {
            let id = OrganizationId(row.try_get("organization_id")?);
            spendings
                .insert((id, Spender::of_number(row.try_get("spender")?)), Spending::read(&row)?);
        }
    }
    Ok(spendings)
}

impl Accounts {
    /// As stored now, past the cache.
    pub async fn spending(
        &self,
        id: OrganizationId,
        spender: Spender,
    ) -> Result<Spending, AccountsError> {
        let query =
            sqlx::query("SELECT * FROM spending WHERE organization_id = $1 AND spender = $2");
        let row = query.bind(id.0).bind(spender.number()).fetch_optional(&self.database.readers);
        let row = self.database.promptly(async { Ok(row.await?) }).await?;
        Ok(row.as_ref().map(Spending::read).transpose()?.unwrap_or_default())
    }

    /// Of the organization and all its keys.
    pub async fn all_spending(
        &self,
        id: OrganizationId,
    ) -> Result<HashMap<Spender, Spending>, AccountsError> {
        let query = sqlx::query("SELECT * FROM spending WHERE organization_id = $1").bind(id.0);
        let read =
            |row: &AnyRow| Ok((Spender::of_number(row.try_get("spender")?), Spending::read(row)?));
        query.fetch_all(&self.database.reporters).await?.iter().map(read).collect()
    }
}
