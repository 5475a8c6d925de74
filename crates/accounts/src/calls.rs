//! Recording usage. One transaction holds a group's calls, their daily totals, and for each
//! organization one ledger entry and its new balance.

use std::collections::{BTreeMap, HashSet};
use std::ops::AddAssign;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::{Statement, Write, WriteKind};
use crate::organizations::{self, read_books};
use crate::rows::Columns;
use crate::time::DAY_MS;
use crate::{
    Accounts, AccountsError, CallId, KeyId, LedgerEntry, Month, OrganizationId, Page, PageRequest,
    UsageTotals, Usd, ledger,
};

/// No caller waits for a retry, so a slow database gets longer.
const RETRY_DEADLINE: Duration = Duration::from_secs(15);

const CALLS: (&str, &str, &str) = (
    "calls",
    "id, organization_id, key_id, model, outcome, estimated,
     requests, input_tokens, cached_tokens, output_tokens, cost, test_tokens",
    "",
);
const USAGE_DAYS: (&str, &str, &str) = (
    "usage_days",
    "organization_id, day, key_id, model, calls, estimated_calls,
     requests, input_tokens, cached_tokens, output_tokens, cost, test_tokens",
    "ON CONFLICT (organization_id, day, key_id, model) DO UPDATE SET
         calls = usage_days.calls + excluded.calls,
         estimated_calls = usage_days.estimated_calls + excluded.estimated_calls,
         requests = usage_days.requests + excluded.requests,
         input_tokens = usage_days.input_tokens + excluded.input_tokens,
         cached_tokens = usage_days.cached_tokens + excluded.cached_tokens,
         output_tokens = usage_days.output_tokens + excluded.output_tokens,
         cost = usage_days.cost + excluded.cost,
         test_tokens = usage_days.test_tokens + excluded.test_tokens",
);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Usage {
    /// Request units.
    pub requests: u64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Taken from the credit balance.
    #[serde(rename = "cost_usd")]
    pub cost: Usd,
    /// Taken from the test allowance.
    pub test_tokens: u64,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    strum::AsRefStr,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Completed,
    Failed,
    /// The caller left first.
    Abandoned,
}

/// A call counts on the day and in the month of its admission, which its id carries.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct CallRecord {
    pub id: CallId,
    pub organization_id: OrganizationId,
    pub key_id: KeyId,
    pub model: Arc<str>,
    pub outcome: Outcome,
    /// The engine did not report its counts.
    pub estimated: bool,
    #[serde(flatten)]
    pub usage: Usage,
}

/// What an organization has spent from its two pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Books {
    pub spent: Usd,
    pub test_month: Month,
    pub test_tokens_spent: u64,
}

impl Books {
    pub fn test_tokens_spent_in(&self, month: Month) -> u64 {
        if month == self.test_month { self.test_tokens_spent } else { 0 }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
        self.cost.0 += other.cost.0;
        self.test_tokens += other.test_tokens;
    }
}

impl Usage {
    fn bind<'q>(&self, statement: Statement<'q>) -> Statement<'q> {
        let counts = [self.requests, self.input_tokens, self.cached_tokens, self.output_tokens];
        let statement =
            counts.iter().fold(statement, |statement, count| statement.bind(count.cast_signed()));
        statement.bind(self.cost.0).bind(self.test_tokens.cast_signed())
    }

    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            requests: row.count("requests")?,
            input_tokens: row.count("input_tokens")?,
            cached_tokens: row.count("cached_tokens")?,
            output_tokens: row.count("output_tokens")?,
            cost: row.usd("cost")?,
            test_tokens: row.count("test_tokens")?,
        })
    }
}

/// The keys whose `last_used_at` was written in the current minute. Once a minute is enough.
#[derive(Default)]
pub(crate) struct StampedKeys(Mutex<(i64, HashSet<KeyId>)>);

impl Accounts {
    /// Commits a group of calls, and returns the books of each organization that it charged.
    pub async fn record(
        &self,
        calls: &[CallRecord],
    ) -> Result<BTreeMap<OrganizationId, Books>, AccountsError> {
        self.database.promptly(self.commit_calls(calls)).await
    }

    /// Rows are locked in the order of their keys, so that nodes cannot deadlock.
    async fn commit_calls(
        &self,
        calls: &[CallRecord],
    ) -> Result<BTreeMap<OrganizationId, Books>, AccountsError> {
        let mut write = self.database.write(WriteKind::Usage).await?;
        let rows = write.insert_all(CALLS, calls, |statement, call| {
            let statement =
                statement.bind(call.id.0).bind(call.organization_id.0).bind(call.key_id.0);
            let statement = statement.bind(&*call.model).bind(call.outcome.as_ref());
            call.usage.bind(statement.bind(i64::from(call.estimated)))
        });
        rows.await?;
        add_to_days(&mut write, calls).await?;
        let books = self.charge(&mut write, calls).await?;
        self.stamp_keys(&mut write, calls).await?;
        write.commit().await?;
        Ok(books)
    }

    /// Like [`Self::record`], for a group whose earlier commit may or may not have gone through.
    pub async fn record_again(
        &self,
        calls: &[CallRecord],
    ) -> Result<BTreeMap<OrganizationId, Books>, AccountsError> {
        self.database.within(RETRY_DEADLINE, self.commit_unless_stored(calls)).await
    }

    async fn commit_unless_stored(
        &self,
        calls: &[CallRecord],
    ) -> Result<BTreeMap<OrganizationId, Books>, AccountsError> {
        let Some(first) = calls.first() else { return Ok(BTreeMap::new()) };
        let stored = sqlx::query("SELECT id FROM calls WHERE id = $1").bind(first.id.0);
        if stored.fetch_optional(&self.database.readers).await?.is_none() {
            return self.commit_calls(calls).await;
        }
        let mut books = BTreeMap::new();
        for id in calls.iter().map(|call| call.organization_id).collect::<HashSet<_>>() {
            books.insert(id, organizations::load(&self.database.readers, id).await?.books);
        }
        Ok(books)
    }

    async fn charge(
        &self,
        write: &mut Write<'_>,
        calls: &[CallRecord],
    ) -> Result<BTreeMap<OrganizationId, Books>, AccountsError> {
        let mut charges: BTreeMap<(OrganizationId, Month), Usage> = BTreeMap::new();
        for call in calls.iter().filter(|call| call.usage.cost.0 > 0 || call.usage.test_tokens > 0)
        {
            *charges
                .entry((call.organization_id, Month::of(call.id.admitted_at())))
                .or_default() += call.usage;
        }
        let (mut books, mut entries) = (BTreeMap::new(), Vec::new());
        for ((organization_id, month), usage) in charges {
            let row = sqlx::query(
                "UPDATE organizations SET spent = spent + $1,
                     test_spent = CASE WHEN test_month = $2 THEN test_spent + $3
                                       WHEN test_month < $2 THEN $3 ELSE test_spent END,
                     test_month = CASE WHEN test_month < $2 THEN $2 ELSE test_month END
                 WHERE id = $4 RETURNING spent, test_month, test_spent",
            );
            let row = row
                .bind(usage.cost.0)
                .bind(i64::from(month.0))
                .bind(usage.test_tokens.cast_signed());
            let row = row.bind(organization_id.0).fetch_one(&mut **write).await?;
            books.insert(organization_id, read_books(&row)?);
            if usage.cost.0 > 0 {
                let (at, kind, amount) = (self.now(), "usage".to_owned(), Usd(-usage.cost.0));
                entries.push(LedgerEntry { organization_id, at, kind, amount, reference: None });
            }
        }
        ledger::append(write, &entries).await?;
        Ok(books)
    }

    async fn stamp_keys(
        &self,
        write: &mut Write<'_>,
        calls: &[CallRecord],
    ) -> Result<(), AccountsError> {
        let minute = self.now().as_second() / 60;
        let mut unstamped: Vec<&CallRecord> = {
            let (stamped_minute, stamped) = &mut *self.stamped_keys.0.lock();
            if std::mem::replace(stamped_minute, minute) != minute {
                stamped.clear();
            }
            calls.iter().filter(|call| stamped.insert(call.key_id)).collect()
        };
        unstamped.sort_by_key(|call| call.key_id);
        for call in unstamped {
            let stamp = sqlx::query("UPDATE api_keys SET last_used_ms = $1 WHERE id = $2");
            stamp
                .bind(call.id.admitted_at().as_millisecond())
                .bind(call.key_id.0)
                .execute(&mut **write)
                .await?;
        }
        Ok(())
    }

    /// The calls that have not expired, newest first.
    pub async fn calls(
        &self,
        id: OrganizationId,
        page: PageRequest,
    ) -> Result<Page<CallRecord>, AccountsError> {
        let sql =
            "SELECT * FROM calls WHERE organization_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        page.collect(&self.rows_of(id, sql, page.newest_first(), page).await?, |row| {
            Ok(CallRecord {
                id: CallId(row.try_get("id")?),
                organization_id: id,
                key_id: KeyId(row.try_get("key_id")?),
                model: row.try_get::<String, _>("model")?.into(),
                outcome: row.variant("outcome")?,
                estimated: row.flag("estimated")?,
                usage: Usage::read(row)?,
            })
        })
    }
}

async fn add_to_days(write: &mut Write<'_>, calls: &[CallRecord]) -> Result<(), AccountsError> {
    let mut days: BTreeMap<(OrganizationId, i64, KeyId, &str), UsageTotals> = BTreeMap::new();
    for call in calls {
        let day = call.id.admitted_at().as_millisecond() / DAY_MS;
        let totals =
            UsageTotals { calls: 1, estimated_calls: u64::from(call.estimated), usage: call.usage };
        *days.entry((call.organization_id, day, call.key_id, &call.model)).or_default() += totals;
    }
    let days: Vec<_> = days.into_iter().collect();
    let rows = write.insert_all(
        USAGE_DAYS,
        &days,
        |statement, ((organization, day, key, model), totals)| {
            let statement = statement.bind(organization.0).bind(*day).bind(key.0).bind(*model);
            totals.usage.bind(
                statement
                    .bind(totals.calls.cast_signed())
                    .bind(totals.estimated_calls.cast_signed()),
            )
        },
    );
    rows.await
}
