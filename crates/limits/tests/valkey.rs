//! The script beside the arithmetic in memory, on one clock that the tests advance by hand.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use weirgate_limits::*;

const SCOPE: Scope = Scope(7);
const START_MS: u64 = 1_800_000_000_000;

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a test keeps a hundred")]
enum Step {
    Admit(Admission),
    /// Of one of the calls so far, which may be settled already.
    Settle(prop::sample::Index, Settlement),
    Pace(NonZeroU32, u32),
    Wait(u64),
}

fn store(lease: Duration, now_ms: &Arc<AtomicU64>, namespace: &str) -> Arc<ValkeyStore> {
    let now_ms = Arc::clone(now_ms);
    let settings = ValkeySettings {
        url: std::env::var("WEIRGATE_TEST_LIMITS").expect("scripts/integration sets it"),
        namespace: format!("{namespace}-{}", std::process::id()),
        lease,
        read_books: Box::new(|_, claim| Box::pin(async move { Ok(claim.recorded_spent) })),
        test_clock_ms: Some(Box::new(move || now_ms.load(Ordering::SeqCst))),
    };
    ValkeyStore::start(settings).unwrap()
}

fn steps() -> impl Strategy<Value = (i64, Vec<Step>)> {
    let units = || prop_oneof![4 => 0..40_u64, 1 => 0..3_000_u64, 1 => Just(u64::MAX), 1 => 0..PerMinute::MAX];
    let size = || {
        prop_oneof![Just(100), Just(7), 1..=PerMinute::MAX]
            .prop_map(|size| PerMinute::new(size).unwrap())
    };
    let bucket = move |kind: u8, demands: Vec<fn(u64) -> Demand>| {
        (0..2_u64, size(), prop::sample::select(demands), units()).prop_map(
            move |(owner, per_minute, demand, units)| BucketClaim {
                id: BucketId { kind, owner },
                per_minute,
                demand: demand(units),
            },
        )
    };
    let positive = |most: u32| (1..most).prop_map(|number| NonZeroU32::new(number).unwrap());
    // Budgets are larger, so that calls with several of them are often admitted.
    let pool = |kind: u8| {
        let funded = 0..900 * (1 + 2 * i64::from(kind));
        let claim = (0..2_u64, 0..3_u32, funded, 0..500_i64, 0..300_i64).prop_map(
            move |(owner, period, funded, recorded_spent, hold)| PoolClaim {
                id: PoolId { kind, owner },
                period,
                funded,
                recorded_spent,
                hold,
            },
        );
        prop::option::of(claim)
    };
    let plan = (positive(200), positive(4), 0..3_u32).prop_map(
        |(tokens_per_second, places, queue_length)| PlanClaim {
            tokens_per_second,
            places,
            queue_length,
        },
    );
    let claims = (
        bucket(
            0,
            vec![Demand::Exactly, |_| Demand::Exactly(1), |_| Demand::Exactly(1), |_| {
                Demand::Nothing
            }],
        ),
        prop::option::of(bucket(1, vec![Demand::Hold, Demand::Hold, Demand::Overdraw])),
        (pool(0), [pool(1), pool(2), pool(3), pool(4)]),
        prop::option::of(plan),
    );
    let settlement = (
        units(),
        (0..600_i64, prop::array::uniform(0..900_i64)),
        -9_000..900_000_i64,
        any::<bool>(),
    )
        .prop_map(
            |(
                tokens,
                (recorded_spent, recorded_on_budgets),
                owed_pace_thousandths,
                is_withdrawn,
            )| Settlement {
                scope: SCOPE,
                call: CallId(0),
                tokens,
                recorded_spent,
                recorded_on_budgets,
                owed_pace_thousandths,
                is_withdrawn,
            },
        );
    let step = prop_oneof![
        4 => claims.prop_map(|(requests, tokens, (pool, budgets), plan)| Step::Admit(Admission { scope: SCOPE, call: CallId(0), requests, tokens, pool, budgets, plan })),
        3 => (any::<prop::sample::Index>(), settlement).prop_map(|(index, settlement)| Step::Settle(index, settlement)),
        1 => (positive(200), 0..500_u32).prop_map(|(rate, tokens)| Step::Pace(rate, tokens)),
        2 => prop_oneof![0..50_u64, 0..20_000_u64, Just(1 << 33)].prop_map(Step::Wait),
    ];
    // Books far past 2⁵³ must still be exact to the unit.
    (prop_oneof![Just(0), Just((1 << 60) - 400)], prop::collection::vec(step, 1..120))
}

async fn compare(books: i64, steps: Vec<Step>, namespace: &str) {
    let now_ms = Arc::new(AtomicU64::new(START_MS));
    let (valkey, mut state, mut calls) = (
        store(Duration::from_hours(1 << 20), &now_ms, namespace),
        ScopeState::default(),
        Vec::new(),
    );
    for (number, step) in (u64::MAX / 2..).zip(steps) {
        let now = now_ms.load(Ordering::SeqCst);
        match step {
            Step::Admit(admission) => {
                let mut admission = Admission { call: CallId(number), ..admission };
                for claim in admission.pool.iter_mut().chain(admission.budgets.iter_mut().flatten())
                {
                    claim.funded += books;
                    claim.recorded_spent += books;
                }
                let decision = state.admit(&admission, now);
                assert_eq!(valkey.admit(&admission).await.unwrap(), decision);
                calls.extend(decision.refusal.is_none().then_some(admission.call));
            }
            Step::Settle(index, settlement) if !calls.is_empty() => {
                let settlement = Settlement {
                    call: *index.get(&calls),
                    recorded_spent: books + settlement.recorded_spent,
                    recorded_on_budgets: settlement.recorded_on_budgets.map(|spent| books + spent),
                    ..settlement
                };
                state.settle(&settlement, now);
                valkey.settle(&settlement).await.unwrap();
                assert_eq!(valkey.read_plan(SCOPE).await.unwrap(), state.read_plan(now));
                let id = PoolId { kind: (number % 5) as u8, owner: number / 5 % 2 };
                assert_eq!(valkey.read_pool(SCOPE, id).await.unwrap(), state.read_pool(id));
            }
            Step::Settle(..) => {}
            Step::Pace(rate, tokens) => assert_eq!(
                valkey.pace(SCOPE, rate, tokens).await.unwrap(),
                state.pace(rate, tokens, now)
            ),
            Step::Wait(ms) => drop(now_ms.fetch_add(ms, Ordering::SeqCst)),
        }
    }
}

#[test]
#[ignore = "needs Valkey, which scripts/integration starts"]
fn valkey_decides_as_memory_does() {
    let (runtime, case) = (tokio::runtime::Runtime::new().unwrap(), AtomicU64::new(0));
    let config = ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let outcome = TestRunner::new(config).run(&steps(), |(books, steps)| {
        runtime.block_on(compare(
            books,
            steps,
            &format!("case-{}", case.fetch_add(1, Ordering::SeqCst)),
        ));
        Ok(())
    });
    outcome.unwrap();
}

#[tokio::test]
#[ignore = "needs Valkey, which scripts/integration starts"]
async fn valkey_takes_back_what_a_dead_process_held() {
    let (now_ms, lease) = (Arc::new(AtomicU64::new(START_MS)), Duration::from_secs(10));
    let (dying, living) = (store(lease, &now_ms, "lease"), store(lease, &now_ms, "lease"));
    let requests = BucketClaim {
        id: BucketId { kind: 0, owner: 0 },
        per_minute: PerMinute::new(9).unwrap(),
        demand: Demand::Exactly(1),
    };
    let pool = |kind| {
        let id = PoolId { kind, owner: 0 };
        PoolClaim { id, period: 0, funded: 10, recorded_spent: 0, hold: 10 }
    };
    let admission = |call| Admission {
        pool: Some(pool(0)),
        budgets: [None, Some(pool(5)), None, None],
        plan: Some(PlanClaim {
            tokens_per_second: NonZeroU32::MIN,
            places: NonZeroU32::MIN,
            queue_length: 0,
        }),
        ..Admission::new(SCOPE, CallId(call), requests)
    };
    assert_eq!(dying.admit(&admission(1)).await.unwrap().refusal, None);
    drop(dying);
    now_ms.fetch_add(9_999, Ordering::SeqCst);
    assert_eq!(
        living.admit(&admission(2)).await.unwrap().refusal,
        Some(Refusal::PoolHeld { id: pool(0).id, wait_ms: 0 })
    );
    now_ms.fetch_add(1, Ordering::SeqCst);
    assert_eq!(living.admit(&admission(3)).await.unwrap().refusal, None);
}

#[tokio::test]
#[ignore = "needs Valkey, which scripts/integration starts"]
async fn valkey_shares_marks_between_processes_and_forgets_the_oldest() {
    let (now_ms, lease) = (Arc::new(AtomicU64::new(START_MS)), Duration::from_secs(10));
    let (writer, reader) = (store(lease, &now_ms, "marks"), store(lease, &now_ms, "marks"));
    writer.remember(SCOPE, &[(u64::MAX, 9), (1, 0), (u64::MAX, 5)]).await.unwrap();
    let hashes = [2, u64::MAX, 1];
    assert_eq!(reader.recall(SCOPE, &hashes).await.unwrap(), [None, Some(9), Some(0)]);
    assert_eq!(reader.recall(Scope(8), &hashes).await.unwrap(), [None; 3]);
    for thousand in 1..70 {
        let marks: Vec<_> = (0..1_000).map(|index| (thousand * 1_000 + index, 1)).collect();
        writer.remember(SCOPE, &marks).await.unwrap();
    }
    assert_eq!(reader.recall(SCOPE, &[1, 40_000]).await.unwrap(), [None, Some(1)]);
}
