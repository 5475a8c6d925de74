use std::sync::atomic::AtomicUsize;
use std::sync::mpsc;

use futures_util::FutureExt;

use super::*;

const WAIT: Duration = Duration::from_secs(10);

fn slots(count: usize, wait: Duration) -> Slots {
    let count = NonZeroUsize::new(count).unwrap();
    Slots::new(count, wait, ComputePool::new(count).unwrap())
}

#[test]
fn all_who_are_on_trial_take_one_turn_together() {
    let (queue, on_trial) =
        (Queue::new(1), |organization| Tenant { organization, is_on_trial: true });
    let slot = queue.try_take();
    let mut first = queue.join(on_trial(1).party(), 1);
    let second = queue.join(on_trial(2).party(), 2);
    let paying = queue.join(Tenant::from(3).party(), 3);
    drop(slot);
    drop(first.try_recv().unwrap());
    assert!(!paying.is_empty() && second.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_request_without_a_slot_for_a_whole_window_is_overloaded() {
    let slots = slots(1, WAIT);
    let _busy = slots.queue.join(0, 99).await.unwrap();
    let started = Instant::now();
    let result = slots.enter(1).run(1, || Ok(())).await;
    assert_eq!((result, started.elapsed()), (Err(SlotError::Overloaded), WAIT));
}

#[tokio::test(start_paused = true)]
async fn the_window_starts_again_at_each_slot() {
    let slots = slots(1, WAIT);
    let busy = slots.queue.join(0, 99).await.unwrap();
    let turns = slots.enter(1);
    let hold_for_8_s = || async {
        let slot = turns.take_slot(1).await;
        tokio::time::sleep(Duration::from_secs(8)).await;
        slot.is_ok()
    };
    let release = async {
        tokio::time::sleep(Duration::from_secs(8)).await;
        drop(busy);
    };
    let (first, second, third, ()) =
        tokio::join!(hold_for_8_s(), hold_for_8_s(), hold_for_8_s(), release);
    assert!(first && second && third);
}

#[tokio::test]
async fn a_failed_or_panicking_call_is_retried_once() {
    let slots = slots(1, Duration::from_secs(3_600));
    for (failures, expected) in [(1, Ok(1)), (2, Err(SlotError::FailedTwice))] {
        for panics in [false, true] {
            let attempts = AtomicUsize::new(0);
            let call = move || match attempts.fetch_add(1, Ordering::Relaxed) {
                attempt if attempt >= failures => Ok(attempt),
                _ if panics => panic!("a test's model call panics"),
                _ => Err(ModelFault("a test's model call fails")),
            };
            let turns = slots.enter(1);
            assert_eq!(turns.run(1, call).await, expected);
            assert_eq!(turns.state.lock().calls_in_flight, 0);
        }
    }
}

#[tokio::test]
async fn work_whose_caller_has_left_is_dropped() {
    let slots = slots(1, Duration::from_secs(3_600));
    let busy = slots.queue.join(0, 99).await.unwrap();
    let (ran, has_run) = mpsc::channel();
    let abandoned = slots.enter(1).run(1, move || Ok(ran.send(()))).now_or_never();
    assert!(abandoned.is_none());
    drop(busy);
    assert_eq!(slots.enter(2).run(1, || Ok(7)).await, Ok(7));
    assert_eq!(has_run.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[tokio::test]
async fn long_calls_leave_the_slots_and_half_of_their_own_places_to_others() {
    let slots = slots(1, Duration::from_secs(3_600));
    let (release, released) = mpsc::channel::<()>();
    let released = Arc::new(Mutex::new(released));
    let greedy = slots.enter(1);
    let stuck = move |_: &[u8]| Ok(vec![released.lock().recv().is_ok()]);
    let others = async {
        assert_eq!(slots.enter(2).run(1, || Ok(7)).await, Ok(7));
        assert_eq!(slots.enter(2).run(LONG_CALL_TOKENS, || Ok(8)).await, Ok(8));
        drop(release);
    };
    let long_calls = || greedy.run_all(vec![0], |_| LONG_CALL_TOKENS, stuck.clone());
    let (first, second, ()) = tokio::join!(long_calls(), long_calls(), others);
    assert_eq!((first, second), (Ok(vec![false]), Ok(vec![false])));
}

#[tokio::test(start_paused = true)]
async fn only_the_wait_for_another_organizations_place_times_out() {
    let lane = Lane::new(2, WAIT);
    let _held = (lane.enter(1, 1).await.unwrap(), lane.enter(2, 2).await.unwrap());
    assert!(matches!(lane.enter(3, 3).await, Err(SlotError::Overloaded)));
    assert!(tokio::time::timeout(100 * WAIT, lane.enter(1, 4)).await.is_err());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn work_at_a_desk_leaves_the_async_thread_free() {
    let at_desk = tokio::spawn(async {
        let (sender, receiver) = mpsc::channel();
        let blocking = async move {
            tokio::spawn(async move { sender.send(7) });
            // The bound only turns a hang into a failure.
            receiver.recv_timeout(Duration::from_secs(60))
        };
        slots(1, WAIT).enter(1).at_desk(blocking).await
    });
    assert_eq!(at_desk.await.unwrap(), Ok(Ok(7)));
}
