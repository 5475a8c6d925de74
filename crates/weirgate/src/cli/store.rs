//! `weirgate store`, `backup` and `restore`.

use std::path::Path;

use weirgate_accounts::{Accounts, Copied, LaterAmount, Restored};

use super::CliError;
use crate::config::{Config, checked_postgres_url};
use crate::server::data_folder::DataFolder;
use crate::server::store_care::record_unconfirmed;

#[derive(clap::Subcommand)]
pub enum StoreCommand {
    /// Copy the data folder's SQLite store into an empty PostgreSQL database, and verify the
    /// balances
    Copy {
        /// The database [default: `database` under [store]]
        #[arg(long, value_name = "URL")]
        to: Option<String>,
    },
}

pub async fn run(
    StoreCommand::Copy { to }: StoreCommand,
    config: &Config,
    folder: &DataFolder,
    json: bool,
) -> Result<String, CliError> {
    let url = to.as_ref().or(config.store.database.as_ref()).ok_or(CliError::Refused(
        "Name the database with --to postgres://user@host/db.".to_owned(),
    ))?;
    let url =
        checked_postgres_url(url).map_err(|reason| CliError::Refused(format!("--to: {reason}")))?;
    let source = folder.open_existing_sqlite(config).await?;
    // A running server would go on charging the old store.
    let _lock = folder.lock()?;
    record_unconfirmed(&source, &folder.unconfirmed_calls(None), config).await?;
    let target = Accounts::open_postgres(&url, config.billing_rules(), None).await?;
    let copied = source.copy_into(&target).await;
    tokio::join!(source.close(), target.close());
    let copied @ Copied { organizations, rows, total_balance } = copied?;
    Ok(match json {
        true => format!("{}\n", serde_json::json!(copied)),
        false => format!(
            "Copied {rows} rows. The balances of all {organizations} organizations match their \
             ledgers: ${total_balance} in total.\n"
        ),
    })
}

pub async fn back_up(
    file: &Path,
    config: &Config,
    folder: &DataFolder,
    json: bool,
) -> Result<String, CliError> {
    let accounts = folder.open_existing_accounts(config).await?;
    let saved = accounts.back_up(file).await;
    accounts.close().await;
    saved?;
    let file = file.display().to_string();
    Ok(if json {
        format!("{}\n", serde_json::json!({ "file": file }))
    } else {
        format!("Saved {file}\n")
    })
}

pub async fn restore(
    file: &Path,
    config: &Config,
    folder: &DataFolder,
    json: bool,
) -> Result<String, CliError> {
    if config.store.database.is_some() {
        let reason = "This store is in PostgreSQL. Restore it with pg_restore or psql.";
        return Err(CliError::Refused(reason.to_owned()));
    }
    if folder.has_server() {
        return Err(CliError::Refused("A server is using this store. Stop it first.".to_owned()));
    }
    let restored = folder.restore(file, "command line").await?;
    Ok(match json {
        true => format!("{}\n", serde_json::to_string(&restored).map_err(std::io::Error::from)?),
        false => format!("Restored {}\n{}", file.display(), describe(&restored)),
    })
}

fn describe(restored: &Restored) -> String {
    let Restored { old_store, old_store_error, revocations_kept, sessions_ended, .. } = restored;
    let mut lines = vec![match old_store {
        Some(folder) => format!("The old store is in {}", folder.display()),
        None => {
            "This folder held no store. If the server uses another, check --data-dir.".to_owned()
        }
    }];
    lines.push(match old_store_error {
        Some(error) => format!(
            "No old store could be read ({error}). Revoke again the keys and admin tokens that \
             were revoked since the backup, and send the later payments and refunds again."
        ),
        None => format!("Keys and admin tokens that stay revoked: {revocations_kept}"),
    });
    lines.push(format!("Console sessions and links that were ended: {sessions_ended}"));
    for (what, amounts) in
        [("Payments", &restored.later_payments), ("Refunds", &restored.later_refunds)]
    {
        lines.extend((!amounts.is_empty()).then(|| format!("{what} to send again:")));
        lines.extend(amounts.iter().map(
            |LaterAmount { reference, organization, kind, amount_usd }| {
                format!("  {reference}: ${amount_usd} ({kind}, {organization})")
            },
        ));
    }
    lines.join("\n") + "\n"
}
