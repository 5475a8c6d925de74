//! One call's share of its plan's pace.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::{Scope, Store, StoreError};

/// Each call waits for one equal grant at a time, so busy calls take turns whatever the size of
/// their chunks, and an idle call leaves its share to the others.
pub struct Pacer {
    store: Arc<dyn Store>,
    scope: Scope,
    tokens_per_second: NonZeroU32,
    granted_tokens: u64,
    /// A grant that the store may have made already, and so must outlive a cancelled wait. The lock
    /// only makes it `Sync`.
    asked: Mutex<Option<BoxFuture<'static, Grant>>>,
    /// When the last grant may be used.
    due: Option<Instant>,
}

/// Its tokens, and the milliseconds to wait before using them.
type Grant = Result<(u32, u64), StoreError>;

impl Pacer {
    pub fn new(store: Arc<dyn Store>, scope: Scope, tokens_per_second: NonZeroU32) -> Self {
        Self {
            store,
            scope,
            tokens_per_second,
            granted_tokens: 0,
            asked: Mutex::default(),
            due: None,
        }
    }

    /// Waits out what earlier calls left owing.
    pub async fn wait_out_debt(&mut self) -> Result<(), StoreError> {
        self.take(0).await?;
        self.wait_for(0).await
    }

    /// Waits until the call may have sent `total_tokens` in all. Safe to cancel and call again.
    pub async fn wait_for(&mut self, total_tokens: u64) -> Result<(), StoreError> {
        loop {
            if let Some(due) = self.due {
                sleep_until(due).await;
                self.due = None;
            }
            if self.granted_tokens >= total_tokens {
                return Ok(());
            }
            self.take(self.grant_tokens()).await?;
        }
    }

    async fn take(&mut self, tokens: u32) -> Result<(), StoreError> {
        let (store, scope, pace) = (Arc::clone(&self.store), self.scope, self.tokens_per_second);
        let ask = async move { Ok((tokens, store.pace(scope, pace, tokens).await?)) };
        let grant = self.asked.get_mut().get_or_insert_with(|| Box::pin(ask)).await;
        *self.asked.get_mut() = None;
        let (tokens, wait_ms) = grant?;
        self.granted_tokens += u64::from(tokens);
        self.due = (wait_ms > 0).then(|| Instant::now() + Duration::from_millis(wait_ms));
        Ok(())
    }

    /// The size of one grant.
    pub fn grant_tokens(&self) -> u32 {
        self.store.grant_tokens(self.tokens_per_second)
    }

    /// The settlement gives back whatever of this the call did not use.
    pub fn granted_tokens(&self) -> u64 {
        self.granted_tokens
    }
}
