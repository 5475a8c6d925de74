//! All-or-nothing admission over the buckets, the pools and the plan of one scope.

use std::collections::HashMap;
use std::num::NonZeroU32;

use crate::bucket::Bucket;
use crate::plan::Plan;
use crate::pool::{Pool, Shortage};
use crate::{
    Admission, BucketClaim, BucketId, CallId, Decision, Demand, Meter, PerMinute, PlanReading,
    PoolId, PoolReading, Refusal, Settlement,
};

/// The arithmetic that every [`Store`](crate::Store) follows.
#[derive(Debug, Default)]
pub struct ScopeState {
    buckets: HashMap<BucketId, Bucket>,
    pools: HashMap<PoolId, Pool>,
    plan: Plan,
    unsettled: HashMap<CallId, Admission>,
}

impl ScopeState {
    pub fn admit(&mut self, admission: &Admission, now_ms: u64) -> Decision {
        let refusal = self.refusal(admission, now_ms);
        let plan = admission.plan.filter(|_| refusal.is_none());
        let is_queued = plan.is_some_and(|claim| self.plan.join(admission.call, &claim, now_ms));
        // A call that may still withdraw only holds its request units.
        let demand = if is_queued {
            Demand::Hold(admission.requests.demand.units())
        } else {
            admission.requests.demand
        };
        let mut claim_bucket = |claim: &BucketClaim| {
            let bucket = self.bucket(claim.id, claim.per_minute, now_ms);
            if refusal.is_none() {
                bucket.take(admission.call, claim.demand);
            }
            bucket.reading()
        };
        let requests = claim_bucket(&BucketClaim { demand, ..admission.requests });
        let tokens = admission.tokens.as_ref().map(claim_bucket);
        if refusal.is_none() && admission.needs_settlement() {
            for claim in admission.pools() {
                self.pools.entry(claim.id).or_default().hold(claim);
            }
            self.unsettled.insert(admission.call, *admission);
        }
        Decision { refusal, is_queued, requests, tokens }
    }

    fn refusal(&mut self, admission: &Admission, now_ms: u64) -> Option<Refusal> {
        let (mut empty, mut held) = (None, None);
        for claim in admission.pools() {
            match self.pools.entry(claim.id).or_default().shortage(claim) {
                Some(Shortage::Empty) => empty = empty.or(Some(claim.id)),
                Some(Shortage::Held) => held = held.or(Some(claim.id)),
                None => {}
            }
        }
        if let Some(id) = empty {
            return Some(Refusal::PoolEmpty(id));
        }
        let (mut slowest, mut longest_ms) = (Meter::Requests, 0);
        for (meter, claim) in
            [(Meter::Requests, Some(admission.requests)), (Meter::Tokens, admission.tokens)]
        {
            let Some(claim) = claim else { continue };
            let bucket = self.bucket(claim.id, claim.per_minute, now_ms);
            let wait_ms = bucket.wait_ms(claim.demand);
            if !claim.demand.can_ever_fit(claim.per_minute) {
                return Some(Refusal::NeverFits { meter, wait_ms });
            }
            if wait_ms > longest_ms {
                (slowest, longest_ms) = (meter, wait_ms);
            }
        }
        match held {
            Some(id) => Some(Refusal::PoolHeld { id, wait_ms: longest_ms }),
            None if longest_ms > 0 => Some(Refusal::Wait { meter: slowest, wait_ms: longest_ms }),
            None => admission
                .plan
                .filter(|claim| !self.plan.has_room(claim))
                .map(|_| Refusal::QueueFull),
        }
    }

    /// Releases the call's holds and takes what it used. A second settlement changes nothing.
    pub fn settle(&mut self, settlement: &Settlement, now_ms: u64) {
        let Some(admission) = self.unsettled.remove(&settlement.call) else { return };
        if let Some(bucket) = admission.tokens.and_then(|claim| self.buckets.get_mut(&claim.id)) {
            bucket.settle(settlement.call, settlement.tokens, now_ms);
        }
        for claim in admission.settled_pools(settlement) {
            self.pools.entry(claim.id).or_default().settle(&claim);
        }
        if admission.plan.is_some() {
            self.plan.leave(settlement.call, settlement.owed_pace_thousandths, now_ms);
            let units = if settlement.is_withdrawn { 0 } else { admission.requests.demand.units() };
            if let Some(bucket) = self.buckets.get_mut(&admission.requests.id) {
                bucket.settle(settlement.call, units, now_ms);
            }
        }
    }

    pub fn is_queued(&self, call: CallId) -> bool {
        self.plan.is_queued(call)
    }

    /// Takes `tokens` of the plan's pace, and says how many milliseconds to wait before using them.
    pub fn pace(&mut self, tokens_per_second: NonZeroU32, tokens: u32, now_ms: u64) -> u64 {
        self.plan.pace(tokens_per_second, tokens, now_ms)
    }

    pub fn read_plan(&mut self, now_ms: u64) -> PlanReading {
        self.plan.reading(now_ms)
    }

    pub fn read_pool(&self, id: PoolId) -> PoolReading {
        self.pools.get(&id).map(Pool::reading).unwrap_or_default()
    }

    fn bucket(&mut self, id: BucketId, per_minute: PerMinute, now_ms: u64) -> &mut Bucket {
        let bucket = self.buckets.entry(id).or_insert_with(|| Bucket::full(per_minute, now_ms));
        bucket.advance(per_minute, now_ms);
        bucket
    }
}
