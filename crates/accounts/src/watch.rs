//! Keeps a SQLite store that is no longer sound from being written, and saves what it can of it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sqlx::{AnyConnection, Connection, Executor};
use tokio::sync::Mutex;

use crate::error::{AccountsError, StoreFault};
use crate::sqlite_file::{self, Thoroughness};
use crate::store_files::StoreFiles;

pub struct Watch {
    path: PathBuf,
    /// The first one stands: a file that comes back may lack what was committed meanwhile.
    fault: OnceLock<StoreFault>,
    /// Keeps the log in being, and can still read files that have lost their names.
    anchor: Mutex<Option<AnyConnection>>,
    pub files: StoreFiles,
}

impl Watch {
    pub async fn start(path: &Path, mut anchor: AnyConnection) -> Result<Self, AccountsError> {
        anchor.execute("PRAGMA journal_mode = WAL; SELECT COUNT(*) FROM sqlite_master").await?;
        let files = StoreFiles::open(path)?;
        files.check()?;
        // After a crash, a checkpoint looks to be under way until the next one. A full disk may
        // forbid it, and must not forbid reading.
        let _ = anchor.execute("PRAGMA wal_checkpoint(PASSIVE)").await;
        files.check()?;
        let (fault, anchor) = (OnceLock::new(), Mutex::new(Some(anchor)));
        Ok(Self { path: path.to_owned(), fault, anchor, files })
    }

    pub fn fault(&self) -> Option<&StoreFault> {
        self.fault.get()
    }

    pub fn check(&self) -> Result<(), StoreFault> {
        match self.fault() {
            Some(fault) => Err(fault.clone()),
            None => self.files.check().map_err(|fault| self.fault.get_or_init(|| fault).clone()),
        }
    }

    /// A log that a crash leaves behind looks like litter, and gets deleted. A long read or a full
    /// disk can hold this back; the log then still has everything.
    pub async fn empty_log_into_store(&self) {
        if let Some(anchor) = &mut *self.anchor.lock().await {
            let _ = anchor.execute("PRAGMA wal_checkpoint(PASSIVE)").await;
            let _ = self.check();
        }
    }

    /// Even an emptied log holds old pages, and so what was erased from them. Nobody may write
    /// meanwhile, so this gives way to a long read, and the pages are then overwritten in time.
    pub async fn wipe_log(&self) {
        if let Some(anchor) = &mut *self.anchor.lock().await {
            let _ =
                anchor.execute("PRAGMA busy_timeout = 50; PRAGMA wal_checkpoint(TRUNCATE)").await;
            let _ = anchor.execute("PRAGMA busy_timeout = 5000").await;
            let _ = self.check();
        }
    }

    pub async fn look_for_damage(&self) -> Result<(), AccountsError> {
        self.check()?;
        let checked = sqlite_file::inspect(&self.path, async |connection| {
            sqlite_file::check_whole(connection, &self.path, Thoroughness::Pages).await
        });
        let checked = checked.await;
        self.check()?;
        match checked {
            Err(AccountsError::Fault(fault)) => {
                Err(self.fault.get_or_init(|| fault).clone().into())
            }
            other => other,
        }
    }

    /// What is in a file without a name would end with this process.
    pub async fn rescue(&self) -> Result<Option<PathBuf>, AccountsError> {
        let (Err(StoreFault::Moved(_)), Some(anchor)) =
            (self.check(), &mut *self.anchor.lock().await)
        else {
            return Ok(None);
        };
        // This also empties the log, which would otherwise be applied to a file that took the
        // store's place.
        let moved_in = anchor.execute("PRAGMA wal_checkpoint(TRUNCATE)").await;
        let seconds = jiff::Timestamp::now().as_second();
        let copy = self.path.with_extension(format!("rescued.{seconds}.backup"));
        sqlite_file::back_up(anchor, &copy).await?;
        moved_in?;
        Ok(Some(copy))
    }

    pub async fn close(&self) {
        if let Some(anchor) = self.anchor.lock().await.take() {
            let _ = anchor.close().await;
        }
    }
}
