//! Looks after the store, from a server's start to its stop.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};
use weirgate_accounts::{Accounts, AccountsError, UnconfirmedCalls};

use super::StartError;
use super::data_folder::DataFolder;
use crate::app::App;
use crate::config::Config;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const DAMAGE_CHECK_INTERVAL: Duration = Duration::from_hours(1);
/// A large store is checked less often, so that checks take at most a hundredth of the time.
const DAMAGE_CHECK_REST_FACTOR: u32 = 100;
/// The least that the last calls wait for a ledger that may come back.
const FINAL_WRITE_WAIT: Duration = Duration::from_secs(10);
/// For one that will not, they only have to reach their file.
const FINAL_SAVE_WAIT: Duration = Duration::from_secs(2);

pub struct StoreCare {
    app: Arc<App>,
    folder: DataFolder,
    unconfirmed: Arc<UnconfirmedCalls>,
    given_up: OnceCell<()>,
}

pub(super) fn ago(accounts: &Accounts, duration: Duration) -> Timestamp {
    accounts.now().checked_sub(duration).unwrap_or(Timestamp::UNIX_EPOCH)
}

/// Records what an earlier server left in `file`.
pub async fn record_unconfirmed(
    accounts: &Accounts,
    file: &UnconfirmedCalls,
    config: &Config,
) -> Result<(), AccountsError> {
    accounts.record_unconfirmed(file, ago(accounts, config.store.keep_calls)).await
}

impl StoreCare {
    pub async fn start(app: &Arc<App>, folder: &DataFolder) -> Result<Arc<Self>, StartError> {
        let store_id = app.config.store.database.as_ref().map(|_| app.accounts.store_id());
        let unconfirmed = Arc::new(folder.unconfirmed_calls(store_id));
        record_unconfirmed(&app.accounts, &unconfirmed, &app.config).await?;
        app.gate.settler.keep_unconfirmed_in(Arc::clone(&unconfirmed));
        let app = Arc::clone(app);
        let folder = folder.clone();
        Ok(Arc::new(Self { app, folder, unconfirmed, given_up: OnceCell::new() }))
    }

    /// Logs why the node is not ready, since no call reaches it then.
    pub async fn watch(self: Arc<Self>) {
        let mut was_working = true;
        while !self.app.accounts.is_unsound() {
            sleep(CHECK_INTERVAL).await;
            let kept = self.app.accounts.keep_writable().await;
            match (&kept, std::mem::replace(&mut was_working, kept.is_ok())) {
                (Err(error), true) if !self.app.accounts.is_unsound() => tracing::error!("{error}"),
                (Ok(()), false) => tracing::info!("the store takes writes again"),
                _ => {}
            }
        }
        self.give_up_if_unsound().await;
    }

    pub async fn look_for_damage(self: Arc<Self>) {
        while !self.app.accounts.is_unsound() {
            let started = Instant::now();
            match self.app.accounts.look_for_damage().await {
                Ok(()) | Err(AccountsError::Fault(_)) => {}
                Err(error) => tracing::error!("the store was not checked for damage: {error}"),
            }
            sleep(DAMAGE_CHECK_INTERVAL.max(started.elapsed() * DAMAGE_CHECK_REST_FACTOR)).await;
        }
    }

    async fn give_up_if_unsound(&self) {
        let Some(fault) = self.app.accounts.find_fault() else { return };
        let give_up = async || {
            tracing::error!("{fault}. Calls and changes are refused until the server is restarted");
            if let Err(error) = self.folder.disown_open_files() {
                tracing::error!("{error}");
            }
            match self.app.accounts.rescue().await {
                Ok(Some(copy)) => tracing::error!(
                    "everything that was acknowledged is saved. Stop the server, \
                     run `weirgate restore {}`, and start it",
                    copy.display()
                ),
                Ok(None) => {
                    tracing::error!("stop the server, and run `weirgate restore` on a backup")
                }
                Err(error) => tracing::error!("no copy of the store could be saved: {error}"),
            }
        };
        self.given_up.get_or_init(give_up).await;
    }

    /// Waits for the last calls to reach the ledger, or else their file.
    pub async fn stop(&self) -> Result<(), StartError> {
        let app = &self.app;
        let wait = match app.accounts.find_fault() {
            Some(_) => FINAL_SAVE_WAIT,
            None => app.config.server.drain.max(FINAL_WRITE_WAIT),
        };
        let is_settled = timeout(wait, app.settled()).await.is_ok();
        self.give_up_if_unsound().await;
        if !is_settled {
            let calls = app.gate.settler.unsettled_calls();
            let path = self.unconfirmed.path().to_owned();
            return Err(match self.unconfirmed.add(&[]).await {
                Ok(()) => StartError::Unconfirmed { calls, path },
                Err(source) => StartError::Unrecorded { calls, source },
            });
        }
        let _ = timeout(FINAL_WRITE_WAIT, app.accounts.close()).await;
        Ok(())
    }
}
