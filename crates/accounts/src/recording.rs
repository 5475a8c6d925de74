//! Recording usage. One transaction holds a group's calls, their daily totals, the spending that
//! budgets count, and for each organization one ledger entry and its new balance.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use parking_lot::Mutex;
use sqlx::AssertSqlSafe;

use crate::database::{Statement, Write, WriteKind};
use crate::organizations::{self, read_books};
use crate::spending::{self, Spendings};
use crate::time::DAY_MS;
use crate::{
    Accounts, AccountsError, Books, CallRecord, KeyId, LedgerEntry, Month, OrganizationId, Outcome,
    Usage, UsageTotals, Usd, ledger,
};

/// No caller waits for a retry, so a slow database gets longer.
const RETRY_DEADLINE: Duration = Duration::from_secs(15);

const CALLS: (&str, &str, &str) = (
    "calls",
    "id, organization_id, key_id, model, outcome, estimated,
     requests, input_tokens, cached_tokens, output_tokens, cost, uncharged, test_tokens,
     request_id, status, error_code, queued_ms, first_token_ms, duration_ms, decided_by, replica,
     engine_error",
    "",
);
const USAGE_DAYS: (&str, &str, &str) = (
    "usage_days",
    "organization_id, day, key_id, model, calls, estimated_calls,
     requests, input_tokens, cached_tokens, output_tokens, cost, uncharged, test_tokens",
    "ON CONFLICT (organization_id, day, key_id, model) DO UPDATE SET
         calls = usage_days.calls + excluded.calls,
         estimated_calls = usage_days.estimated_calls + excluded.estimated_calls,
         requests = usage_days.requests + excluded.requests,
         input_tokens = usage_days.input_tokens + excluded.input_tokens,
         cached_tokens = usage_days.cached_tokens + excluded.cached_tokens,
         output_tokens = usage_days.output_tokens + excluded.output_tokens,
         cost = usage_days.cost + excluded.cost,
         uncharged = usage_days.uncharged + excluded.uncharged,
         test_tokens = usage_days.test_tokens + excluded.test_tokens",
);

#[derive(Clone, Copy)]
enum Sign {
    Plus = 1,
    Minus = -1,
}

/// The keys whose `last_used_at` was written in the current minute. Once a minute is enough.
#[derive(Default)]
pub(crate) struct StampedKeys(Mutex<(i64, HashSet<KeyId>)>);

/// The figures that a group of calls changed, as they stand with it.
#[derive(Default)]
pub struct Recorded {
    pub books: BTreeMap<OrganizationId, Books>,
    pub spendings: Spendings,
}

impl Accounts {
    pub async fn record(&self, calls: &[&CallRecord]) -> Result<Recorded, AccountsError> {
        self.database.promptly(self.commit_calls(calls)).await
    }

    /// Rows are locked in the order of their keys, so that nodes cannot deadlock.
    async fn commit_calls(&self, calls: &[&CallRecord]) -> Result<Recorded, AccountsError> {
        let mut write = self.database.write(WriteKind::Usage).await?;
        insert_calls(&mut write, calls).await?;
        let books = self.charge(&mut write, calls).await?;
        let spendings = spending::add(&mut write, calls).await?;
        self.stamp_keys(&mut write, calls).await?;
        write.commit().await?;
        Ok(Recorded { books, spendings })
    }

    /// Like [`Self::record`], for calls whose earlier commit may or may not have gone through.
    /// A call that it stored as completed and that has since failed is corrected.
    pub async fn record_again(&self, calls: &[CallRecord]) -> Result<Recorded, AccountsError> {
        self.database
            .within(RETRY_DEADLINE, self.commit_unless_stored(&Vec::from_iter(calls)))
            .await
    }

    async fn commit_unless_stored(&self, calls: &[&CallRecord]) -> Result<Recorded, AccountsError> {
        if calls.is_empty() {
            return Ok(Recorded::default());
        }
        self.database.check_files()?;
        let stored =
            format!("SELECT id FROM calls WHERE id IN ({})", id_list(calls.iter().copied()));
        let stored = sqlx::query_scalar(AssertSqlSafe(stored));
        let stored: Vec<i64> = stored.fetch_all(&self.database.readers).await?;
        if stored.is_empty() {
            return self.commit_calls(calls).await;
        }
        let missing: Vec<_> =
            calls.iter().filter(|call| !stored.contains(&call.id.0)).copied().collect();
        if !missing.is_empty() {
            self.commit_calls(&missing).await?;
        }
        self.correct_failed_calls(calls).await?;
        let ids: HashSet<_> = calls.iter().map(|call| call.organization_id).collect();
        let ids = Vec::from_iter(ids);
        self.cache.forget_organizations(&ids);
        let mut recorded = Recorded::default();
        for id in ids {
            recorded.books.insert(id, organizations::load(&self.database.readers, id).await?.books);
            let all = self.all_spending(id).await?.into_iter();
            recorded.spendings.extend(all.map(|(spender, spending)| ((id, spender), spending)));
        }
        Ok(recorded)
    }

    async fn correct_failed_calls(&self, calls: &[&CallRecord]) -> Result<(), AccountsError> {
        let failed = || calls.iter().copied().filter(|call| call.outcome == Outcome::Failed);
        let ids = id_list(failed());
        if ids.is_empty() {
            return Ok(());
        }
        let mut write = self.database.write(WriteKind::Usage).await?;
        let delete =
            format!("DELETE FROM calls WHERE outcome = 'completed' AND id IN ({ids}) RETURNING *");
        let rows =
            sqlx::query(AssertSqlSafe(delete)).persistent(false).fetch_all(&mut *write).await?;
        let wrong = rows.iter().map(CallRecord::read).collect::<sqlx::Result<Vec<_>>>()?;
        let wrong = Vec::from_iter(&wrong);
        let right: Vec<_> =
            failed().filter(|call| wrong.iter().any(|old| old.id == call.id)).collect();
        add_to_days(&mut write, &wrong, Sign::Minus).await?;
        insert_calls(&mut write, &right).await?;
        self.reverse_charges(&mut write, &wrong).await?;
        write.commit().await?;
        for call in wrong {
            tracing::info!("{} was not answered, and its charge is reversed", call.id);
        }
        Ok(())
    }

    /// A charge goes back as funding, because the limits stores take spending as never falling.
    async fn reverse_charges(
        &self,
        write: &mut Write<'_>,
        calls: &[&CallRecord],
    ) -> Result<(), AccountsError> {
        for ((organization_id, month), usage) in charges(calls) {
            let update = sqlx::query(
                "UPDATE organizations SET funded = funded + $1,
                     test_returned = test_returned + CASE WHEN test_month = $2 THEN $3 ELSE 0 END
                 WHERE id = $4",
            );
            let update = update
                .bind(usage.cost.0)
                .bind(i64::from(month.0))
                .bind(usage.test_tokens.cast_signed());
            update.bind(organization_id.0).execute(&mut **write).await?;
        }
        let entry = |call: &CallRecord| LedgerEntry {
            organization_id: call.organization_id,
            at: self.now(),
            kind: "reversal".to_owned(),
            amount: call.usage.cost,
            reference: Some(call.id.to_string()),
        };
        let entries: Vec<_> =
            calls.iter().copied().map(entry).filter(|entry| entry.amount.0 > 0).collect();
        ledger::append(write, &entries).await
    }

    async fn charge(
        &self,
        write: &mut Write<'_>,
        calls: &[&CallRecord],
    ) -> Result<BTreeMap<OrganizationId, Books>, AccountsError> {
        let (mut books, mut entries) = (BTreeMap::new(), Vec::new());
        for ((organization_id, month), usage) in charges(calls) {
            let row = sqlx::query(
                "UPDATE organizations SET spent = spent + $1,
                     test_spent = CASE WHEN test_month = $2 THEN test_spent + $3
                                       WHEN test_month < $2 THEN $3 ELSE test_spent END,
                     test_returned = CASE WHEN test_month < $2 THEN 0 ELSE test_returned END,
                     test_month = CASE WHEN test_month < $2 THEN $2 ELSE test_month END
                 WHERE id = $4 RETURNING spent, test_month, test_spent, test_returned",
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
        calls: &[&CallRecord],
    ) -> Result<(), AccountsError> {
        let minute = self.now().as_second() / 60;
        let mut unstamped: Vec<&CallRecord> = {
            let (stamped_minute, stamped) = &mut *self.stamped_keys.0.lock();
            if std::mem::replace(stamped_minute, minute) != minute {
                stamped.clear();
            }
            calls.iter().copied().filter(|call| stamped.insert(call.key_id)).collect()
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
}

fn id_list<'a>(calls: impl Iterator<Item = &'a CallRecord>) -> String {
    calls.map(|call| call.id.0.to_string()).collect::<Vec<_>>().join(",")
}

fn charges(calls: &[&CallRecord]) -> BTreeMap<(OrganizationId, Month), Usage> {
    let mut charges: BTreeMap<_, Usage> = BTreeMap::new();
    for call in calls.iter().filter(|call| call.usage.cost.0 > 0 || call.usage.test_tokens > 0) {
        *charges.entry((call.organization_id, Month::of(call.id.admitted_at()))).or_default() +=
            call.usage;
    }
    charges
}

async fn insert_calls(write: &mut Write<'_>, calls: &[&CallRecord]) -> Result<(), AccountsError> {
    let rows = write.insert_all(CALLS, calls, |statement, call| {
        let statement = statement.bind(call.id.0).bind(call.organization_id.0).bind(call.key_id.0);
        let statement = statement.bind(&*call.model).bind(call.outcome.as_ref());
        let statement = statement.bind(i64::from(call.estimated));
        call.trace.bind(bind_usage(statement, &call.usage, Sign::Plus))
    });
    rows.await?;
    add_to_days(write, calls, Sign::Plus).await
}

async fn add_to_days(
    write: &mut Write<'_>,
    calls: &[&CallRecord],
    sign: Sign,
) -> Result<(), AccountsError> {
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
            let statement = statement
                .bind(sign as i64 * totals.calls.cast_signed())
                .bind(sign as i64 * totals.estimated_calls.cast_signed());
            bind_usage(statement, &totals.usage, sign)
        },
    );
    rows.await.map(drop)
}

fn bind_usage<'q>(statement: Statement<'q>, usage: &Usage, sign: Sign) -> Statement<'q> {
    let counts = [usage.requests, usage.input_tokens, usage.cached_tokens, usage.output_tokens];
    let amounts = counts.map(u64::cast_signed).into_iter();
    // A line of unconfirmed calls may lack its list cost.
    let uncharged = (usage.list_cost.0 - usage.cost.0).max(0);
    amounts
        .chain([usage.cost.0, uncharged, usage.test_tokens.cast_signed()])
        .fold(statement, |statement, amount| statement.bind(sign as i64 * amount))
}
