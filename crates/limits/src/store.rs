use std::num::NonZeroU32;

use crate::{Admission, CallId, Decision, PlanReading, PoolId, PoolReading, Scope, Settlement};

/// The store did not answer. Callers must refuse the call, never admit it unmetered.
#[derive(Debug, thiserror::Error)]
#[error("the limits store is unavailable: {0}")]
pub struct StoreError(pub String);

/// Keeps the state of every scope. Each method is atomic, and runs on the store's own clock.
#[async_trait::async_trait]
pub trait Store: Send + Sync {
    /// Grants everything that `admission` claims, or nothing.
    async fn admit(&self, admission: &Admission) -> Result<Decision, StoreError>;

    /// Safe to repeat: a call is settled once.
    async fn settle(&self, settlement: &Settlement) -> Result<(), StoreError>;

    /// Returns once a queued call has its place. The caller bounds the wait.
    async fn wait_for_place(&self, scope: Scope, call: CallId) -> Result<(), StoreError>;

    /// Takes `tokens` of the plan's pace, and says how many milliseconds to wait before using them.
    async fn pace(
        &self,
        scope: Scope,
        tokens_per_second: NonZeroU32,
        tokens: u32,
    ) -> Result<u64, StoreError>;

    /// How many tokens to ask [`Self::pace`] for at a time.
    fn grant_tokens(&self, tokens_per_second: NonZeroU32) -> u32;

    /// Keeps a figure for each hash of a prompt's beginning, or the larger of two. The memory is
    /// bounded, and forgets old hashes first.
    async fn remember(&self, scope: Scope, marks: &[(u64, u64)]) -> Result<(), StoreError>;

    async fn recall(&self, scope: Scope, hashes: &[u64]) -> Result<Vec<Option<u64>>, StoreError>;

    async fn read_plan(&self, scope: Scope) -> Result<PlanReading, StoreError>;

    async fn read_pool(&self, scope: Scope, id: PoolId) -> Result<PoolReading, StoreError>;
}
