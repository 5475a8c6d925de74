//! The connections to a store, and the two kinds of write.

use std::ops::{Deref, DerefMut};

use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Transaction};
use tokio::sync::{Mutex, MutexGuard};

use crate::AccountsError;

/// Rows in one statement. Only powers of two are used, so that few statements are ever prepared.
const MAX_ROWS_PER_INSERT: usize = 256;

pub type Statement<'q> = Query<'q, Any, AnyArguments>;

pub struct Database {
    /// Short reads, which admission may wait for.
    pub readers: AnyPool,
    /// Long reads, kept apart so that they cannot take every reader.
    pub reporters: AnyPool,
    pub synced_writer: AnyPool,
    pub usage_writer: AnyPool,
    /// SQLite has one writer at a time, and its own waiting is neither fair nor quick.
    pub write_turn: Mutex<()>,
}

#[derive(Clone, Copy)]
pub enum Durability {
    /// On the disk when the commit returns: payments, keys and settings.
    PowerLoss,
    /// With the operating system when the commit returns: usage.
    ProcessDeath,
}

/// An open transaction. Dropping it rolls back.
pub struct Write<'database> {
    transaction: Transaction<'static, Any>,
    _turn: MutexGuard<'database, ()>,
}

impl Database {
    pub async fn write(&self, durability: Durability) -> Result<Write<'_>, AccountsError> {
        let turn = self.write_turn.lock().await;
        let pool = match durability {
            Durability::PowerLoss => &self.synced_writer,
            Durability::ProcessDeath => &self.usage_writer,
        };
        let mut begun = pool.begin_with("BEGIN IMMEDIATE").await;
        if let Err(sqlx::Error::InvalidSavePointStatement) = begun {
            // On a full disk SQLite rolls back by itself, and the driver then believes that the
            // transaction is still open. Only a new connection clears that.
            pool.acquire().await?.close().await?;
            begun = pool.begin_with("BEGIN IMMEDIATE").await;
        }
        Ok(Write { transaction: begun?, _turn: turn })
    }

    pub async fn close(&self) {
        for pool in [&self.readers, &self.reporters, &self.usage_writer, &self.synced_writer] {
            pool.close().await;
        }
    }
}

impl Write<'_> {
    pub async fn commit(self) -> Result<(), AccountsError> {
        Ok(self.transaction.commit().await?)
    }

    /// Inserts many rows in few statements. `columns` is the list that follows the table's name.
    pub async fn insert_all<Row>(
        &mut self,
        (table, columns, conflict_clause): (&'static str, &'static str, &'static str),
        mut rows: &[Row],
        bind: impl for<'q> Fn(Statement<'q>, &Row) -> Statement<'q>,
    ) -> Result<(), AccountsError> {
        let placeholders = format!("({})", vec!["?"; columns.split(',').count()].join(","));
        while !rows.is_empty() {
            let (now, later) = rows.split_at((1 << rows.len().ilog2()).min(MAX_ROWS_PER_INSERT));
            let values = vec![placeholders.as_str(); now.len()].join(",");
            let sql = format!("INSERT INTO {table} ({columns}) VALUES {values} {conflict_clause}");
            now.iter().fold(sqlx::query(AssertSqlSafe(sql)), &bind).execute(&mut **self).await?;
            rows = later;
        }
        Ok(())
    }
}

impl Deref for Write<'_> {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        &self.transaction
    }
}

impl DerefMut for Write<'_> {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }
}
