//! Opening, migrating and backing up a SQLite store.

use std::fs::{File, OpenOptions};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::migrate::Migrator;
use sqlx::{ConnectOptions, Connection, Executor};

use crate::database::{Database, Dialect, newest_format};
use crate::error::at;
use crate::sqlite_file::{self, back_up};
use crate::watch::Watch;
use crate::{Accounts, AccountsError};

const READERS: u32 = 4;
const CONNECTION_WAIT: Duration = Duration::from_secs(10);

pub async fn open(path: &Path) -> Result<Database, AccountsError> {
    open_with(path, &crate::migrations::sqlite())
        .await
        .map_err(|error| sqlite_file::naming_damage(path, error))
}

async fn open_with(path: &Path, migrator: &Migrator) -> Result<Database, AccountsError> {
    if !path.exists() {
        create_private(path).map_err(at(path))?;
    }
    let options = sqlite_file::options(path, false)?;
    let mut anchor = options.connect().await?;
    let found = match sqlite_file::format_up_to(&mut anchor, newest_format(migrator)).await {
        Ok(found) => found,
        Err(error) => {
            anchor.close().await?;
            return Err(error);
        }
    };
    let watch = Arc::new(Watch::start(path, anchor).await?);
    let pool = |connections, settings: &'static str| {
        let watch = Arc::clone(&watch);
        AnyPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(CONNECTION_WAIT)
            .test_before_acquire(false)
            .idle_timeout(None)
            .max_lifetime(None)
            .after_connect(move |connection, _| {
                // A connection to a file that took the store's place would wipe the log's index.
                let checked = watch.files.check_names();
                Box::pin(async move {
                    checked.map_err(std::io::Error::other)?;
                    connection.execute(settings).await.map(drop)
                })
            })
            .connect_lazy_with(options.clone())
    };
    let database = Database {
        dialect: Dialect::Sqlite,
        readers: pool(READERS, "PRAGMA query_only = ON"),
        reporters: pool(2, "PRAGMA temp_store = MEMORY"),
        synced_writer: pool(1, "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"),
        usage_writer: pool(
            1,
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192; PRAGMA temp_store = MEMORY;
             PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864;
             PRAGMA secure_delete = ON",
        ),
        write_turn: tokio::sync::Mutex::default(),
        watch: Some(watch),
    };
    if let Err(error) = migrate(&database, path, found, migrator).await {
        database.close().await;
        return Err(error);
    }
    Ok(database)
}

async fn migrate(
    database: &Database,
    path: &Path,
    found: i64,
    migrator: &Migrator,
) -> Result<(), AccountsError> {
    let known = newest_format(migrator);
    if found > 0 && found < known {
        let seconds = jiff::Timestamp::now().as_second();
        let copy = path.with_extension(format!("format-{found}.{seconds}.backup"));
        back_up(&mut *database.reporters.acquire().await?, &copy).await?;
        tracing::info!("saved {} before migrating the store to format {known}", copy.display());
    }
    if found < known {
        migrator.run(&database.synced_writer).await?;
    }
    Ok(())
}

impl Accounts {
    /// Writes a consistent copy of the store to a new file, also while a server is writing.
    pub async fn back_up(&self, target: &Path) -> Result<(), AccountsError> {
        if self.database.dialect == Dialect::Postgres {
            return Err(AccountsError::Conflict(
                "This store is in PostgreSQL. Back it up with pg_dump.".to_owned(),
            ));
        }
        back_up(&mut *self.database.reporters.acquire().await?, target).await
    }
}

pub fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)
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
