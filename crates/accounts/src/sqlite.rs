//! Opening, migrating and backing up a SQLite store.

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::Migrator;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyPool, ConnectOptions, Executor};

use crate::database::{Database, Dialect};
use crate::{Accounts, AccountsError};

const READERS: u32 = 4;
const CONNECTION_WAIT: Duration = Duration::from_secs(10);

pub async fn open(path: &Path) -> Result<Database, AccountsError> {
    open_with(path, &crate::migrations::sqlite()).await
}

async fn open_with(path: &Path, migrator: &Migrator) -> Result<Database, AccountsError> {
    sqlx::any::install_default_drivers();
    if !path.exists() {
        create_private(path).map_err(at(path))?;
    }
    let url = SqliteConnectOptions::new().filename(absolute(path)?).to_url_lossy();
    let options = AnyConnectOptions::from_url(&url)?.disable_statement_logging();
    let pool = |connections, settings: &'static str| {
        AnyPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(CONNECTION_WAIT)
            .test_before_acquire(false)
            .idle_timeout(None)
            .max_lifetime(None)
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            .connect_lazy_with(options.clone())
    };
    let database = Database {
        dialect: Dialect::Sqlite,
        readers: pool(READERS, "PRAGMA query_only = ON"),
        reporters: pool(2, "PRAGMA temp_store = MEMORY"),
        synced_writer: pool(1, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"),
        usage_writer: pool(
            1,
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY;
             PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864",
        ),
        write_turn: tokio::sync::Mutex::default(),
    };
    if let Err(error) = migrate(&database, path, migrator).await {
        database.close().await;
        return Err(error);
    }
    Ok(database)
}

async fn migrate(
    database: &Database,
    path: &Path,
    migrator: &Migrator,
) -> Result<(), AccountsError> {
    let found = format_version(&database.readers).await?;
    let known = migrator.iter().map(|migration| migration.version).max().unwrap_or(0);
    if found > known {
        return Err(AccountsError::NewerStore { found, known });
    }
    if found > 0 && found < known {
        let seconds = jiff::Timestamp::now().as_second();
        let copy = path.with_extension(format!("format-{found}.{seconds}.backup"));
        back_up(&database.reporters, &copy).await?;
        tracing::info!("saved {} before migrating the store to format {known}", copy.display());
    }
    if found < known {
        migrator.run(&database.synced_writer).await?;
    }
    Ok(())
}

/// 0 for an empty store.
async fn format_version(pool: &AnyPool) -> sqlx::Result<i64> {
    let tables = "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'";
    if sqlx::query_scalar::<_, i64>(tables).fetch_one(pool).await? == 0 {
        return Ok(0);
    }
    sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations")
        .fetch_one(pool)
        .await
}

impl Accounts {
    /// Writes a consistent copy of the store to a new file, also while a server is writing.
    pub async fn back_up(&self, target: &Path) -> Result<(), AccountsError> {
        if self.database.dialect == Dialect::Postgres {
            return Err(AccountsError::Conflict(
                "This store is in PostgreSQL. Back it up with pg_dump.".to_owned(),
            ));
        }
        back_up(&self.database.reporters, target).await
    }
}

async fn back_up(pool: &AnyPool, target: &Path) -> Result<(), AccountsError> {
    if target.exists() {
        return Err(AccountsError::BackupExists(target.to_owned()));
    }
    // Only a finished copy gets the name that was asked for.
    let partial =
        absolute(&target.with_added_extension(format!("{}.partial", std::process::id())))?;
    let file = create_private(&partial).map_err(at(target))?;
    let copy = sqlx::query("VACUUM INTO $1").bind(partial.to_string_lossy().into_owned());
    let finished = match copy.execute(pool).await {
        Ok(_) => {
            file.sync_all().and_then(|()| std::fs::rename(&partial, target)).map_err(at(target))
        }
        Err(error) => Err(error.into()),
    };
    if finished.is_err() {
        let _ = std::fs::remove_file(&partial);
    }
    finished
}

fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)
}

fn absolute(path: &Path) -> Result<PathBuf, AccountsError> {
    std::path::absolute(path).map_err(at(path))
}

fn at(path: &Path) -> impl FnOnce(std::io::Error) -> AccountsError {
    move |source| AccountsError::File { path: path.to_owned(), source }
}

#[cfg(test)]
mod tests {
    use sqlx::SqlSafeStr;
    use sqlx::migrate::{Migration, MigrationType};

    use super::*;

    fn next_release() -> Migrator {
        let sql = "CREATE TABLE added (id INTEGER)".into_sql_str();
        let added = Migration::new(9_999, "added".into(), MigrationType::Simple, sql, false);
        Migrator::with_migrations(
            crate::migrations::sqlite().iter().cloned().chain([added]).collect(),
        )
    }

    #[tokio::test]
    async fn a_store_is_copied_before_a_migration_and_then_refused_by_the_older_release() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a store #1?.db");
        open(&path).await.unwrap().close().await;
        open_with(&path, &next_release()).await.unwrap().close().await;

        let migrated = std::fs::read(&path).unwrap();
        assert!(matches!(open(&path).await, Err(AccountsError::NewerStore { found: 9_999, .. })));
        assert_eq!(std::fs::read(&path).unwrap(), migrated);

        let mut files =
            std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
        let copy = files.find(|file| file.extension().unwrap() == "backup").unwrap();
        open(&copy).await.expect("the copy has the old format").close().await;
    }
}
