//! Calls that the ledger has not confirmed, kept in a file so that they outlast the process.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::error::at;
use crate::{Accounts, AccountsError, CallId, CallRecord, sqlite};

const CALLS_PER_TRANSACTION: usize = 1_024;

/// One call to a line. A call may stand there twice, or be in the ledger already.
pub struct UnconfirmedCalls {
    path: PathBuf,
    /// What the file has not taken yet. Its owner bounds the calls that can be unconfirmed.
    unsaved: Mutex<Vec<CallRecord>>,
}

impl UnconfirmedCalls {
    pub fn at(path: PathBuf) -> Self {
        Self { path, unsaved: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Also saves those that could not be saved earlier.
    pub async fn add(&self, calls: &[CallRecord]) -> Result<(), AccountsError> {
        let mut unsaved = self.unsaved.lock().await;
        unsaved.extend_from_slice(calls);
        // The line break comes first, in case the last write was cut off.
        let line = |call| format!("\n{}", serde_json::json!(call));
        let (path, lines) = (self.path.clone(), unsaved.iter().map(line).collect::<String>());
        let append = move || {
            let mut file = sqlite::create_private(&path)?;
            file.write_all(lines.as_bytes()).and_then(|()| file.sync_all())
        };
        let appended = tokio::task::spawn_blocking(append).await.map_err(io::Error::other);
        appended.flatten().map_err(at(&self.path))?;
        unsaved.clear();
        Ok(())
    }

    /// For when the ledger has them all. A file that stays behind charges nothing twice.
    pub async fn clear(&self) {
        self.unsaved.lock().await.clear();
        let _ = std::fs::remove_file(&self.path);
    }

    fn read(&self) -> Result<BTreeMap<CallId, CallRecord>, AccountsError> {
        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(at(&self.path))?,
        };
        let lines = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        let calls = lines.filter_map(|line| {
            let report = |error: &_| {
                tracing::error!("a line of {} is no call: {error}", self.path.display());
            };
            serde_json::from_slice::<CallRecord>(line).inspect_err(report).ok()
        });
        Ok(calls.map(|call| (call.id, call)).collect())
    }
}

impl Accounts {
    /// Gives the ledger what it lacks of the file, reverses the charges of calls that were never
    /// answered, and deletes the file. The ledger remembers the calls since `kept_since`.
    pub async fn record_unconfirmed(
        &self,
        file: &UnconfirmedCalls,
        kept_since: Timestamp,
    ) -> Result<(), AccountsError> {
        let (mut calls, mut known_keys) = (Vec::new(), HashSet::new());
        for call in file.read()?.into_values() {
            let key = (call.key_id, call.organization_id);
            if call.id.admitted_at() < kept_since {
                tracing::error!("too old to tell whether it was charged, and left out: {call:?}");
            } else if known_keys.contains(&key) || self.has_key_of(&call).await? {
                known_keys.insert(key);
                calls.push(call);
            } else {
                tracing::error!("the store lacks its key, so it is left out: {call:?}");
            }
        }
        for group in calls.chunks(CALLS_PER_TRANSACTION) {
            self.record_again(group).await?;
        }
        if !calls.is_empty() {
            self.keep_writable().await?;
            tracing::info!("the ledger has the {} calls that were unconfirmed", calls.len());
        }
        file.clear().await;
        Ok(())
    }

    /// A restored store may be older than the call's key.
    async fn has_key_of(&self, call: &CallRecord) -> sqlx::Result<bool> {
        let key = sqlx::query("SELECT id FROM api_keys WHERE id = $1 AND organization_id = $2");
        let key = key.bind(call.key_id.0).bind(call.organization_id.0);
        Ok(key.fetch_optional(&self.database.readers).await?.is_some())
    }
}
