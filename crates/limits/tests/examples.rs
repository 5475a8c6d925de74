//! Worked examples of buckets and pools.

use weirgate_limits::*;

const POOL: PoolId = PoolId { kind: 0, owner: 0 };

fn bucket(kind: u8, per_minute: u64, demand: Demand) -> BucketClaim {
    let per_minute = PerMinute::new(per_minute).unwrap();
    BucketClaim { id: BucketId { kind, owner: 0 }, per_minute, demand }
}

fn units(call: u64, per_minute: u64, count: u64) -> Admission {
    Admission::new(Scope(1), CallId(call), bucket(0, per_minute, Demand::Exactly(count)))
}

fn paid(call: u64, period: u32, funded: i64, hold: i64) -> Admission {
    let pool = PoolClaim { id: POOL, period, funded, recorded_spent: 0, hold };
    Admission { pool: Some(pool), ..units(call, 1_000, 1) }
}

fn spent(call: u64, recorded_spent: i64) -> Settlement {
    Settlement { recorded_spent, ..Settlement::unused(Scope(1), CallId(call)) }
}

#[test]
fn a_batch_larger_than_the_bucket_never_fits() {
    let decision = ScopeState::default().admit(&units(1, 30, 32), 0);
    assert_eq!(
        decision.refusal,
        Some(Refusal::NeverFits { meter: Meter::Requests, wait_ms: 4_000 })
    );
    assert_eq!(decision.requests.remaining, 30);
}

#[test]
fn one_call_may_overdraw_the_tokens_and_the_next_waits() {
    let mut state = ScopeState::default();
    let tokens = Some(bucket(1, 600, Demand::Overdraw(900)));
    let first = state.admit(&Admission { tokens, ..units(1, 30, 1) }, 0);
    assert_eq!(first.tokens, Some(Reading { per_minute: 600, remaining: 0, full_in_ms: 90_000 }));
    let second = state.admit(&Admission { tokens, ..units(2, 30, 1) }, 0);
    assert_eq!(second.refusal, Some(Refusal::Wait { meter: Meter::Tokens, wait_ms: 30_001 }));
    assert_eq!(second.requests.remaining, 29);
}

#[test]
fn a_change_of_size_keeps_what_was_spent() {
    let mut state = ScopeState::default();
    state.admit(&units(1, 1_000, 800), 0);
    assert_eq!(state.admit(&units(2, 5_000, 1), 0).requests.remaining, 4_199);
    assert!(state.admit(&units(3, 500, 1), 0).refusal.is_some());
}

#[test]
fn held_credit_cannot_be_spent_twice() {
    let mut state = ScopeState::default();
    assert_eq!(state.admit(&paid(1, 0, 100, 100), 0).refusal, None);
    assert_eq!(
        state.admit(&paid(2, 0, 100, 100), 0).refusal,
        Some(Refusal::PoolHeld { id: POOL, wait_ms: 0 })
    );
    state.settle(&spent(1, 60), 0);
    state.settle(&spent(1, 60), 0);
    assert_eq!(state.read_pool(POOL), PoolReading { period: 0, spent: 60, held: 0 });
    assert_eq!(state.admit(&paid(3, 0, 100, 100), 0).refusal, None);
    state.settle(&spent(3, 160), 0);
    assert_eq!(state.admit(&paid(4, 0, 100, 1), 0).refusal, Some(Refusal::PoolEmpty(POOL)));
}

#[test]
fn a_call_from_the_last_period_does_not_touch_the_new_one() {
    let mut state = ScopeState::default();
    state.admit(&paid(1, 7, 100, 100), 0);
    assert_eq!(state.admit(&paid(2, 8, 100, 10), 0).refusal, None);
    state.settle(&spent(1, 100), 0);
    assert_eq!(state.read_pool(POOL), PoolReading { period: 8, spent: 0, held: 10 });
}
