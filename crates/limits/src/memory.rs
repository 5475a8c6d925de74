use std::collections::HashMap;
use std::num::NonZeroU32;

use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::{
    Admission, CallId, Decision, PlanReading, PoolId, PoolReading, Scope, ScopeState, Settlement,
    Store, StoreError,
};

const SHARD_COUNT: usize = 64;
const GRANTS_PER_SECOND: u32 = 50;
/// Those of some 5,000 long prompts, which is far more than an engine's own cache holds.
const MAX_MARKS: usize = 1 << 18;

/// A store for one process.
pub struct MemoryStore {
    shards: [Shard; SHARD_COUNT],
    marks: Cache<(Scope, u64), u64>,
    now_ms: Box<dyn Fn() -> u64 + Send + Sync>,
}

#[derive(Default)]
struct Shard {
    scopes: Mutex<HashMap<Scope, ScopeState>>,
    /// A queued call may have got its place.
    places_changed: Notify,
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
        Self {
            shards: std::array::from_fn(|_| Shard::default()),
            marks: Cache::new(MAX_MARKS),
            now_ms: Box::new(now_ms),
        }
    }

    fn shard(&self, scope: Scope) -> &Shard {
        &self.shards[scope.0 as usize % SHARD_COUNT]
    }

    fn with<T>(&self, scope: Scope, action: impl FnOnce(&mut ScopeState, u64) -> T) -> T {
        let mut shard = self.shard(scope).scopes.lock();
        action(shard.entry(scope).or_default(), (self.now_ms)())
    }
}

#[async_trait::async_trait]
impl Store for MemoryStore {
    async fn admit(&self, admission: &Admission) -> Result<Decision, StoreError> {
        let decision = self.with(admission.scope, |state, now_ms| state.admit(admission, now_ms));
        if admission.plan.is_some() {
            // The claim may be of a larger plan than the queued calls knew.
            self.shard(admission.scope).places_changed.notify_waiters();
        }
        Ok(decision)
    }

    async fn settle(&self, settlement: &Settlement) -> Result<(), StoreError> {
        self.with(settlement.scope, |state, now_ms| state.settle(settlement, now_ms));
        self.shard(settlement.scope).places_changed.notify_waiters();
        Ok(())
    }

    async fn wait_for_place(&self, scope: Scope, call: CallId) -> Result<(), StoreError> {
        loop {
            let changed = self.shard(scope).places_changed.notified();
            if !self.with(scope, |state, _| state.is_queued(call)) {
                return Ok(());
            }
            changed.await;
        }
    }

    async fn pace(
        &self,
        scope: Scope,
        tokens_per_second: NonZeroU32,
        tokens: u32,
    ) -> Result<u64, StoreError> {
        Ok(self.with(scope, |state, now_ms| state.pace(tokens_per_second, tokens, now_ms)))
    }

    fn grant_tokens(&self, tokens_per_second: NonZeroU32) -> u32 {
        (tokens_per_second.get() / GRANTS_PER_SECOND).max(1)
    }

    async fn remember(&self, scope: Scope, marks: &[(u64, u64)]) -> Result<(), StoreError> {
        for &(hash, figure) in marks {
            if self.marks.get(&(scope, hash)) < Some(figure) {
                self.marks.insert((scope, hash), figure);
            }
        }
        Ok(())
    }

    async fn recall(&self, scope: Scope, hashes: &[u64]) -> Result<Vec<Option<u64>>, StoreError> {
        Ok(hashes.iter().map(|hash| self.marks.get(&(scope, *hash))).collect())
    }

    async fn read_plan(&self, scope: Scope) -> Result<PlanReading, StoreError> {
        Ok(self.with(scope, ScopeState::read_plan))
    }

    async fn read_pool(&self, scope: Scope, id: PoolId) -> Result<PoolReading, StoreError> {
        Ok(self.with(scope, |state, _| state.read_pool(id)))
    }
}
