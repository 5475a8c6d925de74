//! Parsing, ranking and writing a reply: work that borrows from its request, and so cannot move to
//! a compute thread. The async runtime moves away from its thread instead.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::time::Instant;

use super::Turns;
use crate::SlotError;

/// After this long at a desk, a request gives way at its next pause.
const DESK_TURN: Duration = Duration::from_millis(10);

fn off_the_runtime<Output>(work: impl FnOnce() -> Output) -> Output {
    match Handle::current().runtime_flavor() {
        RuntimeFlavor::CurrentThread => work(),
        _ => tokio::task::block_in_place(work),
    }
}

/// Ends this poll of the task. Without `wakes_itself`, something else must hold its waker.
async fn suspend(wakes_itself: bool) {
    let mut is_resumed = false;
    let poll = |context: &mut std::task::Context| {
        if std::mem::replace(&mut is_resumed, true) {
            return Poll::Ready(());
        }
        if wakes_itself {
            context.waker().wake_by_ref();
        }
        Poll::Pending
    };
    poll_fn(poll).await;
}

impl Turns<'_> {
    /// Runs each stretch of `work` between two of its waits as one turn at a desk.
    pub async fn at_desk<Work: Future>(&self, work: Work) -> Result<Work::Output, SlotError> {
        let mut work = pin!(work);
        self.state.lock().desk_turn_start = Some(Instant::now());
        loop {
            // While it has model calls it only tends them. Their slots must not wait for a desk.
            let polled = if self.state.lock().calls_in_flight > 0 {
                poll_fn(|context| Poll::Ready(work.as_mut().poll(context))).await
            } else {
                let _desk = self.slots.desks.enter(self.tenant.party(), self.request).await?;
                let _step = self.progress.step(0);
                self.state.lock().desk_turn_start = Some(Instant::now());
                poll_fn(|context| Poll::Ready(off_the_runtime(|| work.as_mut().poll(context))))
                    .await
            };
            match polled {
                Poll::Ready(output) => return Ok(output),
                Poll::Pending => suspend(false).await,
            }
        }
    }

    /// Called in long loops, so that turns at a desk are short and a hang-up is noticed.
    pub async fn pause(&self) {
        if self.state.lock().desk_turn_start.is_some_and(|start| start.elapsed() > DESK_TURN) {
            suspend(true).await;
        }
    }

    /// After its last model call, a request that works at a desk must queue for one again.
    pub(super) async fn return_to_desk(&self) {
        let is_due = {
            let state = self.state.lock();
            state.desk_turn_start.is_some() && state.calls_in_flight == 0
        };
        if is_due {
            suspend(true).await;
        }
    }
}
