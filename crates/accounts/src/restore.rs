//! Puts a backup in the place of a SQLite store. The backup keeps its format until it is opened,
//! so only columns that every format has are used here.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::json;
use sqlx::{AnyConnection, AssertSqlSafe, ConnectOptions, Connection};

use crate::database::newest_format;
use crate::error::{AccountsError, at};
use crate::sqlite_file::{self, Thoroughness, has_table};
use crate::{Usd, migrations, store_files};

const REVOCABLE: [&str; 2] = ["api_keys", "admin_tokens"];
const PASSES: &str = "console_passes";

#[derive(Debug, Default, serde::Serialize)]
pub struct Restored {
    /// The folder that holds the old store, if there was one.
    pub old_store: Option<PathBuf>,
    /// Why the old store could not be read. Later revocations are then unknown.
    pub old_store_error: Option<String>,
    /// Keys and admin tokens that were revoked after the backup, and stay so.
    pub revocations_kept: u64,
    /// Sessions and links in the backup that the old store does not show to be still open.
    pub sessions_ended: u64,
    /// The old store's payments that the backup lacks.
    pub later_payments: Vec<LaterAmount>,
    /// For each payment, what was refunded of it since the backup.
    pub later_refunds: Vec<LaterAmount>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct LaterAmount {
    /// The payment's.
    pub reference: String,
    pub organization: String,
    pub kind: String,
    pub amount_usd: Usd,
}

/// A payment, and how much of it is refunded.
type Paid = (LaterAmount, i64);

/// What the store that is being replaced knows better than its backup.
#[derive(Default)]
struct Later {
    /// Each with its table, its hash and its time. A hash is never reused, as an id may be.
    revocations: Vec<(&'static str, Vec<u8>, i64)>,
    open_passes: HashSet<Vec<u8>>,
    payments: Vec<Paid>,
}

/// No server may be using `store`. It is left as it was unless the backup is whole.
pub async fn restore(backup: &Path, store: &Path, actor: &str) -> Result<Restored, AccountsError> {
    // A store that is a link to another disk stays there.
    let store = &store.canonicalize().unwrap_or(store.to_owned());
    let copy = sqlite_file::inspect(backup, async |connection| {
        sqlite_file::check_whole(connection, backup, Thoroughness::PagesAndIndexes).await?;
        let known = newest_format(&migrations::sqlite());
        if sqlite_file::format_up_to(connection, known).await? == 0
            || !has_table(connection, REVOCABLE[0]).await?
        {
            return Err(AccountsError::NoStore(backup.to_owned()));
        }
        sqlite_file::copy_beside(connection, store).await
    });
    let copy = copy.await?;
    let later = sqlite_file::inspect(store, read_later).await;
    let old_store_error = later.as_ref().err().map(ToString::to_string);

    let mut connection = sqlite_file::options(&copy, false)?.connect().await?;
    let applied = apply(&mut connection, later.unwrap_or_default(), actor).await;
    connection.close().await?;
    let restored = applied?;

    let old_store = set_aside(store)?;
    copy.persist(store).map_err(|failure| at(store)(failure.error))?;
    sqlite_file::sync_folder_of(store)?;
    Ok(Restored { old_store, old_store_error, ..restored })
}

async fn read_later(old: &mut AnyConnection) -> Result<Later, AccountsError> {
    let mut later = Later::default();
    for table in REVOCABLE {
        let revoked = format!("SELECT hash, revoked_ms FROM {table} WHERE revoked_ms IS NOT NULL");
        let revoked: Vec<(Vec<u8>, i64)> =
            sqlx::query_as(AssertSqlSafe(revoked)).fetch_all(&mut *old).await?;
        later.revocations.extend(revoked.into_iter().map(|(hash, at_ms)| (table, hash, at_ms)));
    }
    // Damage in these tables must not cost the revocations.
    later.open_passes.extend(passes(old).await.unwrap_or_default());
    match payments(old).await {
        Ok(payments) => later.payments = payments,
        Err(error) => tracing::warn!("the old store's payments could not be read: {error}"),
    }
    Ok(later)
}

async fn passes(connection: &mut AnyConnection) -> sqlx::Result<Vec<Vec<u8>>> {
    if !has_table(connection, PASSES).await? {
        return Ok(Vec::new());
    }
    sqlx::query_scalar("SELECT hash FROM console_passes").fetch_all(connection).await
}

async fn payments(connection: &mut AnyConnection) -> sqlx::Result<Vec<Paid>> {
    let all = "SELECT reference, name, kind, amount, refunded FROM payments
        JOIN organizations ON organizations.id = organization_id ORDER BY payments.id";
    let paid = |(reference, organization, kind, amount, refunded)| {
        (LaterAmount { reference, organization, kind, amount_usd: Usd(amount) }, refunded)
    };
    Ok(sqlx::query_as(all).fetch_all(connection).await?.into_iter().map(paid).collect())
}

async fn apply(
    copy: &mut AnyConnection,
    later: Later,
    actor: &str,
) -> Result<Restored, AccountsError> {
    let (mut write, mut restored) = (copy.begin().await?, Restored::default());
    for (table, hash, at_ms) in later.revocations {
        let revoke =
            format!("UPDATE {table} SET revoked_ms = $1 WHERE hash = $2 AND revoked_ms IS NULL");
        let revoke = sqlx::query(AssertSqlSafe(revoke)).bind(at_ms).bind(hash);
        restored.revocations_kept += revoke.execute(&mut *write).await?.rows_affected();
    }
    for hash in passes(&mut write).await? {
        if !later.open_passes.contains(&hash) {
            let end = sqlx::query("DELETE FROM console_passes WHERE hash = $1").bind(hash);
            restored.sessions_ended += end.execute(&mut *write).await?.rows_affected();
        }
    }
    let backed_up = payments(&mut write).await?.into_iter();
    let backed_up: HashMap<_, _> =
        backed_up.map(|(it, refunded)| (it.reference, refunded)).collect();
    for (payment, refunded) in later.payments {
        let refunded_before = backed_up.get(&payment.reference);
        let amount_usd = Usd(refunded - refunded_before.unwrap_or(&0));
        if amount_usd.0 > 0 {
            restored.later_refunds.push(LaterAmount { amount_usd, ..payment.clone() });
        }
        restored.later_payments.extend(refunded_before.is_none().then_some(payment));
    }
    sqlx::query("INSERT INTO audit (at_ms, actor, action, detail) VALUES ($1, $2, $3, $4)")
        .bind(jiff::Timestamp::now().as_millisecond())
        .bind(actor)
        .bind("store.restore")
        .bind(json!({ "revocations_kept": restored.revocations_kept }).to_string())
        .execute(&mut *write)
        .await?;
    write.commit().await?;
    Ok(restored)
}

/// A log that stayed behind would be applied to the restored file. The store goes first, so that
/// an interruption never leaves it in place without its log.
fn set_aside(store: &Path) -> Result<Option<PathBuf>, AccountsError> {
    let mut files = Vec::from(store_files::paths(store));
    files.retain(|file| file.exists());
    if files.is_empty() {
        return Ok(None);
    }
    let prefix = format!("replaced-{}-", jiff::Timestamp::now().strftime("%Y-%m-%d"));
    let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(sqlite_file::folder_of(store));
    let folder = folder.map_err(at(store))?.keep();
    for file in files {
        let aside = folder.join(file.file_name().unwrap_or_default());
        std::fs::rename(&file, aside).map_err(at(&file))?;
    }
    Ok(Some(folder))
}
