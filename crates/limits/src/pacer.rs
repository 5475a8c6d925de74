//! One call's share of its plan's pace.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::{Scope, Store, StoreError};

/// A grant is this small a part of a second's tokens.
const GRANTS_PER_SECOND: u32 = 50;

/// Each call waits for one equal grant at a time, so busy calls take turns whatever the size of
/// their chunks, and an idle call leaves its share to the others.
pub struct Pacer {
    store: Arc<dyn Store>,
    scope: Scope,
    tokens_per_second: NonZeroU32,
    granted_tokens: u64,
    /// When the last grant may be used.
    due: Option<Instant>,
}

impl Pacer {
    pub fn new(store: Arc<dyn Store>, scope: Scope, tokens_per_second: NonZeroU32) -> Self {
        Self { store, scope, tokens_per_second, granted_tokens: 0, due: None }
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
        let wait_ms = self.store.pace(self.scope, self.tokens_per_second, tokens).await?;
        self.granted_tokens += u64::from(tokens);
        self.due = (wait_ms > 0).then(|| Instant::now() + Duration::from_millis(wait_ms));
        Ok(())
    }

    /// The size of one grant.
    pub fn grant_tokens(&self) -> u32 {
        (self.tokens_per_second.get() / GRANTS_PER_SECOND).max(1)
    }

    /// The settlement gives back whatever of this the call did not use.
    pub fn granted_tokens(&self) -> u64 {
        self.granted_tokens
    }
}
