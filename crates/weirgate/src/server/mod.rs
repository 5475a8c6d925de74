//! `weirgate serve`: starting, running in the background, and stopping.

pub(crate) mod data_folder;
pub(crate) mod first_start;
mod housekeeping;
pub mod limits_store;
mod listener;
mod reload;
mod shopkeeping;
mod signals;
pub(crate) mod store_care;
mod tls;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::net::TcpListener;
use weirgate_accounts::{Accounts, AccountsError};
use weirgate_decide::PdfReader;
use weirgate_limits::StoreError;

use self::data_folder::DataFolder;
use self::store_care::StoreCare;
use crate::app::{App, Parts};
use crate::config::{Config, ConfigError, secret_from_environment};

pub(crate) const DEFAULT_ADDRESS: &str = "127.0.0.1:8700";
const LAST_REFUSALS_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("this platform has no usual data folder; name one with --data-dir")]
    NoDataFolder,
    #[error(
        "{0} holds no store. Start `weirgate serve` there first, or name the folder with --data-dir"
    )]
    NoStore(PathBuf),
    #[error("another weirgate server is using {0}. Stop it, or give this one its own --data-dir")]
    FolderInUse(PathBuf),
    #[error("{path}: {source}")]
    File { path: PathBuf, source: std::io::Error },
    #[error("cannot listen on {address}: {source}")]
    Listen { address: String, source: std::io::Error },
    #[error(
        "another node serves this region from this database, so each of them needs the same \
         `limits` under [store]"
    )]
    UnsharedLimits,
    #[error("[store] database: {0}")]
    Database(AccountsError),
    #[error(
        "{0} has been used, but its weirgate.db is missing or empty. Put a backup in its place \
         with `weirgate restore FILE`, or name the store that it used with --config. To start \
         afresh, delete url.txt there or choose another --data-dir"
    )]
    Emptied(PathBuf),
    #[error(
        "{0} has been used, but the database under [store] is empty. Check its URL, restore it, \
         or fill it with `weirgate store copy`. To start afresh, delete url.txt in that folder"
    )]
    EmptiedDatabase(PathBuf),
    #[error("the store in {0} was lost or damaged under its server. See that server's log")]
    Unsound(PathBuf),
    #[error(
        "stopped with {calls} calls that the ledger has not confirmed. They are in {path}, and \
         the next start in this data folder records them"
    )]
    Unconfirmed { calls: usize, path: PathBuf },
    #[error("stopped with {calls} calls that neither the ledger nor a file would take: {source}")]
    Unrecorded { calls: usize, source: AccountsError },
    #[error(
        "an organization is on the plan {0}, which the config file lacks. Add it under [plans], \
         or move them with `weirgate org set`"
    )]
    UnknownPlan(String),
    #[error("links in mails need `public_url` under [server], since others can reach this server")]
    NoPublicUrl,
    #[error("TLS: {0}")]
    Tls(String),
    #[error("{0} needs a restart")]
    NeedsRestart(&'static str),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("[store] limits: {0}")]
    Limits(#[from] StoreError),
    #[error(transparent)]
    Accounts(#[from] AccountsError),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

pub(crate) async fn serve(
    config: Config,
    config_file: Option<&Path>,
    folder: &DataFolder,
    address: &str,
) -> Result<(), StartError> {
    let stop = signals::stop(config.drain_notice())?;
    let reloads = signals::reloads()?;
    let tls = listener::Tls::new(tls::acceptor(&config.server)?);
    let _lock = folder.lock()?;
    folder.remember_config(config_file)?;
    let cannot_listen = |source| StartError::Listen { address: address.to_owned(), source };
    let listener = listener::bind(address).await.map_err(cannot_listen)?;
    let is_local = listener.local_addr()?.ip().is_loopback();
    if config.mail.is_some() && config.server.public_url.is_none() && !is_local {
        return Err(StartError::NoPublicUrl);
    }
    let accounts = Arc::new(folder.open_accounts_to_serve(&config).await?);
    folder.remember_open_files()?;
    if !accounts.join_region(&config.region, config.store.limits.is_some()).await? {
        return Err(StartError::UnsharedLimits);
    }
    check_plans(&config, &accounts).await?;
    let limits = limits_store::open(&config, &accounts, folder.cluster_file())?;
    let app = App::start(Parts {
        config,
        accounts,
        limits,
        secrets: secret_from_environment,
        pdf_reader: PdfReader::of_this_program(),
    })?;
    let care = StoreCare::start(&app, folder).await?;
    // A stream takes two files, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);

    let url = local_url(&listener, tls.read().is_some())?;
    let public_url = app.config.server.public_url.as_ref().map_or(&url, |public| &public.0);
    first_start::welcome_if_empty(&app, folder, public_url).await?;
    folder.remember_url(&url)?;
    let mut background = housekeeping::start(&app).await;
    shopkeeping::start(&app, public_url, &mut background);
    background.spawn(Arc::clone(&care).watch());
    background.spawn(Arc::clone(&care).look_for_damage());
    tracing::info!("listening on {url}");
    let reloading = reloads.for_each(async |()| reload::reload(&app, config_file, &tls).await);
    tokio::select! {
        () = listener::serve(listener, &tls, &app, stop) => {}
        () = async { reloading.await; std::future::pending().await } => {}
    }

    drop(background);
    // They are worth no wait for a store that is down.
    let _ = tokio::time::timeout(LAST_REFUSALS_WAIT, app.accounts.save_refusals()).await;
    care.stop().await?;
    tracing::info!("stopped");
    Ok(())
}

/// An organization whose plan is gone would be billed by the token.
async fn check_plans(config: &Config, accounts: &Accounts) -> Result<(), StartError> {
    let is_unknown = |plan: &String| config.plans.paces.names().all(|name| name != plan);
    let unknown = accounts.plans_in_use().await?.into_iter().find(is_unknown);
    unknown.map_or(Ok(()), |plan| Err(StartError::UnknownPlan(plan)))
}

/// A URL that reaches the listener from this machine.
fn local_url(listener: &TcpListener, is_secure: bool) -> std::io::Result<String> {
    let address = listener.local_addr()?;
    let scheme = if is_secure { "https" } else { "http" };
    Ok(match address.ip().is_unspecified() {
        true => format!("{scheme}://localhost:{}", address.port()),
        false => format!("{scheme}://{address}"),
    })
}
