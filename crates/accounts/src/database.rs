//! The connections to a store, and the kinds of write.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::migrate::Migrator;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Transaction};
use tokio::sync::{Mutex, MutexGuard};

use crate::AccountsError;
use crate::watch::Watch;

/// Rows in one statement. Past a small count only powers of two are used, so that few statements
/// are ever prepared.
const MAX_ROWS_PER_INSERT: usize = 256;
const MAX_EXACT_ROWS: usize = 32;

const DEADLINE: Duration = Duration::from_millis(1_500);

pub type Statement<'q> = Query<'q, Any, AnyArguments>;

pub struct Database {
    pub dialect: Dialect,
    /// Short reads, which admission may wait for.
    pub readers: AnyPool,
    /// Long reads, kept apart so that they cannot take every reader.
    pub reporters: AnyPool,
    pub synced_writer: AnyPool,
    pub usage_writer: AnyPool,
    /// SQLite has one writer at a time, and its own waiting is neither fair nor quick.
    pub write_turn: Mutex<()>,
    /// `None` in PostgreSQL.
    pub watch: Option<Arc<Watch>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// PostgreSQL has every commit on its disk. SQLite has only a change there, and the rest with the
/// operating system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    /// Payments, keys and settings. One runs at a time, so the audit feed commits in order.
    Change,
    /// Joining, synchronizing and expiring, which take turns with the changes.
    Upkeep,
    /// It only adds, so in PostgreSQL the nodes write it side by side.
    Usage,
}

/// An open transaction. Dropping it rolls back.
pub struct Write<'database> {
    transaction: Transaction<'static, Any>,
    database: &'database Database,
    kind: WriteKind,
    _turn: Option<MutexGuard<'database, ()>>,
}

pub fn newest_format(migrator: &Migrator) -> i64 {
    migrator.iter().map(|migration| migration.version).max().unwrap_or(0)
}

impl Dialect {
    /// SQLite looks numbered ones up one by one, which is slow for thousands.
    fn placeholders(self, rows: usize, width: usize) -> String {
        let row = |row: usize| {
            (1..=width)
                .map(|column| format!("${}", row * width + column))
                .collect::<Vec<_>>()
                .join(",")
        };
        let rows = match self {
            Self::Sqlite => vec![vec!["?"; width].join(","); rows],
            Self::Postgres => (0..rows).map(row).collect(),
        };
        format!("({})", rows.join("),("))
    }
}

impl Database {
    pub async fn write(&self, kind: WriteKind) -> Result<Write<'_>, AccountsError> {
        let (turn, begin) = match (self.dialect, kind) {
            (Dialect::Sqlite, _) => (Some(self.write_turn.lock().await), "BEGIN IMMEDIATE"),
            (Dialect::Postgres, WriteKind::Usage) => (None, "BEGIN"),
            (Dialect::Postgres, _) => (None, "BEGIN; SELECT 1 FROM pg_advisory_xact_lock(0, 0)"),
        };
        self.check_files()?;
        let pool = match (self.dialect, kind) {
            (_, WriteKind::Usage) | (Dialect::Sqlite, WriteKind::Upkeep) => &self.usage_writer,
            _ => &self.synced_writer,
        };
        let mut begun = pool.begin_with(begin).await;
        if let Err(sqlx::Error::InvalidSavePointStatement) = begun {
            // On a full disk SQLite rolls back by itself, and the driver then believes that the
            // transaction is still open. Only a new connection clears that.
            pool.acquire().await?.close().await?;
            begun = pool.begin_with(begin).await;
        }
        Ok(Write { transaction: begun?, database: self, kind, _turn: turn })
    }

    /// SQLite's log holds old pages, and so what was erased from them.
    pub async fn wipe_log(&self) {
        if let Some(watch) = &self.watch {
            watch.empty_log_into_store().await;
            let _turn = self.write_turn.lock().await;
            watch.wipe_log().await;
        }
    }

    pub fn check_files(&self) -> Result<(), AccountsError> {
        Ok(self.watch.as_deref().map_or(Ok(()), Watch::check)?)
    }

    /// For work that a call waits for.
    pub async fn promptly<T>(
        &self,
        work: impl Future<Output = Result<T, AccountsError>>,
    ) -> Result<T, AccountsError> {
        self.within(DEADLINE, work).await
    }

    /// A server across a network may freeze without a word.
    pub async fn within<T>(
        &self,
        deadline: Duration,
        work: impl Future<Output = Result<T, AccountsError>>,
    ) -> Result<T, AccountsError> {
        match self.dialect {
            Dialect::Sqlite => work.await,
            Dialect::Postgres => {
                tokio::time::timeout(deadline, work).await.map_err(|_| AccountsError::Silent)?
            }
        }
    }

    pub async fn close(&self) {
        for pool in [&self.readers, &self.reporters, &self.usage_writer, &self.synced_writer] {
            pool.close().await;
        }
        if let Some(watch) = &self.watch {
            watch.close().await;
        }
    }
}

impl Write<'_> {
    /// It succeeds only if the commit is in the files that the next start will open.
    pub async fn commit(self) -> Result<(), AccountsError> {
        self.transaction.commit().await?;
        self.database.check_files()?;
        if let Some(watch) = self.database.watch.as_ref().filter(|_| self.kind == WriteKind::Change)
        {
            watch.empty_log_into_store().await;
        }
        Ok(())
    }

    /// Inserts many rows in few statements. `columns` is the list that follows the table's name.
    /// Gives the rows that the last clause returns.
    pub async fn insert_all<Row>(
        &mut self,
        (table, columns, last_clause): (&str, &str, &str),
        mut rows: &[Row],
        bind: impl for<'q> Fn(Statement<'q>, &Row) -> Statement<'q>,
    ) -> Result<Vec<AnyRow>, AccountsError> {
        let (width, mut returned) = (columns.split(',').count(), Vec::new());
        while !rows.is_empty() {
            let (now, later) = rows.split_at(if rows.len() <= MAX_EXACT_ROWS {
                rows.len()
            } else {
                (1 << rows.len().ilog2()).min(MAX_ROWS_PER_INSERT)
            });
            let values = self.database.dialect.placeholders(now.len(), width);
            let sql = format!("INSERT INTO {table} ({columns}) VALUES {values} {last_clause}");
            let insert = now.iter().fold(sqlx::query(AssertSqlSafe(sql)), &bind);
            returned.extend(insert.fetch_all(&mut **self).await?);
            rows = later;
        }
        Ok(returned)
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
