//! What a call asks for, and what it is told.

use crate::{CallId, Demand, PerMinute, PlanClaim, Reading, Scope};

/// Names a bucket within its scope. The caller gives both numbers their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BucketId {
    pub kind: u8,
    pub owner: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct BucketClaim {
    pub id: BucketId,
    pub per_minute: PerMinute,
    pub demand: Demand,
}

/// Names a pool within its scope, in the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PoolId {
    pub kind: u8,
    pub owner: u64,
}

/// How many budgets one call may count against.
pub const BUDGETS: usize = 4;

/// A claim on a prepaid pool, which has no unit. It needs a balance above zero after other calls'
/// holds.
///
/// The books are kept elsewhere. Their totals travel with each claim and each settlement, and the
/// store keeps the highest that it has seen. So nothing is counted twice, a store that has lost its
/// state rebuilds it, and a payment needs no message to the store.
#[derive(Clone, Copy, Debug)]
pub struct PoolClaim {
    pub id: PoolId,
    /// A later period starts the pool afresh.
    pub period: u32,
    /// All that was put into the pool in this period.
    pub funded: i64,
    /// All that the books show as spent in this period. The store may know of more.
    pub recorded_spent: i64,
    /// The most that the call could cost.
    pub hold: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Admission {
    pub scope: Scope,
    pub call: CallId,
    pub requests: BucketClaim,
    pub tokens: Option<BucketClaim>,
    /// The pool that pays.
    pub pool: Option<PoolClaim>,
    /// The pools that only cap.
    pub budgets: [Option<PoolClaim>; BUDGETS],
    pub plan: Option<PlanClaim>,
}

impl Admission {
    /// An admission that claims only request units.
    pub fn new(scope: Scope, call: CallId, requests: BucketClaim) -> Self {
        Self {
            scope,
            call,
            requests,
            tokens: None,
            pool: None,
            budgets: [None; BUDGETS],
            plan: None,
        }
    }

    pub fn pools(&self) -> impl Iterator<Item = &PoolClaim> {
        self.pool.iter().chain(self.budgets.iter().flatten())
    }

    /// Its pool claims, with the books that `settlement` brings.
    pub(crate) fn settled_pools(&self, settlement: &Settlement) -> impl Iterator<Item = PoolClaim> {
        let budgets = self.budgets.into_iter().zip(settlement.recorded_on_budgets);
        let all = [(self.pool, settlement.recorded_spent)].into_iter().chain(budgets);
        all.filter_map(|(claim, recorded_spent)| Some(PoolClaim { recorded_spent, ..claim? }))
    }

    /// Whether admitting it leaves something held, which a [`Settlement`] must release.
    pub fn needs_settlement(&self) -> bool {
        self.pools().next().is_some()
            || self.plan.is_some()
            || self.tokens.is_some_and(|claim| matches!(claim.demand, Demand::Hold(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meter {
    Requests,
    Tokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Every bucket would admit the call after `wait_ms`; `meter` is the slowest.
    Wait { meter: Meter, wait_ms: u64 },
    /// The call needs more than the bucket can ever hold; `wait_ms` would cover the shortfall.
    NeverFits { meter: Meter, wait_ms: u64 },
    /// The pool is spent. Waiting does not help.
    PoolEmpty(PoolId),
    /// The pool is short only because of calls in flight. The buckets would admit after `wait_ms`.
    PoolHeld { id: PoolId, wait_ms: u64 },
    /// The plan's places are taken, and so is its queue.
    QueueFull,
}

/// The answer to an [`Admission`], with the buckets as it left them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub refusal: Option<Refusal>,
    /// It has everything but its place, and must wait for that or withdraw.
    pub is_queued: bool,
    pub requests: Reading,
    pub tokens: Option<Reading>,
}

/// What an admitted call really used. It replaces the call's holds, and may exceed them.
#[derive(Clone, Copy, Debug)]
pub struct Settlement {
    pub scope: Scope,
    pub call: CallId,
    pub tokens: u64,
    /// All that the books show as spent from the call's pool, now that they include the call.
    pub recorded_spent: i64,
    /// Likewise for each of its budgets.
    pub recorded_on_budgets: [i64; BUDGETS],
    /// What it adds to its plan's debt; negative if it was granted more than it used.
    pub owed_pace_thousandths: i64,
    /// It gave up in the queue, and gets its request units back.
    pub is_withdrawn: bool,
}

impl Settlement {
    /// The settlement of a call that used only its request units.
    pub fn unused(scope: Scope, call: CallId) -> Self {
        Self {
            scope,
            call,
            tokens: 0,
            recorded_spent: 0,
            recorded_on_budgets: [0; BUDGETS],
            owed_pace_thousandths: 0,
            is_withdrawn: false,
        }
    }
}
