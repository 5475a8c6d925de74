//! A SQLite file on a connection of its own: what it holds, whether it is whole, and copies of it.

use std::fs::File;
use std::path::Path;

use sqlx::any::AnyConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, ConnectOptions, Connection};
use tempfile::TempPath;

use crate::error::{AccountsError, StoreFault, at};

#[derive(Clone, Copy)]
pub enum Thoroughness {
    Pages,
    /// Also compares each index with its table.
    PagesAndIndexes,
}

pub fn options(path: &Path, is_read_only: bool) -> Result<AnyConnectOptions, AccountsError> {
    sqlx::any::install_default_drivers();
    let absolute = std::path::absolute(path).map_err(at(path))?;
    let options = SqliteConnectOptions::new().filename(absolute).read_only(is_read_only);
    Ok(AnyConnectOptions::from_url(&options.to_url_lossy())?.disable_statement_logging())
}

/// Runs `read` on a new connection, which has no page cached and changes no file.
pub async fn inspect<T>(
    path: &Path,
    read: impl AsyncFnOnce(&mut AnyConnection) -> Result<T, AccountsError>,
) -> Result<T, AccountsError> {
    // Opening an empty file would delete the log beside it.
    if path.metadata().map_err(at(path))?.len() == 0 {
        return Err(AccountsError::NoStore(path.to_owned()));
    }
    let mut connection = options(path, true)?.connect().await?;
    let outcome = read(&mut connection).await;
    connection.close().await?;
    outcome.map_err(|error| naming_damage(path, error))
}

pub fn naming_damage(path: &Path, error: AccountsError) -> AccountsError {
    const CORRUPT: u32 = 11;
    const NOT_A_DATABASE: u32 = 26;
    let AccountsError::Store(sqlx::Error::Database(cause)) = &error else { return error };
    // The low byte is the kind, and the rest is detail.
    match cause.code().and_then(|code| code.parse::<u32>().ok()).map(|code| code & 0xff) {
        Some(CORRUPT | NOT_A_DATABASE) => damaged(path, cause.message()),
        _ => error,
    }
}

fn damaged(path: &Path, finding: &str) -> AccountsError {
    StoreFault::Damaged { path: path.to_owned(), finding: finding.replace('\n', " ") }.into()
}

pub async fn check_whole(
    connection: &mut AnyConnection,
    path: &Path,
    thoroughness: Thoroughness,
) -> Result<(), AccountsError> {
    let check = sqlx::query_scalar(match thoroughness {
        Thoroughness::Pages => "PRAGMA quick_check(1)",
        Thoroughness::PagesAndIndexes => "PRAGMA integrity_check(1)",
    });
    let finding: String = check.fetch_one(connection).await?;
    if finding == "ok" { Ok(()) } else { Err(damaged(path, &finding)) }
}

pub async fn has_table(connection: &mut AnyConnection, name: &str) -> sqlx::Result<bool> {
    let count = sqlx::query_scalar("SELECT COUNT(*) FROM sqlite_master WHERE name = $1");
    count.bind(name).fetch_one(connection).await.map(|count: i64| count > 0)
}

/// 0 for an empty store. A format past `known` is refused.
pub async fn format_up_to(
    connection: &mut AnyConnection,
    known: i64,
) -> Result<i64, AccountsError> {
    if !has_table(connection, "_sqlx_migrations").await? {
        return Ok(0);
    }
    let newest = sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations");
    let found = newest.fetch_one(connection).await?;
    if found > known { Err(AccountsError::NewerStore { found, known }) } else { Ok(found) }
}

/// Only a finished copy gets the name that was asked for, and only if nothing has it by then.
pub async fn back_up(connection: &mut AnyConnection, target: &Path) -> Result<(), AccountsError> {
    let exists = || AccountsError::BackupExists(target.to_owned());
    if target.exists() {
        return Err(exists());
    }
    let copy = copy_beside(connection, target).await?;
    copy.persist_noclobber(target).map_err(|failure| match failure.error.kind() {
        std::io::ErrorKind::AlreadyExists => exists(),
        _ => at(target)(failure.error),
    })?;
    sync_folder_of(target)
}

/// A private copy in the folder of `target`, which is deleted unless it is given a name.
pub async fn copy_beside(
    connection: &mut AnyConnection,
    target: &Path,
) -> Result<TempPath, AccountsError> {
    let partial = tempfile::Builder::new()
        .prefix("weirgate-")
        .suffix(".partial")
        .tempfile_in(folder_of(target));
    let (file, path) = partial.map_err(at(target))?.into_parts();
    let copy = sqlx::query("VACUUM INTO $1").bind(path.to_string_lossy().into_owned());
    copy.execute(connection).await?;
    file.sync_all().map_err(at(target))?;
    Ok(path)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a new name outlast a power failure, where a folder can be opened.
pub fn sync_folder_of(path: &Path) -> Result<(), AccountsError> {
    File::open(folder_of(path)).map_or(Ok(()), |folder| folder.sync_all().map_err(at(path)))
}
