//! `weirgate store`.

use weirgate_accounts::{Accounts, Copied};

use super::CliError;
use crate::config::{Config, checked_postgres_url};
use crate::server::data_folder::DataFolder;

#[derive(clap::Subcommand)]
pub enum StoreCommand {
    /// Copy the data folder's SQLite store into an empty PostgreSQL database, and verify the balances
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
    let target = Accounts::open_postgres(&url, config.billing.rules(), None).await?;
    let copied = source.copy_into(&target).await;
    tokio::join!(source.close(), target.close());
    let copied @ Copied { organizations, rows, total_balance } = copied?;
    Ok(match json {
        true => format!("{}\n", serde_json::json!(copied)),
        false => format!(
            "Copied {rows} rows. The balances of all {organizations} organizations match their ledgers: ${total_balance} in total.\n"
        ),
    })
}
