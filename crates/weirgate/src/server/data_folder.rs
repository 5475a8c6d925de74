//! The folder that holds the store, and the lock that keeps a second server out of it.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use weirgate_accounts::{Accounts, Restored, UnconfirmedCalls, identity_of_files};

use super::StartError;
use crate::config::Config;

const STORE: &str = "weirgate.db";
const CONFIG_PATH: &str = "config-path.txt";
/// A server writes it once it has a store, so it also shows that the folder has been used.
const URL: &str = "url.txt";
const CLUSTER: &str = "valkey-cluster.txt";
const OPEN_FILES: &str = "open-files.txt";
const LOCK: &str = "server.lock";

#[derive(Clone)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    /// The platform's data folder, unless one is chosen.
    pub fn locate(chosen: Option<&Path>) -> Result<Self, StartError> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("weirgate"));
        chosen.map(Path::to_owned).or_else(usual).map(Self).ok_or(StartError::NoDataFolder)
    }

    /// Creates the folder, and holds it until the file is dropped or the process ends.
    pub fn lock(&self) -> Result<File, StartError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0).map_err(at(&self.0))?;
        let (file, path) = self.create_private(LOCK)?;
        match file.try_lock() {
            Ok(()) => self.note(OPEN_FILES, "").map(|()| file),
            Err(TryLockError::WouldBlock) => Err(StartError::FolderInUse(self.0.clone())),
            Err(TryLockError::Error(error)) => Err(at(&path)(error)),
        }
    }

    /// Notes the server's config file, for commands that are not told of it. With other billing
    /// rules they would save a wrong tier.
    pub fn remember_config(&self, config: Option<&Path>) -> Result<(), StartError> {
        let config = config.map(std::path::absolute).transpose()?.unwrap_or_default();
        self.note(CONFIG_PATH, &config.to_string_lossy())
    }

    pub fn remembered_config(&self) -> Option<PathBuf> {
        self.noted(CONFIG_PATH).map(PathBuf::from)
    }

    /// For the links that a command issues.
    pub fn remember_url(&self, url: &str) -> Result<(), StartError> {
        self.note(URL, url)
    }

    pub fn remembered_url(&self) -> Option<String> {
        self.noted(URL)
    }

    /// A command that opened other files than the server's would write where it never looks.
    pub fn remember_open_files(&self) -> Result<(), StartError> {
        self.note(OPEN_FILES, &identity_of_files(&self.0.join(STORE)))
    }

    /// Keeps commands out of the store while this server runs.
    pub fn disown_open_files(&self) -> Result<(), StartError> {
        self.note(OPEN_FILES, "unsound")
    }

    fn check_open_files(&self) -> Result<(), StartError> {
        let differs = |noted| noted != identity_of_files(&self.0.join(STORE));
        match self.noted(OPEN_FILES).is_some_and(differs) && self.has_server() {
            true => Err(StartError::Unsound(self.0.clone())),
            false => Ok(()),
        }
    }

    /// Each PostgreSQL store has its own, since its ids mean nothing in another.
    pub fn unconfirmed_calls(&self, postgres_store_id: Option<&str>) -> UnconfirmedCalls {
        let store = postgres_store_id.unwrap_or("sqlite");
        UnconfirmedCalls::at(self.0.join(format!("unconfirmed-calls.{store}.jsonl")))
    }

    pub fn cluster_file(&self) -> PathBuf {
        self.0.join(CLUSTER)
    }

    fn note(&self, name: &str, text: &str) -> Result<(), StartError> {
        if self.noted(name).unwrap_or_default() != text {
            let (mut file, path) = self.create_private(name)?;
            file.write_all(text.as_bytes()).map_err(at(&path))?;
        }
        Ok(())
    }

    fn noted(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.0.join(name)).ok().filter(|text| !text.is_empty())
    }

    pub fn has_server(&self) -> bool {
        File::open(self.0.join(LOCK)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// An empty file that only its owner can read.
    pub fn create_private(&self, name: &str) -> Result<(File, PathBuf), StartError> {
        let path = self.0.join(name);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file =
            options.write(true).create(true).truncate(true).open(&path).map_err(at(&path))?;
        Ok((file, path))
    }

    /// A store that has lost everything must not pass for a new one.
    pub async fn open_accounts_to_serve(&self, config: &Config) -> Result<Accounts, StartError> {
        if self.noted(URL).is_none() {
            return self.open_accounts(config).await;
        }
        let accounts = self.open_existing_accounts(config).await?;
        if accounts.is_empty().await? {
            accounts.close().await;
            return Err(match config.store.database {
                Some(_) => StartError::EmptiedDatabase(self.0.clone()),
                None => StartError::Emptied(self.0.clone()),
            });
        }
        Ok(accounts)
    }

    /// The store that `config` names, or else this folder's.
    async fn open_accounts(&self, config: &Config) -> Result<Accounts, StartError> {
        match &config.store.database {
            Some(url) => Accounts::open_postgres(url, config.billing_rules(), None)
                .await
                .map_err(StartError::Database),
            None => self.open_sqlite(config).await,
        }
    }

    async fn open_sqlite(&self, config: &Config) -> Result<Accounts, StartError> {
        let clock = Arc::new(jiff::Timestamp::now);
        Ok(Accounts::open_sqlite(&self.0.join(STORE), config.billing_rules(), clock).await?)
    }

    /// For commands other than `serve`, where a mistyped folder must not become a new store.
    pub async fn open_existing_accounts(&self, config: &Config) -> Result<Accounts, StartError> {
        match config.store.database {
            Some(_) => self.open_accounts(config).await,
            None => self.open_existing_sqlite(config).await,
        }
    }

    pub async fn open_existing_sqlite(&self, config: &Config) -> Result<Accounts, StartError> {
        // Opening an empty file would make a store of it, and delete the log beside it.
        if !self.0.join(STORE).metadata().is_ok_and(|file| file.len() > 0) {
            return Err(match self.noted(URL) {
                Some(_) => StartError::Emptied(self.0.clone()),
                None => StartError::NoStore(self.0.clone()),
            });
        }
        self.check_open_files()?;
        self.open_sqlite(config).await
    }

    pub async fn restore(&self, backup: &Path, actor: &str) -> Result<Restored, StartError> {
        let _lock = self.lock()?;
        Ok(weirgate_accounts::restore(backup, &self.0.join(STORE), actor).await?)
    }
}

pub fn at(path: &Path) -> impl FnOnce(std::io::Error) -> StartError {
    move |source| StartError::File { path: path.to_owned(), source }
}
