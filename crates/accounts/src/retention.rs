//! Old detail goes, and every sum stays. It is done in short transactions, so that usage can be
//! written between them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use crate::database::WriteKind;
use crate::time::{DAY_MS, from_ms};
use crate::{Accounts, AccountsError, CallId, LedgerEntry, OrganizationId, Usd, ledger};

const ROWS_PER_TRANSACTION: i64 = 5_000;

impl Accounts {
    /// Deletes the requests from before `cutoff`, and folds the ledger's usage entries of the whole
    /// days before it into one for each organization and day.
    pub async fn expire_calls(&self, cutoff: Timestamp) -> Result<(), AccountsError> {
        self.delete_requests("id < $1", CallId::first_at(cutoff).0).await?;
        while self.fold_some_entries(cutoff.as_millisecond() / DAY_MS * DAY_MS).await? {}
        Ok(())
    }

    /// The calls and the refusals that meet `condition`, which has one parameter.
    pub(crate) async fn delete_requests(
        &self,
        condition: &'static str,
        parameter: i64,
    ) -> Result<(), AccountsError> {
        for table in ["calls", "refusals"] {
            let sql = format!(
                "DELETE FROM {table} WHERE id IN
                     (SELECT id FROM {table} WHERE {condition} ORDER BY id LIMIT $2)"
            );
            let delete = || {
                sqlx::query(AssertSqlSafe(sql.clone())).bind(parameter).bind(ROWS_PER_TRANSACTION)
            };
            while self.step(WriteKind::Upkeep, delete()).await? {}
        }
        Ok(())
    }

    async fn fold_some_entries(&self, before_ms: i64) -> Result<bool, AccountsError> {
        let mut write = self.database.write(WriteKind::Upkeep).await?;
        let removed: Vec<(i64, i64, i64)> = sqlx::query_as(
            "DELETE FROM ledger
             WHERE id IN (SELECT id FROM ledger WHERE kind = 'usage' ORDER BY id LIMIT $1)
                 AND at_ms < $2
             RETURNING organization_id, at_ms, amount",
        )
        .bind(ROWS_PER_TRANSACTION)
        .bind(before_ms)
        .fetch_all(&mut *write)
        .await?;
        let mut days: BTreeMap<(i64, i64), i64> = BTreeMap::new();
        for (organization, at_ms, amount) in &removed {
            *days.entry((*organization, at_ms / DAY_MS * DAY_MS)).or_default() += amount;
        }
        let mut entries = Vec::new();
        for ((organization, day_ms), amount) in days {
            let earlier = "DELETE FROM ledger WHERE kind = 'usage_day' AND organization_id = $1
                AND at_ms = $2 RETURNING amount";
            let earlier = sqlx::query_scalar(earlier).bind(organization).bind(day_ms);
            let earlier: Vec<i64> = earlier.fetch_all(&mut *write).await?;
            entries.push(LedgerEntry {
                organization_id: OrganizationId(organization),
                at: from_ms(day_ms),
                kind: "usage_day".to_owned(),
                amount: Usd(amount + earlier.iter().sum::<i64>()),
                reference: None,
            });
        }
        ledger::append(&mut write, &entries).await?;
        write.commit().await?;
        Ok(!removed.is_empty())
    }
}
