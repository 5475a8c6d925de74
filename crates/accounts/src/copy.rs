//! Moves a whole store into an empty PostgreSQL one, in one transaction.

use futures_util::TryStreamExt;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use crate::database::Write;
use crate::{Accounts, AccountsError, Usd};

/// Each after those that it refers to.
const TABLES: [&str; 27] = [
    "organizations", "api_keys", "admin_tokens", "payments", "refunds", "ledger", "calls",
    "usage_days", "audit", "console_passes", "sent_forms", "store_secrets", "classifiers",
    "classifier_files", "classifier_chunks", "members", "founders", "subscriptions",
    "card_payments", "card_claims", "wallets", "card_charges", "notices", "outbox", "chores",
    "spending", "refusals",
];
const ROWS_PER_READ: usize = 1_024;
/// Each of these rows may take a quarter of a megabyte.
const CHUNKS_PER_READ: usize = 16;
const BALANCES: &str = "SELECT id, funded - spent,
         (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM ledger WHERE organization_id = o.id)
     FROM organizations o ORDER BY id";

#[derive(Debug, serde::Serialize)]
pub struct Copied {
    pub organizations: usize,
    pub rows: usize,
    #[serde(rename = "total_balance_usd")]
    pub total_balance: Usd,
}

impl Accounts {
    /// Nothing is committed unless each balance, and the sum of its ledger, is the same in both.
    pub async fn copy_into(&self, target: &Self) -> Result<Copied, AccountsError> {
        let mut write = target.begin_change().await?;
        let changes: i64 =
            sqlx::query_scalar("SELECT COUNT(*) FROM audit").fetch_one(&mut *write).await?;
        if changes > 0 {
            let message =
                "The PostgreSQL store is not empty. Copy into a database that no server has used.";
            return Err(AccountsError::Conflict(message.to_owned()));
        }
        sqlx::query("SET LOCAL idle_in_transaction_session_timeout = 0")
            .execute(&mut *write)
            .await?;
        // The source's secrets take the place of any that were made here.
        sqlx::query("DELETE FROM store_secrets").execute(&mut *write).await?;
        let (mut snapshot, mut rows) = (self.database.reporters.begin().await?, 0);
        for table in TABLES {
            rows += copy_table(table, &mut snapshot, &mut write).await?;
        }
        let balances: Vec<(i64, i64, i64)> =
            sqlx::query_as(BALANCES).fetch_all(&mut *snapshot).await?;
        let is_same = balances == sqlx::query_as(BALANCES).fetch_all(&mut *write).await?;
        if !is_same || balances.iter().any(|(_, balance, ledger_sum)| balance != ledger_sum) {
            return Err(AccountsError::Conflict(
                "A balance differs from its ledger or its copy. Nothing was copied.".to_owned(),
            ));
        }
        write.commit().await?;
        let total_balance =
            Usd(balances.iter().fold(0, |sum, (_, balance, _)| sum.saturating_add(*balance)));
        Ok(Copied { organizations: balances.len(), rows, total_balance })
    }
}

async fn copy_table(
    table: &str,
    source: &mut AnyConnection,
    write: &mut Write<'_>,
) -> Result<usize, AccountsError> {
    let described =
        "SELECT attname::text, atttypid::regtype::text, attidentity <> '' FROM pg_attribute
         WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    let columns: Vec<(String, String, bool)> =
        sqlx::query_as(described).bind(table).fetch_all(&mut **write).await?;
    let names = columns.iter().map(|(name, ..)| name.as_str()).collect::<Vec<_>>().join(", ");
    let select = sqlx::query(AssertSqlSafe(format!("SELECT {names} FROM {table}")));
    let rows_per_read = if table == "classifier_chunks" { CHUNKS_PER_READ } else { ROWS_PER_READ };
    let (mut chunks, mut count) = (select.fetch(source).try_chunks(rows_per_read), 0);
    while let Some(rows) = chunks.try_next().await.map_err(|error| error.1)? {
        let inserting = write.insert_all((table, &names, ""), &rows, |statement, row: &AnyRow| {
            // Both stores' tables are strictly typed, and their columns match.
            columns.iter().enumerate().fold(
                statement,
                |statement, (index, (_, kind, _))| match kind.as_str() {
                    "text" => statement.bind(row.get::<Option<String>, _>(index)),
                    "bytea" => statement.bind(row.get::<Option<Vec<u8>>, _>(index)),
                    _ => statement.bind(row.get::<Option<i64>, _>(index)),
                },
            )
        });
        inserting.await?;
        count += rows.len();
    }
    if columns.iter().any(|(.., is_identity)| *is_identity) {
        let resume =
            format!("SELECT setval(pg_get_serial_sequence('{table}', 'id'), MAX(id)) FROM {table}");
        sqlx::query(AssertSqlSafe(resume)).execute(&mut **write).await?;
    }
    Ok(count)
}
