//! Places and pace, on Tokio's paused clock.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};
use weirgate_limits::*;

const SCOPE: Scope = Scope(1);
const MINUTE: Duration = Duration::from_secs(60);

fn rate(tokens_per_second: u32) -> NonZeroU32 {
    NonZeroU32::new(tokens_per_second).unwrap()
}

fn admission(call: u64) -> Admission {
    let (id, per_minute) = (BucketId { kind: 0, owner: 0 }, PerMinute::new(100).unwrap());
    let requests = BucketClaim { id, per_minute, demand: Demand::Exactly(1) };
    let plan = PlanClaim { tokens_per_second: rate(25), places: rate(8), queue_length: 64 };
    Admission { plan: Some(plan), ..Admission::new(SCOPE, CallId(call), requests) }
}

/// Each stream sends chunks of its size as fast as it may. Returns what each sent in the minute
/// after the first second.
async fn sent_in_a_minute(
    store: &Arc<MemoryStore>,
    tokens_per_second: u32,
    chunk_sizes: &[u64],
) -> Vec<u64> {
    let start = Instant::now() + Duration::from_secs(1);
    let mut streams = JoinSet::new();
    for &chunk in chunk_sizes {
        let mut pacer = Pacer::new(store.clone(), SCOPE, rate(tokens_per_second));
        streams.spawn(async move {
            let (mut total, mut counted) = (0, 0);
            while timeout_at(start + MINUTE, pacer.wait_for(total + chunk)).await.is_ok() {
                total += chunk;
                counted += if Instant::now() > start { chunk } else { 0 };
            }
            counted
        });
    }
    streams.join_all().await
}

#[tokio::test(start_paused = true)]
async fn a_busy_plan_delivers_its_rate_in_equal_shares() {
    for tokens_per_second in [25, 100, 400] {
        for stream_count in 1..=8 {
            let sent =
                sent_in_a_minute(&Arc::default(), tokens_per_second, &vec![1; stream_count]).await;
            let (total, expected) = (sent.iter().sum::<u64>(), u64::from(tokens_per_second) * 60);
            assert!(total.abs_diff(expected) * 100 <= expected, "{total} of {expected}");
            let share = expected / stream_count as u64;
            assert!(sent.iter().all(|tokens| tokens.abs_diff(share) * 100 <= share), "{sent:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn large_chunks_get_no_larger_share_and_an_idle_call_takes_none() {
    let store: Arc<MemoryStore> = Arc::default();
    let mut idle = Pacer::new(store.clone(), SCOPE, rate(100));
    idle.wait_for(1).await.unwrap();
    let sent = sent_in_a_minute(&store, 100, &[1, 5, 20]).await;
    assert!(sent.iter().all(|tokens| tokens.abs_diff(2_000) <= 20), "{sent:?}");
}

#[tokio::test(start_paused = true)]
async fn unused_pace_builds_up_to_one_second() {
    let mut pacer = Pacer::new(Arc::new(MemoryStore::default()), SCOPE, rate(25));
    sleep(MINUTE).await;
    let started = Instant::now();
    pacer.wait_for(25).await.unwrap();
    assert_eq!(started.elapsed(), Duration::ZERO);
    pacer.wait_for(50).await.unwrap();
    assert_eq!(started.elapsed(), Duration::from_secs(1));
}

#[tokio::test(start_paused = true)]
async fn a_prompt_delays_only_later_calls() {
    let store: Arc<MemoryStore> = Arc::default();
    store.admit(&admission(1)).await.unwrap();
    let settlement =
        Settlement { owed_pace_thousandths: 2_500 * 330, ..Settlement::unused(SCOPE, CallId(1)) };
    store.settle(&settlement).await.unwrap();
    assert_eq!(store.read_plan(SCOPE).await.unwrap().debt_tokens, 825 - 25);
    let started = Instant::now();
    Pacer::new(store, SCOPE, rate(25)).wait_out_debt().await.unwrap();
    assert_eq!(started.elapsed(), Duration::from_secs(32));
}

#[test]
fn places_go_in_arrival_order_and_giving_up_spends_nothing() {
    let mut state = ScopeState::default();
    let decisions: Vec<Decision> = (0..73).map(|call| state.admit(&admission(call), 0)).collect();
    assert_eq!(decisions.iter().position(|decision| decision.is_queued), Some(8));
    assert_eq!(
        (decisions[72].refusal, decisions[72].requests.remaining),
        (Some(Refusal::QueueFull), 28)
    );

    state.settle(&Settlement { is_withdrawn: true, ..Settlement::unused(SCOPE, CallId(8)) }, 0);
    state.settle(&Settlement::unused(SCOPE, CallId(3)), 0);
    assert_eq!([9, 10].map(|call| state.is_queued(CallId(call))), [false, true]);
    assert_eq!(state.admit(&admission(73), 0).requests.remaining, 28);
}
