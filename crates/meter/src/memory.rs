//! Memory that many calls share, and that no organization can take whole.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

pub struct MemoryBudget(Arc<Mutex<Holdings>>);

struct Holdings {
    free_bytes: usize,
    bytes_by_tenant: HashMap<u64, usize>,
}

impl MemoryBudget {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Mutex::new(Holdings { free_bytes: bytes, bytes_by_tenant: HashMap::new() })))
    }

    /// It starts empty.
    pub fn share(&self, tenant: u64) -> MemoryShare {
        MemoryShare { holdings: Arc::clone(&self.0), tenant, bytes: 0 }
    }
}

/// One call's part of a budget, which returns when it is dropped.
pub struct MemoryShare {
    holdings: Arc<Mutex<Holdings>>,
    tenant: u64,
    bytes: usize,
}

impl MemoryShare {
    /// Says whether there was room. If not, the share stays as it was. A tenant's other calls may
    /// hold no more than would stay free, so there is room left for the next tenant.
    pub fn resize(&mut self, bytes: usize) -> bool {
        if bytes == self.bytes {
            return true;
        }
        let Holdings { free_bytes, bytes_by_tenant } = &mut *self.holdings.lock();
        let in_other_calls = bytes_by_tenant.get(&self.tenant).map_or(0, |all| all - self.bytes);
        if bytes > self.bytes && bytes + in_other_calls > *free_bytes + self.bytes {
            return false;
        }
        *free_bytes = *free_bytes + self.bytes - bytes;
        self.bytes = bytes;
        match in_other_calls + bytes {
            0 => bytes_by_tenant.remove(&self.tenant),
            all => bytes_by_tenant.insert(self.tenant, all),
        };
        true
    }
}

impl Drop for MemoryShare {
    fn drop(&mut self) {
        self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_tenants_many_calls_leave_room_for_another() {
        let budget = MemoryBudget::new(1_000);
        let take = |tenant, bytes| {
            let mut share = budget.share(tenant);
            share.resize(bytes).then_some(share)
        };
        let greedy: Vec<_> = (0..10).filter_map(|_| take(1, 100)).collect();
        assert_eq!(greedy.len(), 5);
        assert!(take(2, 501).is_none() && take(2, 500).is_some());
        drop(greedy);
        assert!(take(1, 1_000).is_some());
    }
}
