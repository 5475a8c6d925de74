use std::sync::atomic::AtomicUsize;
use std::sync::mpsc;

use futures_util::FutureExt;

use super::*;

const WAIT: Duration = Duration::from_secs(10);

fn slots(count: usize, wait: Duration) -> Slots {
    let count = NonZeroUsize::new(count).unwrap();
    Slots::new(count, wait, ComputePool::new(count).unwrap())
}

#[tokio::test(start_paused = true)]
async fn a_request_without_a_slot_for_a_whole_window_is_overloaded() {
    let slots = slots(1, WAIT);
    let _busy = slots.queue.join(0, 99).await.unwrap();
    let started = Instant::now();
    let result = slots.enter(1).run(1, || Ok(())).await;
    assert_eq!((result, started.elapsed()), (Err(DecideError::Overloaded), WAIT));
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
    for (failures, expected) in [(1, Ok(1)), (2, Err(DecideError::FailedTwice))] {
        for panics in [false, true] {
            let attempts = AtomicUsize::new(0);
            let call = move || match attempts.fetch_add(1, Ordering::Relaxed) {
                attempt if attempt >= failures => Ok(attempt),
                _ if panics => panic!("a test's model call panics"),
                _ => Err(ModelFault("a test's model call fails")),
            };
            assert_eq!(slots.enter(1).run(1, call).await, expected);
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
