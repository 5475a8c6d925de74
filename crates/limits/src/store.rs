use crate::{Admission, Decision, PoolReading, Scope, Settlement};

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

    async fn read_pool(&self, scope: Scope, id: u8) -> Result<PoolReading, StoreError>;
}
