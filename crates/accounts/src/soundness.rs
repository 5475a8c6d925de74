//! Whether the store can be trusted with a write.

use std::path::PathBuf;
use std::sync::Arc;

use crate::postgres::{self, Node};
use crate::{Accounts, AccountsError, StoreFault};

impl Accounts {
    /// The store's files are lost or damaged, and nothing more will be written by this process.
    pub fn is_unsound(&self) -> bool {
        self.database.watch.as_ref().is_some_and(|watch| watch.fault().is_some())
    }

    /// Looks at a SQLite store's files now.
    pub fn find_fault(&self) -> Option<StoreFault> {
        self.database.watch.as_ref()?.check().err()
    }

    /// By what is known already. It costs nothing.
    pub fn can_record(&self) -> bool {
        !self.is_unsound() && !self.node.as_ref().is_some_and(Node::has_lapsed)
    }

    /// Asks the store, and changes nothing in it.
    pub async fn check_writable(&self) -> Result<(), AccountsError> {
        match &self.database.watch {
            Some(watch) => Ok(watch.check()?),
            None => self.database.promptly(postgres::check_writable(&self.database)).await,
        }
    }

    /// A server calls this every second. SQLite's latest usage goes to the disk, and a node that
    /// was cut off from PostgreSQL takes a new number.
    pub async fn keep_writable(&self) -> Result<(), AccountsError> {
        self.check_writable().await?;
        if let Some(watch) = self.database.watch.as_ref().map(Arc::clone) {
            let syncing = tokio::task::spawn_blocking(move || watch.files.sync_log());
            syncing.await.map_err(|_| AccountsError::Silent)??;
        }
        match &self.node {
            Some(node) if node.has_lapsed() => node.take_number(&self.database).await,
            _ => Ok(()),
        }
    }

    /// Reads every page of a SQLite store. PostgreSQL looks after its own.
    pub async fn look_for_damage(&self) -> Result<(), AccountsError> {
        let Some(watch) = &self.database.watch else { return Ok(()) };
        watch.look_for_damage().await
    }

    /// If one of the store's files was deleted or replaced, saves a whole copy and names it.
    pub async fn rescue(&self) -> Result<Option<PathBuf>, AccountsError> {
        let Some(watch) = &self.database.watch else { return Ok(None) };
        watch.rescue().await
    }
}
