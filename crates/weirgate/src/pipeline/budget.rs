//! Memory that many calls share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Budget(Arc<Semaphore>);

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Semaphore::new(bytes.min(Semaphore::MAX_PERMITS))))
    }
}

/// One call's part of a budget, which returns when it is dropped.
#[derive(Default)]
pub struct BudgetShare(Option<OwnedSemaphorePermit>);

impl BudgetShare {
    /// Says whether the budget had room. If not, the share stays as it was.
    pub fn resize(&mut self, budget: &Budget, bytes: usize) -> bool {
        let held = self.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        if bytes <= held {
            drop(self.0.as_mut().and_then(|share| share.split(held - bytes)));
            return true;
        }
        let more = u32::try_from(bytes - held)
            .ok()
            .and_then(|more| Arc::clone(&budget.0).try_acquire_many_owned(more).ok());
        match (more, &mut self.0) {
            (None, _) => return false,
            (Some(more), Some(share)) => share.merge(more),
            (more, none) => *none = more,
        }
        true
    }
}
