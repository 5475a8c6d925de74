//! Seeded properties of admission, on a clock that the tests advance by hand.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use weirgate_limits::*;

const REQUESTS: BucketId = BucketId { kind: 0, owner: 0 };
const TOKENS: BucketId = BucketId { kind: 1, owner: 0 };

#[derive(Clone, Copy, Debug)]
struct Call {
    after_ms: u64,
    units: u64,
    tokens: u64,
}

#[derive(Clone, Debug)]
struct Schedule {
    requests_per_minute: PerMinute,
    tokens_per_minute: PerMinute,
    calls: Vec<Call>,
}

fn schedules() -> impl Strategy<Value = Schedule> {
    let gap_ms = prop_oneof![Just(0), 0..50_u64, 0..20_000_u64];
    let call = (gap_ms, 1..40_u64, 1..3_000_u64).prop_map(|(after_ms, units, tokens)| Call {
        after_ms,
        units,
        tokens,
    });
    (1..200_u64, 1..20_000_u64, prop::collection::vec(call, 1..80)).prop_map(
        |(requests, tokens, calls)| Schedule {
            requests_per_minute: PerMinute::new(requests).unwrap(),
            tokens_per_minute: PerMinute::new(tokens).unwrap(),
            calls,
        },
    )
}

impl Schedule {
    fn admission(&self, index: usize, tokens: Demand) -> Admission {
        let demand = Demand::Exactly(self.calls[index].units);
        let requests = BucketClaim { id: REQUESTS, per_minute: self.requests_per_minute, demand };
        let tokens = BucketClaim { id: TOKENS, per_minute: self.tokens_per_minute, demand: tokens };
        Admission {
            tokens: Some(tokens),
            ..Admission::new(Scope(1), CallId(index as u64), requests)
        }
    }

    /// The request bucket and the token bucket, as a call that demands nothing finds them.
    fn read(&self, state: &mut ScopeState, now_ms: u64) -> (Reading, Option<Reading>) {
        let mut nothing = self.admission(0, Demand::Nothing);
        nothing.requests.demand = Demand::Nothing;
        let decision = state.admit(&nothing, now_ms);
        (decision.requests, decision.tokens)
    }

    /// Each call's admission, with its time.
    fn timed(&self) -> Vec<(Admission, u64)> {
        let mut now_ms = 0;
        let timed = |(index, call): (usize, &Call)| {
            now_ms += call.after_ms;
            (self.admission(index, Demand::Overdraw(call.tokens)), now_ms)
        };
        self.calls.iter().enumerate().map(timed).collect()
    }
}

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    /// In any window a bucket gives at most its size and its refill. Only the window's last call
    /// may overdraw the tokens.
    #[test]
    fn no_schedule_gets_more_than_the_buckets_allow(schedule in schedules()) {
        let mut state = ScopeState::default();
        let admitted: Vec<(Call, u64)> = (schedule.timed().into_iter().zip(&schedule.calls))
            .filter(|((admission, now_ms), _)| state.admit(admission, *now_ms).refusal.is_none())
            .map(|((_, now_ms), call)| (*call, now_ms))
            .collect();
        for (first, (_, start_ms)) in admitted.iter().enumerate() {
            let (mut units, mut tokens) = (0, 0);
            for (call, now_ms) in &admitted[first..] {
                let window_ms = 60_000 + now_ms - start_ms;
                units += call.units;
                prop_assert!(units * 60_000 <= schedule.requests_per_minute.get() * window_ms);
                prop_assert!(tokens * 60_000 < schedule.tokens_per_minute.get() * window_ms);
                tokens += call.tokens;
            }
        }
    }

    /// A second state, which never hears of the refused calls, stays equal to the first.
    #[test]
    fn a_refusal_spends_nothing(schedule in schedules()) {
        let (mut with_refusals, mut without) = (ScopeState::default(), ScopeState::default());
        for (admission, now_ms) in schedule.timed() {
            let decision = with_refusals.admit(&admission, now_ms);
            if decision.refusal.is_none() {
                prop_assert_eq!(without.admit(&admission, now_ms), decision);
            } else {
                let readings = schedule.read(&mut without, now_ms);
                prop_assert_eq!(readings, (decision.requests, decision.tokens));
            }
        }
    }

    #[test]
    fn a_retry_succeeds_at_retry_after_and_not_a_second_earlier(schedule in schedules()) {
        let mut state = ScopeState::default();
        let mut waited_ms = 0;
        for (admission, at_ms) in schedule.timed() {
            let now_ms = at_ms + waited_ms;
            if let Some(Refusal::Wait { wait_ms, .. }) = state.admit(&admission, now_ms).refusal {
                let retry_after_ms = wait_ms.next_multiple_of(1_000);
                for early_ms in [retry_after_ms - 1_000, wait_ms - 1] {
                    prop_assert!(state.admit(&admission, now_ms + early_ms).refusal.is_some());
                }
                prop_assert_eq!(state.admit(&admission, now_ms + retry_after_ms).refusal, None);
                waited_ms += retry_after_ms;
            }
        }
    }

    /// However holds overlap, once they are settled the bucket is where it would be had each call
    /// taken only what it used.
    #[test]
    fn settled_holds_leave_only_what_was_used(
        schedule in schedules(),
        endings in prop::collection::vec((0..=100_u64, 0..6_usize), 80),
    ) {
        let (mut state, mut open) = (ScopeState::default(), Vec::new());
        let rate = schedule.tokens_per_minute.get();
        let (mut now_ms, mut expected_parts) = (0, 0_u64);
        for (index, (call, (used_percent, ending))) in schedule.calls.iter().zip(endings).enumerate() {
            now_ms += call.after_ms;
            expected_parts = expected_parts.saturating_sub(call.after_ms * rate);
            let admission = schedule.admission(index, Demand::Hold(call.tokens));
            if state.admit(&admission, now_ms).refusal.is_none() {
                let tokens = call.tokens * used_percent / 100;
                expected_parts += tokens * 60_000;
                open.push(Settlement { tokens, ..Settlement::unused(Scope(1), admission.call) });
            }
            if ending < open.len() {
                state.settle(&open.remove(ending), now_ms);
            }
        }
        open.iter().for_each(|settlement| state.settle(settlement, now_ms));
        let reading = schedule.read(&mut state, now_ms).1.unwrap();
        prop_assert_eq!(reading.full_in_ms, expected_parts.div_ceil(rate));
    }
}
