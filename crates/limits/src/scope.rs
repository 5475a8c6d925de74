//! All-or-nothing admission over the buckets and pools of one scope.

use std::collections::HashMap;

use crate::bucket::Bucket;
use crate::pool::{Pool, Shortage};
use crate::{
    Admission, BucketClaim, BucketId, CallId, Decision, Meter, PerMinute, PoolReading, Reading,
    Refusal, Settlement,
};

/// The arithmetic that every [`Store`](crate::Store) follows.
#[derive(Debug, Default)]
pub struct ScopeState {
    buckets: HashMap<BucketId, Bucket>,
    pools: HashMap<u8, Pool>,
    unsettled: HashMap<CallId, Admission>,
}

impl ScopeState {
    pub fn admit(&mut self, admission: &Admission, now_ms: u64) -> Decision {
        let refusal = self.refusal(admission, now_ms);
        let mut claim_bucket = |claim: &BucketClaim| {
            let bucket = self.bucket(claim.id, claim.per_minute, now_ms);
            if refusal.is_none() {
                bucket.take(admission.call, claim.demand);
            }
            bucket.reading()
        };
        let requests = claim_bucket(&admission.requests);
        let tokens = admission.tokens.as_ref().map(claim_bucket);
        if refusal.is_none() && admission.needs_settlement() {
            if let Some(claim) = &admission.pool {
                self.pools.entry(claim.id).or_default().hold(claim);
            }
            self.unsettled.insert(admission.call, *admission);
        }
        Decision { refusal, requests, tokens }
    }

    fn refusal(&mut self, admission: &Admission, now_ms: u64) -> Option<Refusal> {
        let shortage = admission
            .pool
            .and_then(|claim| self.pools.entry(claim.id).or_default().shortage(&claim));
        if let Some(Shortage::Empty) = shortage {
            return Some(Refusal::PoolEmpty);
        }
        let (mut slowest, mut longest_ms) = (Meter::Requests, 0);
        for (meter, claim) in
            [(Meter::Requests, Some(admission.requests)), (Meter::Tokens, admission.tokens)]
        {
            let Some(claim) = claim else { continue };
            let bucket = self.bucket(claim.id, claim.per_minute, now_ms);
            let wait_ms = bucket.wait_ms(claim.demand);
            if !bucket.can_ever_fit(claim.demand) {
                return Some(Refusal::NeverFits { meter, wait_ms });
            }
            if wait_ms > longest_ms {
                (slowest, longest_ms) = (meter, wait_ms);
            }
        }
        match shortage {
            Some(_) => Some(Refusal::PoolHeld { wait_ms: longest_ms }),
            None => {
                (longest_ms > 0).then_some(Refusal::Wait { meter: slowest, wait_ms: longest_ms })
            }
        }
    }

    /// Releases the call's holds and takes what it used. A second settlement changes nothing.
    pub fn settle(&mut self, settlement: &Settlement, now_ms: u64) {
        let Some(admission) = self.unsettled.remove(&settlement.call) else { return };
        if let Some(bucket) = admission.tokens.and_then(|claim| self.buckets.get_mut(&claim.id)) {
            bucket.settle(settlement.call, settlement.tokens, now_ms);
        }
        if let Some(claim) = &admission.pool {
            self.pools.entry(claim.id).or_default().settle(claim, settlement.recorded_spent);
        }
    }

    pub fn read_bucket(&mut self, id: BucketId, per_minute: PerMinute, now_ms: u64) -> Reading {
        self.bucket(id, per_minute, now_ms).reading()
    }

    pub fn read_pool(&self, id: u8) -> PoolReading {
        self.pools.get(&id).map(Pool::reading).unwrap_or_default()
    }

    fn bucket(&mut self, id: BucketId, per_minute: PerMinute, now_ms: u64) -> &mut Bucket {
        let bucket = self.buckets.entry(id).or_insert_with(|| Bucket::full(per_minute, now_ms));
        bucket.advance(per_minute, now_ms);
        bucket
    }
}
