//! Claims and decisions as the script reads and writes them. An absent claim is left out, since
//! Lua's JSON reader makes `null` a true value.

use serde_json::{Value, json};

use crate::bucket::MAX_UNITS;
use crate::{
    Admission, BucketClaim, CallId, Decision, Demand, Meter, PoolClaim, PoolId, Reading, Refusal,
    Settlement,
};

/// The verdict, the slowest meter or the short pool, the wait, whether it is queued, and each
/// bucket's spent parts.
pub type Verdict = (String, String, u64, bool, Vec<u64>);

pub fn call_field(CallId(call): CallId) -> String {
    format!("call:{call}")
}

pub fn pool_field(PoolId { kind, owner }: PoolId) -> String {
    if owner == 0 { format!("pool:{kind}") } else { format!("pool:{kind}:{owner}") }
}

fn halves(amount: i64) -> [i64; 2] {
    [amount >> 32, amount & 0xFFFF_FFFF]
}

pub fn whole((high, low): (i64, i64)) -> i64 {
    high.saturating_mul(1 << 32).saturating_add(low)
}

fn bucket(BucketClaim { id, per_minute, demand }: BucketClaim) -> Value {
    let name = match demand {
        Demand::Nothing => "nothing",
        Demand::Exactly(_) => "exactly",
        Demand::Overdraw(_) => "overdraw",
        Demand::Hold(_) => "hold",
    };
    json!({
        "field": format!("bucket:{}:{}", id.kind, id.owner),
        "size": per_minute.get(),
        "demand": name,
        "units": demand.units().min(MAX_UNITS),
        "never_fits": !demand.can_ever_fit(per_minute),
    })
}

fn pool(PoolClaim { id, period, funded, recorded_spent, hold }: PoolClaim) -> Value {
    json!({ "field": pool_field(id), "period": period, "funded": halves(funded),
        "spent": halves(recorded_spent), "hold": halves(hold) })
}

fn without_nulls(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

pub fn admission(admission: &Admission) -> Value {
    let plan = admission.plan.map(|claim| {
        json!({ "rate": claim.tokens_per_second,
        "places": claim.places, "queue": claim.queue_length })
    });
    without_nulls(json!({
        "call": call_field(admission.call),
        "requests": bucket(admission.requests),
        "tokens": admission.tokens.map(bucket),
        "pool": admission.pool.map(pool),
        "budgets": admission.budgets.into_iter().flatten().map(pool).collect::<Value>(),
        "plan": plan,
        "needs_settlement": admission.needs_settlement(),
    }))
}

pub fn settlement(settlement: &Settlement, admission: Option<&Admission>) -> Value {
    let pools = admission.into_iter().flat_map(|it| it.settled_pools(settlement)).map(pool);
    json!({
        "call": call_field(settlement.call),
        "tokens": settlement.tokens.min(MAX_UNITS),
        "owed": settlement.owed_pace_thousandths,
        "is_withdrawn": settlement.is_withdrawn,
        "pools": pools.collect::<Value>(),
    })
}

/// `None` if the script needs fresh books first.
pub fn decision(
    admission: &Admission,
    (verdict, cause, wait_ms, is_queued, spent_parts): Verdict,
) -> Option<Decision> {
    let short_pool = || admission.pools().map(|it| it.id).find(|id| pool_field(*id) == cause);
    let meter = if cause == "tokens" { Meter::Tokens } else { Meter::Requests };
    let refusal = match verdict.as_str() {
        "admitted" => None,
        "wait" => Some(Refusal::Wait { meter, wait_ms }),
        "never" => Some(Refusal::NeverFits { meter, wait_ms }),
        "empty" => Some(Refusal::PoolEmpty(short_pool()?)),
        "held" => Some(Refusal::PoolHeld { id: short_pool()?, wait_ms }),
        "full" => Some(Refusal::QueueFull),
        _ => return None,
    };
    let reading = |claim: BucketClaim, index: usize| {
        Some(Reading::of(claim.per_minute, *spent_parts.get(index)?))
    };
    Some(Decision {
        refusal,
        is_queued,
        requests: reading(admission.requests, 0)?,
        tokens: admission.tokens.and_then(|claim| reading(claim, 1)),
    })
}
