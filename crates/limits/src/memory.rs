use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{Admission, Decision, PoolReading, Scope, ScopeState, Settlement, Store, StoreError};

const SHARD_COUNT: usize = 64;

/// A store for one process.
pub struct MemoryStore {
    shards: [Mutex<HashMap<Scope, ScopeState>>; SHARD_COUNT],
    now_ms: Box<dyn Fn() -> u64 + Send + Sync>,
}

impl Default for MemoryStore {
    /// Runs on Tokio's clock, which tests can pause.
    fn default() -> Self {
        let started = Instant::now();
        Self::with_clock(move || started.elapsed().as_millis() as u64)
    }
}

impl MemoryStore {
    pub fn with_clock(now_ms: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self { shards: std::array::from_fn(|_| Mutex::default()), now_ms: Box::new(now_ms) }
    }

    fn with<T>(&self, scope: Scope, action: impl FnOnce(&mut ScopeState, u64) -> T) -> T {
        let mut shard = self.shards[scope.0 as usize % SHARD_COUNT].lock();
        action(shard.entry(scope).or_default(), (self.now_ms)())
    }
}

#[async_trait::async_trait]
impl Store for MemoryStore {
    async fn admit(&self, admission: &Admission) -> Result<Decision, StoreError> {
        Ok(self.with(admission.scope, |state, now_ms| state.admit(admission, now_ms)))
    }

    async fn settle(&self, settlement: &Settlement) -> Result<(), StoreError> {
        self.with(settlement.scope, |state, now_ms| state.settle(settlement, now_ms));
        Ok(())
    }

    async fn read_pool(&self, scope: Scope, id: u8) -> Result<PoolReading, StoreError> {
        Ok(self.with(scope, |state, _| state.read_pool(id)))
    }
}
