//! The memory that large decisions, their replies and learning may take together.

use std::time::Duration;

use weirgate_meter::{MemoryBudget, MemoryShare, Tenant};

use crate::ApiError;

const WORK_BUDGET_BYTES: usize = 640 << 20;
/// Small calls stay outside the budget, so that large ones cannot shut them out.
const UNBUDGETED_BYTES: usize = 1 << 20;
const BUDGET_RETRY: Duration = Duration::from_millis(50);

pub struct WorkMemory {
    budget: MemoryBudget,
    /// How long a call may wait for room.
    wait: Duration,
}

pub fn budgeted(bytes: usize) -> usize {
    bytes.saturating_sub(UNBUDGETED_BYTES).min(WORK_BUDGET_BYTES)
}

impl WorkMemory {
    pub fn new(wait: Duration) -> Self {
        Self { budget: MemoryBudget::new(WORK_BUDGET_BYTES), wait }
    }

    pub async fn make_room(&self, tenant: Tenant, bytes: usize) -> Result<MemoryShare, ApiError> {
        let mut memory = self.budget.share(tenant.party());
        let waiting = async {
            while !memory.resize(budgeted(bytes)) {
                tokio::time::sleep(BUDGET_RETRY).await;
            }
        };
        tokio::time::timeout(self.wait, waiting).await.map_err(|_| ApiError::Overloaded)?;
        Ok(memory)
    }
}
